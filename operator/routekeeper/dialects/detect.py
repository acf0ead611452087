"""Which controller serves a class."""

from typing import NamedTuple

from routekeeper.cluster import kinds, views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.dialects import registry
from routekeeper.dialects.base import Controller, Dialect
from routekeeper.dialects.reading import Reader, reader_for

CONTROLLER_ANNOTATION = f"{kinds.GROUP}/controller"
CLASS_ANNOTATION = "kubernetes.io/ingress.class"


class Serving(NamedTuple):
    class_name: str | None
    controller: Controller | None
    reader: Reader


def serving(snapshot: Snapshot, ingress: views.Ingress) -> Serving:
    """Who reads this Ingress. For an unknown controller the Reader follows the specification."""
    name = serving_class(snapshot, ingress)
    controller = for_class(snapshot, name) if name else None
    return Serving(name, controller, reader_for(snapshot, controller))


def for_class(snapshot: Snapshot, name: str) -> Controller | None:
    """None where nothing says, or where the evidence fits more than one controller."""
    return snapshot.memo(("controller", name), lambda: _detect(snapshot, name))


def serving_class(snapshot: Snapshot, ingress: views.Ingress) -> str | None:
    """The class whose controller serves this Ingress."""
    return ingress.class_name or ingress.annotations.get(CLASS_ANNOTATION)


def default_classes(snapshot: Snapshot) -> list[views.IngressClass]:
    return snapshot.memo(
        ("default-classes",), lambda: [c for c in snapshot.ingress_classes() if c.is_default]
    )


def _detect(snapshot: Snapshot, name: str) -> Controller | None:
    dialect = _dialect(snapshot, name)
    return Controller(dialect) if dialect else None


def _dialect(snapshot: Snapshot, name: str) -> Dialect | None:
    ingress_class = snapshot.ingress_class(name)
    stated = snapshot.controllers.get(name) or snapshot.controllers.get(None)
    if ingress_class and not stated:
        stated = ingress_class.annotations.get(CONTROLLER_ANNOTATION)
    if stated:
        return registry.DIALECTS.get(stated)
    known = registry.DIALECTS.values()
    if ingress_class:
        string = f"{ingress_class.controller}/"
        fitting = [each for each in known if any(string.startswith(f"{own}/") for own in each.controllers)]
    else:
        fitting = [each for each in known if name in each.class_names]
    return fitting[0] if len(fitting) == 1 else None
