"""One rule as Caddy's JSON configuration. It names the files that hold secrets, and never a secret itself."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from routekeeper.cluster.views import Json
from routekeeper.dialects.contract import relaying, route_spec
from routekeeper.dialects.contract.route_spec import DataRef, Member, Upstream
from routekeeper.planning.relay import settings

ADMIN_SOCKET = "unix//run/relay/admin.sock"
_DRAIN = "10s"
"""After SIGTERM it goes on serving for this long, until every controller has dropped its address."""
_CLIENT_HOST = "{http.request.hostport}"
# With these a client could climb out of the base path, and take the rule's credentials along.
_DOT_SEGMENT = r"(?i)^[^?]*(/|\\|%2f|%5c)(\.|%2e){1,2}(/|\\|%2f|%5c|;|%3b|\?|$)"
_NEVER_SENT = "^(dial |no upstreams available|tls: |remote error: tls: |net/http: TLS handshake)"


class Target(NamedTuple):
    """One backend, as the relay reaches it."""

    member: Member
    dial: str
    speaks_http2: bool
    ca_file: DataRef | None


def file_of(ref: DataRef, files: Sequence[DataRef]) -> str:
    """By position, so that no name of the user's becomes part of a placeholder."""
    return f"/etc/relay/files/{files.index(ref)}"


def config(
    route: route_spec.Route,
    rule: route_spec.Rule,
    targets: Sequence[Target],
    files: Sequence[DataRef],
    *,
    serves_tls: bool,
) -> Json:
    proxies = [
        _proxy(route, rule.to(each.member), each, files, has_spares=len(targets) > 1) for each in targets
    ]
    answer = (
        [_redirect(rule, rule.redirect)] if rule.redirect else _share_out([each.member for each in targets])
    )
    own_path = f"^{re.escape(rule.path)}$" if rule.exact else f"^{re.escape(rule.prefix)}(/|$)"
    traffic = {
        "listen": [f":{relaying.PORT}"],
        "protocols": ["h1", "h2" if serves_tls else "h2c"],
        # Only the controller is meant to connect, and its X-Forwarded headers are the true ones.
        "trusted_proxies": {"source": "static", "ranges": ["0.0.0.0/0", "::/0"]},
        "automatic_https": {"disable": True},
        "named_routes": {str(index): {"handle": [each]} for index, each in enumerate(proxies)},
        "routes": [
            # Some controllers send requests to a terminating Pod until its probe fails.
            _when({"path": [relaying.READY_PATH], "vars": {"{http.shutting_down}": ["true"]}}, _status(503)),
            _when({"path": [relaying.READY_PATH]}, _status(200)),
            _when(_matches("{http.request.uri}", _DOT_SEGMENT), _status(400)),
            _when({"not": [{"path_regexp": {"pattern": own_path}}]}, _status(404)),
            {"handle": [_scheme(route), *_response_headers(rule)]},
            *answer,
        ],
    }
    checks = {
        "listen": [f":{settings.PROBE_PORT}"],
        "protocols": ["h1"],
        "automatic_https": {"disable": True},
        "routes": [
            *(_check(rule, each, proxies[n], n) for n, each in enumerate(targets)),
            _when({}, _status(404)),
        ],
        "errors": {"routes": [_when({}, _failed_check())]},
    }
    apps: Json = {"http": {"shutdown_delay": _DRAIN, "servers": {"traffic": traffic, "checks": checks}}}
    if serves_tls:
        traffic["tls_connection_policies"] = [
            {"default_sni": "relay.invalid", "fallback_sni": "relay.invalid"}
        ]
        policy = {"subjects": ["relay.invalid"], "issuers": [{"module": "internal"}]}
        apps["tls"] = {"certificates": {"automate": ["relay.invalid"]}, "automation": {"policies": [policy]}}
        apps["pki"] = {"certificate_authorities": {"local": {"install_trust": False}}}
    # Some of Caddy's messages quote the request as it was sent on, with the headers from Secrets.
    quiet = {"request>headers": {"filter": "delete"}, "headers": {"filter": "delete"}}
    encoder = {"format": "filter", "wrap": {"format": "json"}, "fields": quiet}
    return {
        "admin": {"listen": ADMIN_SOCKET, "config": {"persist": False}},
        "logging": {"logs": {"default": {"level": "WARN", "encoder": encoder}}},
        "apps": apps,
    }


def _text(value: str) -> str:
    """A user's text, with the braces that would start a placeholder escaped."""
    return re.sub(r"[{}]", r"\\\g<0>", value)


