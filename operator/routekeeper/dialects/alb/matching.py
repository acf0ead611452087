"""An Application Load Balancer tries its rules in order, and the first that matches wins."""

from fnmatch import fnmatchcase

from routekeeper.cluster.views import Ingress, IngressPath
from routekeeper.dialects import matching
from routekeeper.dialects.matching import Entry, Fit, Matcher, Standing


class AlbMatcher(Matcher):
    picks_host_first = False
    wildcard_spans_labels = True

    def entry_level(self, entry: Entry) -> int | None:
        return super().entry_level(entry) if entry.rule else matching.ANY_HOST

    def specific_fit(self, ingress: Ingress, rule: IngressPath) -> Fit:
        if fnmatchcase(self.request.path, rule.path.replace("[", "[[]") or "*"):
            return Fit(True)
        return Fit(False, "on ALB an ImplementationSpecific path is exact but for its * and ? wildcards")

    def rank(self, entry: Entry) -> tuple[int, ...]:
        ingress, rule = entry.ingress, entry.rule
        if not rule:
            return (0, 0, 0, 0, 0, 0, 0)
        # Outside a group, an Ingress has a load balancer to itself, and DNS leads to the one for the host.
        is_grouped = bool(self.annotation(ingress, "group.name"))
        names_host = is_grouped or any(self.host_level(ingress, host) for host in ingress.hosts)
        peers = sorted(self.ingresses, key=self._place) if is_grouped else [ingress]
        kind = {"Exact": 2, "Prefix": 1}.get(rule.path_type, 0)
        length = len(rule.path) if kind == 1 else 0
        return (1, names_host, -peers.index(ingress), -rule.rule_index, kind, length, -rule.path_index)

    def _place(self, ingress: Ingress) -> tuple[int, str, str]:
        try:
            return (int(self.annotation(ingress, "group.order")), ingress.namespace, ingress.name)
        except ValueError:
            return (0, ingress.namespace, ingress.name)

    def why_outranked(self, loser: Standing, winner: Standing) -> str:
        if not loser.entry.rule:
            return "a default backend takes only what no rule does"
        return "ALB takes the first match: by group.order, then rule, then Exact, longest Prefix and the rest"

    def redirect(self, entry: Entry) -> str:
        return "301" if self.annotation(entry.ingress, "ssl-redirect") else ""


MATCHER = AlbMatcher
