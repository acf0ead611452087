"""A real local control plane and data plane, for the demo, the tests and the benchmarks."""
