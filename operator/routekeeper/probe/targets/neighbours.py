"""Whether another rule on the host would answer a probe in place of the rule that it is meant for."""

from collections.abc import Iterator

from routekeeper.cluster import kinds, loose, views
from routekeeper.dialects.contract import route_spec
from routekeeper.dialects.contract.writing import Site
from routekeeper.dialects.controllers import gateway


def take(path: str, rule: route_spec.Rule, site: Site, host: str) -> bool:
    """Errs towards yes, as some controllers compare prefixes by characters. That only costs a choice of path."""
    rank = len(rule.prefix), rule.exact
    if any(
        (len(each.prefix), each.exact) > rank and each.matches(path)
        for each in site.route.rules
        if host in each.hosts
    ):
        return True
    return any(
        (len(other.rstrip("/")), exact) > rank
        and (path == other if exact else path.startswith(other.rstrip("/")))
        for other, exact in _paths_of_others(site, host)
    )


def _paths_of_others(site: Site, host: str) -> Iterator[tuple[str, bool]]:
    """Each with whether it is exact. Routes speak for their children, whose kinds depend on the controller."""
    snapshot, own = site.snapshot, site.route
    for ingress in snapshot.ingresses_on(host):
        if not ingress.route_owner:
            yield from ((each.path, each.path_type == "Exact") for each in ingress.paths if each.host == host)
    for route in snapshot.resources_on(kinds.EXTERNAL_ROUTE, host):
        if (route.namespace, route.name) != (own.namespace, own.name):
            for rule in loose.mappings(route.spec.get("rules")):
                if host in loose.texts(rule.get("hosts") or route.spec.get("hosts")):
                    yield loose.text(rule.get("path")) or "/", rule.get("pathType") == "Exact"
    for route in snapshot.resources_on(gateway.HTTP_ROUTE, host) if own.parent_refs else ():
        if not route.route_owner:
            yield from _matched_by(route)


def _matched_by(http_route: views.Resource) -> Iterator[tuple[str, bool]]:
    for rule in loose.mappings(http_route.spec.get("rules")):
        for match in loose.mappings(rule.get("matches")):
            path = loose.dig(match, "path")
            yield loose.text(path.get("value")) or "/", path.get("type") == "Exact"
