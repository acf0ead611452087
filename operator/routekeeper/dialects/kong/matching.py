"""Kong tries whole routes in turn, so a request can fall through to a wider host."""

from routekeeper.cluster.views import Ingress, IngressPath
from routekeeper.dialects import matching
from routekeeper.dialects.matching import Entry, Fit, Matcher


class KongMatcher(Matcher):
    picks_host_first = False
    wildcard_spans_labels = True
    oldest_wins = False

    def entry_level(self, entry: Entry) -> int | None:
        return super().entry_level(entry) if entry.rule else matching.ANY_HOST

    def specific_fit(self, ingress: Ingress, rule: IngressPath) -> Fit:
        marker = self.annotation(ingress, "regex-prefix") or "/~"
        if rule.path.startswith(marker):
            pattern = f"^{rule.path.removeprefix(marker)}"
            return matching.regex(pattern, self.request.path, f"it starts with {marker}")
        return matching.text_prefix(rule.path, self.request.path)


MATCHER = KongMatcher
