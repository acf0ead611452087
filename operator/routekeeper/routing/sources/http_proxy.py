"""Contour's HTTPProxies."""

from routekeeper.cluster import loose, views
from routekeeper.cluster.kinds import Kind
from routekeeper.cluster.views import FieldPath, Json
from routekeeper.routing import patterns
from routekeeper.routing.route import Certificate, Match, Redirect, Route, Rule
from routekeeper.routing.sources import backends

KIND = Kind("HTTPProxy", "projectcontour.io/v1", "httpproxies")
_MATCHES = {"prefix": Match.TEXT_PREFIX, "exact": Match.EXACT, "regex": Match.REGEX}
_ANY_QUERY = "([?].*)?"


def read(view: views.Resource) -> Route:
    spec, virtual_host = view.spec, loose.dig(view.spec, "virtualhost")
    class_name = loose.text(spec.get("ingressClassName")) or None
    if not (host := loose.text(virtual_host.get("fqdn"))):
        return Route(view, (), (), class_name)
    tls = loose.dig(virtual_host, "tls")
    certificate = Certificate(
        (host,), loose.text(tls.get("secretName")) or None, ("spec", "virtualhost", "tls")
    )
    routes = loose.mappings(spec.get("routes"))
    if proxy := loose.dig(spec, "tcpproxy"):
        services = backends.listed(proxy, "services", view.namespace, ("spec", "tcpproxy"))
        redirects = any("requestRedirectPolicy" in raw for raw in routes)
        rules = [
            Rule(host, "/", Match.PREFIX, ("spec", "tcpproxy"), services, https_redirect="301" * redirects)
        ]
    else:
        rules = [
            _rule(raw, host, view, ("spec", "routes", index), bool(tls)) for index, raw in enumerate(routes)
        ]
    unread = "the HTTPProxies that it includes" if spec.get("includes") else ""
    return Route(
        view, (host,), tuple(rules), class_name, (), (certificate,) if tls else (), bool(proxy), unread
    )


def _rule(raw: Json, host: str, view: views.View, field: FieldPath, has_tls: bool) -> Rule:
    path, match, path_field = "/", Match.TEXT_PREFIX, field
    conditions, others = loose.mappings(raw.get("conditions")), []
    for index, condition in enumerate(conditions):
        if key := next((key for key in _MATCHES if key in condition), None):
            path, match, path_field = (
                loose.text(condition[key]),
                _MATCHES[key],
                (*field, "conditions", index, key),
            )
        else:
            others.append(loose.dig(condition, "header"))
    # A rewrite needs a prefix, so routekeeper's own children narrow theirs by a pattern on the header `:path`.
    on_path = [each for each in others if each.get("name") == ":path" and _only_restates(each, path)]
    if any(loose.text(each.get("regex")).endswith(_ANY_QUERY) for each in on_path):
        match = Match.EXACT
    return Rule(
        host,
        path,
        match,
        field,
        backends.listed(raw, "services", view.namespace, field),
        path_field,
        ("its conditions",) if len(others) > len(on_path) else (),
        _redirect(loose.dig(raw, "requestRedirectPolicy")),
        "301" if has_tls and raw.get("permitInsecure") is not True else "",
        loose.number(loose.dig(raw, "directResponsePolicy").get("statusCode")),
        priority=len(others),
    )


def _only_restates(header: Json, path: str) -> bool:
    pattern = loose.text(header.get("regex")).removesuffix(_ANY_QUERY)
    return header.get("present") is True or patterns.literal_of(pattern) == path


def _redirect(raw: Json) -> Redirect | None:
    if not raw:
        return None
    status, moves = str(loose.number(raw.get("statusCode")) or 302), "path" in raw or "prefix" in raw
    return Redirect(status, loose.text(raw.get("scheme")), loose.text(raw.get("hostname")), moves)
