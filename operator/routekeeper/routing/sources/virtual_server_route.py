"""F5's VirtualServerRoutes, the parts of VirtualServers."""

from routekeeper.cluster import loose, views
from routekeeper.cluster.kinds import Kind
from routekeeper.routing.route import Route
from routekeeper.routing.sources import nginx_routes

KIND = Kind("VirtualServerRoute", "k8s.nginx.org/v1", "virtualserverroutes")


def read(view: views.Resource) -> Route:
    host, class_name = (loose.text(view.spec.get(key)) for key in ("host", "ingressClassName"))
    return Route(
        view, (host,), tuple(nginx_routes.rules(view, "subroutes")), class_name or None, is_part=True
    )
