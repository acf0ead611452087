"""Follows an ExternalRoute by its spec, where its children are of a controller's own kind. Needs pydantic."""

import contextlib
from collections.abc import Iterator

from routekeeper.cluster import kinds, views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.dialects.contract import marks, route_spec
from routekeeper.dialects.contract.matching import Request
from routekeeper.dialects.controllers.gateway.matching import ROUTE_KINDS
from routekeeper.explain import backend_hops
from routekeeper.explain.model import Explanation, Hop, State, Target
from routekeeper.planning import spec

_FOLLOWED_KINDS = {kinds.INGRESS.name, *(kind.name for kind in ROUTE_KINDS)}


def explain(snapshot: Snapshot, request: Request, namespace: str | None) -> Explanation:
    """Without hops if no such route takes the request."""
    for host in (request.host, route_spec.wildcard_of(request.host)):
        found = [
            (view, rule, entry)
            for view, rule, entry in _placed_rules(snapshot, host)
            if namespace in (None, view.namespace) and rule.matches(request.path)
        ]
        if found:
            return _follow(snapshot, host, *max(found, key=lambda each: (each[1].exact, len(each[1].path))))
    return Explanation([])


def _placed_rules(
    snapshot: Snapshot, host: str
) -> Iterator[tuple[views.Resource, route_spec.Rule, views.View]]:
    for view in snapshot.resources_on(kinds.EXTERNAL_ROUTE, host):
        entries = {
            part.rule: child
            for child in snapshot.children_of(view)
            if child.kind not in _FOLLOWED_KINDS
            for part in marks.parts_of(child.annotations)
            if host in part.claim.hosts
        }
        with contextlib.suppress(spec.InvalidSpecError):
            for rule in spec.read_route(view).rules if entries else ():
                if rule.name in entries:
                    yield view, rule, entries[rule.name]


def _follow(
    snapshot: Snapshot, host: str, view: views.Resource, rule: route_spec.Rule, entry: views.View
) -> Explanation:
    title = f"{entry.kind} {entry.namespace}/{entry.name}: {host} {rule.path} ({rule.path_type})"
    hops = [
        Hop("route", f"{view.kind} {view.namespace}/{view.name}", object=view.key),
        Hop("rule", title, notes=["Followed by the route's spec."], object=entry.key),
    ]
    if any(part.is_fence for part in marks.parts_of(entry.annotations) if part.rule == rule.name):
        hops[-1].state = State.FAILED
        return Explanation(hops)
    if not rule.upstream:
        target = Target(view.namespace, *rule.service)
        return Explanation([*hops, *backend_hops.by_specification(snapshot, target)], backend=target)
    target = Target(view.namespace, rule.name, rule.upstream.port)
    hops += [backend_hops.service_hop(snapshot, target), Hop("upstream", f"Upstream {rule.upstream.url}")]
    return Explanation(hops, backend=target)
