"""What the kinds of Gateway API have in common."""

from routekeeper.cluster import loose, views
from routekeeper.cluster.views import Json
from routekeeper.routing.route import ParentRef

GROUP = "gateway.networking.k8s.io"


def parent(raw: Json, namespace: str) -> ParentRef | None:
    """None for a parent that is no Gateway, such as a mesh's Service."""
    if (raw.get("group", GROUP), raw.get("kind", "Gateway")) != (GROUP, "Gateway"):
        return None
    return ParentRef(
        loose.text(raw.get("namespace")) or namespace,
        loose.text(raw.get("name")),
        loose.text(raw.get("sectionName")) or None,
        loose.number(raw.get("port")),
    )


def parents(view: views.Resource) -> tuple[ParentRef, ...]:
    found = (parent(raw, view.namespace) for raw in loose.mappings(view.spec.get("parentRefs")))
    return tuple(filter(None, found))
