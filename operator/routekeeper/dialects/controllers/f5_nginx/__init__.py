"""F5's NGINX Ingress Controller (nginx/kubernetes-ingress)."""

from routekeeper.cluster.kinds import Kind
from routekeeper.dialects.contract.identity import Dialect

VIRTUAL_SERVER = Kind("VirtualServer", "k8s.nginx.org/v1", "virtualservers")
TRANSPORT_SERVER = Kind("TransportServer", "k8s.nginx.org/v1", "transportservers")
POLICY = Kind("Policy", "k8s.nginx.org/v1", "policies")

DIALECT = Dialect(
    "f5-nginx",
    "F5 NGINX Ingress Controller",
    controllers=("nginx.org/ingress-controller",),
    class_names=("nginx",),
    images=("nginx/nginx-ingress", "nginx-plus-ingress"),
    kinds=(VIRTUAL_SERVER, TRANSPORT_SERVER, POLICY),
    annotation_prefixes=("nginx.org/", "nginx.com/"),
)
