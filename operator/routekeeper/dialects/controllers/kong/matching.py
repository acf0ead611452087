"""Kong tries whole routes in turn, so a request can fall through to a wider host."""

from routekeeper.cluster.views import Ingress, IngressPath
from routekeeper.dialects.contract import matching
from routekeeper.dialects.contract.matching import Entry, Fit, Matcher
from routekeeper.dialects.contract.vocabulary import split_list

_REDIRECT_CODES = ("301", "302", "307", "308")


class KongMatcher(Matcher):
    picks_host_first = False
    wildcard_spans_labels = True
    oldest_wins = False
    conditions_win = True

    def entry_level(self, entry: Entry) -> int | None:
        return super().entry_level(entry) if entry.rule else matching.ANY_HOST

    def specific_fit(self, ingress: Ingress, rule: IngressPath) -> Fit:
        marker = self.annotation(ingress, "regex-prefix") or "/~"
        if rule.path.startswith(marker):
            pattern = f"^{rule.path.removeprefix(marker)}"
            return matching.regex(pattern, self.request.path, f"it starts with {marker}")
        return matching.text_prefix(rule.path, self.request.path)

    def _protocols(self, entry: Entry) -> set[str]:
        return set(split_list(self.annotation(entry.ingress, "protocols").lower())) or {"http", "https"}

    def _wants_https(self, entry: Entry) -> bool:
        return self._protocols(entry) & {"http", "https"} == {"https"}

    def redirect(self, entry: Entry) -> str:
        status = self.annotation(entry.ingress, "https-redirect-status-code")
        if entry.ingress.annotations.get("ingress.kubernetes.io/force-ssl-redirect") == "true":
            return status if status in _REDIRECT_CODES else "302"
        return status if self._wants_https(entry) and status in _REDIRECT_CODES else ""

    def refusal(self, entry: Entry) -> str:
        if self.request.scheme == "http" and self._wants_https(entry) and not self.redirect(entry):
            return "protocols allows only HTTPS, so plain HTTP gets 426."
        return ""

    def doubt(self, entry: Entry) -> str:
        protocols, scheme = self._protocols(entry), self.request.scheme
        if scheme in protocols or self._wants_https(entry):
            return ""
        return f"protocols lists {', '.join(sorted(protocols))} but not {scheme}, so Kong may refuse the request."

    def condition(self, entry: Entry) -> str:
        methods = split_list(self.annotation(entry.ingress, "methods").upper())
        if methods and "GET" not in methods:
            return "methods"
        return next((key for key in entry.ingress.annotations if key.startswith("konghq.com/headers.")), "")


MATCHER = KongMatcher
