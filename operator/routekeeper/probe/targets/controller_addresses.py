"""Where to send a request so that a controller gets it."""

import functools
import re
from collections.abc import Sequence

from routekeeper.cluster import kinds
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.dialects.contract.faults import quoted
from routekeeper.dialects.contract.identity import Controller
from routekeeper.probe.targets.checks import ControllerAddress, Endpoint, NotProbed

PROBE_ADDRESS = f"{kinds.GROUP}/probe-address"

_ENTRY = re.compile(
    r"(?:(?P<scheme>https?)://)?(?:\[(?P<v6>[0-9a-f:.]+)\]|(?P<host>[-a-z0-9_.]{1,253}))(?::(?P<port>[0-9]{1,5}))?/?"
)
_BARE_IPV6 = re.compile(r"[0-9a-f.]*(:[0-9a-f.]*){2,7}")


def stated_by_class(snapshot: Snapshot, class_name: str | None) -> str | None:
    ingress_class = snapshot.ingress_class(class_name) if class_name else None
    return ingress_class.annotations.get(PROBE_ADDRESS) if ingress_class else None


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
