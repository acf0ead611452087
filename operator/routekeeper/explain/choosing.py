"""Which rule takes the request on each controller, and why the others do not."""

from collections.abc import Iterator
from dataclasses import dataclass

from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import Ingress
from routekeeper.dialects import detect
from routekeeper.dialects.contract import matching
from routekeeper.dialects.contract.matching import Entry, Matcher, Request, Share, Standing
from routekeeper.explain.faults import Faults


@dataclass(frozen=True)
class Contest:
    """The Ingresses that one controller reads, judged against the request."""

    matcher: Matcher
    standings: list[Standing]
    served: list[Standing]
    """The matches that the controller keeps, best first."""
    dropped: Standing | None
    """The match that would have won, if the controller had not left it out."""
    shares: list[Share]
    """The rules that take some of the winner's requests, or all of them."""

    @property
    def shown(self) -> Standing | None:
        return self.served[0] if self.served else self.dropped

    @property
    def ties(self) -> list[Standing]:
        """Matches that may win in place of the first."""
        if not self.served:
            return []
        winner, *others = self.served
        certain = next((each for each in self.served if not self.matcher.doubt(each.entry)), self.served[-1])
        return [
            other
            for other in others
            if other.rank >= certain.rank
            and not self._is_settled_by_age(winner.entry, other.entry)
            and _target(other.entry) != _target(winner.entry)
        ]

    def _is_settled_by_age(self, winner: Entry, other: Entry) -> bool:
        is_known = winner.ingress is other.ingress or winner.ingress.created != other.ingress.created
        return self.matcher.oldest_wins and is_known

    @property
    def strength(self) -> tuple[bool, int, bool, int]:
        """The URL does not say which controller a client reaches, so the one that fits it best is shown."""
        if not self.shown:
            return (False, 0, False, 0)
        entry = self.shown.entry
        level = self.matcher.entry_level((self.dropped or self.shown).entry) or 0
        return (True, level, bool(self.served), len(entry.rule.path) if entry.rule else -1)

    def why_not(self, standing: Standing, faults: Faults) -> str:
        if not standing.fit.matches:
            return standing.fit.why
        if fault := faults.dropping(standing.entry):
            return f"it matches, but the controller leaves it out ({fault.code}): {fault.message}"
        winner = self.served[0]
        if standing.rank != winner.rank:
            return f"it matches, but {self.matcher.why_outranked(standing, winner)}"
        if self._is_settled_by_age(winner.entry, standing.entry):
            return "it matches equally well, but the older one wins"
        return "it matches equally well, and either may win"


def contests(snapshot: Snapshot, ingresses: list[Ingress], request: Request, faults: Faults) -> list[Contest]:
    """The strongest first."""
    found = [_contest(matcher, faults) for matcher in _matchers(snapshot, ingresses, request)]
    return sorted(found, key=lambda contest: contest.strength, reverse=True)


def _matchers(snapshot: Snapshot, ingresses: list[Ingress], request: Request) -> Iterator[Matcher]:
    """Classes that lead to the same controller, with the same flags, share one routing table."""
    groups: dict[object, list[Ingress]] = {}
    for ingress in ingresses:
        serving = detect.serving(snapshot, ingress)
        own = snapshot.ingress_class(serving.class_name or "")
        string = own.controller if own else None
        if controller := serving.controller:
            is_usual = string in controller.dialect.controllers or snapshot.controllers.get(None)
            identity: object = (controller, None if is_usual else string)
        else:
            identity = string or serving.class_name
        groups.setdefault(identity, []).append(ingress)
    for group in groups.values():
        yield matching.matcher(detect.serving(snapshot, group[0]).controller, group, request)


def _contest(everyone: Matcher, faults: Faults) -> Contest:
    standings = list(everyone.standings(by_scheme=True))
    wanted = _best_first(standings)
    # An Ingress that is left out neither holds its host nor changes how its neighbours' paths are read.
    near = {each.entry.ingress.key for each in standings if everyone.entry_level(each.entry) is not None}
    kept = [each for each in everyone.ingresses if each.key not in near or not faults.dropping_ingress(each)]
    matcher = everyone
    if len(kept) < len(everyone.ingresses):
        matcher = matching.matcher(everyone.controller, kept, everyone.request)
        left_out = near - {ingress.key for ingress in kept}
        standings = [
            *matcher.standings(by_scheme=True),
            *(each for each in standings if each.entry.ingress.key in left_out),
        ]
    served = [each for each in _best_first(standings) if not faults.dropping(each.entry)]
    is_dropped = (
        wanted and faults.dropping(wanted[0].entry) and not (served and served[0].rank == wanted[0].rank)
    )
    shares = [each for each in _shares(matcher, standings, served) if not faults.dropping(each.entry)]
    return Contest(matcher, standings, served, wanted[0] if is_dropped else None, shares)


def _shares(matcher: Matcher, standings: list[Standing], served: list[Standing]) -> Iterator[Share]:
    winner = served[0] if served else None
    if winner:
        yield from matcher.shares(winner.entry)
    for each in standings:
        if not each.fit.is_conditional or (winner and _target(each.entry) == _target(winner.entry)):
            continue
        if not winner or matcher.conditions_win or matcher.rank(each.entry) >= winner.rank:
            yield Share(each.entry, f"for requests that meet {matcher.condition(each.entry)}")


def _best_first(standings: list[Standing]) -> list[Standing]:
    matches = sorted(
        (each for each in standings if each.fit.matches), key=lambda each: each.entry.ingress.seniority
    )
    return sorted(matches, key=lambda each: each.rank, reverse=True)


def _target(entry: Entry) -> object:
    return (entry.ingress.namespace, entry.backend)
