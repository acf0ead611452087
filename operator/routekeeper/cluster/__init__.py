"""Compact typed views of Kubernetes objects, and the indexed Snapshot that holds them."""
