# Creates the Secrets that hold CA certificates. It cannot read, change or delete any Secret.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: routekeeper-create-secrets
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
