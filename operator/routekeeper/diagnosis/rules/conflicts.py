"""Hosts and paths that another rule of the same controller has taken."""

from collections.abc import Iterator

from routekeeper.cluster import views
from routekeeper.diagnosis.rules import Stage, rule
from routekeeper.diagnosis.subject import Subject
from routekeeper.dialects import detect, tables
from routekeeper.dialects.contract import facts, marks
from routekeeper.dialects.contract.faults import Fault, Severity, error_if, quoted
from routekeeper.dialects.shared import handover
from routekeeper.routing import index
from routekeeper.routing.route import Route


@rule(Subject, Stage.CONFLICTS)
def conflicts(subject: Subject) -> Iterator[Fault]:
    snapshot, route = subject.snapshot, subject.route
    if not subject.competes or all(index.is_alone(snapshot, entry) for entry in route.entries()):
        return

    def contends(other: Route) -> bool:
        view = other.view
        is_served = not isinstance(view, views.Ingress) or detect.serving(snapshot, view).is_served
        return is_served and not view.deleting and marks.FENCE not in view.annotations

    for table in tables.of_route(snapshot, route):
        for entry in route.entries():
            holder = table.holder(entry, contends)
            is_own, same = holder.route.key == route.key, holder.backend.target == entry.backend.target
            if (is_own and same) or handover.are_pair(holder.view, route.view):
                continue
            if same:
                outcome = "Both name the same backend, but only one's annotations apply."
            elif table.matcher.oldest_wins:
                outcome = "That one gets the traffic."
            else:
                outcome = "Only one of them gets the traffic."
            rival = f"An earlier rule of this {route.view.kind}" if is_own else str(holder.route.key)
            yield Fault(
                "RouteConflict",
                f"{rival} already has host {quoted(entry.rule.host)} and path {quoted(entry.rule.path)}. "
                f"{outcome} Remove one, or change its host or path.",
                entry.rule.path_field,
                Severity.WARNING if same else error_if(subject.reader.known),
                facts.Conflict(holder.route.key),
            )
