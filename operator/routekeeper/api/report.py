"""The schema of the IngressReport's status. The operator writes it as plain data."""

from routekeeper.api.repairs import RememberedBackend, Repair
from routekeeper.api.schema import Model
from routekeeper.api.status import Conditions, ReportedFinding


class ReportStatus(Model):
    """What routekeeper found."""

    conditions: Conditions | None = None
    """Ready is False with the first error's code. Healthy is there if the Ingress is probed."""
    ingress_generation: int | None = None
    """The generation of the Ingress that was judged."""
    reason: str | None = None
    """Why Ready is False, or else why Healthy is False, or else Ready."""
    ingress_class_name: str | None = None
    """The class that the Ingress is served under."""
    controller: str | None = None
    """The dialect that it was read in. Absent for an unknown controller, which gets only the universal rules."""
    findings: list[ReportedFinding] | None = None
    """Errors first."""
    backends: list[RememberedBackend] | None = None
    """What each backend Service was last seen to be."""
    repairs: list[Repair] | None = None
    """The repairs made, oldest first."""
