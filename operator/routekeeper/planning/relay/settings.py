"""What the administrator says of relays, and what the rest of routekeeper needs to know of one."""

from dataclasses import dataclass

from routekeeper.cluster.kinds import GROUP
from routekeeper.dialects.contract import route_spec

DEFAULT_IMAGE = "caddy:2.11.2-alpine"
LABEL = f"{GROUP}/relay"
"""On a relay's Pods and Service, with the relay's name."""
PROBE_PORT = 8081
"""`GET /N` here makes the relay check its backend N. It answers with the status alone, or 502 and the cause."""
PROBE_ERROR_HEADER = "Routekeeper-Relay-Error"
"""Marks a 502 on PROBE_PORT as the relay's own."""


@dataclass(frozen=True)
class RelaySettings:
    is_enabled: bool = False
    image: str = DEFAULT_IMAGE
    client_namespaces: tuple[str, ...] = ()
    """If any are given, a NetworkPolicy admits only the Pods of these namespaces."""


def name_for(rule: route_spec.Rule) -> str:
    """That of the Deployment, the Service and the NetworkPolicy."""
    return f"{rule.name}-relay"
