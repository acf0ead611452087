"""Claims on Gateways, where two routes meet only if they share a listener."""

from collections.abc import Collection

from routekeeper.cluster import loose, views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import Key
from routekeeper.dialects.contract import marks, route_spec
from routekeeper.dialects.contract.writing import Neighbours
from routekeeper.dialects.controllers.gateway import HTTP_ROUTE, TLS_ROUTE, parents, reports
from routekeeper.planning.claims import Claims, Peer, Rival

_ANY_PROTOCOL = (parents.HTTP, parents.HTTPS, parents.PASSTHROUGH)
_CONDITIONS = ("headers", "queryParams", "method")


class GatewayClaims(Claims):
    def __init__(self, snapshot: Snapshot, view: views.Resource, route: route_spec.Route) -> None:
        super().__init__(snapshot, view, route, parents.spell(route.parent_refs))

    def of(self, peer: Peer) -> Claims:
        return GatewayClaims(self._snapshot, peer.view, peer.route)

    def wildcards_over(self, host: str) -> list[str]:
        return parents.wildcards_over(host)

    def neighbours(self, host: str) -> Neighbours:
        return Neighbours((self.route, *(peer.route for peer in self.peers_on(host))), ())

    def is_covered(self, rule: route_spec.Rule, hosts: Collection[str]) -> bool:
        return super().is_covered(rule, hosts) or any(
            other.upstream and pattern in other.hosts and other.name != rule.name and other.matches(rule.path)
            for pattern in {pattern for host in hosts for pattern in parents.wildcards_over(host)}
            for route in self.neighbours(pattern).routes
            for other in route.rules
            if not route.passthrough
        )

    def rival(self, rule: route_spec.Rule, host: str) -> Rival | None:
        rival = super().rival(rule, host)
        for peer in self.peers_on(host) if rival else ():
            if rival and rival.name == str(peer.view.key):
                serves = self._spans(list(peer.route.parent_refs), peer.route.namespace, host)
                return rival._replace(serves=rival.serves and serves)
        return rival

    def _is_beside(self, view: views.Resource, route: route_spec.Route, host: str) -> bool:
        return self._is_here(parents.spell(route.parent_refs), route.namespace, host)

    def _is_here(self, place: str, namespace: str, host: str) -> bool:
        return self._meets(parents.unspell(place), namespace, host, _ANY_PROTOCOL)

    def _foreign_rival(self, rule: route_spec.Rule, host: str) -> Rival | None:
        passthrough = self.route.passthrough
        protocols = parents.protocols_for(passthrough=passthrough)
        for other in self._snapshot.resources_on(TLS_ROUTE if passthrough else HTTP_ROUTE, host):
            owner, refs = other.route_owner, parents.refs_of(other.spec, other.namespace)
            if (owner and (owner.uid == self.view.uid or marks.is_guard(other.annotations))) or _is_refused(
                other
            ):
                continue
            if (passthrough or _has_path(other, rule)) and self._meets(
                refs, other.namespace, host, protocols
            ):
                holder = Key(owner.kind, other.namespace, owner.name) if owner else other.key
                return Rival(str(holder), self._spans(refs, other.namespace, host))
        return None

    def _meets(
        self, refs: list[route_spec.ParentRef], namespace: str, host: str, protocols: tuple[str, ...]
    ) -> bool:
        theirs = parents.attachments(self._snapshot, refs, namespace, host, protocols)
        return parents.overlap(self._attachments(host, protocols), theirs)

    def _spans(self, refs: list[route_spec.ParentRef], namespace: str, host: str) -> bool:
        """Whether they are on every listener that this route is on."""
        protocols = parents.protocols_for(passthrough=self.route.passthrough)
        theirs = parents.attachments(self._snapshot, refs, namespace, host, protocols)
        return parents.include_all(theirs, self._attachments(host, protocols))

    def _attachments(self, host: str, protocols: tuple[str, ...]) -> set[route_spec.ParentRef]:
        route = self.route
        return parents.attachments(self._snapshot, route.parent_refs, route.namespace, host, protocols)


def _is_refused(route: views.Resource) -> bool:
    found = reports.of_parents(route)
    return bool(found) and all(each.is_current and each.says("Accepted", "False") for each in found)


def _has_path(route: views.Resource, rule: route_spec.Rule) -> bool:
    """A match with further conditions takes only its own requests, and leaves the rest."""
    for entry in loose.mappings(route.spec.get("rules")) or [{}]:
        for match in loose.mappings(entry.get("matches")) or [{}]:
            path = loose.mapping(match.get("path"))
            type_, value = path.get("type", "PathPrefix"), loose.text(path.get("value")) or "/"
            theirs = (type_, value if type_ == "Exact" else value.rstrip("/") or "/")
            is_same = theirs == ("Exact" if rule.exact else "PathPrefix", rule.path)
            if is_same and not any(match.get(name) for name in _CONDITIONS):
                return True
    return False
