"""What the cloud load balancers have in common: they reach Pods and nodes, and nothing else."""

from routekeeper.dialects.contract.features import Feature

WAY_OUTSIDE = (
    "run an ingress controller or a Gateway in the cluster and name it in this route,"
    " or put a reverse proxy behind a Service and use a service rule"
)


def refusals(title: str) -> dict[Feature, str]:
    return {
        Feature.EXTERNAL: f"{title} cannot send requests outside the cluster: {WAY_OUTSIDE}",
        Feature.PASSTHROUGH: f"{title} always ends TLS itself: use a Service of type LoadBalancer, or another class",
    }
