"""An Application Load Balancer tries its rules in order, and the first that matches wins."""

from fnmatch import fnmatchcase
from functools import cached_property

from routekeeper.cluster import loose
from routekeeper.cluster.views import Ingress, IngressPath, Json
from routekeeper.dialects.contract import matching
from routekeeper.dialects.contract.matching import Entry, Fit, Matcher, Standing
from routekeeper.dialects.contract.vocabulary import decoded
from routekeeper.dialects.controllers.alb.listeners import listeners

_USUAL_PORTS = {"HTTP": 80, "HTTPS": 443}


def _globs(pattern: str, text: str) -> bool:
    return fnmatchcase(text, pattern.replace("[", "[[]"))


def _folded(settings: Json) -> Json:
    """The controller ignores the case of these keys."""
    return {key.lower(): value for key, value in settings.items()}


def _accepts(config: Json, text: str) -> bool:
    return any(_globs(each, text) for each in loose.texts(config.get("values"))) or any(
        matching.regex(each, text, "conditions").matches for each in loose.texts(config.get("regexvalues"))
    )


class AlbMatcher(Matcher):
    picks_host_first = False
    wildcard_spans_labels = True
    oldest_wins = False

    def _conditions(self, ingress: Ingress, rule: IngressPath | None, field: str) -> list[Json]:
        """The settings of each condition on this field."""
        stated = self.annotation(ingress, f"conditions.{rule.backend.service}") if rule else ""
        key = f"{field.replace('-', '')}config"
        return [
            _folded(loose.dig(each, key))
            for each in map(_folded, loose.mappings(decoded(stated)) if stated else ())
            if each.get("field") == field
        ]

    def entry_level(self, entry: Entry) -> int | None:
        if not entry.rule:
            return matching.ANY_HOST
        # Hosts and paths in conditions are alternatives to the rule's own.
        more = self._conditions(entry.ingress, entry.rule, "host-header")
        if any(_accepts(each, self.request.host) for each in more):
            return matching.OWN_HOST
        return None if more and not entry.rule.host else super().entry_level(entry)

    def path_fit(self, ingress: Ingress, rule: IngressPath) -> Fit:
        more = self._conditions(ingress, rule, "path-pattern")
        if any(_accepts(each, self.request.path) for each in more):
            return Fit(True, "a path-pattern in its conditions does")
        if more and not rule.path:
            return Fit(False, "no path-pattern in its conditions matches")
        return super().path_fit(ingress, rule)

    def condition(self, entry: Entry) -> str:
        methods = self._conditions(entry.ingress, entry.rule, "http-request-method")
        needs_header = self._conditions(entry.ingress, entry.rule, "http-header")
        if needs_header or not all(_accepts(each, "GET") for each in methods):
            return f"conditions.{entry.backend.service}"
        return ""

    def _balancer(self, ingress: Ingress) -> object:
        return self.annotation(ingress, "group.name") or ingress.key

    def _own_listeners(self, ingress: Ingress) -> set[str]:
        return listeners(
            self.annotation(ingress, "listen-ports"), self.annotation(ingress, "certificate-arn")
        )

    @cached_property
    def _shared_listeners(self) -> dict[object, set[str]]:
        found: dict[object, set[str]] = {}
        for ingress in self.ingresses:
            found.setdefault(self._balancer(ingress), set()).update(self._own_listeners(ingress))
        return found

    @cached_property
    def _redirecting(self) -> set[object]:
        """One member's ssl-redirect takes over every HTTP listener of its group."""
        return {self._balancer(each) for each in self.ingresses if self.annotation(each, "ssl-redirect")}

    def _legs(self, entry: Entry) -> list[tuple[str, set[str]]]:
        """Each protocol that the client uses, with the listeners on which that leads somewhere."""
        shared = self._shared_listeners.get(self._balancer(entry.ingress), set())
        # A group shares its listeners, but a member's rules are only on those that it names itself.
        own = self._own_listeners(entry.ingress) if entry.rule else shared
        if self.request.scheme == "http" and self.redirect(entry):
            return [("HTTP", shared), ("HTTPS", own)]
        return [(self.request.scheme.upper(), own)]

    def scheme_miss(self, entry: Entry) -> str:
        for protocol, open_ports in self._legs(entry):
            # Unreadable listen-ports have a finding of their own.
            if open_ports and not any(each.startswith(f"{protocol}:") for each in open_ports):
                why = f"it listens only on {', '.join(sorted(open_ports))}, not for {protocol}"
                if self.annotation(entry.ingress, "listen-ports"):
                    return why
                return (
                    f"{why}: without listen-ports, certificate-arn decides (IngressClassParams are not read)"
                )
        return ""

    def doubt(self, entry: Entry) -> str:
        for field in ("query-string", "source-ip"):
            if self._conditions(entry.ingress, entry.rule, field):
                return f"It has a {field} condition, which explain does not follow."
        protocol, open_ports = self._legs(entry)[0]
        if open_ports and f"{protocol}:{_USUAL_PORTS[protocol]}" not in open_ports:
            return f"It listens only on {', '.join(sorted(open_ports))}, and explain does not follow ports."
        return ""

    def specific_fit(self, ingress: Ingress, rule: IngressPath) -> Fit:
        if _globs(rule.path or "*", self.request.path):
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
        return "301" if self._balancer(entry.ingress) in self._redirecting else ""


MATCHER = AlbMatcher
