"""F5's NGINX Ingress Controller (nginx/kubernetes-ingress)."""

from routekeeper.dialects.base import Dialect

DIALECT = Dialect(
    "f5-nginx",
    "F5 NGINX Ingress Controller",
    controllers=("nginx.org/ingress-controller",),
    class_names=("nginx",),
    images=("nginx/nginx-ingress", "nginx-plus-ingress"),
    annotation_prefixes=("nginx.org/", "nginx.com/"),
)
