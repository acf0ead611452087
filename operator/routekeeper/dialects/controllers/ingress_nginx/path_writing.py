"""How to spell a rule's path where one rewrite turns every path on the host into a regular expression."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from routekeeper.cluster import views
from routekeeper.dialects.contract import route_spec
from routekeeper.dialects.contract.writing import Site, conflict
from routekeeper.dialects.shared import objects

PREFIX = "nginx.ingress.kubernetes.io/"
NeedsRegex = Callable[[route_spec.Rule, Site], bool]


class Spelling(NamedTuple):
    settings: dict[str, str]
    paths: objects.Paths


def spell(rule: route_spec.Rule, site: Site, needs_regex: NeedsRegex) -> Spelling:
    linked = _linked_rules(rule, site)
    settings = {}
    if any(needs_regex(other, site) for other in linked):
        bystander = _bystander({host for other in linked for host in other.hosts}, site)
        if bystander is None:
            settings["use-regex"] = "true"
        elif needs_regex(rule, site):
            raise conflict(
                f"this rule needs a regular expression, which would also turn the paths of {bystander.key} into"
                " case-insensitive ones: move those paths into an ExternalRoute, or use a host of its own"
            )
    if rule.rewrites:
        settings["rewrite-target"] = _target(rule)
    regex_hosts = {
        host for host in rule.hosts if settings or any(map(uses_regex, site.neighbours(host).foreign))
    }
    pattern = _pattern(rule)
    for host in sorted(regex_hosts):
        _refuse_outranking(rule, pattern, host, site)
    plain = (rule.path, rule.path_type)
    return Spelling(
        settings, lambda host: [(pattern, "ImplementationSpecific") if host in regex_hosts else plain]
    )


def uses_regex(ingress: views.Ingress) -> bool:
    annotations = ingress.annotations
    return annotations.get(f"{PREFIX}use-regex") == "true" or bool(annotations.get(f"{PREFIX}rewrite-target"))


def rules_on(host: str, site: Site) -> Iterator[route_spec.Rule]:
    routes = site.neighbours(host).routes
    return (rule for route in routes for rule in route.rules if host in rule.hosts)


def _pattern(rule: route_spec.Rule) -> str:
    """The longest pattern wins, so each form has a fixed tail, and that of Exact is the longest."""
    if rule.exact:
        return f"{objects.literal(rule.path)}(?:$)(?:.*)"
    if rule.prefix:
        return f"{objects.literal(rule.prefix)}(/|$)(.*)"
    return "/(.*)" if rule.rewrites else "/"


def _target(rule: route_spec.Rule) -> str:
    if rule.exact:
        return rule.upstream_path(rule.path)
    if not rule.prefix:
        return f"{rule.new_prefix}/$1"
    return f"{rule.new_prefix}$1$2" if rule.new_prefix else "/$2"


def _linked_rules(rule: route_spec.Rule, site: Site) -> list[route_spec.Rule]:
    """Every rule that shares a host with this one, or with one that does: `use-regex` spreads that far."""
    hosts, linked = list(rule.hosts), []
    seen = set(hosts)
    for host in hosts:
        for other in rules_on(host, site):
            linked.append(other)
            hosts += [each for each in other.hosts if each not in seen]
            seen.update(other.hosts)
    return linked


def _bystander(hosts: set[str], site: Site) -> views.Ingress | None:
    """An Ingress of someone else's whose paths would change their meaning."""
    for host in sorted(hosts):
        neighbours = site.neighbours(host)
        if any(map(uses_regex, neighbours.ingresses)):
            continue
        for ingress in neighbours.foreign:
            if any(p.host == host and (p.path.strip("/") or p.path_type == "Exact") for p in ingress.paths):
                return ingress
    return None


def _refuse_outranking(rule: route_spec.Rule, pattern: str, host: str, site: Site) -> None:
    for ingress in site.neighbours(host).foreign:
        for path in ingress.paths:
            deeper = path.host == host and path.path.rstrip("/") != rule.prefix and rule.matches(path.path)
            if deeper and len(path.path) <= len(pattern):
                raise conflict(
                    f"paths on {host} are regular expressions, ranked by length, so this rule would take"
                    f" {path.path} from {ingress.key}: move that path into an ExternalRoute"
                )
