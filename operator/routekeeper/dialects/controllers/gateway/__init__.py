"""Gateway API, in the form that every implementation accepts."""

from routekeeper.cluster.kinds import Kind
from routekeeper.dialects.contract.identity import Dialect

GROUP = "gateway.networking.k8s.io"
GATEWAY_CLASS = Kind("GatewayClass", f"{GROUP}/v1", "gatewayclasses", namespaced=False)
GATEWAY = Kind("Gateway", f"{GROUP}/v1", "gateways")
HTTP_ROUTE = Kind("HTTPRoute", f"{GROUP}/v1", "httproutes")
TLS_ROUTE = Kind("TLSRoute", f"{GROUP}/v1", "tlsroutes")
BACKEND_TLS_POLICY = Kind("BackendTLSPolicy", f"{GROUP}/v1", "backendtlspolicies")

DIALECT = Dialect(
    "gateway",
    "Gateway API",
    kinds=(GATEWAY_CLASS, GATEWAY, HTTP_ROUTE, TLS_ROUTE, BACKEND_TLS_POLICY),
    reads_ingresses=False,
)
