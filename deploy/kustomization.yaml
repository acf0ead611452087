# Install:    kubectl apply --server-side -k deploy
# Uninstall:  kubectl delete -k deploy/operator
# Deleting this folder's objects instead deletes the CRDs, and with them every route.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../crds
  - operator
