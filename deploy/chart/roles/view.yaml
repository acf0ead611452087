# Lets whoever can view a namespace see its routes and reports.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: routekeeper-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [routekeeper.io]
    resources: [externalroutes, ingressreports, routereports]
    verbs: [get, list, watch]
