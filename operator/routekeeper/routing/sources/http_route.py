"""Gateway API's HTTPRoutes."""

from collections.abc import Iterator

from routekeeper.cluster import loose, views
from routekeeper.cluster.kinds import Kind
from routekeeper.cluster.views import Json
from routekeeper.routing.route import Match, Redirect, Route, Rule
from routekeeper.routing.sources import backends, gateway_api

KIND = Kind("HTTPRoute", f"{gateway_api.GROUP}/v1", "httproutes")
_MATCHES = {"Exact": Match.EXACT, "RegularExpression": Match.REGEX}


def read(view: views.Resource) -> Route:
    hosts = view.hosts or ("",)
    rules = tuple(rule._replace(host=host) for rule in _rules(view) for host in hosts)
    return Route(view, hosts, rules, parents=gateway_api.parents(view))


def _rules(view: views.Resource) -> Iterator[Rule]:
    listed = loose.mappings(view.spec.get("rules")) or [{}]
    for index, raw in enumerate(listed):
        field = ("spec", "rules", index)
        for position, match in enumerate(loose.mappings(raw.get("matches")) or [{}]):
            path = loose.dig(match, "path")
            conditions = [name for name in ("headers", "queryParams") if match.get(name)]
            if loose.text(match.get("method")) not in ("", "GET"):
                conditions.append("method")
            yield Rule(
                "",
                loose.text(path.get("value")) or "/",
                _MATCHES.get(loose.text(path.get("type")), Match.PREFIX),
                field,
                backends.listed(raw, "backendRefs", view.namespace, field),
                (*field, "matches", position, "path", "value"),
                tuple(conditions),
                _redirect(raw),
                upstream_host=loose.text(_filter(raw, "urlRewrite").get("hostname")),
                priority=len(listed) - index,
            )


def _filter(rule: Json, name: str) -> Json:
    return next(filter(None, (loose.dig(each, name) for each in loose.mappings(rule.get("filters")))), {})


def _redirect(rule: Json) -> Redirect | None:
    if not (raw := _filter(rule, "requestRedirect")):
        return None
    status = str(loose.number(raw.get("statusCode")) or 302)
    return Redirect(status, loose.text(raw.get("scheme")), loose.text(raw.get("hostname")), "path" in raw)
