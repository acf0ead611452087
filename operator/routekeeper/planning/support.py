"""Prints docs/support.md: each field of the spec against each controller, found by planning a route with it."""

import certifi

from routekeeper.cluster import kinds
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import Json, Resource
from routekeeper.dialects import registry
from routekeeper.dialects.contract import writing
from routekeeper.dialects.contract.identity import Dialect
from routekeeper.dialects.controllers import gateway
from routekeeper.dialects.controllers.gateway import implementations
from routekeeper.dialects.shared import objects
from routekeeper.planning import consent, offline, status

_END = "-----END CERTIFICATE-----\n"
_NAME, _ADDRESS, _HOST = "api.example.net", "192.0.2.7", "shop.example.com"
_SERVICE: Json = {"service": {"name": "api", "port": 80}}
_OWN_CERTIFICATE = {"secretName": "shop-tls"}
_INTRODUCTION = """\
# Spec fields by controller

<!-- Written by `make generate`. -->

Each cell is the result of planning a small route with that field, for a current release of the controller. It says yes
only where that controller's dialect declares the feature: whatever is not declared is refused. A number is a refusal:
the rule gets `Unsupported`, with the message in [Refusals](#refusals). What a controller needs switched on, and what is
refused only in combination, is in [controllers.md](controllers.md) and [gateway.md](gateway.md).

**Run for real** means that the tests send requests through that controller. The others' output is held to their source
and accepted by a real API server, but no request has gone through them. The `gateway` column is for Traefik's Gateway.
"""


def _external(url: str = f"https://{_NAME}", **fields: object) -> Json:
    return {"external": {"url": url, **fields}}


def _partner_cases(trusted: Json) -> dict[str, Json]:
    plain, other = _external(f"http://{_NAME}"), _external("http://standby.example.net")
    literal = {"set": [{"name": "X-Env", "value": "prod"}]}
    key = {"name": "X-Api-Key", "valueFrom": {"secretKeyRef": {"name": "upstream-key", "key": "token"}}}
    return {
        "`external.tls.caBundleFrom`": _external(
            tls={"caBundleFrom": {"configMapKeyRef": {"name": "partner-ca", "key": "ca.crt"}}}
        ),
        "`external.tls.clientCertificateSecretName`": _external(
            tls=trusted | {"clientCertificateSecretName": "upstream-client"}
        ),
        "`external.rewriteLocation`": _external(f"http://{_NAME}", rewriteLocation=True),
        "`requestHeaders.set`": plain | {"requestHeaders": literal},
        "`requestHeaders.set` from a Secret": plain | {"requestHeaders": {"set": [key]}},
        "`requestHeaders.remove`": plain | {"requestHeaders": {"remove": ["Cookie"]}},
        "`responseHeaders.set`": plain | {"responseHeaders": literal},
        "`responseHeaders.remove`": plain | {"responseHeaders": {"remove": ["Server"]}},
        "`backends` by weight": {"backends": [plain | {"weight": 9}, other]},
        "`backends` with a backup": {"backends": [plain, other | {"backup": True}]},
        "`service.namespace`": {"service": {"name": "invoices", "namespace": "billing", "port": 80}},
        "`redirect`": {"path": "/old", "redirect": {"url": "https://www.example.com/new", "status": 301}},
    }


def cases() -> dict[str, tuple[Json, Json]]:
    """For each row, a rule and what else the spec holds."""
    roots = certifi.contents()
    authority = roots[roots.index("-----BEGIN") : roots.index(_END) + len(_END)]
    # Rows about something else name a CA, so that a lack of public roots shows in its own row alone.
    trusted = {"caBundle": authority}
    named = {"hostHeader": _NAME, "tls": {"serverName": _NAME} | trusted}
    plain, passthrough = f"http://{_NAME}", {"mode": "Passthrough"}
    return {
        "`service`": (_SERVICE, {}),
        "`service.port` by name": ({"service": {"name": "api", "port": "http"}}, {}),
        "`service` with `stripPrefix`": (_SERVICE | {"path": "/api", "stripPrefix": True}, {}),
        "`service` with `timeout`": (_SERVICE | {"timeout": "5s"}, {}),
        "`pathType: Exact`": (_SERVICE | {"path": "/api", "pathType": "Exact"}, {}),
        "wildcard in `hosts`": (_SERVICE, {"hosts": ["*.example.com"]}),
        "`tls.secretName`": (_SERVICE, {"tls": _OWN_CERTIFICATE | {"redirect": False}}),
        "`tls` without `secretName`": (_SERVICE, {"tls": {"redirect": False}}),
        "`tls.redirect`": (_SERVICE, {"tls": {}}),
        "`tls.mode: Passthrough` to a `service`": (_SERVICE, {"tls": passthrough}),
        "`tls.mode: Passthrough` to a name": (_external(), {"tls": passthrough}),
        "`tls.mode: Passthrough` with `redirect`": (_SERVICE, {"tls": passthrough | {"redirect": True}}),
        "`tls.mode: Passthrough` with `redirect: false`": (
            _SERVICE,
            {"tls": passthrough | {"redirect": False}},
        ),
        "`tls.mode: Passthrough` on a wildcard": (_SERVICE, {"tls": passthrough, "hosts": ["*.example.com"]}),
        "`url`: HTTP": (_external(plain), {}),
        "`url`: HTTPS, public roots": (_external(), {}),
        "`url`: IPv4 address": (_external(f"http://{_ADDRESS}"), {}),
        "`url`: IPv6 address, sent as Host": (_external("http://[2001:db8::7]"), {}),
        "`url`: HTTPS to an address": (_external(f"https://{_ADDRESS}"), {}),
        "`url`: HTTPS to an address, with names": (_external(f"https://{_ADDRESS}", **named), {}),
        "`url`: base path": (_external(f"{plain}/v2") | {"path": "/api"}, {}),
        "`external` with `stripPrefix`": (_external(plain) | {"path": "/api", "stripPrefix": True}, {}),
        "`external` with `timeout`": (_external(plain) | {"timeout": "5s"}, {}),
        "`protocol: HTTP2`": (_external(protocol="HTTP2"), {}),
        "`protocol: GRPC` over HTTP": (_external(plain, protocol="GRPC"), {"tls": {}}),
        "`protocol: GRPC` over HTTPS": (_external(protocol="GRPC"), {"tls": {}}),
        "`protocol: GRPC` with a base path": (_external(f"{plain}/v2", protocol="GRPC"), {"tls": {}}),
        "`hostHeader` over HTTP": (_external(plain, hostHeader="tenant.example.net"), {}),
        "`hostHeader` other than the SNI": (_external(hostHeader="tenant.example.net"), {}),
        "`hostHeader` with a port": (_external(plain, hostHeader=f"{_NAME}:8080"), {}),
        "`preserveHost` over HTTP": (_external(plain, preserveHost=True), {}),
        "`preserveHost` over HTTPS": (_external(preserveHost=True), {}),
        "`external.tls.serverName`": (_external(tls={"serverName": "edge.example.net"}), {}),
        "`external.tls.caBundle`": (_external(tls=trusted), {}),
        "`external.tls.insecureSkipVerify`": (_external(tls={"insecureSkipVerify": True}), {}),
        **{field: (rule, {}) for field, rule in _partner_cases(trusted).items()},
    }


