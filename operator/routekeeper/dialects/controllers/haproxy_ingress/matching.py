"""HAProxy Ingress looks host and path up together, so a request can fall through to a wider host."""

from routekeeper.dialects.contract.matching import DialectMatcher
from routekeeper.routing import paths
from routekeeper.routing.hosts import Level
from routekeeper.routing.matcher import Claim, Redirection
from routekeeper.routing.paths import Fit
from routekeeper.routing.route import Entry, Route


class HaproxyIngressMatcher(DialectMatcher):
    picks_host_first = False
    conditions_win = True
    default_serves_any_host = True
    far_reaching_annotations = ("server-alias", "redirect-from")

    def claim(self, entry: Entry) -> Claim | None:
        route, rule = entry
        apart = ("http-header-match", "http-header-match-regex", "tcp-service-port")
        return (rule.match, rule.path or "/", *(self.annotation(route, name) for name in apart))

    def passes_through(self, route: Route) -> bool:
        return self.is_on(route, "ssl-passthrough")

    def host_level(self, route: Route, host: str) -> Level | None:
        if host and self.annotation(route, "server-alias").lower() == self.request.host:
            return Level.OWN
        return super().host_level(route, host)

    def specific_fit(self, entry: Entry) -> Fit:
        route, rule = entry
        kind, path = self.annotation(route, "path-type").lower(), self.request.path
        if kind == "regex":
            return paths.regex(f"^{rule.path}", path, "path-type")
        if fit := {"exact": paths.exact, "prefix": paths.segment_prefix}.get(kind):
            return fit(rule.path, path)
        if not path.startswith(rule.path) and path.lower().startswith(rule.path.lower()):
            return Fit(True, "this controller ignores case in an ImplementationSpecific path")
        return paths.text_prefix(rule.path, path)

    def set_aside(self, entry: Entry) -> str:
        route = entry.route
        if self.request.scheme == "http" or not entry.rule.host:
            return ""
        if self.annotation(route, "ssl-passthrough") or self.annotation(route, "ssl-always-add-https"):
            return ""
        return self.lacks_tls()

    def https_redirect(self, entry: Entry) -> str:
        wanted = self.annotation(entry.route, "ssl-redirect").lower() != "false"
        return "302" if wanted and self.has_tls(entry.route) else ""

    def condition(self, entry: Entry) -> str:
        keys = () if entry.rule.is_default else ("http-header-match", "http-header-match-regex")
        return next((key for key in keys if self.annotation(entry.route, key)), "")

    def host_redirect(self) -> Redirection | None:
        wanted = self.request.host
        if not any(wanted in each.hosts for each in self.routes):
            for route in self.routes:
                host = next((host for host in route.hosts if host and "*" not in host), "")
                if host and self.annotation(route, "redirect-from").lower() == wanted:
                    return self.to_host(route, "redirect-from", "302", host)
        return self.app_root_redirect()

    def rule_redirect(self, entry: Entry) -> Redirection | None:
        location = self.annotation(entry.route, "redirect-to")
        return Redirection(entry.route, "redirect-to", "302", location) if location else None


MATCHER = HaproxyIngressMatcher
