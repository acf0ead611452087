"""`routekeeper import`."""
