"""This controller looks host and path up together, in sorted maps. Age plays no part."""

from routekeeper.dialects.contract.matching import DialectMatcher
from routekeeper.routing import paths
from routekeeper.routing.matcher import Redirection
from routekeeper.routing.paths import Fit
from routekeeper.routing.route import Entry, Route


class HaproxytechMatcher(DialectMatcher):
    picks_host_first = False
    oldest_wins = False
    default_serves_any_host = True

    def passes_through(self, route: Route) -> bool:
        return self.is_on(route, "ssl-passthrough")

    def specific_fit(self, entry: Entry) -> Fit:
        _route, rule = entry
        return paths.text_prefix(rule.path, self.request.path)

    def https_redirect(self, entry: Entry) -> str:
        stated = self.annotation(entry.route, "ssl-redirect").lower()
        wanted = stated == "true" if stated else bool(entry.route.tls)
        return self.annotation(entry.route, "ssl-redirect-code") or "302" if wanted else ""

    def rule_redirect(self, entry: Entry) -> Redirection | None:
        if not (location := self.annotation(entry.route, "request-redirect")):
            return None
        status = self.annotation(entry.route, "request-redirect-code") or "302"
        return Redirection(entry.route, "request-redirect", status, location)


MATCHER = HaproxytechMatcher
