"""`make bench`: routekeeper, a floor and a textbook Kopf operator on the lab. See docs/performance.md."""
