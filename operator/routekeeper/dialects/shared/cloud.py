"""What the cloud load balancers have in common: they reach Pods and nodes, and nothing else."""

from routekeeper.dialects.contract import route_spec
from routekeeper.dialects.contract.writing import Site, unsupported
from routekeeper.dialects.shared import addressing

_WAY_OUT = (
    "run an ingress controller or a Gateway in the cluster and name it in this route,"
    " or put a reverse proxy behind a Service and use a service rule"
)


def refuse_out_of_reach(rule: route_spec.Rule, site: Site) -> None:
    title = site.controller.dialect.title
    if rule.upstream:
        raise unsupported(f"{title} cannot send requests outside the cluster: {_WAY_OUT}")
    addressing.refuse_alias(rule, site, _WAY_OUT)
    if site.route.passthrough:
        raise unsupported(
            f"{title} always ends TLS itself: use a Service of type LoadBalancer, or another class"
        )
