"""Every finding code."""

from routekeeper.errors import RoutekeeperError
from routekeeper.rules.catalogue.entry import Entry as Entry
from routekeeper.rules.findings import Severity

CATALOGUE: dict[str, Entry] = {
    "ServiceNotFound": Entry(
        "ServiceNotFound",
        Severity.ERROR,
        "The backend's Service does not exist",
        "An Ingress can only name a Service in its own namespace.",
        "503, or 404.",
        "Correct the name, or create the Service.",
        "kind: Service\nmetadata: {name: shop-web}\n",
        "kind: Service\nmetadata: {name: web}\n",
    )
}


def lookup(code: str) -> Entry:
    """In any letter case."""
    for entry in CATALOGUE.values():
        if entry.code.lower() == code.lower():
            return entry
    raise RoutekeeperError(f"unknown finding code {code!r}: `routekeeper rules` lists them")