def _matches(placeholder: str, pattern: str) -> Json:
    return {"vars_regexp": {placeholder: {"pattern": pattern}}}


def _when(matcher: Json, *handlers: Json) -> Json:
    return ({"match": [matcher]} if matcher else {}) | {"handle": list(handlers), "terminal": True}


def _status(code: int | str, **fields: object) -> Json:
    return {"handler": "static_response", "status_code": code, **fields}


def _scheme(route: route_spec.Route) -> Json:
    """Sets `{scheme}` to the one that the client used."""
    return {
        "handler": "map",
        "source": "{http.request.header.X-Forwarded-Proto}",
        "destinations": ["{scheme}"],
        "mappings": [{"input": each, "outputs": [each]} for each in ("http", "https")],
        "defaults": ["https" if route.tls else "http"],
    }


def _response_headers(rule: route_spec.Rule) -> list[Json]:
    edits = rule.response_headers
    values = {name: [_text(value)] for name, value in edits.literal}
    response = {"set": values, "delete": list(edits.removed), "deferred": True}
    return [{"handler": "headers", "response": response}] if values or edits.removed else []


def _redirect(rule: route_spec.Rule, redirect: route_spec.Redirect) -> Json:
    origin = redirect.origin or f"{{scheme}}://{_CLIENT_HOST}"
    if rule.strip_prefix and not rule.exact:
        path = _replacing_prefix(rule.prefix, redirect.path.rstrip("/"))
    else:
        path = [{"find": "^.*$", "replace": redirect.path or "/"}]
    location = {"Location": [f"{origin}{{http.request.uri}}"]}
    return _when({}, {"handler": "rewrite", "path_regexp": path}, _status(redirect.status, headers=location))


def _replacing_prefix(old: str, new: str) -> list[Json]:
    # By the number of segments, since the client may have percent-encoded some of their letters.
    segments = f"^(/+[^/]+){{{old.count('/')}}}"
    return [{"find": segments + ("" if new else "/?"), "replace": new or "/"}]


def _share_out(members: Sequence[Member]) -> list[Json]:
    """A route for each backend with a weight. A request's random ID picks one, as text that sorts like a number."""
    weighted = [index for index, each in enumerate(members) if each.weight]
    backups = [index for index, each in enumerate(members) if each.is_backup]
    total, so_far, routes = sum(each.weight for each in members), 0, []
    for index in weighted:
        so_far += members[index].weight
        share = {"expression": f"{{http.request.uuid}} < '{so_far * 16**8 // total:08x}'"}
        order = [index, *(other for other in weighted if other != index), *backups]
        routes.append(_when(share if so_far < total else {}, _in_turn(order)))
    return routes


def _in_turn(order: Sequence[int]) -> Json:
    """The next backend gets a request only if the last cannot have acted on it."""
    first = {"handler": "invoke", "name": str(order[0])}
    if len(order) == 1:
        return first
    give_up = {"handler": "error", "status_code": "{http.error.status_code}", "error": "{http.error.message}"}
    is_repeatable = [_matches("{http.error.message}", _NEVER_SENT), {"method": ["GET", "HEAD"]}]
    onward = {"match": is_repeatable, "handle": [_in_turn(order[1:])], "terminal": True}
    return {
        "handler": "subroute",
        "routes": [{"handle": [first]}],
        "errors": {"routes": [onward, _when({}, give_up)]},
    }


def _proxy(
    route: route_spec.Route,
    rule: route_spec.Rule,
    target: Target,
    files: Sequence[DataRef],
    *,
    has_spares: bool,
) -> Json:
    upstream, edits = rule.upstream, rule.request_headers
    values = {name: [_text(value)] for name, value in edits.literal}
    # Caddy reads the file for each request, so a rotated Secret needs no reload.
    values |= {name: [f"{{file.{file_of(ref, files)}}}"] for name, ref in edits.from_secrets}
    values["Host"] = [(upstream and upstream.host_header) or _CLIENT_HOST]
    headers: Json = {"request": {"set": values, "delete": list(edits.removed)}}
    if upstream and upstream.rewrite_location:
        headers["response"] = {"replace": _public_names(rule, upstream)}
    proxy: Json = {
        "handler": "reverse_proxy",
        "upstreams": [{"dial": target.dial}],
        "headers": headers,
        "transport": _transport(rule, target, files),
        "stream_close_delay": "24h",
    }
    if rule.rewrites:
        whole = [{"find": "^.*$", "replace": rule.upstream_path(rule.path)}]
        proxy["rewrite"] = {
            "path_regexp": whole if rule.exact else _replacing_prefix(rule.prefix, rule.new_prefix)
        }
    if has_spares:
        passive = {"fail_duration": "3s", "max_fails": 3, "unhealthy_status": [502, 503, 504]}
        proxy["health_checks"] = {"passive": passive}
        # Only with a retry does Caddy keep a request's body open after a failed dial, for the next backend.
        proxy["load_balancing"] = {"retries": 1, "retry_match": [{"not": [{}]}]}
    return proxy


