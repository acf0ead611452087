"""Who has a host and path: the present holder, and then the older object."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from routekeeper.cluster import kinds, loose, views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import Key
from routekeeper.dialects import detect, handover, marks, model, path_patterns
from routekeeper.dialects.writing import Neighbours
from routekeeper.routes import classes, spec


class _Peer(NamedTuple):
    view: views.Resource
    route: model.Route


class Rival(NamedTuple):
    name: str
    """Who has the claim, for a message."""
    serves: bool
    """It answers for the very same path, now or in a moment, so that nothing falls through."""
    hint: str = ""


class Claims:
    """One route's view of the others that share its class and hosts."""

    def __init__(self, snapshot: Snapshot, view: views.Resource, route: model.Route, class_name: str) -> None:
        self._snapshot, self._view, self._route, self._class_name = snapshot, view, route, class_name
        self.takes_whole_hosts = False
        self.unmarked: Callable[[views.Ingress, views.IngressPath], views.IngressPath] = lambda _, path: path
        self._peers: dict[str, list[_Peer]] = {}
        self._neighbours: dict[str, Neighbours] = {}

    @property
    def class_name(self) -> str:
        return self._class_name

    def neighbours(self, host: str) -> Neighbours:
        if host not in self._neighbours:
            ingresses = [each for each in self._snapshot.ingresses_on(host) if not self._yields(each)]
            self._neighbours[host] = Neighbours(
                (self._route, *(peer.route for peer in self._peers_on(host))),
                tuple(each for each in ingresses if self._class_of(each) == self._class_name),
            )
        return self._neighbours[host]

    def _yields(self, ingress: views.Ingress) -> bool:
        return handover.consents(ingress, self._route.namespace, self._route.name)

    def handed_over(self, rule: model.Rule) -> set[str]:
        """The hosts on which an Ingress that yields to this route still answers for the rule's path."""
        return {
            host
            for host in rule.hosts
            for ingress in self._snapshot.ingresses_on(host)
            if self._yields(ingress)
            and self._has_path(ingress, rule, host)
            and self._class_of(ingress) == self._class_name
        }

    def is_covered(self, rule: model.Rule) -> bool:
        """Whether an external rule, of any route, would get this rule's requests if it were not there."""
        return any(
            other.upstream and other is not rule and other.covers(rule, host)
            for host in rule.hosts
            for place in (host, model.wildcard_of(host))
            for route in self.neighbours(place).routes
            for other in route.rules
            if not route.passthrough
        )

    def rival(self, rule: model.Rule, host: str) -> Rival | None:
        """Who keeps the rule from having this host."""
        for earlier in self._route.rules[: rule.index]:
            if host in earlier.hosts and _same_path(earlier, rule):
                return Rival(f"spec.rules[{earlier.index}] of this route", serves=True)
        holds = self._holds(self._view, rule, host)
        for peer, theirs in self._contenders(rule, host):
            they_hold = self._holds(peer.view, theirs, host)
            is_older = peer.view.seniority < self._view.seniority
            if (they_hold and not holds) or (
                they_hold == holds and is_older and _is_viable(peer.view, theirs)
            ):
                return Rival(str(peer.view.key), serves=they_hold or _same_path(theirs, rule))
        return None if holds else self._foreign_rival(rule, host)

    def _class_of(self, ingress: views.Ingress) -> str | None:
        if ingress.route_owner:
            return ingress.class_name or ingress.annotations.get(detect.CLASS_ANNOTATION)
        return detect.serving_class(self._snapshot, ingress)

    def _is_beside(self, view: views.Resource, route: model.Route, host: str) -> bool:
        return classes.choose(view, route, self._snapshot).name == self._class_name

    def _is_here(self, place: str, namespace: str, host: str) -> bool:
        """`place` is the class in a claim that was made from that namespace."""
        return place == self._class_name

    def _peers_on(self, host: str) -> list[_Peer]:
        if host not in self._peers:
            self._peers[host] = peers = []
            for view in self._snapshot.resources_on(kinds.EXTERNAL_ROUTE, host):
                if view.key == self._view.key or view.deleting:
                    continue
                try:
                    route = spec.read_route(view)
                except spec.InvalidSpecError:
                    continue
                if self._is_beside(view, route, host):
                    peers.append(_Peer(view, route))
        return self._peers[host]

    def _contenders(self, rule: model.Rule, host: str) -> Iterator[tuple[_Peer, model.Rule]]:
        for peer in self._peers_on(host):
            takes_host = self.takes_whole_hosts or peer.route.passthrough or self._route.passthrough
            for theirs in peer.route.rules:
                if host in theirs.hosts and (takes_host or _same_path(theirs, rule)):
                    yield peer, theirs

    def _holds(self, owner: views.Resource, rule: model.Rule, host: str) -> bool:
        children = self._snapshot.children_of(owner)
        claims = (part.claim for child in children for part in marks.parts_of(child.annotations))
        return any(
            (host in claim.hosts if self.takes_whole_hosts else _is_for(claim, rule, host))
            and self._is_here(claim.class_name, owner.namespace, host)
            for claim in claims
        )

    def _has_path(self, ingress: views.Ingress, rule: model.Rule, host: str) -> bool:
        """A default backend claims no path: it asks only for what nothing else matches."""
        paths = (self.unmarked(ingress, path) for path in ingress.paths if path.host == host)
        return any(
            exact == rule.exact and (path == rule.path if exact else path.rstrip("/") == rule.prefix)
            for path, exact in map(path_patterns.plainly, paths)
        )

    def _foreign_rival(self, rule: model.Rule, host: str) -> Rival | None:
        for ingress in self.neighbours(host).ingresses:
            owner = ingress.route_owner
            if owner and owner.uid == self._view.uid:
                continue
            claim = marks.claim_of(ingress.annotations) if owner else None
            is_same = _is_for(claim, rule, host) if claim else self._has_path(ingress, rule, host)
            if is_same or self._route.passthrough or _passes_through(ingress):
                holder = Key(owner.kind, ingress.namespace, owner.name) if owner else ingress.key
                may_yield = not owner and ingress.namespace == self._route.namespace
                hint = f"; to replace that Ingress, annotate it with {handover.ANNOTATION}={self._route.name}"
                return Rival(str(holder), serves=True, hint=hint if may_yield else "")
        return None


def _same_path(one: model.Rule, other: model.Rule) -> bool:
    return (one.path, one.exact) == (other.path, other.exact)


def _is_for(claim: marks.Claim, rule: model.Rule, host: str) -> bool:
    return (claim.path, claim.path_type) == (rule.path, rule.path_type) and host in claim.hosts


def _passes_through(ingress: views.Ingress) -> bool:
    return any(
        key.endswith("/ssl-passthrough") and value == "true" for key, value in ingress.annotations.items()
    )


def _is_viable(view: views.Resource, rule: model.Rule) -> bool:
    """False once the route itself reports that this rule cannot be served, so that it blocks nobody."""
    if view.status.get("observedGeneration") != view.generation:
        return True
    states = loose.mappings(view.status.get("rules"))
    return rule.index >= len(states) or states[rule.index].get("reason") not in (
        "Unsupported",
        "UpstreamDenied",
    )
