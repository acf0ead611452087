"""The rules. Each module judges one aspect of a route."""
