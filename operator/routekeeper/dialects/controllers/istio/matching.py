"""A gateway picks the most specific host, and then takes the first rule that fits.

Several VirtualServices on one host are joined oldest first, and rules that take every request are moved to the end.
"""

import re

from routekeeper.dialects.contract.matching import DialectMatcher
from routekeeper.routing import paths
from routekeeper.routing.matcher import Rank, Standing
from routekeeper.routing.paths import Fit
from routekeeper.routing.route import Entry, Match, Route
from routekeeper.routing.sources import virtual_service

_NEVER_CREATED = 10**14
_AGE = 3
"""The place in a rank from which on it says only which rule comes earlier."""


class IstioMatcher(DialectMatcher):
    wildcard_spans_labels = True
    oldest_wins = False

    def claim(self, entry: Entry) -> None:
        return None

    def path_fit(self, entry: Entry) -> Fit:
        if entry.rule.match is Match.REGEX:
            return paths.regex(f"^(?:{entry.rule.path})$", self.request.path, "its uri match")
        return super().path_fit(entry)

    def scheme_miss(self, entry: Entry) -> str:
        scheme, port = self.request.scheme, self.request.port
        if any(
            each.scheme == scheme and (not port or each.port in (0, port)) for each in entry.rule.listeners
        ):
            return ""
        return f"no server of its Gateways takes this host over {scheme.upper()}{f' on port {port}' if port else ''}"

    def has_tls(self, route: Route) -> bool:
        return any(each.scheme == "https" for rule in route.rules for each in rule.listeners)

    def rank(self, entry: Entry) -> Rank:
        rule, created = entry.rule, entry.route.root.view.created
        tier = (
            0
            if rule.position == virtual_service.UNREACHED
            else 1
            if virtual_service.is_catch_all(rule)
            else 2
        )
        age = int(re.sub("[^0-9]", "", created)[:14] or _NEVER_CREATED)
        return (self.entry_level(entry) or 0, len(rule.host), tier, -age, -rule.position)

    def comes_first(self, entry: Entry, other: Entry) -> bool | None:
        is_apart = entry.route.root.key != other.route.root.key
        if is_apart and self.rank(entry)[: _AGE + 1] == self.rank(other)[: _AGE + 1]:
            return None
        return super().comes_first(entry, other)

    def doubt(self, entry: Entry) -> str:
        gateways = {each.gateway for each in entry.rule.listeners}
        for other, fit, _ in self.standings():
            if fit.matches and other.backend.target != entry.backend.target:
                if gateways.isdisjoint(each.gateway for each in other.rule.listeners):
                    return f"{other.route.key} takes the request on another Gateway."
                if self.comes_first(entry, other) is None:
                    return f"{other.route.key} fits too, and whichever of the two is created first wins."
        return ""

    def why_outranked(self, loser: Standing, winner: Standing) -> str:
        if loser.rank[:2] != winner.rank[:2]:
            return "a more specific host wins"
        if loser.entry.route.root.key == winner.entry.route.root.key:
            return "the first rule that fits wins"
        if loser.rank[:_AGE] != winner.rank[:_AGE]:
            return "a rule that takes every request is tried last"
        return "the rules of an older VirtualService are tried first"


MATCHER = IstioMatcher
