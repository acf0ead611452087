"""How a controller reads an Ingress. `Reader` follows the Kubernetes specification; dialects override it.

`detect.serving(snapshot, ingress).reader` is the Reader for an Ingress.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, cast

from routekeeper.cluster import kinds, loose, views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import FieldPath, Port, ServicePort
from routekeeper.dialects import registry
from routekeeper.dialects.contract.faults import Dropped, Fault, Setting
from routekeeper.dialects.contract.identity import Controller, Dialect
from routekeeper.dialects.contract.vocabulary import Vocabulary

_BAD_BACKEND = (
    "ServiceNotFound",
    "ServicePortNotFound",
    "ServiceTypeUnsupported",
    "ExternalNamePortMissing",
    "ExternalNameUnsupported",
)
ACTION_PORT = "use-annotation"
"""With this port name, a backend on ALB and its imitators names an action."""
CLIENTS = "<the client's>"
"""As an SNI: whichever name the client asked for."""


@dataclass(slots=True)
class Link:
    """An Ingress's use of one port of a Service that exists."""

    ingress: views.Ingress
    service: views.Service
    port: Port
    """As the Ingress writes it."""
    entry: ServicePort | None
    """The entry of the Service that this controller picks."""
    field: FieldPath = ()
    """The first backend that says so."""

    @property
    def external(self) -> bool:
        return self.service.type == "ExternalName"

    @property
    def external_name(self) -> str:
        return (self.service.external_name or "").rstrip(".") if self.external else ""

    @property
    def outside_name(self) -> str:
        """The external name, unless it is an address or one of the cluster's own names."""
        name = self.external_name
        return "" if is_address(name) or name.endswith((".svc", ".cluster.local")) else name


def is_address(name: str) -> bool:
    return ":" in name or name.replace(".", "").isdigit()


def is_loopback(name: str) -> bool:
    return name in ("localhost", "::1") or (is_address(name) and name.startswith("127."))


class Upstream(NamedTuple):
    """What the controller does on the way to a backend."""

    port: Port | None
    """The port dialled; a name is a container's port. None where the controller finds none."""
    tls: bool = False
    host: str | None = None
    """None for the client's."""
    sni: str | None = None
    verifies: bool = False
    passthrough: bool = False
    """The client's own TLS connection is handed on."""
    stated: bool = False
    """An annotation chose the protocol, rather than a default or the port."""
    protocol: str = "HTTP1"
    """Or HTTP2, GRPC, FCGI."""


