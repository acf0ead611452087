"""DNS look-ups and real requests, to upstreams and through controllers."""
