"""The schemas of the reports' status. The operator writes it as plain data."""

from routekeeper.api.repairs import RememberedBackend, Repair
from routekeeper.api.schema import Model
from routekeeper.api.status import Conditions, ReportedFinding


class _ReportStatus(Model):
    conditions: Conditions | None = None
    """Ready is False with the first error's code. Healthy is there if the route is probed."""
    reason: str | None = None
    """Why Ready is False, or else why Healthy is False, or else Ready."""
    message: str | None = None
    """The message of the condition that the reason is taken from."""
    controller: str | None = None
    """The dialect that it was read in. Absent for an unknown controller, which gets only the universal rules."""
    findings: list[ReportedFinding] | None = None
    """Errors first."""
    backends: list[RememberedBackend] | None = None
    """What each backend Service was last seen to be."""
    repairs: list[Repair] | None = None
    """The repairs made, oldest first."""


class IngressReportStatus(_ReportStatus):
    """What routekeeper found."""

    ingress_generation: int | None = None
    """The generation of the Ingress that was judged."""
    ingress_class_name: str | None = None
    """The class that the Ingress is served under."""


class RouteReportStatus(_ReportStatus):
    """What routekeeper found."""

    route_generation: int | None = None
    """The generation of the route that was judged."""
