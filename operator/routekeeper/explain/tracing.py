"""Puts an Explanation together."""

from collections.abc import Sequence

from routekeeper.cluster import kinds
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.dialects import detect
from routekeeper.dialects.matching import Request
from routekeeper.explain import choosing, gateway_hops, ingress_hops, misses, route_hops
from routekeeper.explain.faults import Faults
from routekeeper.explain.model import Explanation, Hop, Miss, State
from routekeeper.rules.findings import Finding


def explain(
    snapshot: Snapshot,
    request: Request,
    namespace: str | None = None,
    class_name: str | None = None,
    refusals: Sequence[Finding] = (),
) -> Explanation:
    """`namespace` and `class_name` narrow down which rules compete. `refusals` are those of ExternalRoutes."""
    explanation = _through_ingresses(snapshot, request, namespace, class_name)
    if class_name is None:
        explanation = _better(explanation, gateway_hops.explain(snapshot, request, namespace))
        if snapshot.all(kinds.EXTERNAL_ROUTE, namespace):
            from routekeeper.explain import spec_hops

            explanation = _better(explanation, spec_hops.explain(snapshot, request, namespace))
    route_hops.add_refusals(explanation, snapshot, request, refusals)
    return explanation


def _better(by_ingress: Explanation, otherwise: Explanation) -> Explanation:
    """A working Ingress rule for the host is shown first, and a route of another kind as a near miss."""
    rule = by_ingress.entry and by_ingress.entry.rule
    chosen, other = otherwise, by_ingress
    if not otherwise.hops or (rule and rule.host and by_ingress.backend):
        chosen, other = other, chosen
    why = "it matches on another controller; which one a client reaches depends on DNS"
    rules = (hop for hop in other.hops if hop.kind == "rule")
    chosen.misses[:0] = [
        Miss(hop.object, hop.path, hop.title.partition(": ")[2], why) for hop in rules if hop.object
    ]
    chosen.misses += other.misses
    return chosen


def _through_ingresses(
    snapshot: Snapshot, request: Request, namespace: str | None, class_name: str | None
) -> Explanation:
    ingresses = [
        ingress
        for ingress in snapshot.ingresses(namespace)
        if class_name is None or detect.serving(snapshot, ingress).class_name == class_name
    ]
    faults = Faults(snapshot)
    contests = choosing.contests(snapshot, ingresses, request, faults)
    near = misses.near_misses(contests, faults)
    if not contests or not (shown := contests[0].shown):
        return Explanation([_no_rule(snapshot, request, namespace)], near)
    contest = contests[0]
    return Explanation(
        _until_failure(ingress_hops.hops(snapshot, contest, shown, faults)),
        near,
        backend=ingress_hops.target_of(snapshot, shown.entry) if contest.served else None,
        rivals=[target for tie in contest.ties if (target := ingress_hops.target_of(snapshot, tie.entry))],
        entry=shown.entry,
    )


def _until_failure(hops: list[Hop]) -> list[Hop]:
    """Nothing lies behind a Service that fails."""
    last = next((index for index, hop in enumerate(hops) if hop.kind == "service"), len(hops))
    return hops[: last + 1] if last < len(hops) and hops[last].state is State.FAILED else hops


def _no_rule(snapshot: Snapshot, request: Request, namespace: str | None) -> Hop:
    hop = Hop("rule", f"No rule matches {request.host} {request.path}", State.FAILED)
    if namespace:
        hop.notes.append(f"Only namespace {namespace} was searched.")
    elif not snapshot.proves_absence(kinds.INGRESS):
        hop.notes.append("Only these files were searched.")
    else:
        hop.notes.append("Clients get the controller's default answer, usually 404.")
    return hop
