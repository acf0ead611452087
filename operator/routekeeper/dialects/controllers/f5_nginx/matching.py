"""F5's controller writes each path as an NGINX location, so a Prefix is a prefix of characters."""

from routekeeper.cluster.views import Ingress, IngressPath
from routekeeper.dialects.contract import matching
from routekeeper.dialects.contract.matching import Entry, Fit, Matcher, Redirect

_REGEX_STARTS = {"case_sensitive": "^", "case_insensitive": "(?i)^"}


class F5Matcher(Matcher):
    wildcard_spans_labels = True

    def path_fit(self, ingress: Ingress, rule: IngressPath) -> Fit:
        style = self.annotation(ingress, "path-regex")
        if style in _REGEX_STARTS:
            return matching.regex(_REGEX_STARTS[style] + rule.path, self.request.path, "path-regex")
        fit = matching.exact if style == "exact" or rule.path_type == "Exact" else matching.text_prefix
        return fit(rule.path, self.request.path)

    def set_aside(self, entry: Entry) -> str:
        has_host = entry.rule.host if entry.rule else entry.ingress.hosts
        return self.lacks_tls() if has_host else "this controller serves only rules that have a host"

    def redirect(self, entry: Entry) -> str:
        ingress = entry.ingress
        stated = self.annotation(ingress, "ssl-redirect") or ingress.annotations.get(
            "ingress.kubernetes.io/ssl-redirect", ""
        )
        return "301" if self.has_tls(ingress) and stated.lower() != "false" else ""

    def host_redirect(self) -> Redirect | None:
        return self.app_root_redirect()


MATCHER = F5Matcher
