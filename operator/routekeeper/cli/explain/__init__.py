"""`routekeeper explain`."""