def _transport(rule: route_spec.Rule, target: Target, files: Sequence[DataRef]) -> Json:
    tls = rule.upstream.tls if rule.upstream else None
    versions = (["2"] if tls else ["h2c"]) if target.speaks_http2 else ["1.1"]
    transport: Json = {"protocol": "http", "versions": versions, "compression": False, "dial_timeout": "2s"}
    if rule.timeout:
        transport["response_header_timeout"] = f"{round(rule.timeout * 1000)}ms"
    if tls:
        own: Json = {"server_name": tls.server_name or "", "insecure_skip_verify": not tls.verify}
        own["handshake_timeout"] = "3s"
        if target.ca_file:
            own["ca"] = {"provider": "file", "pem_files": [file_of(target.ca_file, files)]}
        if name := tls.client_certificate:
            own["client_certificate_file"] = file_of(DataRef("Secret", name, "tls.crt"), files)
            own["client_certificate_key_file"] = file_of(DataRef("Secret", name, "tls.key"), files)
        transport["tls"] = own
    return transport


def _public_names(rule: route_spec.Rule, upstream: Upstream) -> Mapping[str, list[Json]]:
    """Turns the upstream's host and base path, in redirects and cookies, into those that the client used."""
    names = {upstream.host, re.sub(r":[0-9]+$", "", upstream.host_header or upstream.host).lower()}
    own = "|".join(
        sorted(re.escape(f"[{name}]" if name.count(":") > 1 > name.count("[") else name) for name in names)
    )
    parents = {".".join(name.split(".")[start:]) for name in names for start in range(name.count("."))}
    domains = "|".join(sorted(map(re.escape, parents or names)))
    base, prefix, public = re.escape(rule.new_prefix), rule.prefix, f"{{scheme}}://{_CLIENT_HOST}"

    def replace(pattern: str, by: str) -> Json:
        return {"search_regexp": pattern, "replace": by}

    location = [replace(rf"^(?i:(?:https?:)?//(?:{own})(?::[0-9]+)?){base}([/?#]|$)", f"{public}{prefix}$1")]
    cookie = [replace(rf"(?i)(;\s*domain=)\.?(?:{domains})\s*(;|$)", "${1}{http.request.host}$2")]
    if rule.rewrites:
        location.insert(0, replace(rf"^{base}(/$|/[^/]|[?#]|$)", f"{prefix}$1"))
        location.append(replace("^$", "/"))
        cookie.append(replace(rf"(;\s*(?i:path)=){base}(/[^;]+)", f"${{1}}{prefix}$2"))
        cookie.append(replace(rf"(;\s*(?i:path)=){base}/?\s*(;|$)", f"${{1}}{prefix or '/'}$2"))
    return {"Location": location, "Set-Cookie": cookie}


def _check(rule: route_spec.Rule, target: Target, proxy: Json, index: int) -> Json:
    """A fixed GET with the rule's credentials. Whoever asks learns the status, and nothing else."""
    path, _, query = (rule.health.path or rule.to(target.member).upstream_path(rule.path)).partition("?")
    request = proxy["headers"]["request"]
    host = request["set"]["Host"][0].replace(_CLIENT_HOST, rule.hosts[0].replace("*", "routekeeper-probe"))
    own = {"Host": [host], "User-Agent": ["routekeeper-probe"]}
    return _when(
        {"path": [f"/{index}"], "method": ["GET"]},
        {
            "handler": "reverse_proxy",
            "upstreams": proxy["upstreams"],
            "transport": proxy["transport"],
            "rewrite": {"method": "GET", "uri": f"{path}?{query}"},
            "headers": {"request": {"delete": ["*"], "set": request["set"] | own}},
            "handle_response": [{"routes": [_when({}, _status("{http.reverse_proxy.status_code}"))]}],
        },
    )


def _failed_check() -> Json:
    return _status(502, body="{http.error.message}", headers={settings.PROBE_ERROR_HEADER: ["true"]})
