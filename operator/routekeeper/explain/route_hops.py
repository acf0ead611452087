"""ExternalRoutes in an Explanation. A refused rule has no child to follow, so its refusal is shown."""

from collections.abc import Sequence

from routekeeper.cluster import loose, views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.diagnosis.findings import Finding
from routekeeper.dialects.contract import matching, route_spec
from routekeeper.dialects.contract.matching import Request
from routekeeper.explain.model import Explanation, Hop, Miss, State


def owner_hops(child: views.View) -> list[Hop]:
    if not (owner := child.route_owner):
        return []
    return [_route_hop(views.Key(owner.kind, child.namespace, owner.name))]


def _route_hop(key: views.Key) -> Hop:
    return Hop("route", f"{key.kind} {key.namespace}/{key.name}", object=key)


def add_refusals(
    explanation: Explanation, snapshot: Snapshot, request: Request, refusals: Sequence[Finding]
) -> None:
    for finding in refusals:
        route = snapshot.get(finding.object)
        if not isinstance(route, views.Resource) or not _bears_on(route, finding, request):
            continue
        hop = next((hop for hop in explanation.hops if hop.object == route.key), None)
        if hop is None and explanation.backend and explanation.state is not State.FAILED:
            explanation.misses.insert(0, Miss(route.key, finding.path, "not in place", finding.message))
            continue
        if hop is None:
            hop = _route_hop(route.key)
            if not any(
                each.object for each in explanation.hops
            ):  # Only "no rule matches", which this explains.
                explanation.hops.clear()
            explanation.hops.insert(0, hop)
        hop.path = finding.path
        hop.add(finding)


def _bears_on(route: views.Resource, finding: Finding, request: Request) -> bool:
    rules = loose.mappings(route.spec.get("rules")) or [{}]
    if finding.path[:2] == ("spec", "rules") and finding.code != "RouteInvalid":
        rules = [rule for index, rule in enumerate(rules) if finding.path[2:3] == (index,)]
    for rule in rules:
        hosts = loose.texts(rule.get("hosts") or route.spec.get("hosts"))
        fit = matching.exact if rule.get("pathType") == "Exact" else matching.segment_prefix
        has_host = request.host in hosts or route_spec.wildcard_of(request.host) in hosts
        if has_host and fit(loose.text(rule.get("path")) or "/", request.path).matches:
            return True
    return False
