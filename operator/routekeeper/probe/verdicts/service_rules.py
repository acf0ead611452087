"""The health of `service` rules as the cluster's own objects show it, with no request sent."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from routekeeper.cluster.snapshot import Snapshot
from routekeeper.diagnosis.engine import ignored_codes
from routekeeper.diagnosis.findings import Finding, Severity
from routekeeper.dialects.contract.route_spec import ServiceRef
from routekeeper.planning.plan import Plan
from routekeeper.probe.targets import endpoints, route_checks
from routekeeper.probe.targets.checks import ServicePort
from routekeeper.probe.verdicts.conditions import ENDPOINTS_READY, State
from routekeeper.probe.verdicts.reachable import Judgement

NO_READY_ENDPOINTS = "NoReadyEndpoints"

Deadlines = Mapping[ServicePort, float | None]
"""For each backend, when its present gap in endpoints starts to count. None for one that has no gap."""


class Backend(NamedTuple):
    label: str
    service: ServicePort
    state: Judgement
    member: tuple[int, int]
    """The index of its rule, and its own among that rule's backends."""


def judge(plan: Plan, snapshot: Snapshot, findings: Sequence[Finding]) -> list[Backend]:
    """`findings` are those about the route's children. An Ingress alerts on the same faults, through Ready."""
    ignored = ignored_codes(plan.view)
    mismatches = {
        each.backend.service: each
        for each in findings
        if each.code == "BackendProtocolMismatch" and each.severity is Severity.ERROR and each.backend
    }
    found = []
    rules = sorted((each.rule for each in plan.rules if not each.problems), key=lambda each: each.index)
    members = [(rule, index, member) for rule in rules for index, member in enumerate(rule.members)]
    for rule, index, member in members:
        if not isinstance(member.backend, ServiceRef) or not (member.weight or member.is_backup):
            continue
        service = ServicePort(member.backend.namespace or plan.view.namespace, *member.backend[:2])
        if not endpoints.are_listed(snapshot, service):
            continue
        state = ENDPOINTS_READY
        if why := endpoints.why_none_ready(snapshot, service):
            state = Judgement(False, NO_READY_ENDPOINTS, why)
        elif mismatch := mismatches.get(service.name):
            state = Judgement(False, mismatch.code, mismatch.message)
        if state.holds or not ignored & {"*", state.reason.lower()}:
            found.append(
                Backend(route_checks.label_of(plan, rule, member), service, state, (rule.index, index))
            )
    return found


def past_grace(
    backends: Sequence[Backend], earlier: Deadlines, now: float, grace: float, was_healthy: bool
) -> tuple[list[State], Deadlines]:
    """Holds a new gap in endpoints back for `grace` seconds, since a rollout can cause a short one.

    A backend that was never seen to work gets no grace. After a restart, `was_healthy` says whether it was.
    """
    states: list[State] = []
    deadlines: dict[ServicePort, float | None] = {}
    for label, service, state, _ in backends:
        deadline = None
        if state.reason == NO_READY_ENDPOINTS:
            had_endpoints = service in earlier or was_healthy
            deadline = earlier.get(service) or now + (grace if had_endpoints else 0.0)
        deadlines[service] = deadline
        states.append((label, ENDPOINTS_READY if deadline and deadline > now else state))
    return states, deadlines
