"""Sends DNS queries and HTTP requests."""
