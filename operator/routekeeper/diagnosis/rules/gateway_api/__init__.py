"""The rules for HTTPRoutes, GRPCRoutes and TLSRoutes."""
