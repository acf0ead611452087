# Egress stays open: the operator must reach the API server, DNS, the controllers and every upstream.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: routekeeper
  namespace: routekeeper-system
  labels: &labels
    app.kubernetes.io/name: routekeeper
    app.kubernetes.io/instance: routekeeper
spec:
  podSelector:
    matchLabels: *labels
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: metrics}]
      from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
        - podSelector:
            matchLabels: {app.kubernetes.io/name: routekeeper-test}
