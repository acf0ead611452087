"""F5's VirtualServers."""

from routekeeper.cluster import loose, views
from routekeeper.cluster.kinds import Kind
from routekeeper.cluster.views import Json
from routekeeper.routing.route import Backend, Certificate, Match, Route, Rule
from routekeeper.routing.sources import backends

KIND = Kind("VirtualServer", "k8s.nginx.org/v1", "virtualservers")
_MARKS = (("=", Match.EXACT, ""), ("~*", Match.REGEX, "(?i)"), ("~", Match.REGEX, ""))


def read(view: views.Resource) -> Route:
    spec, tls = view.spec, loose.dig(view.spec, "tls")
    host, named = loose.text(spec.get("host")), upstreams(view)
    redirect = loose.dig(tls, "redirect")
    https_redirect = str(loose.number(redirect.get("code")) or 301) if redirect.get("enable") is True else ""
    routes, rules = loose.mappings(spec.get("routes")), []
    for index, raw in enumerate(routes):
        field, action = ("spec", "routes", index), loose.dig(raw, "action")
        backend = named.get(upstream_name(action))
        rules.append(
            Rule(
                host,
                *_location(loose.text(raw.get("path"))),
                field,
                (backend,) if backend else (),
                (*field, "path"),
                https_redirect=https_redirect,
                fixed_status=loose.number(loose.dig(action, "return").get("code")),
            )
        )
    certificate = Certificate((host,), loose.text(tls.get("secret")) or None, ("spec", "tls"))
    is_involved = any(key in raw for raw in routes for key in ("route", "splits", "matches"))
    return Route(
        view,
        (host,),
        tuple(rules),
        loose.text(spec.get("ingressClassName")) or None,
        tls=(certificate,) if tls else (),
        unread="its splits, matches and VirtualServerRoutes" if is_involved else "",
    )


def upstreams(view: views.Resource) -> dict[str, Backend]:
    return {
        loose.text(raw.get("name")): backends.read(
            raw, view.namespace, ("spec", "upstreams", index), "service"
        )
        for index, raw in enumerate(loose.mappings(view.spec.get("upstreams")))
    }


def upstream_name(action: Json) -> str:
    return loose.text(action.get("pass") or loose.dig(action, "proxy").get("upstream"))


def _location(path: str) -> tuple[str, Match]:
    for mark, match, flags in _MARKS:
        if path.startswith(mark):
            return flags + path.removeprefix(mark).strip(), match
    return path, Match.TEXT_PREFIX
