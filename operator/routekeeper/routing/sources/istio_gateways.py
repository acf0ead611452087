"""Istio's Gateways, as far as they decide where a VirtualService is served."""

from collections.abc import Iterator
from typing import NamedTuple

from routekeeper.cluster import loose, views
from routekeeper.cluster.kinds import Kind
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import Json
from routekeeper.routing import hosts

API_VERSION = "networking.istio.io/v1"
GATEWAY = Kind("Gateway.networking.istio.io", API_VERSION, "gateways")
MESH = "mesh"
_PLAIN_HTTP = ("HTTP", "HTTP2", "GRPC", "GRPC-WEB", "HTTP_PROXY")


class Server(NamedTuple):
    gateway: views.Resource
    raw: Json

    @property
    def port(self) -> int:
        return loose.number(loose.dig(self.raw, "port").get("number")) or 0

    @property
    def protocol(self) -> str:
        return loose.text(loose.dig(self.raw, "port").get("protocol")).upper()

    @property
    def tls(self) -> Json:
        return loose.dig(self.raw, "tls")

    @property
    def carries(self) -> str:
        """The list of a VirtualService that it reads: `http`, `tls` or `tcp`."""
        if self.protocol in _PLAIN_HTTP:
            return "http"
        if self.protocol in ("HTTPS", "TLS") and "PASSTHROUGH" in loose.text(
            self.tls.get("mode") or "PASSTHROUGH"
        ):
            return "tls"
        return "http" if self.protocol == "HTTPS" else "tcp"

    @property
    def scheme(self) -> str:
        return "http" if self.protocol in _PLAIN_HTTP else "https"

    def shared_hosts(self, host: str, namespace: str | None) -> Iterator[str]:
        """The narrower of the host and each of its own that overlaps it. No namespace stands for any."""
        for written in loose.texts(self.raw.get("hosts")):
            scope, _, own = written.rpartition("/")
            scope = self.gateway.namespace if scope == "." else scope
            if namespace is None or scope in ("", "*", namespace):
                own = any_as_empty(own)
                if hosts.covers(own, host, spans_labels=True):
                    yield host
                elif hosts.covers(host, own, spans_labels=True):
                    yield own


def any_as_empty(host: str) -> str:
    return "" if host == "*" else host.lower()


def place_of(written: str, namespace: str) -> tuple[str, str]:
    """From `name`, `namespace/name`, or the older `name.namespace.svc.cluster.local`."""
    scope, slash, name = written.rpartition("/")
    if slash:
        return namespace if scope == "." else scope, name
    name, _, rest = written.partition(".")
    return rest.partition(".")[0] or namespace, name


def find(snapshot: Snapshot, place: tuple[str, str]) -> views.Resource | None:
    return snapshot.resource(GATEWAY, *place)


def servers(gateway: views.Resource) -> list[Server]:
    return [Server(gateway, raw) for raw in loose.mappings(gateway.spec.get("servers"))]
