"""The operator: watches, cache, queue, writes and metrics around the pure core."""
