"""`routekeeper diff`."""
