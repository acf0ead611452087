"""How a controller reads an Ingress. `Reader` follows the Kubernetes specification; dialects override it.

`detect.serving(snapshot, ingress).reader` is the Reader for an Ingress.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, cast

from routekeeper.cluster import views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import FieldPath, Port, ServicePort
from routekeeper.dialects import registry
from routekeeper.dialects.base import Controller
from routekeeper.dialects.faults import Fault, Setting
from routekeeper.dialects.vocabulary import Vocabulary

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

    vocabulary: ClassVar[Vocabulary] = Vocabulary()
    known: ClassVar[bool] = False

    annotation_outranks_field: ClassVar[bool] = True
    needs_class_object: ClassVar[bool] = True
    """Whether `ingressClassName` works only if an IngressClass has that name."""
    class_flag: ClassVar[str] = "ingress-class"
    annotation_follows_class_name: ClassVar[bool] = True
    """Whether installs usually give the class annotation the name of their IngressClass."""

    dials_target_port_outside: ClassVar[bool] = False
    """For an ExternalName, whether `targetPort` is dialled rather than `port`."""
    needs_declared_port_outside: ClassVar[bool] = False
    resolves_once: ClassVar[bool] = False
    retired: ClassVar[str] = ""
    statuses: ClassVar[Mapping[str, str]] = {}
    """What a client sees, by finding code, where it differs from the catalogue."""

    def __init__(self, snapshot: Snapshot, controller: Controller | None) -> None:
        self.snapshot = snapshot
        self.controller = controller
        self.title = controller.dialect.title if controller else "the controller"
        self.version = controller.version if controller else None
        self.flags = controller.flags if controller else None

    def switch(self, flag: str) -> bool | None:
        """A flag that is off by default. None where the flags are not visible."""
        if self.flags is None:
            return None
        return self.flags.get(flag, "false").lower() in ("true", "t", "1")

    def older_than(self, *version: int) -> bool:
        """False for an unknown version, which is taken to be current."""
        return self.version is not None and self.version < version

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

    def accepts_classless(self, default: views.IngressClass | None) -> bool | None:
        return False

    def recognises(self, ingress: views.Ingress) -> bool:
        """Whether a classless Ingress shows signs of this controller, for one that runs out of sight."""
        return False

    # Backends

    def is_service(self, backend: views.Backend) -> bool:
        """False where the name stands for something else."""
        return backend.service is not None

    def match_port(self, service: views.Service, port: Port) -> ServicePort | None:
        return service.port(port)

    def link(self, ingress: views.Ingress, service: views.Service, port: Port, field: FieldPath = ()) -> Link:
        return Link(ingress, service, port, self.match_port(service, port), field)

    def dialled(self, link: Link) -> Port | None:
        if not link.external:
            return link.entry.target if link.entry else None
        if link.entry:
            port = link.entry.target if self.dials_target_port_outside else link.entry.port
        else:
            port = "" if self.needs_declared_port_outside else link.port
        return port if isinstance(port, int) else None

    def upstream(self, link: Link) -> Upstream:
        return Upstream(self.dialled(link))

    def takes_traffic(self, endpoint: views.Endpoint) -> bool:
        return endpoint.ready is not False

    def endpoint_port_fits(self, entry: ServicePort, port: views.EndpointPort) -> bool:
        return port.name == entry.name

    def needs_endpoints(self, ingress: views.Ingress) -> bool:
        """False where the controller answers by itself, as with a redirect."""
        return True

    # Cures. Each is empty where the controller has no annotation for it.

    def tls_settings(self, link: Link, on: bool = True) -> tuple[Setting, ...]:
        """What turns TLS to the upstream on, or off."""
        return ()

    def host_settings(self, link: Link, host: str) -> tuple[Setting, ...]:
        return ()

    def sni_advice(self, link: Link) -> str:
        return f"{self.title} has no annotation for it."

    def follow_rename(self, ingress: views.Ingress, old: str, new: str) -> tuple[Setting, ...]:
        """The changes to annotations that hold the name of a Service, when a backend is renamed."""
        return ()

    # Paths

    def path_matches(self, ingress: views.Ingress, path: views.IngressPath, request: str) -> bool:
        if path.path_type == "Exact":
            return request == path.path
        prefix = path.path.rstrip("/")
        return request == prefix or request.startswith(f"{prefix}/")

    def claim(self, ingress: views.Ingress, path: views.IngressPath) -> tuple[object, ...] | None:
        """Two paths on a host conflict when their claims are equal. None for one that is meant to share."""
        exact = path.path_type == "Exact"
        return (exact, path.path if exact else path.path.rstrip("/"))

    def host_rival(self, ingress: views.Ingress, host: str) -> Fault | None:
        """For a controller that gives out whole hosts."""
        return None

    # Faults that only this controller has

    def service_faults(self, link: Link) -> Iterable[Fault]:
        """Why it refuses this Service. After an error here the backend is judged no further."""
        return ()

    def link_faults(self, link: Link, upstream: Upstream) -> Iterable[Fault]:
        return ()

    def ingress_faults(self, ingress: views.Ingress) -> Iterable[Fault]:
        return ()


def reader_for(snapshot: Snapshot, controller: Controller | None) -> Reader:
    if controller is None or not controller.dialect.reads_ingresses:
        return Reader(snapshot, None)
    kind = getattr(registry.part(controller.dialect, "reading"), "READER", Reader)
    return cast(Reader, kind(snapshot, controller))
