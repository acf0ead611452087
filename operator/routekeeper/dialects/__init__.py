"""One package per ingress controller: how to recognise it, how it reads routes, how to write for it."""
