- id: routekeeper
  name: Check Kubernetes routes
  description: Finds broken Ingresses and other routes in every environment of the repository.
  entry: routekeeper check -f .
  language: python
  files: (\.(ya?ml|json|tpl)|(^|/)Kustomization)$
  pass_filenames: false
  require_serial: true
