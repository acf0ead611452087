"""Traefik's kubernetesIngress provider."""

from routekeeper.cluster.kinds import Kind
from routekeeper.dialects.contract.identity import Dialect
from routekeeper.routing.sources import ingress_route_tcp

_V2_GROUP = "traefik.containo.us"
MIDDLEWARE = Kind(
    "Middleware", "traefik.io/v1alpha1", "middlewares", former_group=_V2_GROUP, known_by_slug=True
)
SERVERS_TRANSPORT = Kind(
    "ServersTransport", "traefik.io/v1alpha1", "serverstransports", former_group=_V2_GROUP, known_by_slug=True
)
INGRESS_ROUTE_TCP = ingress_route_tcp.KIND

DIALECT = Dialect(
    "traefik",
    "Traefik",
    controllers=("traefik.io/ingress-controller",),
    class_names=("traefik",),
    external_name_switch="--providers.kubernetesingress.allowexternalnameservices",
    images=("traefik", "mirrored-library-traefik", "library-traefik"),
    env_prefix="TRAEFIK_",
    env_separator=".",
    config_files=("/etc/traefik", "/etc/traefik/traefik", "/traefik"),
    annotation_prefixes=("traefik.ingress.kubernetes.io/",),
    kinds=(MIDDLEWARE, SERVERS_TRANSPORT, INGRESS_ROUTE_TCP),
)
