# Lets whoever can edit a namespace write its routes, and undo a repair.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: routekeeper-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [routekeeper.io]
    resources: [externalroutes]
    verbs: [create, update, patch, delete, deletecollection]
  - apiGroups: [routekeeper.io]
    resources: [ingressreports/status, routereports/status]
    verbs: [patch]
