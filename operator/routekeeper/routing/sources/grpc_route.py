"""Gateway API's GRPCRoutes. A call is a request for the path `/<service>/<method>`."""

import re

from routekeeper.cluster import loose, views
from routekeeper.cluster.kinds import Kind
from routekeeper.cluster.views import Json
from routekeeper.routing.route import Match, Route, Rule
from routekeeper.routing.sources import backends, gateway_api

KIND = Kind("GRPCRoute", f"{gateway_api.GROUP}/v1", "grpcroutes")
ANY_NAME = "[^/]+"


def read(view: views.Resource) -> Route:
    listed = loose.mappings(view.spec.get("rules"))
    rules = [
        Rule(
            "",
            *_path(loose.dig(match, "method")),
            field,
            backends.listed(raw, "backendRefs", view.namespace, field),
            (*field, "matches", position, "method"),
            ("headers",) if match.get("headers") else (),
            priority=len(listed) - index,
            mirrors=gateway_api.mirrors(raw, view.namespace, field),
        )
        for index, raw in enumerate(listed)
        for field in [("spec", "rules", index)]
        for position, match in enumerate(loose.mappings(raw.get("matches")) or [{}])
    ]
    return gateway_api.route(view, rules)


def _path(call: Json) -> tuple[str, Match]:
    service, method = loose.text(call.get("service")), loose.text(call.get("method"))
    if call.get("type") == "RegularExpression":
        return f"/(?:{service or ANY_NAME})/(?:{method or ANY_NAME})", Match.REGEX
    if not method:
        return f"/{service}", Match.PREFIX
    return (
        (f"/{service}/{method}", Match.EXACT)
        if service
        else (f"/{ANY_NAME}/{re.escape(method)}", Match.REGEX)
    )
