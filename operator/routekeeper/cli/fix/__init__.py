"""`routekeeper fix` and `routekeeper undo`."""