class Reader:
    """Used as it is for a controller that routekeeper does not know."""

    vocabulary = Vocabulary()

    annotation_outranks_field: ClassVar[bool] = True
    reads_class_field: ClassVar[bool] = True
    own_class_annotation: ClassVar[str | None] = None
    needs_class_object: ClassVar[bool] = True
    """Whether `ingressClassName` works only if an IngressClass has that name."""
    class_flag: ClassVar[str] = "ingress-class"
    annotation_follows_class_name: ClassVar[bool] = True
    """Whether installs usually give the class annotation the name of their IngressClass."""

    dials_target_port_outside: ClassVar[bool] = False
    """For an ExternalName, whether `targetPort` is dialled rather than `port`."""
    needs_declared_port_outside: ClassVar[bool] = False
    retired: ClassVar[str] = ""
    bad_backend_drops: ClassVar[Dropped] = None
    """What goes unrouted when a Service or its port is missing. None: the path answers 503."""
    oldest_wins: ClassVar[bool] = True
    reads_tls_secrets: ClassVar[bool] = True
    compares_tls_hosts: ClassVar[bool] = True
    binds_certificates_to_rules: ClassVar[bool] = False
    """Whether a certificate is served only for a host that a rule names."""

    def __init__(self, snapshot: Snapshot, controller: Controller | None) -> None:
        self.snapshot = snapshot
        self.controller = controller
        self.known = controller is not None
        self.title = controller.dialect.title if controller else "the controller"
        self.version = controller.version if controller else None
        self.flags = controller.flags if controller else None

    def switch(self, flag: str, default: bool = False) -> bool | None:
        """None where the flags are not visible."""
        return self.controller.switch(flag, default) if self.controller else None

    def section(self, name: str) -> bool | None:
        return self.controller.section(name) if self.controller else None

    def older_than(self, *version: int) -> bool:
        """False for an unknown version, which is taken to be current."""
        return self.controller is not None and self.controller.older_than(*version)

    def flag(self, name: str, default: str = "") -> str:
        return self.controller.flag(name, default) if self.controller else default

    def config(self, flag: str = "configmap") -> views.Json | None:
        """The data of the ConfigMap that the flag names. None where it is not visible."""
        namespace, _, name = self.flag(flag).rpartition("/")
        found = self.snapshot.resource(kinds.CONFIG_MAP, namespace, name) if name else None
        return {key: loose.scalar_text(value) for key, value in found.spec.items()} if found else None

    def drops(self, code: str) -> Dropped:
        """What the controller leaves out of its routes on an error with this code."""
        return self.bad_backend_drops if code in _BAD_BACKEND else None

    def setting(self, view: views.View, name: str, value: str | None) -> Setting:
        """Keeps the spelling of a key that the object has already."""
        return Setting(view.key, self.vocabulary.key_on(view, name) or self.vocabulary.key(name), value)

    # Classes. None means that it depends on flags that are not visible.

    def runs(self) -> bool:
        """Whether a workload with these flags speaks this dialect, where one image has several."""
        return True

    def owns(self, ingress_class: views.IngressClass) -> bool:
        """Whether this install serves the class."""
        return self.controller is not None and self.controller.dialect.has_string(ingress_class.controller)

    def accepts_annotation(self, name: str) -> bool | None:
        if self.flags is None or self.controller is None:
            return None
        stated = self.flags.get(self.class_flag)
        return name == stated if stated else name in self.controller.dialect.class_names

    def reads_class_annotation(self) -> bool | None:
        return True

    def accepts_classless(self, own: views.IngressClass | None, is_default: bool | None) -> bool:
        """By the default flags where they are not visible. `is_default` is None without a default class."""
        return False

    def recognises(self, ingress: views.Ingress) -> bool:
        """Whether a classless Ingress shows signs of this controller, for one that runs out of sight."""
        return False

    # Backends

    def is_service(self, backend: views.Backend) -> bool:
        """False where the name stands for something else."""
        return backend.service is not None and (self.known or backend.port != ACTION_PORT)

    def reads_default_backend(self, ingress: views.Ingress) -> bool:
        return True

    def match_port(self, service: views.Service, port: Port) -> ServicePort | None:
        return service.port(port)

    def link(self, ingress: views.Ingress, service: views.Service, port: Port, field: FieldPath = ()) -> Link:
        return Link(ingress, service, port, self.match_port(service, port), field)

    def dialled(self, link: Link) -> Port | None:
        if not link.external:
            return link.entry and (self._port_by_hand(link.service, link.entry) or link.entry.target)
        if link.entry:
            port = link.entry.target if self.dials_target_port_outside else link.entry.port
        else:
            port = "" if self.needs_declared_port_outside else link.port
        return port if isinstance(port, int) else None

    def _port_by_hand(self, service: views.Service, entry: ServicePort) -> int | None:
        """Without a selector, the endpoints' own port is dialled, whatever targetPort says."""
        sets = [] if service.selector else self.snapshot.endpoints_of(service.namespace, service.name)
        ports = (port for each in sets for group in each.groups for port in group.ports)
        return next(
            (port.port for port in ports if port.name == entry.name and self.endpoint_port_fits(entry, port)),
            None,
        )

    def upstream(self, link: Link) -> Upstream:
        return Upstream(self.dialled(link))

    def is_opaque(self, link: Link) -> bool:
        """Whether TLS to the upstream is set in an object that routekeeper does not read."""
        return not self.known

    def may_set_host(self, link: Link) -> bool:
        """Whether something that routekeeper cannot read, such as a snippet, may set the Host header."""
        return any("snippet" in key for key in link.ingress.annotations)

    def follows_dns(self, link: Link) -> bool:
        """False where an external name is resolved only when the configuration is loaded."""
        return True

    def takes_traffic(self, endpoint: views.Endpoint) -> bool:
        return endpoint.ready is not False

    def lacks_pods(self, service: views.Service) -> bool:
        """Whether it has endpoints, all of them written by hand for something other than a Pod."""
        sets = [] if service.selector else self.snapshot.endpoints_of(service.namespace, service.name)
        endpoints = [endpoint for each in sets for group in each.groups for endpoint in group.endpoints]
        return bool(endpoints) and not any(endpoint.pod for endpoint in endpoints)

    def endpoint_port_fits(self, entry: ServicePort, port: views.EndpointPort) -> bool:
        return port.name == entry.name

    def needs_backends(self, ingress: views.Ingress) -> bool:
        """False where requests succeed without them, as with a redirect."""
        return True

    # Remedies. Each is empty where the controller has no annotation for it.

    def tls_settings(self, link: Link, on: bool = True) -> tuple[Setting, ...]:
        """What turns TLS to the upstream on, or off."""
        return ()

    def host_settings(self, link: Link, host: str) -> tuple[Setting, ...]:
        return ()

    def sni_settings(self, link: Link, name: str) -> tuple[Setting, ...]:
        return ()

    def sni_advice(self, link: Link) -> str:
        return f"{self.title} has no annotation for it."

    def follow_rename(self, ingress: views.Ingress, old: str, new: str) -> tuple[Setting, ...]:
        """The changes to annotations that hold the name of a Service, when a backend is renamed."""
        return ()

    # Paths

    def reads_pattern(self, ingress: views.Ingress, path: views.IngressPath) -> bool:
        """Whether the wildcards or the regular expression in this path are read as such."""
        return not self.known and path.path_type not in ("Exact", "Prefix")

    def pattern_advice(self) -> str:
        return "Use a plain path with pathType Prefix."

    def other_hosts(self, ingress: views.Ingress) -> list[str]:
        """Hosts that annotations add to those of the rules."""
        return []

    def needs_certificate(self, ingress: views.Ingress) -> bool:
        """False where the Secrets in `spec.tls` play no part."""
        return self.reads_tls_secrets and not self.vocabulary.is_on(ingress, "ssl-passthrough")

    def tls_secret_place(self, ingress: views.Ingress, secret_name: str) -> tuple[str, str]:
        return ingress.namespace, secret_name

    # Faults that only this controller has

    def service_faults(self, link: Link) -> Iterable[Fault]:
        """Why it refuses this Service. After an error here the backend is judged no further."""
        return ()

    def link_faults(self, link: Link, upstream: Upstream) -> Iterable[Fault]:
        return ()

    def path_fault(self, ingress: views.Ingress, path: views.IngressPath) -> Fault | None:
        return None

    def ingress_faults(self, ingress: views.Ingress) -> Iterable[Fault]:
        return ()


def reader_for(snapshot: Snapshot, controller: Controller | None) -> Reader:
    if controller is None or not controller.dialect.reads_ingresses:
        return Reader(snapshot, None)
    return reader_class(controller.dialect)(snapshot, controller)


def reader_class(dialect: Dialect) -> type[Reader]:
    return cast(type[Reader], registry.part(dialect, "reading").READER)
