"""Contour reads an ImplementationSpecific path as an expression if it looks like one."""

from routekeeper.dialects.contract.matching import DialectMatcher
from routekeeper.routing import paths
from routekeeper.routing.matcher import Rank, Standing
from routekeeper.routing.paths import Fit
from routekeeper.routing.route import Entry, Match


class ContourMatcher(DialectMatcher):
    oldest_wins = False

    def path_fit(self, entry: Entry) -> Fit:
        if entry.rule.match is Match.REGEX:
            return paths.regex(f"^(?:{entry.rule.path})$", self.request.path, "its condition")
        return super().path_fit(entry)

    def specific_fit(self, entry: Entry) -> Fit:
        _route, rule = entry
        if any(character in rule.path for character in "^+*[]%"):
            return paths.regex(f"^(?:{rule.path})$", self.request.path, "it holds one of ^+*[]%")
        return paths.text_prefix(rule.path, self.request.path)

    def rank(self, entry: Entry) -> Rank:
        """An exact path comes before any regex, and that before any prefix. Of equal routes the last is kept."""
        rule, usual = entry.rule, super().rank(entry)
        if rule.is_default:
            return usual
        sort = {Match.EXACT: 2, Match.REGEX: 1}.get(rule.match, 0)
        return (*usual[:3], sort, *usual[4:], rule.position)

    def why_outranked(self, loser: Standing, winner: Standing) -> str:
        if winner.entry.rule.match is Match.REGEX and loser.rank[:3] == winner.rank[:3]:
            return "a regex wins over a prefix, and over a shorter regex"
        return super().why_outranked(loser, winner)

    def https_redirect(self, entry: Entry) -> str:
        forced = entry.route.view.annotations.get("ingress.kubernetes.io/force-ssl-redirect") == "true"
        return "301" if forced else super().https_redirect(entry)

    def scheme_miss(self, entry: Entry) -> str:
        refuses_http = entry.route.view.annotations.get("kubernetes.io/ingress.allow-http") == "false"
        if refuses_http and self.request.scheme == "http" and not self.https_redirect(entry):
            return "ingress.allow-http is false"
        return super().scheme_miss(entry) or self.lacks_tls()


MATCHER = ContourMatcher
