apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: routekeeper-relay
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: routekeeper-relay}
subjects: [{kind: ServiceAccount, name: routekeeper, namespace: routekeeper-system}]
