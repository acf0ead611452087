"""A real local control plane and data plane, for the demo, the tests and the benchmarks."""

from routekeeper.lab.authority import Authority
from routekeeper.lab.cluster import ApiError, condition
from routekeeper.lab.lab import Lab
from routekeeper.lab.messages import Request, Response
from routekeeper.lab.waiting import consistently, eventually

__all__ = ["ApiError", "Authority", "Lab", "Request", "Response", "condition", "consistently", "eventually"]
