"""Traefik's NGINX provider reads the annotations of ingress-nginx, but orders rules as Traefik does."""

from routekeeper.cluster.views import Ingress, IngressPath
from routekeeper.dialects.contract import matching
from routekeeper.dialects.contract.matching import Entry, Fit, Redirect
from routekeeper.dialects.controllers.ingress_nginx.matching import NginxAnnotations
from routekeeper.dialects.controllers.traefik.matching import (
    LOWEST_PRIORITY,
    ByPriority,
    matcher_text,
    segments_text,
)


class TraefikNginxMatcher(NginxAnnotations, ByPriority):
    def path_fit(self, ingress: Ingress, rule: IngressPath) -> Fit:
        if not rule.path and not rule.host:
            return Fit(False, "Traefik needs a host or a path in a rule")
        if rule.path_type != "Exact" and (because := self.regex_hosts.get(rule.host)):
            return matching.regex(f"(?i)^{rule.path}", self.request.path, because)
        return super().path_fit(ingress, rule)

    def has_tls(self, ingress: Ingress) -> bool:
        return bool(ingress.tls)

    def set_aside(self, entry: Entry) -> str:
        if self.is_on(entry.ingress, "ssl-passthrough") and self.request.scheme == "http":
            return "ssl-passthrough makes it serve TLS only"
        if not entry.rule and entry.ingress.hosts and not self._default_host(entry.ingress):
            return "Traefik makes no router for the default backend of rules without a host"
        return super().set_aside(entry)

    def doubt(self, entry: Entry) -> str:
        # Each host's router gets the same name, so the last one written survives (seen on 3.7.1).
        if not entry.rule and len(set(entry.ingress.hosts)) > 1:
            return "Traefik keeps the default backend for only one of the Ingress's hosts, picked at random."
        return ""

    def _default_host(self, ingress: Ingress) -> str:
        fitting = (host for host in ingress.hosts if self.host_level(ingress, host) is not None)
        return max(fitting, key=len, default="")

    def priority(self, entry: Entry) -> int:
        ingress, rule = entry.ingress, entry.rule
        if not rule and not ingress.hosts:
            return LOWEST_PRIORITY
        parts = []
        if host := rule.host if rule else self._default_host(ingress):
            hosts = [matcher_text("Host", name) for name in (host, *self.aliases(ingress))]
            parts.append(f"({' || '.join(hosts)})" if len(hosts) > 1 else hosts[0])
        if rule and rule.path:
            if rule.path_type == "Exact":
                parts.append(matcher_text("Path", rule.path))
            elif rule.host in self.regex_hosts:
                parts.append(matcher_text("PathRegexp", f"(?i)^{rule.path}"))
            else:
                parts.append(segments_text(rule.path))
        return len(" && ".join(parts).encode())

    def host_redirect(self) -> Redirect | None:
        found = super().host_redirect()
        doubt = "Not checked: whether this release of Traefik makes the redirect, and with which status."
        return found._replace(doubt=doubt) if found else None


MATCHER = TraefikNginxMatcher
