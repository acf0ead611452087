"""Who runs a route's Gateways, and what is known of them beyond the specification."""

from typing import NamedTuple

from routekeeper.cluster import loose, views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.dialects.contract import route_spec
from routekeeper.dialects.contract.writing import Site
from routekeeper.dialects.controllers.gateway import GATEWAY_CLASS, parents, reports

TESTED = _TRAEFIK = "traefik.io/gateway-controller"
_TRAEFIK_CHART_PORTS: dict[tuple[str, int | None], int] = {
    (parents.HTTP, 8000): 80,
    (parents.HTTPS, 8443): 443,
}
_TIMEOUTS = "HTTPRouteRequestTimeout"


class Implementation(NamedTuple):
    name: str = ""
    """Its `controllerName`. Empty where that cannot be seen."""
    features: tuple[str, ...] = ()
    """Empty where it does not publish them."""

    @property
    def is_traefik(self) -> bool:
        return self.name == _TRAEFIK

    @property
    def ignores_timeouts(self) -> bool:
        if self.features:
            return _TIMEOUTS not in self.features
        return self.is_traefik

    @property
    def fails_closed(self) -> bool:
        """Without its BackendTLSPolicy, a port with `appProtocol: https` still gets verified TLS."""
        return self.is_traefik

    @property
    def may_negotiate_http2(self) -> bool:
        return self.is_traefik or not self.name

    def public_port(self, listener: parents.Listener) -> int | None:
        """Traefik's listeners bear the ports of its container, which its chart publishes as 80 and 443."""
        usual = _TRAEFIK_CHART_PORTS.get((listener.protocol, listener.port)) if self.is_traefik else None
        return usual or listener.port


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
