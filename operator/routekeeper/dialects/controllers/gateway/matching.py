"""How a Gateway picks a rule: first by listener, then as the specification orders matches."""

from collections.abc import Sequence

from routekeeper.cluster import loose
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.dialects.controllers.gateway import GATEWAY, GATEWAY_CLASS, parents
from routekeeper.dialects.controllers.gateway.implementations import Implementation
from routekeeper.routing import paths
from routekeeper.routing.matcher import Matcher, Rank, Standing
from routekeeper.routing.paths import Fit
from routekeeper.routing.route import Entry, Match, ParentRef, Request, Route


class GatewayMatcher(Matcher):
    picks_host_first = False
    wildcard_spans_labels = True

    def __init__(
        self, snapshot: Snapshot, gateway: ParentRef, routes: Sequence[Route], request: Request
    ) -> None:
        super().__init__(routes, request)
        self.snapshot, self.gateway = snapshot, gateway
        self._detached: dict[Route, str] = {}

    def path_fit(self, entry: Entry) -> Fit:
        if entry.rule.match is Match.REGEX:
            return paths.regex(f"^(?:{entry.rule.path})$", self.request.path, "its type")
        return super().path_fit(entry)

    def scheme_miss(self, entry: Entry) -> str:
        if entry.route not in self._detached:
            self._detached[entry.route] = self._why_detached(entry.route)
        return self._detached[entry.route]

    def _why_detached(self, route: Route) -> str:
        """Why no listener hands this request to the route."""
        snapshot, request, namespace = self.snapshot, self.request, route.view.namespace
        title = parents.title(self.gateway)
        if route.passthrough and request.scheme == "http":
            return "it serves TLS only"
        if parents.gateway_of(snapshot, self.gateway) is None:
            return (
                f"{title} does not exist" if snapshot.proves_absence(GATEWAY, self.gateway.namespace) else ""
            )
        protocol = parents.PASSTHROUGH if route.passthrough else request.scheme.upper()
        listeners = [
            listener
            for ref in route.parents
            if ref[:2] == self.gateway[:2]
            for listener in parents.listeners(snapshot, ref, namespace) or ()
            if listener.protocol == protocol and listener.takes(request.host)
        ]
        if not listeners:
            return f"it is attached to no {protocol} listener of {title} for this host"
        if not any(listener.is_open for listener in listeners):
            return f"the listener of {title} does not allow routes from namespace {namespace}"
        return ""

    def rank(self, entry: Entry) -> Rank:
        # The order of an object's rules decides only within it. Between objects, age does.
        return (*super().rank(entry)[:-1], len(entry.rule.conditions))


class TraefikGatewayMatcher(GatewayMatcher):
    """Against the specification, the path outweighs the host: a wildcard's longer path beats a named host."""

    def rank(self, entry: Entry) -> Rank:
        route, rule = entry
        if rule.match is Match.EXACT:
            weight = 100_000
        else:
            weight = 1 if (rule.match, rule.path) == (Match.PREFIX, "/") else 10_000 + 100 * len(rule.path)
        return (weight + max(map(len, route.hosts)) + rule.priority,)

    def why_outranked(self, loser: Standing, winner: Standing) -> str:
        return f"{winner.entry} takes precedence"


def gateway_matcher(
    snapshot: Snapshot, gateway: ParentRef, routes: Sequence[Route], request: Request
) -> Matcher:
    view = parents.gateway_of(snapshot, gateway)
    its_class = view and snapshot.resource(GATEWAY_CLASS, "", loose.text(view.spec.get("gatewayClassName")))
    running = Implementation(loose.text(its_class.spec.get("controllerName")) if its_class else "")
    return (TraefikGatewayMatcher if running.is_traefik else GatewayMatcher)(
        snapshot, gateway, routes, request
    )
