"""Reads objects as Routes. Each module here is one kind: it has `KIND`, and `read`, which never raises."""

import importlib
import pkgutil
from collections import OrderedDict

from routekeeper.cluster.kinds import Kind
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import View
from routekeeper.routing.route import Route

_MOST_REMEMBERED = 4096
_MODULES = {
    module.KIND.name: module
    for found in pkgutil.iter_modules(__path__, f"{__name__}.")
    if hasattr(module := importlib.import_module(found.name), "KIND")
}
KINDS: dict[str, Kind] = {name: module.KIND for name, module in _MODULES.items()}

# A Route holds on to its view, so the id cannot pass to another while it is here.
_recent: OrderedDict[int, Route] = OrderedDict()


def route_of(view: View) -> Route:
    """Only the latest are remembered: a Route for every object would cost more memory than reading saves."""
    route = _recent.get(id(view))
    if route is None:
        route = _recent[id(view)] = _MODULES[view.kind].read(view)
        if len(_recent) > _MOST_REMEMBERED:
            _recent.popitem(last=False)
    return route


def routes_in(snapshot: Snapshot, namespace: str | None = None) -> list[Route]:
    return [route_of(view) for kind in KINDS.values() for view in snapshot.all(kind, namespace)]
