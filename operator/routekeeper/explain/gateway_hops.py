"""The hops of a request that a Gateway API route takes."""

from routekeeper.cluster import loose
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import Json, Key
from routekeeper.dialects.contract import marks
from routekeeper.dialects.contract.matching import Request
from routekeeper.dialects.controllers.gateway.matching import RouteMatch, route_matches
from routekeeper.explain import backend_hops, route_hops
from routekeeper.explain.model import Explanation, Hop, Miss, State, Target


def explain(snapshot: Snapshot, request: Request, namespace: str | None) -> Explanation:
    """Without hops if no rule takes the request."""
    matches = route_matches(snapshot, request, namespace)
    winner = matches[0] if matches and matches[0].fit.matches else None
    misses = [
        Miss(each.route.key, each.field, each.text, _why_not(each, winner))
        for each in matches
        if not winner or (each.route, each.rule_index) != (winner.route, winner.rule_index)
    ]
    if not winner:
        return Explanation([], misses)
    route = winner.route
    rule = Hop("rule", f"{route.kind} {route.namespace}/{route.name}: {winner.text}", object=route.key)
    rule.path = winner.field
    hops = [_gateway_hop(snapshot, winner.gateway), *route_hops.owner_hops(route), rule]
    if redirect := _filter(winner, "requestRedirect"):
        hop = Hop("redirect", f"Redirect ({redirect.get('statusCode', 302)})")
        if request.scheme == "http" and redirect.get("scheme") == "https" and "hostname" not in redirect:
            onward = explain(snapshot, request._replace(scheme="https"), namespace)
            hop.title += " to HTTPS; the client asks again"
            onward.hops[:] = [
                *hops,
                hop,
                *(onward.hops[1:] or [Hop("rule", "No rule matches", State.FAILED)]),
            ]
            return onward
        return Explanation([*hops, hop], misses)
    if host := _filter(winner, "urlRewrite").get("hostname"):
        rule.notes.append(f"It sends Host {host}.")
    targets = _targets(winner)
    if marks.FENCE in route.annotations or not winner.rule.get("backendRefs"):
        rule.state = State.FAILED
        rule.notes.append("It has no backend that can serve, and answers an error.")
        return Explanation(hops, misses)
    if not targets:
        return Explanation([*hops, Hop("service", "The backend is no Service", State.UNKNOWN)], misses)
    if len(targets) > 1:
        rule.notes.append(f"It shares requests among {', '.join(each.service for each in targets)}.")
    if targets[0].namespace != route.namespace:
        rule.state = State.UNKNOWN
        rule.notes.append("Not checked: the ReferenceGrant that a backend in another namespace needs.")
    rivals = targets[1:]
    for other in matches:
        is_ahead = other.rank >= winner.rank or other.text == winner.text
        if other.fit.is_conditional and other.gateway == winner.gateway and is_ahead:
            for target in _targets(other):
                if target not in (targets[0], *rivals):
                    rivals.append(target)
                    rule.state = State.UNKNOWN
                    rule.notes.append(f"A header, query or method may send the request to {target.service}.")
    return Explanation(
        [*hops, *backend_hops.by_specification(snapshot, targets[0])], misses, targets[0], rivals
    )


def _why_not(match: RouteMatch, winner: RouteMatch | None) -> str:
    if not winner or not match.fit.matches:
        return match.fit.why
    if match.gateway != winner.gateway:
        return "it matches on another Gateway; which one a client reaches depends on DNS"
    return f"it matches, but {winner.text} takes precedence"


def _gateway_hop(snapshot: Snapshot, key: Key) -> Hop:
    hop = Hop("controller", f"Gateway {key.namespace}/{key.name}", object=key)
    if snapshot.get(key) is None:
        hop.state = State.UNKNOWN
        hop.notes.append("Not checked: its listeners, as it could not be read.")
    return hop


def _filter(match: RouteMatch, name: str) -> Json:
    filters = (loose.dig(each, name) for each in loose.mappings(match.rule.get("filters")))
    return next(filter(None, filters), {})


def _targets(match: RouteMatch) -> list[Target]:
    """The heaviest first."""
    weighted = [
        (1 if (weight := loose.number(each.get("weight"))) is None else weight, each)
        for each in loose.mappings(match.rule.get("backendRefs"))
        if each.get("kind", "Service") == "Service" and not each.get("group")
    ]
    return [
        Target(
            loose.text(each.get("namespace")) or match.route.namespace,
            loose.text(each.get("name")),
            loose.port(each.get("port")),
        )
        for weight, each in sorted(weighted, key=lambda pair: -pair[0])
        if weight
    ]
