"""HAProxy Ingress looks host and path up together, so a request can fall through to a wider host."""

from routekeeper.cluster.views import Ingress, IngressPath
from routekeeper.dialects.contract import matching
from routekeeper.dialects.contract.matching import Entry, Fit, Matcher, Redirect


class HaproxyIngressMatcher(Matcher):
    picks_host_first = False
    conditions_win = True

    def entry_level(self, entry: Entry) -> int | None:
        return super().entry_level(entry) if entry.rule else matching.ANY_HOST

    def host_level(self, ingress: Ingress, host: str) -> int | None:
        if host and self.annotation(ingress, "server-alias").lower() == self.request.host:
            return matching.OWN_HOST
        return super().host_level(ingress, host)

    def specific_fit(self, ingress: Ingress, rule: IngressPath) -> Fit:
        kind, path = self.annotation(ingress, "path-type").lower(), self.request.path
        if kind == "regex":
            return matching.regex(f"^{rule.path}", path, "path-type")
        if fit := {"exact": matching.exact, "prefix": matching.segment_prefix}.get(kind):
            return fit(rule.path, path)
        if not path.startswith(rule.path) and path.lower().startswith(rule.path.lower()):
            return Fit(True, "this controller ignores case in an ImplementationSpecific path")
        return matching.text_prefix(rule.path, path)

    def set_aside(self, entry: Entry) -> str:
        ingress = entry.ingress
        if self.request.scheme == "http" or not entry.rule or not entry.rule.host:
            return ""
        if self.annotation(ingress, "ssl-passthrough") or self.annotation(ingress, "ssl-always-add-https"):
            return ""
        return self.lacks_tls()

    def redirect(self, entry: Entry) -> str:
        wanted = self.annotation(entry.ingress, "ssl-redirect").lower() != "false"
        return "302" if wanted and self.has_tls(entry.ingress) else ""

    def condition(self, entry: Entry) -> str:
        keys = ("http-header-match", "http-header-match-regex") if entry.rule else ()
        return next((key for key in keys if self.annotation(entry.ingress, key)), "")

    def host_redirect(self) -> Redirect | None:
        wanted = self.request.host
        if not any(wanted in each.hosts for each in self.ingresses):
            for ingress in self.ingresses:
                host = next((host for host in ingress.hosts if host and "*" not in host), "")
                if host and self.annotation(ingress, "redirect-from").lower() == wanted:
                    return self.to_host(ingress, "redirect-from", "302", host)
        return self.app_root_redirect()

    def rule_redirect(self, entry: Entry) -> Redirect | None:
        location = self.annotation(entry.ingress, "redirect-to")
        return Redirect(entry.ingress, "redirect-to", "302", location) if location else None


MATCHER = HaproxyIngressMatcher
