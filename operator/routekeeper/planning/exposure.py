"""The paths of other routes whose requests an external rule would get."""

from collections.abc import Iterator
from typing import NamedTuple

from routekeeper.cluster import loose
from routekeeper.dialects.contract import route_spec
from routekeeper.dialects.contract.writing import Site, Writer
from routekeeper.planning.claims import Claims, Peer


class Exposed(NamedTuple):
    host: str
    peer: Peer
    rule: route_spec.Rule

    @property
    def label(self) -> str:
        return f"{self.rule.path} of {self.peer.view.key}"


def unfenced(rule: route_spec.Rule, claims: Claims) -> Iterator[Exposed]:
    """Longer paths that their routes can neither serve nor fence.

    Only those of this namespace count, or anybody could take a route down with a rule that is bound to fail.
    """
    if claims.takes_whole_hosts or not _takes_longer_paths(rule, claims):
        return
    for host in rule.hosts:
        for peer in claims.peers_on(host):
            if peer.route.namespace != claims.route.namespace or peer.route.passthrough:
                continue
            for theirs in peer.route.rules:
                # A route that has not had its turn yet is about to serve the path, or to fence it.
                if host in theirs.hosts and _is_under(theirs, rule) and _failures(peer, theirs):
                    is_guarded = claims.holds(claims.view, theirs, host)
                    if not is_guarded and not claims.of(peer).is_answered(theirs, host):
                        yield Exposed(host, peer, theirs)


def shadowed(rule: route_spec.Rule, claims: Claims, writer: Writer, site: Site) -> Iterator[Exposed]:
    """Longer paths on a wildcard that stands for one of the rule's hosts, where the host is picked first."""
    if not _takes_longer_paths(rule, claims):
        return
    for host in rule.hosts:
        for wildcard in claims.wildcards_over(host):
            for peer in claims.peers_on(wildcard):
                for theirs in peer.route.rules:
                    if wildcard not in theirs.hosts or not _is_under(theirs, rule):
                        continue
                    if not _failures(peer, theirs) or claims.holds(peer.view, theirs, wildcard):
                        is_exposed = not writer.wildcard_wins(theirs, rule, host, site)
                    else:
                        is_exposed = peer.route.namespace == claims.route.namespace
                    if is_exposed and not _is_intercepted(theirs, rule, host, claims):
                        yield Exposed(host, peer, theirs)


def _takes_longer_paths(rule: route_spec.Rule, claims: Claims) -> bool:
    return bool(rule.upstream) and not rule.exact and not claims.route.passthrough


def _is_under(longer: route_spec.Rule, rule: route_spec.Rule) -> bool:
    return not rule.exact and rule.matches(longer.path) and (longer.exact or longer.path != rule.path)


def _failures(peer: Peer, rule: route_spec.Rule) -> set[str]:
    """By path, not by generation, so that an edit which mends nothing opens no gap."""
    states = loose.mappings(peer.view.status.get("rules"))
    return {
        loose.text(state.get("reason"))
        for state in states
        if state.get("path") == rule.path and state.get("ready") is False
    }


def _is_intercepted(theirs: route_spec.Rule, rule: route_spec.Rule, host: str, claims: Claims) -> bool:
    """Whether something on the host itself takes those requests before the rule does."""

    def takes(other: route_spec.Rule) -> bool:
        is_same = (other.path, other.exact) == (theirs.path, theirs.exact)
        return host in other.hosts and (is_same or (_is_under(other, rule) and _is_under(theirs, other)))

    if any(map(takes, claims.route.rules)) or claims.foreign_takes(theirs, rule, host):
        return True
    # A fence stays until its successor is in place, unless it may be what keeps that from being written.
    is_fenced = claims.holds(claims.view, theirs, host)
    return any(
        not is_fenced or claims.holds(peer.view, other, host) or "ApplyFailed" in _failures(peer, other)
        for peer in claims.peers_on(host)
        for other in filter(takes, peer.route.rules)
    )
