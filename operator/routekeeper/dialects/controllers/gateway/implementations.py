"""Who runs a route's Gateways, and what each implementation is known to do beyond the core of the specification.

A Gateway may accept a field and then ignore it, so whatever is not declared here is taken to be lacking.
"""

import enum
from typing import NamedTuple

from routekeeper.cluster import loose, views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.dialects.contract import route_spec
from routekeeper.dialects.contract.writing import Site
from routekeeper.dialects.controllers.gateway import GATEWAY_CLASS, parents, reports

TESTED = _TRAEFIK = "traefik.io/gateway-controller"
_ENVOY_GATEWAY = "gateway.envoyproxy.io/gatewayclass-controller"
_TRAEFIK_CHART_PORTS: dict[tuple[str, int | None], int] = {
    (parents.HTTP, 8000): 80,
    (parents.HTTPS, 8443): 443,
}


class Can(enum.Enum):
    TIMEOUTS = enum.auto()
    H2C = enum.auto()
    RESPONSE_HEADERS = enum.auto()
    PATH_REDIRECT = enum.auto()
    HTTP2_OVER_TLS = enum.auto()
    """It offers HTTP/2 in the handshake. No field of Gateway API asks for that."""
    SYSTEM_ROOTS = enum.auto()
    """`wellKnownCACertificates: System` works. Cilium 1.20 accepts it, and then sends plain HTTP."""
    ALT_NAMES = enum.auto()
    """It checks `subjectAltNames`. Istio checks no name without them, and Kong refuses a policy with them."""
    TLS_WITHOUT_POLICY = enum.auto()
    """Without its BackendTLSPolicy, a port with `appProtocol: https` still gets verified TLS."""
    SKIP_UNREADY = enum.auto()
    """It never dials an unready endpoint. Envoy Gateway hands those to Envoy, which may use them in a panic."""


_ISTIO = (Can.TIMEOUTS, Can.H2C, Can.SYSTEM_ROOTS, Can.ALT_NAMES)
_DECLARED: dict[str, tuple[Can, ...]] = {
    _TRAEFIK: (Can.H2C, Can.HTTP2_OVER_TLS, Can.SYSTEM_ROOTS, Can.TLS_WITHOUT_POLICY, Can.SKIP_UNREADY),
    _ENVOY_GATEWAY: (
        Can.TIMEOUTS,
        Can.H2C,
        Can.HTTP2_OVER_TLS,
        Can.SYSTEM_ROOTS,
    ),
    "istio.io/gateway-controller": _ISTIO,
    "openshift.io/gateway-controller/v1": _ISTIO,
    "projectcontour.io/gateway-controller": (Can.TIMEOUTS, Can.H2C),
    # Releases after 2.6 speak h2c, and publish that.
    "gateway.nginx.org/nginx-gateway-controller": (Can.SYSTEM_ROOTS,),
}
_ON_EVERY_DECLARED = (Can.RESPONSE_HEADERS, Can.PATH_REDIRECT)
_PUBLISHED_AS = {
    Can.RESPONSE_HEADERS: "HTTPRouteResponseHeaderModification",
    Can.PATH_REDIRECT: "HTTPRoutePathRedirect",
    Can.TIMEOUTS: "HTTPRouteRequestTimeout",
    Can.H2C: "HTTPRouteBackendProtocolH2C",
    Can.ALT_NAMES: "BackendTLSPolicySANValidation",
}
_CLOUD_LOAD_BALANCERS = ("networking.gke.io/gateway", "gateway.k8s.aws/alb")


class Implementation(NamedTuple):
    name: str = ""
    """Its `controllerName`. Empty where that cannot be seen."""
    features: tuple[str, ...] = ()
    """Those that its GatewayClass publishes in `status.supportedFeatures`."""

    def can(self, capability: Can) -> bool:
        declared = (*_DECLARED[self.name], *_ON_EVERY_DECLARED) if self.name in _DECLARED else ()
        return capability in declared or _PUBLISHED_AS.get(capability) in self.features

    def lacks(self, capability: Can) -> bool:
        """False while it has no name, as an operator may learn that only from the status of a route it wrote."""
        return bool(self.name) and not self.can(capability)

    @property
    def is_traefik(self) -> bool:
        return self.name == _TRAEFIK

    @property
    def refuses_address_as_host(self) -> bool:
        """In a rewrite or a redirect. The specification forbids one there, but its schema lets IPv4 through."""
        return self.name == _ENVOY_GATEWAY

    @property
    def swallows_root_slash(self) -> bool:
        """Replacing the prefix `/` with `/v2` turns `/x` into `/v2x`."""
        return self.name == _ENVOY_GATEWAY

    @property
    def reaches_only_pods(self) -> bool:
        return self.name in _CLOUD_LOAD_BALANCERS

    def public_port(self, listener: parents.Listener) -> int | None:
        """Traefik's listeners bear the ports of its container, which its chart publishes as 80 and 443."""
        usual = _TRAEFIK_CHART_PORTS.get((listener.protocol, listener.port)) if self.is_traefik else None
        return usual or listener.port


def all_can(site: Site, capability: Can) -> bool:
    return all(each.can(capability) for each in behind(site))


def lacking(site: Site, capability: Can) -> str:
    """The name of one of the route's implementations that lacks this. Empty if none does."""
    return next((each.name for each in behind(site) if each.lacks(capability)), "")


def behind(site: Site) -> list[Implementation]:
    """One for each of the route's parents."""
    return [running(site, ref) for ref in site.route.parent_refs]


def of_gateway(snapshot: Snapshot, ref: route_spec.ParentRef) -> Implementation:
    """As the Gateway's class shows it. It has no name where the class is not in sight."""
    gateway = parents.gateway_of(snapshot, ref)
    class_name = loose.text(gateway.spec.get("gatewayClassName")) if gateway else ""
    if class_name and (found := snapshot.resource(GATEWAY_CLASS, "", class_name)):
        # Before release 1.2 the features were plain names.
        listed = loose.items(found.status.get("supportedFeatures"))
        features = (loose.text(each) or loose.text(loose.mapping(each).get("name")) for each in listed)
        return Implementation(loose.text(found.spec.get("controllerName")), tuple(features))
    return Implementation()


def running(site: Site, ref: route_spec.ParentRef) -> Implementation:
    snapshot, route = site.snapshot, site.route
    if (found := of_gateway(snapshot, ref)).name:
        return found
    # An operator that may not read classes still learns who answers for its HTTPRoutes.
    signatures = (
        report.controller
        for child in snapshot.filed_under(("child", route.namespace, route.uid))
        if isinstance(child, views.Resource)
        for report in reports.of_parents(child)
        if report.ref and report.ref[:2] == ref[:2]
    )
    return Implementation(next(signatures, ""))
