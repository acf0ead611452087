apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: routekeeper-system
resources:
  - namespace.yaml
  - ../chart/roles
  - access.yaml
  - deployment.yaml
labels:
  - pairs:
      app.kubernetes.io/name: routekeeper
      app.kubernetes.io/instance: routekeeper
