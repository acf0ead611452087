import pytest

from tests.unit.diagnosis import clusters as c
from tests.unit.diagnosis.rules.own_kinds.scenes import answer, make, on_cluster, verdict

BOTH = "upstreams: [{name: u, service: web, port: 80}, {name: v, service: api, port: 80}]"
F5 = c.install("nginx/nginx-ingress:5.5.4", "-ingress-class=nginx")


def server(changes="", **options):
    return make("VirtualServer", changes, **options)


def routes(*listed):
    return server(f"{BOTH}, routes: [{', '.join(f'{{{each}}}' for each in listed)}]")


def part(changes="", **options):
    return make("VirtualServerRoute", changes, name="part", **options)


def to(path, upstream):
    return f"path: '{path}', action: {{pass: {upstream}}}"


def split(first, second):
    return f"path: /, splits: [{{weight: {first}, action: {{pass: u}}}}, {{weight: {second}, action: {{pass: v}}}}]"


ROOT = routes(to("/", "u"), "path: /api, route: part")
WRONG_PORT = server("upstreams: [{name: u, service: web, port: 81}]")
OPAQUE = c.secret("tls", "tls.crt", "tls.key") | {"type": "Opaque"}
CASES = {
    "class": ("ClassNotFound", F5, server("ingressClassName: other")),
    "unknown upstream": ("RouteRejected", routes(to("/", "w"))),
    "unused upstream": (
        "",
        server("upstreams: [{name: u, service: web, port: 80}, {name: v, service: x, port: 1}]"),
    ),
    "same path twice": ("RouteRejected", routes(to("/", "u"), to("/", "u"))),
    "splits": ("", routes(split(90, 10))),
    "splits that do not add up": ("RouteRejected", routes(split(90, 20))),
    "wrong port": ("ServicePortNotFound", WRONG_PORT),
    "wrong port without a name": (
        "ServicePortNotFound?",
        c.service(ports=[{"port": 80, "targetPort": 8080}]),
        WRONG_PORT,
    ),
    "snippets off": ("RouteRejected", F5, server("server-snippets: 'gzip on;'")),
    "snippets unseen": ("", server("server-snippets: 'gzip on;'")),
    "missing policy": ("FilterNotFound", server("policies: [{name: limit}]")),
    "policy": ("", make("Policy", "rateLimit: {}", "limit"), server("policies: [{name: limit}]")),
    "missing secret": ("TLSSecretNotFound", server("tls: {secret: tls}")),
    "secret to come": ("", server("tls: {secret: tls, cert-manager: {issuer: a}}")),
    "opaque secret": ("TLSSecretInvalid", OPAQUE, server("tls: {secret: tls}")),
    "taken host": ("x:RouteConflict", server(), server(name="x")),
    "host of a rejected one": ("RouteRejected", routes(to("/", "w")), server(name="x")),
    "regex before a prefix": ("RouteShadowed", routes(to("~ /.*", "u"), to("/api", "v"))),
    "prefix before a regex": ("", routes(to("~ /.*", "u"), to("^~ /api", "v"))),
    "part": ("", ROOT, part()),
    "missing part": ("IncludeNotFound", ROOT),
    "part on another host": ("part:NoMatchingParent", ROOT, part("host: b.test")),
    "part on another path": (
        "part:NoMatchingParent",
        ROOT,
        part("subroutes: [{path: /v1, action: {pass: u}}]"),
    ),
    "orphan": ("part:NoMatchingParent", server(), part()),
    "part by labels": (
        "",
        routes("path: /api, routeSelector: {matchLabels: {a: b}}"),
        part(labels={"a": "b"}),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_verdict(name):
    expected, *objects = CASES[name]
    assert verdict(*objects) == expected


def test_the_controllers_verdict_counts_on_a_cluster():
    assert on_cluster(server(status={"state": "Valid"})) == ""
    assert on_cluster(server(status={"state": "Invalid", "message": "bad timeout"})) == "RouteRejected"
    assert (
        on_cluster(server(status={"state": "Warning", "reason": "AddedOrUpdatedWithWarning"}))
        == "RouteRejected?"
    )


@pytest.mark.parametrize(
    ("path", "expected", "objects"),
    [
        ("/api/x", "api", [ROOT, part()]),
        ("/api/x", "web", [ROOT]),
        ("/api/a.png", "web", [routes(to("/api/a", "v"), to(r"~ \.png$", "u"))]),
        ("/api/a.png", "api", [routes(to("^~ /api", "v"), to(r"~ \.png$", "u"))]),
        ("/api/a.png", "web", [routes(to("^~ /api", "v"), to("/api/a", "v"), to(r"~ \.png$", "u"))]),
        ("/a.png", "api", [routes(to("~ a", "v"), to(r"~ /a\.png$", "u"))]),
        ("/", "api", [routes(split(10, 90))]),
    ],
)
def test_explain(path, expected, objects):
    assert answer(path, *objects) == expected
