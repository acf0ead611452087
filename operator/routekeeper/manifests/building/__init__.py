"""Builds kustomizations and renders Helm charts with the user's own programs."""
