"""What stays of a refused rule's children: all of them as they are, less the hosts that are gone."""

import ipaddress
from collections.abc import Collection

from routekeeper.cluster import kinds, views
from routekeeper.cluster.views import Json
from routekeeper.dialects import registry
from routekeeper.dialects.contract import marks, route_spec, writing
from routekeeper.dialects.shared import objects
from routekeeper.planning.vetting import Resolve


def former_names(rule: route_spec.Rule, children: Collection[views.View]) -> set[str]:
    """The names under which the rule's path is served. A name changes when rules start or stop sharing a path."""
    return {
        part.rule
        for child in children
        for part in marks.parts_of(child.annotations)
        if not part.is_fence
        and (part.claim.path, part.claim.path_type) == (rule.path, rule.path_type)
        and not set(part.claim.hosts).isdisjoint(rule.hosts)
    }


def entry_on(entry: views.View, hosts: Collection[str]) -> Json | None:
    """A routing object as a manifest, cut down to those hosts. None if nothing is left of it."""
    claim = marks.claim_of(entry.annotations)
    assert claim
    left = tuple(host for host in claim.hosts if host in hosts)
    spec = None
    if left and isinstance(entry, views.Ingress):
        spec = ingress_spec(entry, set(claim.hosts).difference(left))
    elif left and isinstance(entry, views.Resource):
        dialect = registry.DIALECTS.get(entry.annotations.get(marks.DIALECT, ""))
        if left == claim.hosts:
            spec = entry.spec
        elif dialect:
            spec = writing.writer_for(dialect).narrowed(entry, left)
    if spec is None:
        return None
    annotations = {**entry.annotations, marks.CLAIM: str(claim.on(left))}
    return objects.manifest(registry.KINDS[entry.kind], entry.name, annotations, spec=spec)


def ingress_spec(ingress: views.Ingress, dropped: set[str], only: marks.Claim | None = None) -> Json:
    rules: dict[str, list[Json]] = {}
    for path in ingress.paths:
        service, port, _ = path.backend
        is_wanted = only is None or (path.path, path.path_type) == (only.path, only.path_type)
        if is_wanted and path.host not in dropped and service and port:
            entry = {"path": path.path, "pathType": path.path_type, "backend": objects.backend(service, port)}
            rules.setdefault(path.host, []).append(entry)
    spec: Json = {"ingressClassName": ingress.class_name} if ingress.class_name else {}
    if ingress.tls:
        spec["tls"] = [
            {"hosts": [host for host in tls.hosts if host not in dropped]}
            | ({"secretName": tls.secret_name} if tls.secret_name else {})
            for tls in ingress.tls
        ]
    spec["rules"] = [{"host": host, "http": {"paths": paths}} for host, paths in rules.items()]
    return spec


def targets(children: Collection[views.View]) -> list[str]:
    """The names and addresses that these children send requests to."""
    found = []
    for child in children:
        if isinstance(child, views.Service) and child.external_name:
            found.append(child.external_name.lower().removesuffix("."))
        elif isinstance(child, views.EndpointSet) and child.kind == kinds.ENDPOINT_SLICE.name:
            found += filter(None, [child.annotations.get(marks.ADDRESSES_OF), *_addresses(child)])
    return found


def with_published_addresses(look_up: Resolve, children: Collection[views.View]) -> Resolve:
    """An operator that starts during a DNS outage finds the last good addresses in its EndpointSlices."""

    def remembering(name: str) -> route_spec.Resolution | None:
        resolution = look_up(name)
        if resolution is None or not resolution.error:
            return resolution
        answered = {":" in address for address in resolution.addresses}
        published = {
            address
            for child in children
            if isinstance(child, views.EndpointSet) and child.annotations.get(marks.ADDRESSES_OF) == name
            for address in _addresses(child)
            if (":" in address) not in answered and _is_address(address)
        }
        return resolution._replace(addresses=tuple(sorted({*resolution.addresses, *published})))

    return remembering


def _addresses(endpoints: views.EndpointSet) -> list[str]:
    return [address for group in endpoints.groups for each in group.endpoints for address in each.addresses]


def _is_address(text: str) -> bool:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return True
