"""Adds what the controller says of a route's children, or its silence, to a plan that has been written."""

from datetime import datetime

from routekeeper.api import conditions
from routekeeper.cluster import loose, views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.dialects.contract.writing import PENDING, RefusalError
from routekeeper.planning.plan import Plan, RulePlan, key_of

PATIENCE = 30.0
"""For this many seconds a controller's silence is Unknown. After that it is a fault."""
SILENT = "NoAnswer"


def on_rule(plan: Plan, planned: RulePlan, snapshot: Snapshot) -> list[RefusalError]:
    if not plan.writer or not plan.site:
        return []
    live = [snapshot.get(key_of(entry)) for entry in planned.entries]
    entries = [each for each in live if isinstance(each, views.Resource)]
    return plan.writer.verdicts(planned.rule, entries, plan.site)


def add(plan: Plan, snapshot: Snapshot, now: datetime) -> float | None:
    """Returns the seconds after which silence will have lasted too long."""
    left = _patience_left(plan.view, now)
    is_waiting = False
    for planned in plan.rules:
        for problem in [] if planned.problems else on_rule(plan, planned, snapshot):
            is_silence = problem.reason == PENDING
            is_waiting |= is_silence and left > 0
            planned.problems.append(
                RefusalError(SILENT, str(problem)) if is_silence and left <= 0 else problem
            )
    return left if is_waiting else None


def _patience_left(view: views.Resource, now: datetime) -> float:
    accepted = conditions.by_type(view.status).get("Accepted", {})
    if accepted.get("reason") == SILENT and accepted.get("observedGeneration") == view.generation:
        return 0
    if accepted.get("reason") != PENDING:
        return PATIENCE
    since = datetime.fromisoformat(loose.text(accepted.get("lastTransitionTime")))
    return PATIENCE - (now - since).total_seconds()
