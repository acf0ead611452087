"""Traefik's kubernetesIngressNGINX provider. Its IngressClass looks just like that of ingress-nginx."""

from routekeeper.dialects.base import Dialect

DIALECT = Dialect(
    "traefik-nginx",
    "Traefik (NGINX provider)",
    images=("traefik",),
    annotation_prefixes=("nginx.ingress.kubernetes.io/",),
)
