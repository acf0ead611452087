"""What an HTTPRoute points at. Gateways refuse ExternalName, so the operator publishes the addresses."""

import ipaddress

from routekeeper.cluster import kinds
from routekeeper.cluster.views import Json
from routekeeper.dialects import marks, model, names, objects
from routekeeper.dialects.gateway import BACKEND_TLS_POLICY, HTTP_ROUTE, implementations, parents, reports
from routekeeper.dialects.writing import Site, unsupported

_MOST_ADDRESSES = 1000
"""The API server's limit for one EndpointSlice."""


def service_name(rule: model.Rule) -> str:
    """Each upstream has a Service of its own, so one write to the HTTPRoute switches address, TLS and Host."""
    upstream = rule.upstream
    assert upstream
    server_name = upstream.tls.server_name or "-" if upstream.tls else ""
    identity = names.digest(upstream.host, str(upstream.port), upstream.protocol, server_name)
    return f"{rule.name}-{identity[:6]}"


def references(rule: model.Rule, site: Site) -> list[Json]:
    """The `backendRefs`. None for a named port that does not exist, which makes the path answer an error."""
    name, port = (service_name(rule), rule.upstream.port) if rule.upstream else _own_service(rule, site)
    return (
        [{"group": "", "kind": kinds.SERVICE.name, "name": name, "port": port, "weight": 1}] if port else []
    )


def _own_service(rule: model.Rule, site: Site) -> tuple[str, int | None]:
    name, port = rule.service
    service = site.snapshot.service(site.route.namespace, name)
    if service and service.type == "ExternalName":
        raise unsupported(
            f"Gateways refuse ExternalName Services such as {name}: make this an external rule,"
            f" with a url for {service.external_name}"
        )
    if isinstance(port, int):
        return name, port
    if service is None and not site.snapshot.proves_absence(kinds.SERVICE, site.route.namespace):
        raise unsupported(
            f"a Gateway takes a port only by number, and Service {name} is not in sight:"
            " give the number, or add the Service to the files"
        )
    entry = service.port(port) if service else None
    return name, entry.port if entry else None


def upstream_objects(rule: model.Rule, site: Site) -> list[Json]:
    """The policy comes first, so that there is no address to dial before it."""
    upstream = rule.upstream
    if upstream is None:
        return []
    name = service_name(rule)
    tls = None if site.route.passthrough else upstream.tls
    addresses = (upstream.host,) if upstream.ip_version else site.resolve(upstream.host).addresses
    *slices, service = objects.addressed_service(rule, addresses[:_MOST_ADDRESSES], name=name)
    in_use = None if tls and awaits_policy(rule, site) else _family(addresses, site)
    for each in slices:
        if not upstream.ip_version:
            each["metadata"]["annotations"][marks.ADDRESSES_OF] = upstream.host
        for endpoint in each["endpoints"] if each["addressType"] != in_use else ():
            endpoint["conditions"] = {"ready": False, "serving": False}
    if not site.route.passthrough:
        plain = "http" if upstream.protocol == "HTTP1" else "kubernetes.io/h2c"
        service["spec"]["ports"][0]["appProtocol"] = "https" if tls else plain
    return [*(_policy(name, tls, site) if tls else ()), *slices, service]


def awaits_policy(rule: model.Rule, site: Site) -> bool:
    """A Gateway that has not taken in the BackendTLSPolicy, or never will, would speak plain HTTP."""
    snapshot, namespace = site.snapshot, site.route.namespace
    if not snapshot.live or all(each.fails_closed for each in implementations.behind(site)):
        return False
    policy = snapshot.resource(BACKEND_TLS_POLICY, namespace, service_name(rule))
    route = snapshot.resource(HTTP_ROUTE, namespace, rule.name)
    securing = reports.accepting(reports.of_ancestors(policy)) if policy else set()
    serving = reports.accepting(reports.of_parents(route)) if route else set()
    return not securing or not serving <= securing


def _family(addresses: tuple[str, ...], site: Site) -> str:
    """Only one is marked ready: a Gateway sends a share of the requests to each, reachable or not."""
    offered = set(map(_family_of, addresses))
    if len(offered) == 1:
        return offered.pop()
    own = set(map(_family_of, parents.addresses(site.snapshot, site.route.parent_refs)))
    return "IPv6" if own == {"IPv6"} else "IPv4"


def _family_of(address: str) -> str:
    try:
        return f"IPv{ipaddress.ip_address(address).version}"
    except ValueError:
        return "name"


def _policy(service: str, tls: model.UpstreamTLS, site: Site) -> list[Json]:
    validation: Json = {"hostname": tls.server_name}
    bundles = []
    if tls.ca_bundle:
        name = names.child_name(f"{site.route.name}-ca", site.route.name, site.route.uid, tls.ca_bundle)
        bundles.append(
            objects.manifest(kinds.CONFIG_MAP, name, immutable=True, data={"ca.crt": tls.ca_bundle})
        )
        validation["caCertificateRefs"] = [{"group": "", "kind": kinds.CONFIG_MAP.name, "name": name}]
    else:
        validation["wellKnownCACertificates"] = "System"
    spec = {
        "targetRefs": [{"group": "", "kind": kinds.SERVICE.name, "name": service}],
        "validation": validation,
    }
    return [*bundles, objects.manifest(BACKEND_TLS_POLICY, service, spec=spec)]
