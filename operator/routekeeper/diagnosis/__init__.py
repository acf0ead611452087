"""The finding catalogue, one family a file."""
