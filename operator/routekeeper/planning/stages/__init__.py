"""The stages of planning a route, in the order in which `planning.plan` runs them. Each is a pure function."""
