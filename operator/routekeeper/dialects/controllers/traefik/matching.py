"""Traefik makes each path a router, and tries routers by priority: by default, their rule's length."""

import json
import re

from routekeeper.dialects.contract.matching import DialectMatcher
from routekeeper.routing import paths
from routekeeper.routing.matcher import DEFAULT_LOSES, Claim, Rank, Standing
from routekeeper.routing.paths import Fit
from routekeeper.routing.route import Entry, Match, Route

LOWEST_PRIORITY = -(2**31)
_SCHEME_BY_USUAL_NAME = {"web": "http", "http": "http", "websecure": "https", "https": "https"}


def matcher_text(name: str, argument: str) -> str:
    return f"{name}({json.dumps(argument, ensure_ascii=False)})"


def segments_text(path: str) -> str:
    if path == "/":
        return matcher_text("PathPrefix", path)
    stem = path.removesuffix("/")
    return f"({matcher_text('Path', stem)} || {matcher_text('PathPrefix', stem + '/')})"


class ByPriority(DialectMatcher):
    """What Traefik's two Ingress providers share."""

    picks_host_first = False
    oldest_wins = False

    def priority(self, entry: Entry) -> int:
        raise NotImplementedError

    def rank(self, entry: Entry) -> Rank:
        return (self.priority(entry),)

    def why_outranked(self, loser: Standing, winner: Standing) -> str:
        if loser.rank[0] == LOWEST_PRIORITY:
            return DEFAULT_LOSES
        return (
            f"its priority is {loser.rank[0]}, below {winner.rank[0]} "
            "(unless it is set, priority is the length of Traefik's rule, host included)"
        )


class TraefikMatcher(ByPriority):
    default_serves_any_host = True

    def annotation(self, route: Route, key: str) -> str:
        """After the prefix, Traefik ignores the case of a key."""
        wanted = f"traefik.ingress.kubernetes.io/{key}"
        return next((value for own, value in route.view.annotations.items() if own.lower() == wanted), "")

    def claim(self, entry: Entry) -> Claim | None:
        route, rule = entry
        apart = ("router.entrypoints", "router.tls", "router.priority", "router.pathmatcher")
        settings = (self.annotation(route, name) for name in apart)
        return (route.passthrough, rule.match is Match.EXACT, rule.path, *settings)

    def _kind(self, entry: Entry) -> str:
        route, rule = entry
        kind = {Match.EXACT: "Path", Match.PREFIX: "PathPrefix"}.get(rule.match)
        return self._as_configured(kind or self.annotation(route, "router.pathmatcher") or "PathPrefix")

    def _as_configured(self, kind: str) -> str:
        strict = self.controller.switch("providers.kubernetesingress.strictprefixmatching")
        return "Segments" if strict and kind == "PathPrefix" else kind

    def path_fit(self, entry: Entry) -> Fit:
        _route, rule = entry
        kind, path = self._kind(entry), self.request.path
        if not rule.path:
            return Fit(True) if rule.host else Fit(False, "Traefik needs a host or a path in a rule")
        if kind == "PathRegexp":
            return paths.regex(rule.path, path, "router.pathmatcher")
        fits = {
            "Path": paths.exact,
            "PathPrefix": paths.text_prefix,
            "Segments": paths.segment_prefix,
        }
        if kind not in fits:
            return Fit(False, f"router.pathmatcher {kind} is not Path, PathPrefix or PathRegexp")
        return fits[kind](rule.path, path)

    def set_aside(self, entry: Entry) -> str:
        route, scheme = entry.route, self.request.scheme
        if route.passthrough:
            return ""
        if entry.rule.is_default and route.hosts:
            return "Traefik uses the default backend only of an Ingress that has no rules"
        wants_tls = self.is_on(route, "router.tls") or any(
            key.lower().startswith("traefik.ingress.kubernetes.io/router.tls.")
            for key in route.view.annotations
        )
        if wants_tls and scheme == "http":
            return "router.tls makes it serve HTTPS only"
        names = [name.strip() for name in self.annotation(route, "router.entrypoints").split(",")]
        if {self._scheme_of(name.lower()) for name in names} == {"http" if scheme == "https" else "https"}:
            return f"router.entrypoints names only {', '.join(names)}, where {scheme} requests do not arrive"
        if scheme == "https" and not wants_tls and self._entry_points_lack_tls():
            return "neither router.tls nor an entry point's http.tls is set, so it serves plain HTTP only"
        return ""

    def _scheme_of(self, entry_point: str) -> str | None:
        if self.controller.section(f"entrypoints.{entry_point}.http.tls"):
            return "https"
        return _SCHEME_BY_USUAL_NAME.get(entry_point)

    def _entry_points_lack_tls(self) -> bool:
        controller = self.controller
        names = {flag.split(".")[1] for flag in controller.flags or () if flag.startswith("entrypoints.")}
        return bool(names) and not any(controller.section(f"entrypoints.{name}.http.tls") for name in names)

    def priority(self, entry: Entry) -> int:
        rule = entry.rule
        if rule.is_default:
            return LOWEST_PRIORITY
        stated = self.annotation(entry.route, "router.priority")
        if re.fullmatch(r"[-+]?[0-9]{1,19}", stated) and int(stated):
            return int(stated)
        return self.default_priority(
            rule.host, "" if entry.route.passthrough else rule.path, self._kind(entry)
        )

    def default_priority(self, host: str, path: str, kind: str = "PathPrefix") -> int:
        """The length of the rule that Traefik writes for a host and a path."""
        parts = [matcher_text("Host", host)] if host else []
        if path:
            parts.append(
                segments_text(path) if self._as_configured(kind) == "Segments" else matcher_text(kind, path)
            )
        return len(" && ".join(parts).encode())


MATCHER = TraefikMatcher
