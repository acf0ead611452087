"""Rules for what only an Ingress has: its class, its annotations and its schema."""
