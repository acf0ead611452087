"""routekeeper builds, diagnoses, repairs and proves a cluster's HTTP routes."""
