"""`routekeeper routes`."""
