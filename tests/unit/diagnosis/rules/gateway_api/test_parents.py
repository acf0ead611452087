import pytest

from routekeeper.diagnosis import survey
from routekeeper.repair import propose
from tests.unit.diagnosis import clusters as c
from tests.unit.diagnosis.rules.gateway_api.scenes import (
    EVERYONE,
    HTTP,
    HTTPS,
    OTHER,
    PASSTHROUGH,
    TRAEFIK,
    findings,
    gateway,
    grant,
    route,
    scene,
    to,
    traefik,
    verdict,
)

ON_EDGE = route(on=[{"namespace": "edge"}])
SHARED = gateway(HTTP | EVERYONE, namespace="edge")


def selecting(**selector):
    return gateway(
        HTTP | {"allowedRoutes": {"namespaces": {"from": "Selector", "selector": selector}}}, namespace="edge"
    )


def labelled(**labels):
    return c.manifest("Namespace", "shop", labels=labels)


def certified(**ref):
    return HTTPS | {"tls": {"certificateRefs": [{"name": "web-tls"} | ref]}}


def listener_set(*listeners, name="more", created=None):
    spec = {"parentRef": {"name": "web"}, "listeners": list(listeners)}
    return c.manifest("ListenerSet", name, created=created, spec=spec)


OPEN_TO_SETS = gateway(allowedListeners={"namespaces": {"from": "Same"}})
ON_SET = route(on=[{"kind": "ListenerSet", "name": "more"}])
FOR_SHOP = HTTP | {"hostname": "shop.example.com"}
OWN_HTTPS = HTTPS | {"name": "shop", "hostname": "shop.example.com"}
FAR_SECRET = c.secret("web-tls", "tls.crt", "tls.key", namespace="certs")

