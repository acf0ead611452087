"""Router priorities. Traefik's own is the length of a rule's text, which puts Exact `/api` below Prefix `/`.

Those written here order routekeeper's paths as the Ingress specification does, while staying on Traefik's scale so
that other people's Ingresses on the host fall into place. Each leaves the number below it free for a fence.
"""

from collections.abc import Callable

from routekeeper.cluster import views
from routekeeper.dialects.contract import route_spec
from routekeeper.dialects.contract.writing import Site, conflict

ANNOTATION = "traefik.ingress.kubernetes.io/router.priority"
_EXACT = 10_000
_HOSTLESS_ROOT = len('PathPrefix("/")')
Rank = Callable[[route_spec.Rule, str, Site], int]


def host_groups(rule: route_spec.Rule, site: Site, rank: Rank) -> dict[int, tuple[str, ...]]:
    """The rule's hosts by priority. An Ingress has only one, so each group needs its own."""
    groups: dict[int, list[str]] = {}
    for host in rule.hosts:
        groups.setdefault(rank(rule, host, site), []).append(host)
    return {priority: tuple(hosts) for priority, hosts in groups.items()}


def of_rule(rule: route_spec.Rule, host: str, site: Site) -> int:
    priority = _priority(rule, host, site)
    _refuse_misordering(rule, host, priority, site)
    return priority


def of_fence(rule: route_spec.Rule, host: str, site: Site) -> int:
    """Just below its rule, or below other people's deeper paths: it need only outrank the external rules."""
    usual = _priority(rule, host, site) - 1
    deeper = [
        _of(ingress, path, site) - 1
        for ingress in site.neighbours(host).foreign
        for path in ingress.paths
        if path.host == host
        and not rule.exact
        and rule.matches(path.path)
        and (path.path_type == "Exact" or path.path.rstrip("/") != rule.prefix)
    ]
    priority = min([usual, *deeper])
    if priority < usual and priority <= _highest_cover(rule, host, site):
        _refuse_misordering(rule, host, usual + 1, site)
    return priority


def _highest_cover(rule: route_spec.Rule, host: str, site: Site) -> int:
    ranks = (
        _priority(other, place, site)
        for place in (host, route_spec.wildcard_of(host))
        for route in site.neighbours(place).routes
        for other in route.rules
        if other.upstream and place in other.hosts and other.name != rule.name and other.covers(rule, host)
    )
    return max(ranks, default=0)


def _priority(rule: route_spec.Rule, host: str, site: Site) -> int:
    if host.startswith("*"):
        # Low, because a host that is named outright comes before a wildcard.
        return _HOSTLESS_ROOT + 2 + 2 * (rule.prefix.count("/") + rule.exact)
    if rule.exact:
        return _EXACT
    if not rule.prefix:
        shortest = min((each for each in rule.hosts if not each.startswith("*")), key=len)
        return _default(shortest, "/", exact=True, site=site) - 1
    return _default(host, rule.prefix, exact=False, site=site) + 1


def _default(host: str, path: str, *, exact: bool, site: Site) -> int:
    matcher = f'Path("{path}")' if exact else f'PathPrefix("{path}")'
    if (
        not exact
        and path != "/"
        and site.controller.switch("providers.kubernetesingress.strictprefixmatching")
    ):
        prefix = path.rstrip("/")
        matcher = f'(Path("{prefix}") || PathPrefix("{prefix}/"))'
    return len(f'Host("{host}") && {matcher}' if path else f'Host("{host}")')


def _of(ingress: views.Ingress, path: views.IngressPath, site: Site) -> int:
    stated = ingress.annotations.get(ANNOTATION, "")
    if stated.removeprefix("-").isdecimal() and len(stated) < 20 and int(stated):
        return int(stated)
    return _default(path.host, path.path, exact=path.path_type == "Exact", site=site)


def _refuse_misordering(rule: route_spec.Rule, host: str, priority: int, site: Site) -> None:
    for ingress in site.neighbours(host).foreign:
        for path in ingress.paths:
            exact, theirs = path.path_type == "Exact", _of(ingress, path, site)
            if path.host != host or (path.path.rstrip("/"), exact) == (rule.prefix, rule.exact):
                continue
            if not rule.exact and rule.matches(path.path) and theirs <= priority:
                problem, cure = (
                    f"this rule would take the requests for {path.path} from {ingress.key}",
                    "above",
                )
            elif not exact and route_spec.path_covers(path.path, rule.path) and theirs >= priority:
                problem, cure = f"path {path.path} of {ingress.key} would take this rule's requests", "below"
            else:
                continue
            raise conflict(
                f"on Traefik {problem}: annotate that Ingress with a {ANNOTATION} {cure} {priority}"
            )
