"""Talks to the API server: one loader of credentials, one set of errors, and two clients."""
