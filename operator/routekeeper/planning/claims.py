"""Who has a host and path: the present holder, and then the older object."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

from routekeeper.cluster import kinds, loose, views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import Key
from routekeeper.dialects import detect
from routekeeper.dialects.contract import marks, route_spec
from routekeeper.dialects.contract.writing import Neighbours
from routekeeper.dialects.shared import handover
from routekeeper.planning import classes, spec
from routekeeper.routing import patterns


class Peer(NamedTuple):
    view: views.Resource
    route: route_spec.Route


class Rival(NamedTuple):
    name: str
    """Who has the claim, for a message."""
    serves: bool
    """It answers for the very same path, now or in a moment, so that nothing falls through."""
    hint: str = ""


class Claims:
    """One route's view of the others that share its class and hosts."""

    def __init__(
        self, snapshot: Snapshot, view: views.Resource, route: route_spec.Route, class_name: str
    ) -> None:
        self._snapshot, self.view, self.route, self._class_name = snapshot, view, route, class_name
        self.takes_whole_hosts = False
        self.unmarked: Callable[[views.Ingress, views.IngressPath], views.IngressPath] = lambda _, path: path
        self._peers: dict[str, list[Peer]] = {}
        self._neighbours: dict[str, Neighbours] = {}

    @property
    def class_name(self) -> str:
        return self._class_name

    def of(self, peer: Peer) -> "Claims":
        """The same, as a neighbour sees it."""
        theirs = Claims(self._snapshot, peer.view, peer.route, self._class_name)
        theirs.takes_whole_hosts, theirs.unmarked = self.takes_whole_hosts, self.unmarked
        return theirs

    def wildcards_over(self, host: str) -> list[str]:
        return [] if host.startswith("*") else [route_spec.wildcard_of(host)]

    def neighbours(self, host: str) -> Neighbours:
        if host not in self._neighbours:
            ingresses = [each for each in self._snapshot.ingresses_on(host) if not self._yields(each)]
            self._neighbours[host] = Neighbours(
                (self.route, *(peer.route for peer in self.peers_on(host))),
                tuple(each for each in ingresses if self._class_of(each) == self._class_name),
            )
        return self._neighbours[host]

    def _yields(self, ingress: views.Ingress) -> bool:
        return handover.consents(ingress, self.route.namespace, self.route.name)

    def handed_over(self, rule: route_spec.Rule) -> set[str]:
        """The hosts on which an Ingress that yields to this route still answers for the rule's path."""
        return {
            host
            for host in rule.hosts
            for ingress in self._snapshot.ingresses_on(host)
            if self._yields(ingress)
            and self._has_path(ingress, rule, host)
            and self._class_of(ingress) == self._class_name
        }

    def is_answered(self, rule: route_spec.Rule, host: str) -> bool:
        """Whether the rule's own children, or anybody else, answer for its path."""
        if self.holds(self.view, rule, host) or host in self.handed_over(rule):
            return True
        rival = self.rival(rule, host)
        return bool(rival and rival.serves)

    def foreign_takes(self, longer: route_spec.Rule, rule: route_spec.Rule, host: str) -> bool:
        """Whether somebody's own object has the longer path, or a prefix between it and the rule's."""
        prefixes = (longer.prefix[:end] for end in range(len(rule.prefix) + 1, len(longer.prefix) + 1))
        between = [
            replace(longer, path=path, exact=False)
            for path in prefixes
            if route_spec.path_covers(path, longer.path)
        ]
        return any(self._foreign_rival(each, host) for each in (longer, *between))

    def is_covered(self, rule: route_spec.Rule, hosts: Collection[str]) -> bool:
        """Whether an external rule, of any route, would get this rule's requests if it were not there."""
        return any(
            other.upstream and other is not rule and other.covers(rule, host)
            for host in hosts
            for place in (host, route_spec.wildcard_of(host))
            for route in self.neighbours(place).routes
            for other in route.rules
            if not route.passthrough
        )

    def rival(self, rule: route_spec.Rule, host: str) -> Rival | None:
        """Who keeps the rule from having this host."""
        for earlier in self.route.rules[: rule.index]:
            if host in earlier.hosts and _same_path(earlier, rule):
                return Rival(f"spec.rules[{earlier.index}] of this route", serves=True)
        holds = self.holds(self.view, rule, host)
        for peer, theirs in self._contenders(rule, host):
            they_hold = self.holds(peer.view, theirs, host)
            is_older = peer.view.seniority < self.view.seniority
            if (they_hold and not holds) or (
                they_hold == holds and is_older and _is_viable(peer.view, theirs)
            ):
                return Rival(str(peer.view.key), serves=they_hold or _same_path(theirs, rule))
        return None if holds else self._foreign_rival(rule, host)

    def _class_of(self, ingress: views.Ingress) -> str | None:
        if ingress.route_owner:
            return ingress.class_name or ingress.annotations.get(detect.CLASS_ANNOTATION)
        return detect.serving_class(self._snapshot, ingress)

    def _is_beside(self, view: views.Resource, route: route_spec.Route, host: str) -> bool:
        return classes.choose(view, route, self._snapshot).name == self._class_name

    def _is_here(self, place: str, namespace: str, host: str) -> bool:
        """`place` is the class in a claim that was made from that namespace."""
        return place == self._class_name

    def peers_on(self, host: str) -> list[Peer]:
        if host not in self._peers:
            self._peers[host] = peers = []
            for view in self._snapshot.resources_on(kinds.EXTERNAL_ROUTE, host):
                if view.key == self.view.key or view.deleting:
                    continue
                try:
                    route = spec.read_route(view)
                except spec.InvalidSpecError:
                    continue
                if self._is_beside(view, route, host):
                    peers.append(Peer(view, route))
        return self._peers[host]

    def _contenders(self, rule: route_spec.Rule, host: str) -> Iterator[tuple[Peer, route_spec.Rule]]:
        for peer in self.peers_on(host):
            takes_host = self.takes_whole_hosts or peer.route.passthrough or self.route.passthrough
            for theirs in peer.route.rules:
                if host in theirs.hosts and (takes_host or _same_path(theirs, rule)):
                    yield peer, theirs

    def holds(self, owner: views.Resource, rule: route_spec.Rule, host: str) -> bool:
        children = self._snapshot.children_of(owner)
        claims = (part.claim for child in children for part in marks.parts_of(child.annotations))
        return any(
            (host in claim.hosts if self.takes_whole_hosts else _is_for(claim, rule, host))
            and self._is_here(claim.class_name, owner.namespace, host)
            for claim in claims
        )

    def _has_path(self, ingress: views.Ingress, rule: route_spec.Rule, host: str) -> bool:
        """A default backend claims no path: it asks only for what nothing else matches."""
        paths = (self.unmarked(ingress, path) for path in ingress.paths if path.host == host)
        return any(
            exact == rule.exact and (path == rule.path if exact else path.rstrip("/") == rule.prefix)
            for path, exact in map(_plainly, paths)
        )

    def _foreign_rival(self, rule: route_spec.Rule, host: str) -> Rival | None:
        for ingress in self.neighbours(host).ingresses:
            owner = ingress.route_owner
            if owner and (owner.uid == self.view.uid or marks.is_guard(ingress.annotations)):
                continue
            claim = marks.claim_of(ingress.annotations) if owner else None
            is_same = _is_for(claim, rule, host) if claim else self._has_path(ingress, rule, host)
            if is_same or self.route.passthrough or _passes_through(ingress):
                holder = Key(owner.kind, ingress.namespace, owner.name) if owner else ingress.key
                may_yield = not owner and ingress.namespace == self.route.namespace
                hint = f"; to replace that Ingress, annotate it with {handover.ANNOTATION}={self.route.name}"
                return Rival(str(holder), serves=True, hint=hint if may_yield else "")
        return None


def _plainly(path: views.IngressPath) -> tuple[str, bool]:
    is_exact = path.path_type == "Exact"
    return (None if is_exact else patterns.plainly(path.path)) or (path.path, is_exact)


def _same_path(one: route_spec.Rule, other: route_spec.Rule) -> bool:
    return (one.path, one.exact) == (other.path, other.exact)


def _is_for(claim: marks.Claim, rule: route_spec.Rule, host: str) -> bool:
    return (claim.path, claim.path_type) == (rule.path, rule.path_type) and host in claim.hosts


def _passes_through(ingress: views.Ingress) -> bool:
    return any(
        key.endswith("/ssl-passthrough") and value == "true" for key, value in ingress.annotations.items()
    )


def _is_viable(view: views.Resource, rule: route_spec.Rule) -> bool:
    """False once the route itself reports that this rule cannot be served, so that it blocks nobody."""
    if view.status.get("observedGeneration") != view.generation:
        return True
    states = loose.mappings(view.status.get("rules"))
    return rule.index >= len(states) or states[rule.index].get("reason") not in (
        "Unsupported",
        "UpstreamDenied",
    )
