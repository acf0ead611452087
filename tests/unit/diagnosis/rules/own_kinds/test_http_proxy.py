import pytest

from tests.unit.diagnosis import clusters as c
from tests.unit.diagnosis.rules.own_kinds.scenes import HOST, answer, make, on_cluster, verdict

WEB, API = "services: [{name: web, port: 80}]", "services: [{name: api, port: 80}]"


def proxy(changes="", **options):
    return make("HTTPProxy", changes, **options)


def routes(*listed, more="", **options):
    return proxy(f"routes: [{', '.join(f'{{{each}}}' for each in listed)}], {more}", **options)


def part(*listed, name="part", more=""):
    return routes(*listed, more=f"virtualhost: null, {more}", name=name)


def secured(tls):
    return proxy(f"virtualhost: {{fqdn: {HOST}, tls: {{{tls}}}}}")


def judged(kind, reason, generation=0):
    valid = {"type": "Valid", "observedGeneration": generation, "errors": [{"type": kind, "message": reason}]}
    return {"currentStatus": "invalid", "conditions": [valid]}


UNDER_API = "includes: [{name: part, conditions: [{prefix: /api}]}]"
ROOT = proxy(UNDER_API)
SHARED = c.secret("tls", "tls.crt", "tls.key", namespace="system")
DELEGATED = make(
    "TLSCertificateDelegation",
    "delegations: [{secretName: tls, targetNamespaces: ['*']}]",
    namespace="system",
)
SECURE = (
    c.service(ports=[{"name": "https", "port": 443, "targetPort": 8443}]),
    c.workload(containers=[{"image": "web"}]),
)
CASES = {
    "class": (
        "ClassMissing",
        c.install("projectcontour/contour:v1.33.0", "serve", "--ingress-class-name=a"),
        proxy(),
    ),
    "default class": ("", c.install("projectcontour/contour:v1.33.0", "serve", "--incluster"), proxy()),
    "missing service": ("ServiceNotFound", routes("services: [{name: gone, port: 80}]")),
    "one of two services": (
        "ServiceNotFound?",
        routes("services: [{name: gone, port: 80}, {name: web, port: 80}]"),
    ),
    "no action": ("RouteRejected", routes("conditions: [{prefix: /}]")),
    "redirect": ("", routes("requestRedirectPolicy: {hostname: example.org}")),
    "two prefixes": ("RouteRejected", routes(f"conditions: [{{prefix: /a}}, {{prefix: /b}}], {WEB}")),
    "plain to tls": ("BackendProtocolMismatch", *SECURE, routes("services: [{name: web, port: 443}]")),
    "tls": ("", *SECURE, routes("services: [{name: web, port: 443, protocol: tls}]")),
    "missing secret": ("TLSSecretNotFound", secured("secretName: tls")),
    "not delegated": ("RefNotPermitted", SHARED, secured("secretName: system/tls")),
    "delegated": ("", SHARED, DELEGATED, secured("secretName: system/tls")),
    "two roots": ("RouteConflict x:RouteConflict", proxy(), proxy(name="x")),
    "two roots of two classes": ("", proxy(), proxy("ingressClassName: internal", name="x")),
    "same conditions": ("RouteConflict", routes(WEB, API)),
    "with a header": ("", routes(WEB, f"conditions: [{{header: {{name: a, present: true}}}}], {API}")),
    "included": ("", ROOT, part(API)),
    "part's service": ("part:ServiceNotFound", ROOT, part("services: [{name: gone, port: 80}]")),
    "orphan": ("part:NoMatchingParent", proxy(), part(API)),
    "misspelt include": ("IncludeNotFound prat:NoMatchingParent?", ROOT, part(API, name="prat")),
    "root includes root": ("RouteRejected", ROOT, proxy("virtualhost: {fqdn: b.test}", name="part")),
    "rejected root": ("RouteRejected part:NoMatchingParent?", routes("", more=UNDER_API), part(API)),
    "cycle": ("part:RouteRejected", ROOT, part(API, more="includes: [{name: part}]")),
}


@pytest.mark.parametrize("name", CASES)
def test_verdict(name):
    expected, *objects = CASES[name]
    assert verdict(*objects) == expected


def test_what_is_not_in_the_files_is_no_error():
    assert verdict(ROOT, part(API, name="other"), complete=False) == ""
    assert verdict(secured("secretName: system/tls"), complete=False) == ""
    assert answer("/api", ROOT, complete=False) == "?"


def test_contours_verdict_counts_unless_it_is_explained():
    assert on_cluster(proxy(status={"currentStatus": "valid"})) == ""
    assert on_cluster(proxy(status=judged("CORSError", "bad origin"))) == "RouteRejected"
    assert on_cluster(proxy(status={"currentStatus": "NotReconciled"})) == "RouteNotAccepted?"
    assert on_cluster(proxy(UNDER_API, status=judged("IncludeError", "not found"))) == "IncludeNotFound"
    edited = proxy(status=judged("CORSError", "bad origin", generation=1))
    edited["metadata"]["generation"] = 2
    assert on_cluster(edited) == ""


@pytest.mark.parametrize(
    ("path", "expected", "objects"),
    [
        ("/api/v1/x", "api", [ROOT, part(f"conditions: [{{prefix: /v1}}], {API}")]),
        ("/v1", "web", [ROOT, part(f"conditions: [{{prefix: /v1}}], {API}")]),
        ("/api", None, [ROOT]),
        ("/other", "web", [ROOT]),
        ("/api", None, [routes("", more=UNDER_API), part(API)]),
        (
            "/long/x",
            "api",
            [routes(f"conditions: [{{prefix: /long/x}}], {WEB}", f"conditions: [{{regex: /l.*}}], {API}")],
        ),
        ("/", "api", [routes(WEB, API)]),
    ],
)
def test_explain(path, expected, objects):
    assert answer(path, *objects) == expected


def test_includes_that_multiply_are_cut_short():
    def level(number):
        twice = ", ".join(f"{{name: p{number + 1}, conditions: [{{prefix: /{side}}}]}}" for side in "ab")
        return part(API, name=f"p{number}", more=f"includes: [{twice}]" * (number < 14))

    assert (
        answer("/other", proxy("includes: [{name: p0, conditions: [{prefix: /p}]}]"), *map(level, range(15)))
        == "web?"
    )
