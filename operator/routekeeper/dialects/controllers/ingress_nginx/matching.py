"""ingress-nginx picks a server by host, then a location. One annotation makes all its paths regexes."""

import re
from functools import cached_property

from routekeeper.cluster.views import Ingress, IngressPath
from routekeeper.dialects.contract import matching
from routekeeper.dialects.contract.matching import Entry, Fit, Matcher, Redirect, Share, Standing, entries_of


class NginxAnnotations(Matcher):
    """What the annotations mean to every controller that reads them."""

    def is_on(self, ingress: Ingress, key: str) -> bool:
        return self.annotation(ingress, key).lower() in ("1", "t", "true")

    @cached_property
    def regex_hosts(self) -> dict[str, str]:
        """For each host whose paths are expressions, what makes them so."""
        hosts: dict[str, str] = {}
        for ingress in self.ingresses:
            key = "use-regex" if self.is_on(ingress, "use-regex") else "rewrite-target"
            if self.annotation(ingress, key) and not self.is_on(ingress, "canary"):
                for host in ingress.hosts:
                    hosts.setdefault(host, f"{key} on {ingress.key} applies to the whole host")
        return hosts

    @cached_property
    def _named_hosts(self) -> set[str]:
        return {host for ingress in self.ingresses for host in ingress.hosts}

    def aliases(self, ingress: Ingress) -> list[str]:
        names = (name.strip().lower() for name in self.annotation(ingress, "server-alias").split(","))
        return [name for name in names if name and name not in self._named_hosts]

    def host_level(self, ingress: Ingress, host: str) -> int | None:
        own = super().host_level
        levels = (own(ingress, name) for name in ([host, *self.aliases(ingress)] if host else [host]))
        return max((level for level in levels if level is not None), default=None)

    def set_aside(self, entry: Entry) -> str:
        if self.is_on(entry.ingress, "canary"):
            return "it is a canary: it gets only the share of requests that its weight, header or cookie sets"
        return ""

    def redirect(self, entry: Entry) -> str:
        ingress = entry.ingress
        by_default = self.has_tls(ingress) and self.annotation(ingress, "ssl-redirect").lower() != "false"
        return "308" if by_default or self.is_on(ingress, "force-ssl-redirect") else ""

    def _number(self, ingress: Ingress, key: str) -> int:
        stated = self.annotation(ingress, key)
        return int(stated) if re.fullmatch(r"\+?[0-9]{1,18}", stated) else 0

    def shares(self, entry: Entry) -> list[Share]:
        canaries = [
            other
            for ingress in self.ingresses
            if self.is_on(ingress, "canary")
            for other in entries_of(ingress)
            if _place(other) == _place(entry)
        ]
        found = []
        for canary in canaries:
            ingress = canary.ingress
            weight = self._number(ingress, "canary-weight")
            total = max(self._number(ingress, "canary-weight-total"), 100)
            keys = [key for key in ("canary-by-header", "canary-by-cookie") if self.annotation(ingress, key)]
            if weight or keys:
                why = " and ".join([f"a canary with weight {weight} of {total}", *keys])
                # Only one canary counts, and nothing says which.
                found.append(Share(canary, why, weight >= total and len(canaries) == 1, bool(keys)))
        return found

    def configures_host(self, ingress: Ingress) -> bool:
        return not self.is_on(ingress, "canary")

    def host_redirect(self) -> Redirect | None:
        wanted = self.request.host
        if wanted not in self._named_hosts:
            for ingress in filter(self.configures_host, self.ingresses):
                for host in ingress.hosts if self.is_on(ingress, "from-to-www-redirect") else ():
                    if wanted == (host[4:] if host.startswith("www.") else f"www.{host}"):
                        return self.to_host(ingress, "from-to-www-redirect", "308", host)
        return self.app_root_redirect()

    def rule_redirect(self, entry: Entry) -> Redirect | None:
        for key, usual in (("temporal-redirect", 302), ("permanent-redirect", 301)):
            if location := self.annotation(entry.ingress, key):
                stated = self._number(entry.ingress, f"{key}-code")
                return Redirect(entry.ingress, key, str(stated if 300 <= stated <= 308 else usual), location)
        return None


def _place(entry: Entry) -> tuple[str, str, bool] | None:
    rule = entry.rule
    return (rule.host, rule.path or "/", rule.path_type == "Exact") if rule else None


class NginxMatcher(NginxAnnotations):
    def path_fit(self, ingress: Ingress, rule: IngressPath) -> Fit:
        if because := self.regex_hosts.get(rule.host):
            return matching.regex(f"(?i)^{rule.path}", self.request.path, because)
        return super().path_fit(ingress, rule)

    def rank(self, entry: Entry) -> tuple[int, ...]:
        rank = super().rank(entry)
        if entry.rule and entry.rule.host in self.regex_hosts:
            return (*rank[:3], 0, len(entry.rule.path))  # Tried longest first, Exact or not.
        return rank

    def why_outranked(self, loser: Standing, winner: Standing) -> str:
        rule = loser.entry.rule
        if rule and rule.host in self.regex_hosts and loser.rank[:3] == winner.rank[:3]:
            return "the host's paths are regular expressions, and the longest text is tried first"
        return super().why_outranked(loser, winner)


MATCHER = NginxMatcher
