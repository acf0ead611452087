"""Gateway API's TLSRoutes."""

from routekeeper.cluster import loose, views
from routekeeper.cluster.kinds import Kind
from routekeeper.routing.route import Match, Route, Rule
from routekeeper.routing.sources import backends, gateway_api

KIND = Kind("TLSRoute", f"{gateway_api.GROUP}/v1", "tlsroutes")


def read(view: views.Resource) -> Route:
    hosts = gateway_api.hosts_of(view)
    rules = tuple(
        Rule(host, "/", Match.PREFIX, field, backends.listed(raw, "backendRefs", view.namespace, field))
        for index, raw in enumerate(loose.mappings(view.spec.get("rules")))
        for field in [("spec", "rules", index)]
        for host in hosts
    )
    return Route(view, hosts, rules, parents=gateway_api.parents(view), passthrough=True)
