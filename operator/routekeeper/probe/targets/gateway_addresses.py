"""Where to send a request so that a route's Gateways get it."""

from collections.abc import Sequence
from typing import NamedTuple

from routekeeper.cluster import views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.dialects.controllers.gateway import implementations, parents
from routekeeper.probe.targets import controller_addresses
from routekeeper.probe.targets.checks import ControllerAddress, NotProbed
from routekeeper.routing.route import ParentRef

MAX_GATEWAYS = 4
"""The most Gateways of one route that are probed."""

_USUAL_PORTS = {parents.HTTP: 80, parents.HTTPS: 443}
_UNSEEN = NotProbed("NoAddress", "routekeeper cannot see the Gateway: let it watch that namespace.")


class Entrance(NamedTuple):
    """One place at which clients reach a route."""

    address: ControllerAddress | NotProbed
    secret: str = ""
    """The Secret whose certificate they should get there, if that is known."""
    title: str = ""
    """Empty for a route that has only one."""

    def label(self, rule: str) -> str:
        return " on ".join(filter(None, (rule, self.title)))


def entrances(
    snapshot: Snapshot,
    namespace: str,
    refs: Sequence[ParentRef],
    host: str,
    needs_tls: bool,
    passthrough: bool,
) -> list[Entrance]:
    """One for each Gateway with a listener for the host. If none has, the usual ports show what clients get."""
    attached: list[Entrance] = []
    detached: list[Entrance] = []
    for ref in {each[:2]: each for each in refs}.values():
        if (gateway := parents.gateway_of(snapshot, ref)) is None:
            continue
        listeners = [
            listener
            for sibling in refs
            if sibling[:2] == ref[:2]
            for listener in parents.listeners(snapshot, sibling, namespace) or ()
            if listener.is_open and listener.takes(host)
        ]
        # Of several listeners for one protocol, the one with the most specific host name gets the request.
        listeners.sort(key=lambda each: -len(each.hostname.lstrip("*")))
        by_protocol = {each.protocol: each for each in reversed(listeners)}
        public_port = implementations.of_gateway(snapshot, ref).public_port
        ports = {protocol: public_port(each) for protocol, each in by_protocol.items()}
        plain = None if passthrough else (ports or _USUAL_PORTS).get(parents.HTTP)
        secure = (ports or _USUAL_PORTS).get(parents.PASSTHROUGH if passthrough else parents.HTTPS)
        address = _address(snapshot, gateway, ref, needs_tls, (plain, secure))
        https = None if passthrough else by_protocol.get(parents.HTTPS)
        secret = (
            f"{https.certificates[0].namespace}/{https.certificates[0].name}"
            if https and https.certificates
            else ""
        )
        (attached if listeners else detached).append(Entrance(address, secret, parents.title(ref)))
    found = attached[:MAX_GATEWAYS] or detached[:1] or [Entrance(_UNSEEN)]
    return found if len(found) > 1 else [found[0]._replace(title="")]


def _address(
    snapshot: Snapshot,
    gateway: views.Resource,
    ref: ParentRef,
    needs_tls: bool,
    ports: tuple[int | None, int | None],
) -> ControllerAddress | NotProbed:
    stated = gateway.annotations.get(controller_addresses.PROBE_ADDRESS)
    found = controller_addresses.address(stated, parents.addresses(snapshot, [ref]), needs_tls, ports)
    if isinstance(found, NotProbed):
        return found
    # A stated address may have a port for a protocol over which the route is not served.
    plain, secure = found.http if ports[0] else None, found.https if ports[1] else None
    return ControllerAddress(plain, secure) if plain or secure else found
