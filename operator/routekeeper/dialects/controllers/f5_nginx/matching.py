"""F5's controller writes each path as an NGINX location, so a Prefix is a prefix of characters."""

from routekeeper.cluster import views
from routekeeper.dialects.contract.matching import DialectMatcher
from routekeeper.routing import paths
from routekeeper.routing.matcher import Claim, Redirection
from routekeeper.routing.paths import Fit
from routekeeper.routing.route import Entry, Match

_REGEX_STARTS = {"case_sensitive": "^", "case_insensitive": "(?i)^"}


class F5Matcher(DialectMatcher):
    wildcard_spans_labels = True

    def claim(self, entry: Entry) -> Claim | None:
        # All others are judged by their hosts.
        is_minion = self.annotation(entry.route, "mergeable-ingress-type") == "minion"
        return (entry.rule.path,) if is_minion else None

    def path_fit(self, entry: Entry) -> Fit:
        route, rule = entry
        if rule.match is Match.REGEX:
            return super().path_fit(entry)
        style = self.annotation(route, "path-regex")
        if style in _REGEX_STARTS:
            return paths.regex(_REGEX_STARTS[style] + rule.path, self.request.path, "path-regex")
        fit = paths.exact if style == "exact" or rule.match is Match.EXACT else paths.text_prefix
        return fit(rule.path, self.request.path)

    def set_aside(self, entry: Entry) -> str:
        has_host = entry.route.hosts if entry.rule.is_default else entry.rule.host
        if entry.route.passthrough:
            return ""
        return self.lacks_tls() if has_host else "this controller serves only rules that have a host"

    def https_redirect(self, entry: Entry) -> str:
        route = entry.route
        if not isinstance(route.view, views.Ingress):
            return super().https_redirect(entry)
        stated = self.annotation(route, "ssl-redirect") or route.view.annotations.get(
            "ingress.kubernetes.io/ssl-redirect", ""
        )
        return "301" if self.has_tls(route) and stated.lower() != "false" else ""

    def host_redirect(self) -> Redirection | None:
        return self.app_root_redirect()


MATCHER = F5Matcher
