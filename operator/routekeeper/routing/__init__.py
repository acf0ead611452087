"""One model of a route, whatever its kind, and one answer to "where does this request go?"."""
