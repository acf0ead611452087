"""This controller looks host and path up together, in sorted maps. Age plays no part."""

from routekeeper.cluster.views import Ingress, IngressPath
from routekeeper.dialects.contract import matching
from routekeeper.dialects.contract.matching import Entry, Fit, Matcher, Redirect


class HaproxytechMatcher(Matcher):
    picks_host_first = False
    oldest_wins = False

    def entry_level(self, entry: Entry) -> int | None:
        return super().entry_level(entry) if entry.rule else matching.ANY_HOST

    def specific_fit(self, ingress: Ingress, rule: IngressPath) -> Fit:
        return matching.text_prefix(rule.path, self.request.path)

    def redirect(self, entry: Entry) -> str:
        stated = self.annotation(entry.ingress, "ssl-redirect").lower()
        wanted = stated == "true" if stated else bool(entry.ingress.tls)
        return self.annotation(entry.ingress, "ssl-redirect-code") or "302" if wanted else ""

    def rule_redirect(self, entry: Entry) -> Redirect | None:
        if not (location := self.annotation(entry.ingress, "request-redirect")):
            return None
        status = self.annotation(entry.ingress, "request-redirect-code") or "302"
        return Redirect(entry.ingress, "request-redirect", status, location)


MATCHER = HaproxytechMatcher
