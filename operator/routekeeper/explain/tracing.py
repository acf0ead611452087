"""Puts an Explanation together."""

from collections.abc import Sequence

from routekeeper.cluster import kinds
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.diagnosis.findings import Finding
from routekeeper.dialects import detect
from routekeeper.dialects.contract.matching import OWN_HOST, Redirect, Request
from routekeeper.explain import choosing, gateway_hops, ingress_hops, misses, route_hops
from routekeeper.explain.faults import Faults
from routekeeper.explain.model import Explanation, Hop, Miss, State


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
    snapshot: Snapshot,
    request: Request,
    namespace: str | None,
    class_name: str | None,
    earlier: tuple[Request, ...] = (),
) -> Explanation:
    ingresses = [
        ingress
        for ingress in snapshot.ingresses(namespace)
        if class_name is None or detect.serving(snapshot, ingress).class_name == class_name
    ]
    faults = Faults(snapshot)
    contests = choosing.contests(snapshot, ingresses, request, faults)
    if redirect := _host_redirect(contests, faults):
        hops, seen = ingress_hops.host_redirect_hops(snapshot, redirect), (*earlier, request)
        if redirect.onward in seen:
            hops[-1].state = State.FAILED
            hops[-1].notes.append("The client has been there already: the redirects never end.")
        if not redirect.onward or redirect.onward in seen:
            return Explanation(hops)
        onward = _through_ingresses(snapshot, redirect.onward, namespace, class_name, seen)
        if onward.hops[:2] == hops[:2]:
            del onward.hops[:2]
        # Without an entry, as the rule at the end is not where a probe of this URL arrives.
        return Explanation([*hops, *onward.hops], onward.misses, onward.backend, onward.rivals)
    near = misses.near_misses(contests, faults)
    if not contests or not (shown := contests[0].shown):
        rivals = ingress_hops.targets_of(
            snapshot, [share.entry for each in contests for share in each.shares]
        )
        return Explanation([_no_rule(snapshot, request, namespace)], near, rivals=rivals)
    explanation = ingress_hops.explain(snapshot, contests[0], shown, faults)
    explanation.hops = _until_failure(explanation.hops)
    followed = {(hop.object, hop.path) for hop in explanation.hops}
    explanation.misses = [miss for miss in near if (miss.object, miss.path) not in followed]
    return explanation


def _host_redirect(contests: list[choosing.Contest], faults: Faults) -> Redirect | None:
    """Another controller's redirect counts only if the strongest has no rule for this very host."""
    is_taken = contests and contests[0].strength[1] == OWN_HOST
    found = (contest.matcher.host_redirect() for contest in (contests[:1] if is_taken else contests))
    return next((each for each in found if each and not faults.dropping_ingress(each.ingress)), None)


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
