import pytest

from tests.unit.diagnosis import clusters as c
from tests.unit.diagnosis.rules.own_kinds.scenes import GATEWAY, HOST, answer, istio, make, verdict


def service(changes="", **options):
    return make("VirtualService", changes, **options)


def to(destination, match=None):
    return (
        f"{{{f'match: [{{{match}}}], ' if match else ''}route: [{{destination: {{host: {destination}}}}}]}}"
    )


def http(*rules, more="", **options):
    return service(f"http: [{', '.join(rules)}], {more}", **options)


def server(port="number: 80, protocol: HTTP", hosts="'*'", more=""):
    return make(GATEWAY, f"servers: [{{port: {{{port}}}, hosts: [{hosts}], {more}}}]")


def delegate(*rules, more=""):
    return http(*rules, more=f"hosts: null, gateways: null, {more}", name="part")


API = to("api", "uri: {prefix: /api}")
HTTPS = server("number: 443, protocol: HTTPS", more="tls: {mode: SIMPLE, credentialName: tls}")
PASSING = server("number: 443, protocol: TLS", more="tls: {mode: PASSTHROUGH}")
BY_NAME = f"http: null, tls: [{to('web', f'sniHosts: [{HOST}]')}]"
SECURE = (
    c.service(ports=[{"name": "https", "port": 443, "targetPort": 8080}]),
    c.workload(containers=[{"image": "web"}]),
)
DELEGATING = http("{match: [{uri: {prefix: /api}}], delegate: {name: part}}", to("web"))


def ports(*numbers):
    return c.service(ports=[{"name": f"http-{each}", "port": each, "targetPort": 8080} for each in numbers])


def subsets(listed, **options):
    return make("DestinationRule", f"host: web, subsets: [{listed}]", **options)


CASES = {
    "mesh only": ("", http(to("gone"), more="gateways: [mesh]")),
    "no gateways": ("", http(to("gone"), more="gateways: null")),
    "rule for the mesh": ("", http(to("gone", "gateways: [mesh]"), to("web"), more="gateways: [mesh, web]")),
    "gateway by dns name": ("", service("gateways: [web.shop.svc.cluster.local]")),
    "one of two gateways": ("NoMatchingParent?", service("gateways: [web, gone]")),
    "other host": ("NoMatchingListenerHostname", service("hosts: [example.com]")),
    "one of two hosts": ("NoMatchingListenerHostname?", service(f"hosts: [{HOST}, example.com]")),
    "a host for the mesh": ("", service(f"hosts: [{HOST}, web], gateways: [web, mesh]")),
    "any host": ("", service("hosts: ['*']")),
    "own namespace": ("", server(hosts="./*"), service()),
    "other namespace": ("NotAllowedByListeners", server(hosts="prod/*"), service()),
    "not exported": ("NotAllowedByListeners", service("exportTo: [.]")),
    "exported": ("", service("exportTo: [., system]")),
    "http behind passthrough": ("NotAllowedByListeners", PASSING, service()),
    "tls behind passthrough": ("", PASSING, service(BY_NAME)),
    "selector": ("SelectorMatchesNothing", make(GATEWAY, "selector: {istio: ingress}"), service()),
    "unpublished port": (
        "EntryPointMismatch?",
        server("number: 81, protocol: HTTP"),
        service(),
        c.service(namespace="system", selector={"app": "gateway"}),
    ),
    "secret beside the pods": (
        "",
        HTTPS,
        c.secret("tls", "tls.crt", "tls.key", namespace="system"),
        service(),
    ),
    "secret beside the gateway": (
        "TLSSecretNotFound",
        HTTPS,
        c.secret("tls", "tls.crt", "tls.key"),
        service(),
    ),
    "missing service": ("ServiceNotFound", http(to("gone"))),
    "half a name": ("ServiceNotFound", http(to("web.shop"))),
    "own cluster domain": ("", http(to("web.shop.svc.corp.internal"))),
    "outside": ("ServiceNotFound", http(to("api.example.net"))),
    "service entry": ("", make("ServiceEntry", "hosts: ['*.example.net']"), http(to("api.example.net"))),
    "pod port": ("ServicePortNotFound", http(to("web, port: {number: 8080}"))),
    "the listener's port": ("", ports(80, 9090), service()),
    "several other ports": ("ServicePortNotFound", ports(8080, 9090), service()),
    "subset of another namespace": (
        "SubsetNotFound",
        subsets("{name: v1}", namespace="t"),
        http(to("web, subset: v1")),
    ),
    "subset without pods": (
        "SelectorMatchesNothing",
        subsets("{name: v1, labels: {v: x}}"),
        http(to("web, subset: v1")),
    ),
    "subset with pods": ("", subsets("{name: v1, labels: {app: web}}"), http(to("web, subset: v1"))),
    "plain to tls": ("BackendProtocolMismatch", *SECURE, service()),
    "tls originated": (
        "",
        *SECURE,
        make("DestinationRule", "host: web, trafficPolicy: {tls: {mode: SIMPLE}}"),
        service(),
    ),
    "lookahead": ("RuleSyntaxInvalid", http(to("web", "uri: {regex: '/(?!a).*'}"))),
    "star": ("PathNeverMatches", http(to("web", "uri: {prefix: /a/*}"))),
    "prefix of characters": ("RouteShadowed", http(API, to("web", "uri: {prefix: /api-docs}"))),
    "earlier rule with a header": ("", http(to("web", "headers: {a: {exact: b}}"), API)),
    "earlier rule for one port": ("", http(to("web", "port: 443"), API)),
    "catch-all in an older object": ("", service(created="2020-01-01T00:00:00Z"), http(API, name="x")),
    "two catch-alls": ("x:RouteConflict", service(), http(to("api"), name="x")),
    "delegate": ("", DELEGATING, delegate(to("api"))),
    "missing delegate": ("IncludeNotFound", DELEGATING),
    "delegate's service": ("part:ServiceNotFound", DELEGATING, delegate(to("gone"))),
    "delegate out of bounds": (
        "part:NoMatchingParent",
        DELEGATING,
        delegate(to("api", "uri: {prefix: /v1}")),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_verdict(name):
    expected, *objects = CASES[name]
    assert verdict(*istio(), *objects) == expected


def test_what_is_not_in_the_files_is_no_error():
    body = http(
        to("web, subset: v1", "uri: {exact: /a}"), to("api.example.net", "uri: {exact: /b}"), to("web")
    )
    assert verdict(ports(80, 9090), body, complete=False) == ""


@pytest.mark.parametrize(
    ("url", "expected", "objects"),
    [
        ("/apiary", "api", [http(API, to("web"))]),
        ("/api", "web", [http(to("web"), API)]),
        ("/api", "api", [service(created="2020-01-01T00:00:00Z"), http(API, name="x")]),
        ("/api/x", "web", [http(to("api", "uri: {regex: /api}"), to("web"))]),
        ("/API", "api", [http(to("api", "uri: {prefix: /api}, ignoreUriCase: true"), to("web"))]),
        ("/api/x", "api", [DELEGATING, delegate(to("api"))]),
        ("/other", "web", [DELEGATING, delegate(to("api"))]),
        ("/api/x", "web", [DELEGATING]),
        ("http://a.example.org/", None, [service("hosts: ['*']")]),
        (f"https://{HOST}/", None, [service()]),
        ("/other", None, [http(API), service("hosts: ['*']", name="x")]),
    ],
)
def test_explain(url, expected, objects):
    assert answer(url, *istio(), *objects) == expected
