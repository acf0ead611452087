"""A move between a class and a Gateway: the old form serves, whole, until the new one does."""

from collections.abc import Callable
from datetime import datetime

from routekeeper.cluster import views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.dialects.contract import marks
from routekeeper.dialects.controllers import gateway
from routekeeper.planning import retain, verdicts
from routekeeper.planning.plan import Plan, key_of

OVERLAP = 5.0
"""Seconds that an ingress controller gets to take in new objects, if it gives no sign of having done so."""


def hold_old_form(
    plan: Plan, snapshot: Snapshot, objection: Callable[[str], str | None], now: datetime
) -> float | None:
    """Keeps all of the old form in the plan or none of it, as a part would let requests fall through.

    Returns the seconds after which to look again.
    """
    if plan.route is None:
        return None
    to_gateway = bool(plan.route.parent_refs)
    old = [
        child
        for child in snapshot.children_of(plan.view)
        if marks.DIALECT in child.annotations
        and (child.annotations[marks.DIALECT] == gateway.DIALECT.name) != to_gateway
    ]
    if not old:
        return None
    keys = {child.key for child in old}
    for planned in plan.rules:
        planned.objects = [each for each in planned.objects if key_of(each) not in keys]
        planned.kept = [each for each in planned.kept if each.key not in keys]
    if not _still_fits(old, plan) or any(map(objection, retain.targets(old))):
        return None
    wait = _wait(plan, old, snapshot, now)
    if wait is None or wait > 0:
        plan.old_form = old
    return wait or None


def _still_fits(old: list[views.View], plan: Plan) -> bool:
    """False if the same edit removed a host or path, or added one that the old form would send outside."""
    own = (child for child in old if not marks.is_guard(child.annotations))
    claims = (part.claim for child in own for part in marks.parts_of(child.annotations))
    served = {(host, claim.path, claim.path_type) for claim in claims for host in claim.hosts}
    rules = [each.rule for each in plan.rules]
    declared = {(host, rule.path, rule.path_type): rule for rule in rules for host in rule.hosts}
    return (
        bool(served)
        and served <= declared.keys()
        and not any(
            other.upstream and other is not rule and other.covers(rule, place[0])
            for place, rule in declared.items()
            if place not in served
            for other in rules
        )
    )


def _wait(plan: Plan, old: list[views.View], snapshot: Snapshot, now: datetime) -> float | None:
    """Seconds until the new form can be taken to serve. None while that rests on an event."""
    serving = {part.rule for child in old for part in marks.parts_of(child.annotations) if not part.is_fence}
    wait = 0.0
    for planned in plan.rules:
        if serving.isdisjoint({planned.rule.name, *retain.former_names(planned.rule, old)}):
            continue
        entries = [snapshot.get(key_of(entry)) for entry in planned.entries]
        if not entries or None in entries or verdicts.on_rule(plan, planned, snapshot):
            return None
        for entry in entries:
            if entry and entry.created and not _is_published(entry, plan):
                wait = max(wait, OVERLAP - (now - datetime.fromisoformat(entry.created)).total_seconds())
    return wait


def _is_published(entry: views.View, plan: Plan) -> bool:
    if isinstance(entry, views.Resource) and plan.writer and plan.site:
        return bool(plan.site.route.parent_refs or plan.writer.addresses(entry, plan.site))
    return isinstance(entry, views.Ingress) and bool(entry.addresses)
