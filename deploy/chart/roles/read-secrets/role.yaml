# Reads every Secret in scope, for the rules that check TLS and CA Secrets. Off by default.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: routekeeper-read-secrets
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [list, watch]
