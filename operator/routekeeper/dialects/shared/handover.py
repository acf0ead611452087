"""The consent by which an Ingress lets an ExternalRoute serve its paths beside it, until it is deleted."""

from routekeeper.cluster import kinds, views

ANNOTATION = f"{kinds.GROUP}/hand-over-to"


def consents(ingress: views.View, namespace: str, route_name: str) -> bool:
    """Whether the Ingress names this route in its consent.

    The consent is on the Ingress, so that only someone who may edit it can give its traffic away.
    """
    named = ingress.annotations.get(ANNOTATION)
    if not named or ingress.namespace != namespace or ingress.route_owner:
        return False
    return route_name in map(str.strip, named.split(","))


def are_pair(one: views.View, other: views.View) -> bool:
    """Whether one is being handed over to the route that generated the other."""
    return any(
        (owner := child.route_owner) and consents(old, child.namespace, owner.name)
        for old, child in ((one, other), (other, one))
    )
