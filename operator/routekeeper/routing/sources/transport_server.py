"""F5's TransportServers, where they pass TLS through. The others carry no HTTP that NGINX routes."""

from routekeeper.cluster import loose, views
from routekeeper.cluster.kinds import Kind
from routekeeper.routing.route import Match, Route, Rule
from routekeeper.routing.sources import nginx_routes

KIND = Kind("TransportServer", "k8s.nginx.org/v1", "transportservers")


def read(view: views.Resource) -> Route:
    spec = view.spec
    if loose.dig(spec, "listener").get("protocol") != "TLS_PASSTHROUGH":
        return Route(view, (), ())
    host = loose.text(spec.get("host"))
    backend = nginx_routes.upstreams(view).get(nginx_routes.upstream_name(loose.dig(spec, "action")))
    rule = Rule(host, "/", Match.PREFIX, ("spec", "action"), (backend,) if backend else ())
    return Route(view, (host,), (rule,), loose.text(spec.get("ingressClassName")) or None, passthrough=True)
