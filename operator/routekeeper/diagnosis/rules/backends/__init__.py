"""Rules that follow a backend to its Service, port and Pods. They hold for every kind of route."""
