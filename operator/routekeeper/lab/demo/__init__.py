"""A guided tour of routekeeper, on the lab. Every answer that it shows is real, and checked."""
