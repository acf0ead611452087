"""`routekeeper check`."""
