"""Where to send a request so that a route's Gateway gets it."""

from collections.abc import Sequence

from routekeeper.cluster.snapshot import Snapshot
from routekeeper.dialects.controllers.gateway import implementations, parents
from routekeeper.probe.targets import controller_addresses
from routekeeper.probe.targets.checks import ControllerAddress, NotProbed
from routekeeper.routing.route import ParentRef

_USUAL_PORTS = {parents.HTTP: 80, parents.HTTPS: 443}


def address(
    snapshot: Snapshot,
    namespace: str,
    refs: Sequence[ParentRef],
    hosts: Sequence[str],
    needs_tls: bool,
    passthrough: bool,
) -> ControllerAddress | NotProbed:
    """The address of the first Gateway that has one, with the ports of the listeners that take the hosts."""
    not_probed = NotProbed("NoAddress", "routekeeper cannot see the Gateway: let it watch that namespace.")
    for ref in refs:
        gateway = parents.gateway_of(snapshot, ref)
        if gateway is None:
            continue
        implementation = implementations.of_gateway(snapshot, ref)
        ports: dict[str, int | None] = {}
        for sibling in (each for each in refs if each[:2] == ref[:2]):
            for listener in parents.listeners(snapshot, sibling, namespace) or ():
                if listener.is_open and all(map(listener.takes, hosts)):
                    ports.setdefault(listener.protocol, implementation.public_port(listener))
        ports = ports or dict(_USUAL_PORTS)
        plain = None if passthrough else ports.get(parents.HTTP)
        secure = ports.get(parents.PASSTHROUGH if passthrough else parents.HTTPS)
        stated = gateway.annotations.get(controller_addresses.PROBE_ADDRESS)
        found = controller_addresses.address(
            stated, parents.addresses(snapshot, [ref]), needs_tls, (plain, secure)
        )
        if isinstance(found, ControllerAddress):
            return found._replace(http=found.http if plain else None) if found.https else found
        not_probed = found
    return not_probed
