"""What each implementation does where the specification leaves it a choice."""

from typing import NamedTuple

from routekeeper.cluster import loose, views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.dialects import detect, installs
from routekeeper.dialects.contract.identity import Controller
from routekeeper.dialects.controllers import traefik
from routekeeper.dialects.controllers.gateway import GATEWAY_CLASS

TRAEFIK_PROVIDER = "providers.kubernetesgateway"


class Behaviour(NamedTuple):
    """The defaults assume nothing, so that an unknown implementation gets warnings where others get errors."""

    title: str = "The Gateway's controller"
    controller_name: str = ""
    class_name: str = ""
    """The name that means this implementation where the GatewayClass is not in sight."""
    takes_external_names: bool | None = None
    isolates_listeners: bool | None = None
    """Whether only the most specific listener of a port gets the requests for a host."""
    needs_certificate_refs: bool = False
    """False where certificates may come from elsewhere, such as a cloud's own store."""
    tls_needs_policy: bool = False
    """Whether it speaks plain HTTP to every Service that no BackendTLSPolicy targets."""
    tls_annotation: tuple[str, str] | None = None
    """The key of a Service's annotation that may turn TLS on, and advice on it."""
    backend_groups: tuple[str, ...] | None = None
    """The API groups of the backends that it takes besides Services. None where it can be extended."""
    filter_groups: tuple[str, ...] | None = None
    ignores_timeouts: bool = False
    reads_re2: bool = False
    """Its regular expressions cannot look ahead or behind."""

    @property
    def name(self) -> str:
        """As tables show it, in the style of the dialects' names."""
        return self.title.lower().replace(" ", "-") if self.controller_name else "gateway"


UNKNOWN = Behaviour()
TRAEFIK = Behaviour(
    "Traefik",
    "traefik.io/gateway-controller",
    "traefik",
    takes_external_names=False,
    isolates_listeners=False,
    needs_certificate_refs=True,
    backend_groups=("traefik.io", "core"),
    filter_groups=("traefik.io",),
    ignores_timeouts=True,
    reads_re2=True,
)
ISTIO = Behaviour(
    "Istio",
    "istio.io/gateway-controller",
    "istio",
    takes_external_names=True,
    isolates_listeners=True,
    needs_certificate_refs=True,
    reads_re2=True,
)
ENVOY_GATEWAY = Behaviour(
    "Envoy Gateway",
    "gateway.envoyproxy.io/gatewayclass-controller",
    takes_external_names=False,
    isolates_listeners=True,
    needs_certificate_refs=True,
    tls_needs_policy=True,
    reads_re2=True,
)
_KNOWN = (
    TRAEFIK,
    ISTIO,
    ENVOY_GATEWAY,
    Behaviour(
        "Cilium",
        "io.cilium/gateway-controller",
        "cilium",
        takes_external_names=False,
        isolates_listeners=True,
        needs_certificate_refs=True,
        tls_needs_policy=True,
        reads_re2=True,
    ),
    Behaviour(
        "NGINX Gateway Fabric",
        "gateway.nginx.org/nginx-gateway-controller",
        isolates_listeners=True,
        needs_certificate_refs=True,
        tls_needs_policy=True,
        filter_groups=("gateway.nginx.org",),
    ),
    Behaviour("kgateway", "kgateway.dev/kgateway", "kgateway", needs_certificate_refs=True, reads_re2=True),
    Behaviour(
        "Contour",
        "projectcontour.io/gateway-controller",
        needs_certificate_refs=True,
        tls_needs_policy=True,
        tls_annotation=("projectcontour.io/upstream-protocol.tls", "list the port in"),
        reads_re2=True,
    ),
    Behaviour(
        "Kong",
        "konghq.com/kic-gateway-controller",
        takes_external_names=True,
        isolates_listeners=False,
        tls_annotation=("konghq.com/protocol", "set https in"),
    ),
)
_BY_CONTROLLER = {each.controller_name: each for each in _KNOWN} | {
    "openshift.io/gateway-controller/v1": ISTIO
}
_BY_CLASS = {each.class_name: each for each in _KNOWN if each.class_name}
# The platform makes these classes by itself, so even whole sets of manifests lack them.
_BUILT_IN_CLASSES = ("istio", "gke-", "azure-alb-", "openshift-default")


def class_name(gateway: views.Resource) -> str:
    return loose.text(gateway.spec.get("gatewayClassName"))


def is_built_in(name: str) -> bool:
    return name.startswith(_BUILT_IN_CLASSES)


def of_gateway(snapshot: Snapshot, gateway: views.Resource | None) -> Behaviour:
    name = class_name(gateway) if gateway else ""
    if found := snapshot.resource(GATEWAY_CLASS, "", name) if name else None:
        return _BY_CONTROLLER.get(loose.text(found.spec.get("controllerName")), UNKNOWN)
    is_stated = name and detect.stated_dialect(snapshot, name) is traefik.DIALECT
    return TRAEFIK if is_stated else _BY_CLASS.get(name, UNKNOWN)


def traefiks(snapshot: Snapshot) -> list[Controller]:
    """The installs in sight, whichever of their providers are on."""
    return snapshot.memo(("traefiks",), lambda: installs.controllers(snapshot, traefik.DIALECT))


def serving_traefiks(snapshot: Snapshot) -> list[Controller]:
    return [each for each in traefiks(snapshot) if each.section(TRAEFIK_PROVIDER) is not False]
