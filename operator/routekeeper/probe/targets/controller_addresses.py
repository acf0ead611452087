"""Where to send a request so that a controller gets it."""

import functools
import re
from collections.abc import Sequence

from routekeeper.cluster import kinds, loose, views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import Json
from routekeeper.dialects import proxies
from routekeeper.dialects.contract.faults import quoted
from routekeeper.dialects.contract.identity import Controller
from routekeeper.probe.targets.checks import ControllerAddress, Endpoint, NotProbed
from routekeeper.routing.route import Route

PROBE_ADDRESS = f"{kinds.GROUP}/probe-address"

_ENTRY = re.compile(
    r"(?:(?P<scheme>https?)://)?(?:\[(?P<v6>[0-9a-f:.]+)\]|(?P<host>[-a-z0-9_.]{1,253}))(?::(?P<port>[0-9]{1,5}))?/?"
)
_BARE_IPV6 = re.compile(r"[0-9a-f.]*(:[0-9a-f.]*){2,7}")


def stated_by_class(snapshot: Snapshot, class_name: str | None) -> str | None:
    ingress_class = snapshot.ingress_class(class_name) if class_name else None
    return ingress_class.annotations.get(PROBE_ADDRESS) if ingress_class else None


def of_route(
    snapshot: Snapshot, route: Route, class_name: str | None, secure: bool
) -> ControllerAddress | NotProbed:
    """For a route that is not on a Gateway. Some kinds have no status, so the controller's Service stands in."""
    view, stated = route.view, stated_by_class(snapshot, class_name)
    if isinstance(view, views.Resource):
        return address(stated, _published(view.status) or _service_addresses(snapshot, route), secure)
    return address(stated, view.addresses if isinstance(view, views.Ingress) else (), secure)


def _published(status: Json) -> list[str]:
    """The kinds differ in where they list addresses, and in what they call them."""
    lists = (
        loose.dig(status, "loadBalancer").get("ingress"),
        status.get("externalEndpoints"),
        status.get("ingress"),
    )
    entries = (entry for listed in lists for entry in loose.mappings(listed))
    names = ("ip", "hostname", "routerCanonicalHostname")
    return [found for entry in entries for name in names if (found := loose.text(entry.get(name)))]


def _service_addresses(snapshot: Snapshot, route: Route) -> list[str]:
    """Those of the Services on ports 80 and 443 that lead to all of the route's proxies, and so to the right ones."""
    workloads = [each for found in proxies.of_route(snapshot, route) for each in found.workloads]
    return [
        cluster_ip
        for service in (snapshot.services(workloads[0].namespace) if workloads else ())
        if service.selector and not service.headless and service.port(80) and service.port(443)
        if all(
            each.namespace == service.namespace and service.selector.items() <= each.pod_labels.items()
            for each in workloads
        )
        for cluster_ip in service.cluster_ips
    ]


def external_name_hint(controller: Controller | None) -> str:
    """Names the flag that may explain why the controller ignores a route to an ExternalName Service."""
    switch = controller.dialect.external_name_switch if controller else ""
    if not controller or not switch or controller.switch(switch.lstrip("-").lower()):
        return ""
    return f"{controller.dialect.title} refuses ExternalName Services unless {switch} is true."


def address(
    stated: str | None,
    published: Sequence[str],
    secure: bool,
    ports: tuple[int | None, int | None] = (80, 443),
) -> ControllerAddress | NotProbed:
    """Reads the `stated` annotation if there is one, or else picks one of the addresses `published` in a status.

    `ports` are those for HTTP and HTTPS, where the address names none.
    """
    if stated is None or not stated.strip():
        if not published:
            return NotProbed(
                "NoAddress",
                "the controller has published no address. Turn that on, or give one in the annotation "
                f"{PROBE_ADDRESS} on the IngressClass or Gateway.",
            )
        stated = min(published, key=lambda address: (":" in address, address))
    found = _parse(stated, ports)
    if found is None:
        return NotProbed(
            "NoAddress",
            f"{quoted(stated)} is no address. Write {PROBE_ADDRESS} as HOST, HOST:PORT, or "
            "http://HOST:PORT,https://HOST:PORT.",
        )
    if secure and not found.https:
        return NotProbed(
            "NoAddress", f"the route is served over HTTPS: add https://HOST:PORT to {PROBE_ADDRESS}."
        )
    return found


@functools.lru_cache(maxsize=256)
def _parse(text: str, ports: tuple[int | None, int | None]) -> ControllerAddress | None:
    endpoints: dict[str, Endpoint] = {}
    for entry in text.lower().replace(",", " ").split():
        parts = _ENTRY.fullmatch(f"[{entry}]" if _BARE_IPV6.fullmatch(entry) else entry)
        if not parts or not 0 < int(parts["port"] or 1) < 65536:
            return None
        for scheme, usual in zip(("http", "https"), ports, strict=True):
            port = int(parts["port"] or usual or 0)
            if port and parts["scheme"] in (None, scheme):
                endpoints.setdefault(scheme, Endpoint(parts["v6"] or parts["host"], port))
    return ControllerAddress(endpoints.get("http"), endpoints.get("https")) if endpoints else None
