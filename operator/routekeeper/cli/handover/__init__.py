"""`routekeeper handover`."""
