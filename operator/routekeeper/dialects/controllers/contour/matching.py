"""Contour reads an ImplementationSpecific path as an expression if it looks like one."""

from routekeeper.cluster.views import Ingress, IngressPath
from routekeeper.dialects.contract import matching
from routekeeper.dialects.contract.matching import Entry, Fit, Matcher


class ContourMatcher(Matcher):
    oldest_wins = False

    def specific_fit(self, ingress: Ingress, rule: IngressPath) -> Fit:
        if any(character in rule.path for character in "^+*[]%"):
            return matching.regex(f"^(?:{rule.path})$", self.request.path, "it holds one of ^+*[]%")
        return matching.text_prefix(rule.path, self.request.path)

    def redirect(self, entry: Entry) -> str:
        forced = entry.ingress.annotations.get("ingress.kubernetes.io/force-ssl-redirect") == "true"
        return "301" if forced else ""

    def scheme_miss(self, entry: Entry) -> str:
        refuses_http = entry.ingress.annotations.get("kubernetes.io/ingress.allow-http") == "false"
        if refuses_http and self.request.scheme == "http" and not self.redirect(entry):
            return "ingress.allow-http is false"
        return self.lacks_tls()


MATCHER = ContourMatcher
