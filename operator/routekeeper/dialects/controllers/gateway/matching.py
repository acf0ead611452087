"""Which rule of which Gateway API route takes a request, as the specification orders them."""

from collections.abc import Iterator
from typing import NamedTuple, cast

from routekeeper.cluster import kinds, loose, views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import FieldPath, Json, Key
from routekeeper.dialects.contract import matching
from routekeeper.dialects.contract.matching import Fit, Request
from routekeeper.dialects.controllers.gateway import GATEWAY, GATEWAY_CLASS, HTTP_ROUTE, TLS_ROUTE
from routekeeper.dialects.controllers.gateway.implementations import Implementation

ROUTE_KINDS = (HTTP_ROUTE, TLS_ROUTE)


class RouteMatch(NamedTuple):
    route: views.Resource
    rule_index: int
    gateway: Key
    text: str
    fit: Fit
    rank: tuple[int, ...]

    @property
    def rule(self) -> Json:
        return loose.mappings(self.route.spec.get("rules"))[self.rule_index]

    @property
    def field(self) -> FieldPath:
        return ("spec", "rules", self.rule_index)


def route_matches(snapshot: Snapshot, request: Request, namespace: str | None) -> list[RouteMatch]:
    """Every match of the routes for the request's host. Those that fit come first, best first."""
    routes = [cast(views.Resource, route) for kind in ROUTE_KINDS for route in snapshot.all(kind, namespace)]
    found = [
        match
        for route in sorted(routes, key=lambda route: route.seniority)
        for match in _matches_of(snapshot, route, request)
    ]
    return sorted(found, key=lambda match: (match.fit.matches, match.rank), reverse=True)


def _covers(pattern: str, host: str) -> bool:
    return pattern in ("", host) or (pattern.startswith("*.") and host.endswith(pattern[1:]))


def _matches_of(snapshot: Snapshot, route: views.Resource, request: Request) -> Iterator[RouteMatch]:
    hosts = [host for host in route.hosts or ("",) if _covers(host, request.host)]
    references = loose.mappings(route.spec.get("parentRefs"))
    parents = [_attachment(snapshot, route, reference, request) for reference in references]
    if not hosts or not parents:
        return
    host = max(hosts, key=lambda host: (host == request.host, len(host)))
    gateway, refusal = min(parents, key=lambda parent: bool(parent[1]))
    by_priority = _implementation(snapshot, gateway).is_traefik
    rules = loose.mappings(route.spec.get("rules"))
    for index, rule in enumerate(rules):
        for match in loose.mappings(rule.get("matches")) or [{}]:
            kind, path = _path_of(match)
            fit = _fit(kind, path, match, request)
            if (fit.matches or fit.is_conditional) and refusal:
                fit = Fit(False, refusal)
            rank: tuple[int, ...] = (host == request.host, len(host), kind == "Exact", len(path.rstrip("/")))
            if by_priority:
                rank = (_traefik_priority(kind, path, route.hosts) + len(rules) - index,)
            yield RouteMatch(route, index, gateway, f"{host or '(any host)'} {path} ({kind})", fit, rank)


def _implementation(snapshot: Snapshot, key: Key) -> Implementation:
    gateway = snapshot.resource(GATEWAY, key.namespace, key.name)
    own = gateway and snapshot.resource(GATEWAY_CLASS, "", loose.text(gateway.spec.get("gatewayClassName")))
    return Implementation(loose.text(own.spec.get("controllerName")) if own else "")


def _traefik_priority(kind: str, path: str, hosts: tuple[str, ...]) -> int:
    """Against the specification, the path outweighs the host: a wildcard's longer path beats a named host."""
    weight = (
        100_000 if kind == "Exact" else 1 if (kind, path) == ("PathPrefix", "/") else 10_000 + 100 * len(path)
    )
    return weight + max(map(len, hosts), default=0)


def _path_of(match: Json) -> tuple[str, str]:
    path = loose.dig(match, "path")
    return loose.text(path.get("type")) or "PathPrefix", loose.text(path.get("value")) or "/"


def _fit(kind: str, path: str, match: Json, request: Request) -> Fit:
    if kind == "RegularExpression":
        fit = matching.regex(f"^(?:{path})$", request.path, "its type")
    else:
        fit = (matching.exact if kind == "Exact" else matching.segment_prefix)(path, request.path)
    more = [name for name in ("headers", "queryParams") if match.get(name)]
    if loose.text(match.get("method")) not in ("", "GET"):
        more.append("method")
    if fit.matches and more:
        why = f"it also matches on {' and '.join(more)}, which explain does not follow"
        return Fit(False, why, is_conditional=True)
    return fit


def _attachment(
    snapshot: Snapshot, route: views.Resource, reference: Json, request: Request
) -> tuple[Key, str]:
    """The Gateway, and why it does not hand this request to the route, if it does not."""
    namespace = loose.text(reference.get("namespace")) or route.namespace
    key = Key(GATEWAY.name, namespace, loose.text(reference.get("name")))
    name, gateway = f"Gateway {key.namespace}/{key.name}", snapshot.get(key)
    if not isinstance(gateway, views.Resource):
        if snapshot.proves_absence(GATEWAY, namespace):
            return key, f"{name} does not exist"
        return key, "" if request.scheme == "https" or route.kind != TLS_ROUTE.name else "it serves TLS only"
    protocol = "TLS" if route.kind == TLS_ROUTE.name and request.scheme == "https" else request.scheme.upper()
    listeners = [
        listener
        for listener in loose.mappings(gateway.spec.get("listeners"))
        if listener.get("protocol") == protocol
        and (protocol == "TLS") == (route.kind == TLS_ROUTE.name)
        and reference.get("sectionName") in (None, listener.get("name"))
        and reference.get("port") in (None, listener.get("port"))
        and _covers(loose.text(listener.get("hostname")), request.host)
    ]
    if not listeners:
        return key, f"it is attached to no {protocol} listener of {name} for this host"
    if not any(_allows(snapshot, listener, namespace, route.namespace) for listener in listeners):
        return key, f"the listener of {name} does not allow routes from namespace {route.namespace}"
    return key, ""


def _allows(snapshot: Snapshot, listener: Json, own_namespace: str, namespace: str) -> bool:
    allowed = loose.dig(listener, "allowedRoutes", "namespaces")
    if allowed.get("from") != "Selector":
        return allowed.get("from") == "All" or namespace == own_namespace
    seen = snapshot.get(Key(kinds.NAMESPACE.name, "", namespace))
    labels = {**seen.labels, "kubernetes.io/metadata.name": namespace} if seen else None
    wanted = loose.string_map(loose.dig(allowed, "selector").get("matchLabels"))
    return labels is None or wanted.items() <= labels.items()
