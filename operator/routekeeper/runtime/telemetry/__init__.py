"""Metrics, Events, logs and health endpoints."""
