"""Gateway API, in the form that every implementation accepts."""

from routekeeper.cluster.kinds import Kind
from routekeeper.dialects.contract.identity import Dialect
from routekeeper.routing.sources import gateway_api, http_route, tls_route

GROUP = gateway_api.GROUP
GATEWAY_CLASS = Kind("GatewayClass", f"{GROUP}/v1", "gatewayclasses", namespaced=False)
GATEWAY = Kind("Gateway", f"{GROUP}/v1", "gateways")
HTTP_ROUTE = http_route.KIND
TLS_ROUTE = tls_route.KIND
BACKEND_TLS_POLICY = Kind("BackendTLSPolicy", f"{GROUP}/v1", "backendtlspolicies")

DIALECT = Dialect(
    "gateway",
    "Gateway API",
    kinds=(GATEWAY_CLASS, GATEWAY, HTTP_ROUTE, TLS_ROUTE, BACKEND_TLS_POLICY),
    reads_ingresses=False,
)