def _consenting_service() -> list[Json]:
    grant = {
        "from": [{"group": gateway.GROUP, "kind": gateway.HTTP_ROUTE.name, "namespace": "default"}],
        "to": [{"group": "", "kind": kinds.SERVICE.name}],
    }
    found = [
        objects.manifest(
            kinds.SERVICE, "invoices", {consent.ALLOW_FROM: "*"}, spec={"ports": [{"port": 80}]}
        ),
        objects.manifest(gateway.REFERENCE_GRANT, "routes", spec=grant),
    ]
    return [each | {"metadata": each["metadata"] | {"namespace": "billing"}} for each in found]


def _surroundings() -> list[Json]:
    listeners = [
        {"name": "http", "protocol": "HTTP", "port": 80},
        {"name": "https", "protocol": "HTTPS", "port": 443},
        {"name": "tls", "protocol": "TLS", "port": 9443, "tls": {"mode": "Passthrough"}},
    ]
    return [
        objects.manifest(kinds.SERVICE, "api", spec={"ports": [{"name": "http", "port": 80}]}),
        objects.manifest(kinds.SECRET, "shop-tls"),
        *_consenting_service(),
        objects.manifest(kinds.INGRESS_CLASS, "web"),
        objects.manifest(gateway.GATEWAY_CLASS, "web", spec={"controllerName": implementations.TESTED}),
        objects.manifest(gateway.GATEWAY, "web", spec={"gatewayClassName": "web", "listeners": listeners}),
    ]


def _refusal(dialect: Dialect, rule: Json, rest: Json) -> str | None:
    place = {"ingressClassName": "web"} if dialect.reads_ingresses else {"parentRefs": [{"name": "web"}]}
    route = objects.manifest(
        kinds.EXTERNAL_ROUTE, "shop", spec={"hosts": [_HOST], "rules": [rule]} | place | rest
    )
    view, *others = (registry.parse_manifest(body) for body in (route, *_surroundings()))
    assert isinstance(view, Resource)
    snapshot = Snapshot([view, *filter(None, others)], controllers={None: dialect.name})
    problems = status.problems(offline.plan_route(view, snapshot))
    assert all(problem.reason == "Unsupported" for problem in problems), problems
    if problems and rest.get("tls") == {}:
        # Such a row is not about where the certificate comes from.
        return _refusal(dialect, rule, {"tls": _OWN_CERTIFICATE})
    return str(problems[0]) if problems else None


def page() -> str:
    dialects = sorted(registry.DIALECTS.values(), key=lambda each: (not _is_run(each), each.name))
    rows = [
        ["Field", *(f"`{each.name}`" for each in dialects)],
        ["---"] * (len(dialects) + 1),
        ["**Run for real**", *("**yes**" if _is_run(each) else "no" for each in dialects)],
    ]
    rows_by_field = cases()
    outcomes = {
        dialect: [_refusal(dialect, *case) for case in rows_by_field.values()] for dialect in dialects
    }
    messages = dict.fromkeys(message for column in outcomes.values() for message in column if message)
    numbers = {message: number for number, message in enumerate(messages, start=1)}
    for index, field in enumerate(rows_by_field):
        cells = (outcomes[dialect][index] for dialect in dialects)
        rows.append([field, *(f"no ({numbers[message]})" if message else "yes" for message in cells)])
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    notes = "\n".join(f"{number}. {message}." for message, number in numbers.items())
    everywhere = "`healthCheck` is routekeeper's own, and works on every controller."
    return f"{_INTRODUCTION}\n{table}\n\n{everywhere}\n\n## Refusals\n\n{notes}\n"


def _is_run(dialect: Dialect) -> bool:
    return writing.writer_for(dialect).is_run_in_tests


if __name__ == "__main__":
    print(page(), end="")
