"""Changes objects inside a manifest file, and nothing else in it."""
