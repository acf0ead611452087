# Needs the Prometheus operator's CRDs.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - ../../monitoring
  - service-monitor.yaml
labels:
  - pairs:
      app.kubernetes.io/name: routekeeper
      app.kubernetes.io/instance: routekeeper
