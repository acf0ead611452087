"""Finds what is wrong with a route: `engine` runs the `rules`, and the `catalogue` describes each code."""
