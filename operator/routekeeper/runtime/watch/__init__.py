"""Keeps the Snapshot current from the API server's lists and watches."""
