"""How this controller reads an Ingress."""