CASES = {
    "healthy": ("",),
    "no such Gateway": ("NoMatchingParent", route(on=[{"name": "public"}])),
    "no parents": ("NoMatchingParent", route(on=[])),
    "the core group": ("NoMatchingParent", route(on=[{"group": "", "kind": "Gateway"}])),
    "a port that no listener has": ("NoMatchingParent", route(on=[{"port": 443}])),
    "a section and its port": ("", route(on=[{"sectionName": "http", "port": 80}])),
    "one good parent of two": (
        "NoMatchingParent",
        route(on=[{"sectionName": "http"}, {"sectionName": "https"}]),
    ),
    "another namespace": ("NotAllowedByListeners", ON_EDGE, gateway(namespace="edge")),
    "a shared Gateway": ("", ON_EDGE, SHARED),
    "a label that is missing": (
        "NotAllowedByListeners",
        ON_EDGE,
        selecting(matchLabels={"a": "b"}),
        labelled(),
    ),
    "a label that is there": ("", ON_EDGE, selecting(matchLabels={"a": "b"}), labelled(a="b")),
    "labels out of sight": ("", ON_EDGE, selecting(matchLabels={"a": "b"})),
    "another's name": (
        "NotAllowedByListeners",
        ON_EDGE,
        selecting(matchLabels={"kubernetes.io/metadata.name": "x"}),
    ),
    "HTTP on passthrough": ("NotAllowedByListeners", gateway(PASSTHROUGH)),
    "TLS on HTTPS": (
        "NotAllowedByListeners",
        gateway(HTTPS),
        route(to(port=443), kind="TLSRoute"),
        c.service(ports=[{"port": 443}]),
    ),
    "TLS on passthrough": (
        "",
        gateway(PASSTHROUGH),
        route(to(port=443), kind="TLSRoute"),
        c.service(ports=[{"port": 443}]),
    ),
    "gRPC on HTTP": ("", route(kind="GRPCRoute")),
    "the bare domain": ("NoMatchingListenerHostname", gateway(HTTP | {"hostname": "*.shop.example.com"})),
    "a wildcard of many labels": ("", gateway(HTTP | {"hostname": "*.com"})),
    "a wider route": ("", gateway(FOR_SHOP), route(hosts=["*.example.com"])),
    "no hostnames": ("", gateway(FOR_SHOP), route(hosts=[])),
    "a placeholder": ("", gateway(FOR_SHOP), route(hosts=["shop.${DOMAIN}"])),
    "one host of two": (
        "NoMatchingListenerHostname",
        gateway(FOR_SHOP),
        route(hosts=["shop.example.com", "example.org"]),
    ),
    "a spare parent": (
        "NoMatchingListenerHostname?",
        gateway(FOR_SHOP, HTTP | {"name": "b", "hostname": "b.test"}),
        route(on=[{"sectionName": "http"}, {"sectionName": "b"}]),
    ),
    "a more specific listener": (
        "NoMatchingListenerHostname",
        gateway(HTTPS, OWN_HTTPS),
        route(on=[{"sectionName": "https"}]),
    ),
    "both of them": ("", gateway(HTTPS, OWN_HTTPS)),
    "no such class": ("ClassNotFound", gateway(gatewayClassName="nginx")),
    "a class of the platform": ("", gateway(gatewayClassName="gke-l7-rilb")),
    "HTTP beside HTTPS": ("ProtocolConflict", gateway(HTTP, HTTPS | {"port": 80})),
    "TLS beside HTTPS": ("", gateway(HTTPS, PASSTHROUGH | {"hostname": "db.example.com"})),
    "HTTPS passed through": ("UnsupportedProtocol", gateway(HTTPS | {"tls": {"mode": "Passthrough"}})),
    "no Secret": ("TLSSecretNotFound", gateway(HTTP, certified(name="gone"))),
    "no Secret on another listener": (
        "",
        gateway(HTTP, certified(name="gone")),
        route(on=[{"sectionName": "http"}]),
    ),
    "a Secret of cert-manager's": (
        "",
        gateway(certified(name="gone"), annotations={"cert-manager.io/issuer": "a"}),
    ),
    "a Secret without its key": ("TLSSecretInvalid", gateway(HTTPS), c.secret("web-tls", "tls.crt")),
    "a Certificate as the ref": ("InvalidCertificateRef", gateway(certified(kind="Certificate"))),
    "a Secret elsewhere": ("RefNotPermitted", gateway(certified(namespace="certs")), FAR_SECRET),
    "a granted Secret": (
        "",
        gateway(certified(namespace="certs")),
        FAR_SECRET,
        grant("certs", "Gateway", "Secret"),
    ),
    "a certificate for another host": (
        "TLSHostMismatch",
        gateway(HTTPS),
        c.manifest("Certificate", spec={"secretName": "web-tls", "dnsNames": ["example.org"]}),
    ),
    "a ListenerSet": ("", OPEN_TO_SETS, listener_set(FOR_SHOP), ON_SET),
    "a ListenerSet that is not allowed": ("NotAllowed", listener_set(FOR_SHOP), ON_SET),
    "a ListenerSet that is missing": ("NoMatchingParent", OPEN_TO_SETS, ON_SET),
    "the younger of two ListenerSets": (
        "HostnameConflict",
        OPEN_TO_SETS,
        listener_set(FOR_SHOP, created="2030"),
        listener_set(FOR_SHOP, name="old", created="2020"),
        ON_SET,
    ),
    "the older of them": (
        "",
        OPEN_TO_SETS,
        listener_set(FOR_SHOP, created="2020"),
        listener_set(FOR_SHOP, name="new", created="2030"),
        ON_SET,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_attachment(name):
    expected, *changes = CASES[name]
    assert verdict(*changes) == expected


@pytest.mark.parametrize("name", [name for name, (expected, *_) in CASES.items() if not expected])
def test_no_healthy_scene_gets_an_error_for_an_object_that_is_left_out(name):
    bodies = scene(*CASES[name][1:])
    for left_out in bodies:
        found = findings([each for each in bodies if each is not left_out], complete=False)
        assert not [each for each in found if each.severity == "error"], left_out["kind"]


@pytest.mark.parametrize(
    ("expected", "changes"),
    [
        ("", [gateway(HTTPS, OWN_HTTPS), route(on=[{"sectionName": "https"}])]),
        ("PortUnavailable", [traefik(), gateway(HTTP | {"port": 8000})]),
        ("", [traefik("--entrypoints.more.address=:8000"), gateway(HTTP | {"port": 8000})]),
        ("", [gateway(HTTP | {"port": 8000})]),
        ("PortUnavailable", [traefik("--entrypoints.web.http.tls=true")]),
        ("ClassNotFound", [c.install("traefik:v3.7.1", "--providers.kubernetesingress")]),
    ],
)
def test_on_traefik(expected, changes):
    assert verdict(*changes, controller=TRAEFIK) == expected


def test_an_unknown_implementation_gets_the_benefit_of_the_doubt():
    assert verdict(gateway(HTTPS | {"tls": None}), controller=OTHER) == ""
    on_the_wider = route(on=[{"sectionName": "https"}])
    assert verdict(gateway(HTTPS, OWN_HTTPS), on_the_wider, controller=OTHER) == "NoMatchingListenerHostname?"


def test_a_mesh_route_is_passed_over_and_named():
    found = survey.survey(
        c.snapshot_of(scene(route(to("gone"), on=[{"group": "", "kind": "Service"}]))), None
    )
    assert (found.findings, [str(each.key) for each in found.passed_over]) == ([], ["HTTPRoute/shop/web"])


def test_a_route_that_another_includes_needs_no_parent():
    including = route(
        {"backendRefs": [{"group": "gateway.networking.k8s.io", "kind": "HTTPRoute", "name": "web"}]},
        name="top",
    )
    assert verdict(route(on=[]), including, controller=OTHER) == ""


@pytest.mark.parametrize(
    ("changes", "field", "value"),
    [
        (
            [route(on=[{"name": "public"}]), SHARED | {"metadata": {"name": "public", "namespace": "edge"}}],
            "namespace",
            "edge",
        ),
        ([route(on=[{"name": "pubilc"}]), gateway(name="public")], "name", "public"),
        (
            [route(on=[{"sectionName": "https"}]), gateway(HTTP, HTTPS | {"name": "secure"})],
            "sectionName",
            "secure",
        ),
        ([route(on=[{"sectionName": "https"}])], "sectionName", None),
    ],
)
def test_a_slip_is_an_error_in_any_files_and_its_fix_is_unsafe(changes, field, value):
    snapshot = c.snapshot_of(scene(*changes), complete=False)
    [finding] = propose.with_fixes(snapshot, survey.survey(snapshot, None).findings)
    assert (finding.code, finding.severity, finding.path[-1]) == ("NoMatchingParent", "error", field)
    assert (finding.fix and (finding.fix.safe, finding.fix.edits[0].value)) == (value and (False, value))
