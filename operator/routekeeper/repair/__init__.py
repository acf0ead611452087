"""Evidence for what a broken Ingress meant, and the fixes that follow from it."""
