"""Compares what two versions of the same manifests do with requests."""
