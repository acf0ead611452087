"""HAProxy Ingress looks host and path up together, so a request can fall through to a wider host."""

from routekeeper.cluster.views import Ingress, IngressPath
from routekeeper.dialects import matching
from routekeeper.dialects.matching import Entry, Fit, Matcher


class HaproxyIngressMatcher(Matcher):
    picks_host_first = False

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
        if any(self.has_tls(each) for each in self.ingresses):
            return ""
        return "the host is in no spec.tls, so it is served over plain HTTP only"

    def redirect(self, entry: Entry) -> str:
        wanted = self.annotation(entry.ingress, "ssl-redirect").lower() != "false"
        return "302" if wanted and self.has_tls(entry.ingress) else ""


MATCHER = HaproxyIngressMatcher
