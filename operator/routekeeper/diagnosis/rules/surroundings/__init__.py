"""Faults that lie around a route of any kind: in its Pods, its certificates, or the network on the way."""
