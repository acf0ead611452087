# Writes the children of routes, and repairs. A report-only install leaves it out.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: routekeeper-write
rules:
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [create, patch, delete]
  - apiGroups: [""]
    resources: [services]
    verbs: [create, patch, delete]
  - apiGroups: [traefik.io]
    resources: [middlewares, serverstransports, ingressroutetcps]
    verbs: [create, patch, delete]
  - apiGroups: [projectcontour.io]
    resources: [httpproxies]
    verbs: [create, patch, delete]
  - apiGroups: [k8s.nginx.org]
    resources: [virtualservers, transportservers, policies]
    verbs: [create, patch, delete]
  - apiGroups: [networking.gke.io]
    resources: [frontendconfigs]
    verbs: [create, patch, delete]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes, tlsroutes, backendtlspolicies]
    verbs: [create, patch, delete]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
  # Routes of these kinds are never created, only repaired where someone has opted in.
  - apiGroups: [routekeeper.io]
    resources: [externalroutes]
    verbs: [patch]
