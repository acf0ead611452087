"""Traefik's kubernetesIngress provider."""

from routekeeper.cluster.kinds import Kind
from routekeeper.dialects.base import Dialect

MIDDLEWARE = Kind("Middleware", "traefik.io/v1alpha1", "middlewares")
SERVERS_TRANSPORT = Kind("ServersTransport", "traefik.io/v1alpha1", "serverstransports")
INGRESS_ROUTE_TCP = Kind("IngressRouteTCP", "traefik.io/v1alpha1", "ingressroutetcps")

DIALECT = Dialect(
    "traefik",
    "Traefik",
    controllers=("traefik.io/ingress-controller",),
    class_names=("traefik",),
    images=("traefik",),
    annotation_prefixes=("traefik.ingress.kubernetes.io/",),
    kinds=(MIDDLEWARE, SERVERS_TRANSPORT, INGRESS_ROUTE_TCP),
)
