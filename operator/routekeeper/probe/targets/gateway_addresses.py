"""Where to send a request so that a route's Gateway gets it."""

from routekeeper.dialects.contract import route_spec
from routekeeper.dialects.contract.writing import Site
from routekeeper.dialects.controllers.gateway import implementations, parents
from routekeeper.probe.targets import controller_addresses
from routekeeper.probe.targets.checks import ControllerAddress, NotProbed

_USUAL_PORTS = {parents.HTTP: 80, parents.HTTPS: 443}


def address(site: Site, rule: route_spec.Rule) -> ControllerAddress | NotProbed:
    """The address of the first Gateway that has one, with the ports of the listeners that take the rule."""
    route, snapshot = site.route, site.snapshot
    not_probed = NotProbed("NoAddress", "routekeeper cannot see the Gateway: let it watch that namespace.")
    for ref, implementation in zip(route.parent_refs, implementations.behind(site), strict=True):
        gateway = parents.gateway_of(snapshot, ref)
        if gateway is None:
            continue
        ports: dict[str, int | None] = {}
        for sibling in (each for each in route.parent_refs if each[:2] == ref[:2]):
            for listener in parents.listeners(snapshot, sibling, route.namespace) or ():
                if listener.is_open and all(map(listener.takes, rule.hosts)):
                    ports.setdefault(listener.protocol, implementation.public_port(listener))
        ports = ports or dict(_USUAL_PORTS)
        plain = None if route.passthrough else ports.get(parents.HTTP)
        secure = ports.get(parents.PASSTHROUGH if route.passthrough else parents.HTTPS)
        stated = gateway.annotations.get(controller_addresses.PROBE_ADDRESS)
        found = controller_addresses.address(
            stated, parents.addresses(snapshot, [ref]), route.tls is not None, (plain, secure)
        )
        if isinstance(found, ControllerAddress):
            return found._replace(http=found.http if plain else None) if found.https else found
        not_probed = found
    return not_probed
