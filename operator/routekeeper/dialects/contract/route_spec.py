"""An ExternalRoute's spec with every default filled in. Writers turn it into a controller's objects."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from routekeeper.cluster.views import Port
from routekeeper.routing.paths import PlainPath
from routekeeper.routing.route import ParentRef as ParentRef


@dataclass(frozen=True, slots=True)
class UpstreamTLS:
    server_name: str | None
    """SNI, and the name to check. None for an IP address, which the certificate must then list."""
    verify: bool
    ca_bundle: str | None
    """None means the public roots."""


@dataclass(frozen=True, slots=True)
class Upstream:
    url: str
    host: str
    """A lower-case name without a final dot, or an IP address in its canonical spelling."""
    ip_version: int | None
    """4 or 6, or None for a name."""
    absolute: bool
    """The name was written with a final dot, so resolvers must not try their search domains."""
    port: int
    base_path: str
    """Empty, or such as `/v2`: never with a final slash."""
    protocol: Literal["HTTP1", "HTTP2", "GRPC"]
    host_header: str | None
    """None means the client's."""
    tls: UpstreamTLS | None
    """None means plain HTTP."""


class ServiceRef(NamedTuple):
    name: str
    port: Port


class HealthCheck(NamedTuple):
    enabled: bool = True
    path: str | None = None
    interval: float = 30.0
    expect_status: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class Rule:
    index: int
    name: str
    """The start of the name of each of the rule's children. It is also valid as a Service's name."""
    hosts: tuple[str, ...]
    path: str
    """A Prefix path other than `/` has no final slash."""
    exact: bool
    backend: Upstream | ServiceRef
    strip_prefix: bool = False
    timeout: float | None = None
    health: HealthCheck = HealthCheck()  # noqa: RUF009 (immutable)
    stated: frozenset[str] = frozenset()
    """The spec fields that the rule sets, from which `features` tells what it asks of a controller."""

    @property
    def upstream(self) -> Upstream | None:
        return self.backend if isinstance(self.backend, Upstream) else None

    @property
    def service(self) -> ServiceRef:
        """What the Ingress points at: the user's Service, or the one generated for the upstream."""
        return (
            ServiceRef(self.name, self.backend.port) if isinstance(self.backend, Upstream) else self.backend
        )

    @property
    def path_type(self) -> str:
        return "Exact" if self.exact else "Prefix"

    @property
    def plain_path(self) -> PlainPath:
        return PlainPath(self.path, self.exact)

    @property
    def shape(self) -> "RuleShape":
        tls = self.upstream.tls if self.upstream else None
        return RuleShape(
            self.hosts, self.path if self.exact else None, self.rewrites, bool(tls and tls.server_name)
        )

    @property
    def prefix(self) -> str:
        """The path without a final slash, so empty for `/`."""
        return self.path.rstrip("/")

    @property
    def new_prefix(self) -> str:
        """What stands in place of `prefix` in the path that the backend sees."""
        base_path = self.upstream.base_path if self.upstream else ""
        return base_path if self.strip_prefix else base_path + self.prefix

    @property
    def rewrites(self) -> bool:
        return self.new_prefix != self.prefix or self.drops_final_slash

    @property
    def drops_final_slash(self) -> bool:
        """Stripping an Exact path such as `/` leaves nothing, so the url's path goes out as it is written."""
        upstream = self.upstream
        if not (self.exact and self.strip_prefix and upstream and upstream.base_path):
            return False
        return self.path.endswith("/") and not upstream.url.endswith("/")

    def on(self, hosts: tuple[str, ...]) -> "Rule":
        return replace(self, hosts=hosts)

    def upstream_path(self, request_path: str) -> str:
        rest = "" if self.drops_final_slash else request_path.removeprefix(self.prefix)
        return self.new_prefix + rest or "/"


class RuleShape(NamedTuple):
    """The little of a rule that can bear on how the other rules of its hosts must be written."""

    hosts: tuple[str, ...]
    exact_path: str | None
    rewrites: bool
    sends_server_name: bool


class ClientTLS(NamedTuple):
    secret_name: str | None
    passthrough: bool
    redirect: bool | None
    """Whether plain HTTP is redirected. None, which only passthrough allows, leaves that to the controller."""


@dataclass(frozen=True, slots=True)
class Route:
    namespace: str
    name: str
    uid: str
    class_name: str | None
    """The spec's ingressClassName, before any default class is applied."""
    parent_refs: tuple[ParentRef, ...]
    tls: ClientTLS | None
    annotations: Mapping[str, str]
    rules: tuple[Rule, ...]
    stated: frozenset[str] = frozenset()
    """The spec fields that the route sets outside its rules."""

    @property
    def passthrough(self) -> bool:
        return bool(self.tls and self.tls.passthrough)

    @property
    def hosts(self) -> tuple[str, ...]:
        return tuple(sorted({host for rule in self.rules for host in rule.hosts}))


class Resolution(NamedTuple):
    """What is known of an upstream's name."""

    addresses: tuple[str, ...] = ()
    """The addresses from the last look-up that succeeded. Empty if none has."""
    settled: tuple[str, ...] = ()
    """The addresses, updated less often for a name that keeps changing, for writes that reload a proxy."""
    aliases: tuple[str, ...] = ()
    error: str | None = None
    dead: frozenset[tuple[str, int]] = frozenset()
    """The addresses, each with a port, at which this route's probes keep failing while another answers."""
