"""ingress-nginx picks a server by host, then a location. One annotation makes all its paths regexes."""

import re
from functools import cached_property

from routekeeper.dialects.contract.matching import DialectMatcher
from routekeeper.dialects.shared.nginx_paths import NginxPathMatcher
from routekeeper.routing import paths
from routekeeper.routing.hosts import Level
from routekeeper.routing.matcher import Claim, Rank, Redirection, Share, Standing
from routekeeper.routing.paths import Fit
from routekeeper.routing.route import Entry, Match, Route


class NginxAnnotations(DialectMatcher):
    """What the annotations mean to every controller that reads them."""

    far_reaching_annotations = ("server-alias", "from-to-www-redirect")

    def claim(self, entry: Entry) -> Claim | None:
        return (self.is_on(entry.route, "canary"), entry.rule.match is Match.EXACT, entry.rule.path or "/")

    def passes_through(self, route: Route) -> bool:
        return self.is_on(route, "ssl-passthrough")

    @cached_property
    def regex_hosts(self) -> dict[str, str]:
        """For each host whose paths are expressions, what makes them so."""
        hosts: dict[str, str] = {}
        for route in self.routes:
            key = "use-regex" if self.is_on(route, "use-regex") else "rewrite-target"
            if self.annotation(route, key) and not self.is_on(route, "canary"):
                for host in route.hosts:
                    hosts.setdefault(host, f"{key} on {route.key} applies to the whole host")
        return hosts

    @cached_property
    def _named_hosts(self) -> set[str]:
        return {host for route in self.routes for host in route.hosts}

    def aliases(self, route: Route) -> list[str]:
        names = (name.strip().lower() for name in self.annotation(route, "server-alias").split(","))
        return [name for name in names if name and name not in self._named_hosts]

    def host_level(self, route: Route, host: str) -> Level | None:
        own = super().host_level
        levels = (own(route, name) for name in ([host, *self.aliases(route)] if host else [host]))
        return max((level for level in levels if level is not None), default=None)

    def set_aside(self, entry: Entry) -> str:
        if self.is_on(entry.route, "canary"):
            return "it is a canary: it gets only the share of requests that its weight, header or cookie sets"
        return ""

    def https_redirect(self, entry: Entry) -> str:
        route = entry.route
        by_default = self.has_tls(route) and self.annotation(route, "ssl-redirect").lower() != "false"
        return "308" if by_default or self.is_on(route, "force-ssl-redirect") else ""

    def _number(self, route: Route, key: str) -> int:
        stated = self.annotation(route, key)
        return int(stated) if re.fullmatch(r"\+?[0-9]{1,18}", stated) else 0

    def shares(self, entry: Entry) -> list[Share]:
        canaries = [
            other
            for route in self.routes
            if self.is_on(route, "canary")
            for other in route.entries()
            if _place(other) == _place(entry)
        ]
        found = []
        for canary in canaries:
            route = canary.route
            weight = self._number(route, "canary-weight")
            total = max(self._number(route, "canary-weight-total"), 100)
            keys = [key for key in ("canary-by-header", "canary-by-cookie") if self.annotation(route, key)]
            if weight or keys:
                why = " and ".join([f"a canary with weight {weight} of {total}", *keys])
                # Only one canary counts, and nothing says which.
                is_only = len(canaries) == 1
                fraction = min(weight / total, 1) if is_only and not keys else None
                found.append(Share(canary, why, weight >= total and is_only, bool(keys), fraction))
        return found

    def configures_host(self, route: Route) -> bool:
        return not self.is_on(route, "canary")

    def host_redirect(self) -> Redirection | None:
        wanted = self.request.host
        if wanted not in self._named_hosts:
            for route in filter(self.configures_host, self.routes):
                for host in route.hosts if self.is_on(route, "from-to-www-redirect") else ():
                    if wanted == (host[4:] if host.startswith("www.") else f"www.{host}"):
                        return self.to_host(route, "from-to-www-redirect", "308", host)
        return self.app_root_redirect()

    def rule_redirect(self, entry: Entry) -> Redirection | None:
        for key, usual in (("temporal-redirect", 302), ("permanent-redirect", 301)):
            if location := self.annotation(entry.route, key):
                stated = self._number(entry.route, f"{key}-code")
                return Redirection(entry.route, key, str(stated if 300 <= stated <= 308 else usual), location)
        return None


def _place(entry: Entry) -> tuple[str, str, bool] | None:
    rule = entry.rule
    return None if rule.is_default else (rule.host, rule.path or "/", rule.match is Match.EXACT)


class NginxMatcher(NginxPathMatcher, NginxAnnotations):
    def has_tls(self, route: Route) -> bool:
        """Every host of an Ingress with any TLS gets a certificate, which holds for the other Ingresses too."""
        return any(self.host_level(each, host) for each in self.routes if each.tls for host in each.hosts)

    def is_plain_location(self, entry: Entry) -> bool:
        return entry.rule.host not in self.regex_hosts

    def loses_host(self, entry: Entry, level: Level) -> bool:
        """Even the default backend of the whole cluster serves no host that some rule names."""
        return level < self.best_level if entry.rule.is_default else super().loses_host(entry, level)

    def path_fit(self, entry: Entry) -> Fit:
        _route, rule = entry
        if because := self.regex_hosts.get(rule.host):
            return paths.regex(f"(?i)^{rule.path}", self.request.path, because)
        return super().path_fit(entry)

    def rank(self, entry: Entry) -> Rank:
        rank = super().rank(entry)
        if not entry.rule.is_default and entry.rule.host in self.regex_hosts:
            return (*rank[:3], 0, len(entry.rule.path), 0)  # Tried longest first, Exact or not.
        return rank

    def why_outranked(self, loser: Standing, winner: Standing) -> str:
        rule = loser.entry.rule
        if not rule.is_default and rule.host in self.regex_hosts and loser.rank[:3] == winner.rank[:3]:
            return "the host's paths are regular expressions, and the longest text is tried first"
        return super().why_outranked(loser, winner)


MATCHER = NginxMatcher
