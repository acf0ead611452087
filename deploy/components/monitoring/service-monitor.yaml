apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: routekeeper
  namespace: routekeeper-system
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: routekeeper
      app.kubernetes.io/instance: routekeeper
  endpoints:
    - port: metrics
      interval: 30s
      # Keeps the `namespace` label of the route, in place of the operator's own.
      honorLabels: true
