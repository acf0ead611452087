"""Headers, client certificates, weights, redirects and other namespaces, where a data plane needs no relay for them."""

import collections
from types import SimpleNamespace
from urllib.parse import urljoin

import pytest

from routekeeper.lab import Authority, condition, eventually, objects
from routekeeper.lab.messages import Response
from tests.e2e import routes
from tests.e2e.relay.scene import Scene
from tests.e2e.routes import external

OPERATOR_FLAGS = ("--no-probe",)
LOOKS_LIKE_SYNTAX = r"{{ env `HOME` }} %REQ(x)% $host \n urn:k8s:secret:a:b"


@pytest.fixture
def scene(lab, namespace, operator):
    sites = [
        SimpleNamespace(name="traefik", plane=lab.traefik, place={"ingressClassName": "traefik"}),
        SimpleNamespace(name="gateway", plane=lab.gateway, place={"parentRefs": routes.ON_GATEWAY}),
    ]
    return Scene(lab, namespace, sites, "shop")


def answering(scene, path="/", rounds=30):
    return collections.Counter(
        each.headers.get("x-upstream") for _ in range(rounds) for each in scene.get(path)
    )


def test_headers_are_set_as_text_and_removed(lab, scene):
    partner = lab.upstream()
    partner.handler = lambda _: Response(headers={"x-inner": "1", "x-text": "the partner's"})
    text = [{"name": "X-Text", "value": LOOKS_LIKE_SYNTAX}]
    edits = {
        "requestHeaders": {"set": text, "remove": ["Cookie"]},
        "responseHeaders": {"set": text, "remove": ["X-Inner"]},
    }
    scene.apply({"external": external(lab, partner)} | edits)
    for answer in scene.expect(headers={"Cookie": "a=b", "X-Text": "the client's"}):
        assert (answer.headers["x-text"], "x-inner" in answer.headers) == (LOOKS_LIKE_SYNTAX, False)
    assert {(each.headers["x-text"], each.headers.get("cookie")) for each in partner.requests} == {
        (LOOKS_LIKE_SYNTAX, None)
    }


def test_redirects_keep_the_query_and_with_strip_prefix_the_rest_of_the_path(scene):
    applied = scene.apply(
        {"path": "/old", "redirect": {"url": "https://www.example.com/new", "status": 301}},
        {"path": "/docs", "stripPrefix": True, "redirect": {"url": "https://docs.example.com:8443"}},
        {"path": "/", "pathType": "Exact", "redirect": {"url": "/home"}},
    )
    assert [each["status"].get("findings") for each in applied] == [None, None]
    for path, status, location in (
        ("/old/page?a=b", 301, "https://www.example.com/new?a=b"),
        ("/docs/page?a=b", 302, "https://docs.example.com:8443/page?a=b"),
        ("/", 302, "http://{host}/home"),
    ):
        for site, answer in zip(scene.sites, scene.expect(path, status), strict=True):
            assert urljoin("http:", answer.headers["location"]) == location.format(host=scene.host(site))


def test_a_gradual_move_by_weight_fails_no_request(lab, scene):
    old, new = lab.upstream(tls=False), lab.backend("checkout", scene.namespace)
    monolith, service = (
        {"external": external(lab, old, preserveHost=True)},
        {"service": {"name": "checkout", "port": 80}},
    )
    scene.apply(monolith)
    scene.expect(upstream=old.name)
    with scene.no_failed_request():
        scene.apply({"backends": [monolith | {"weight": 3}, service]})
        eventually(
            lambda: not routes.children(lab, scene.namespace, "Ingress", "shop-traefik"), "the old form to go"
        )
        eventually(lambda: 10 <= answering(scene)[new.name] <= 20, "a quarter of the requests to move")
        scene.apply({"backends": [monolith | {"weight": 0}, service]})
        eventually(lambda: answering(scene, rounds=8).keys() == {new.name}, "all of them to move")
        scene.apply(service)
        eventually(lambda: not lab.list("IngressRoute", scene.namespace), "the IngressRoute to go")


def test_on_traefik_each_backend_has_its_own_host_path_and_client_certificate(lab, scene):
    del scene.sites[1]
    first, second, clients = lab.upstream(), lab.upstream(), Authority()
    second.require_client_certificate(clients.pem)
    lab.apply(clients.tls_secret("upstream-client", "shop.client.test"), scene.namespace)
    mutual = external(lab, second, tls={"clientCertificateSecretName": "upstream-client"})
    split = {
        "path": "/api",
        "stripPrefix": True,
        "backends": [{"external": external(lab, first, "/v1")}, {"external": mutual}],
    }
    scene.apply(split, {"path": "/one", "external": mutual}, tls={})
    scene.expect("/api", 301)
    scene.expect("/api", scheme="https")
    seen = [scene.get("/api/x", scheme="https")[0].json for _ in range(4)]
    assert {(each["host"], each["path"], each["client"]) for each in seen} == {
        (first.name, "/v1/x", None),
        (second.name, "/x", "shop.client.test"),
    }
    assert scene.expect("/one", scheme="https")[0].json["client"] == "shop.client.test"


def test_on_a_gateway_the_ca_may_be_a_config_map_and_the_rest_names_the_relay(lab, scene):
    del scene.sites[0]
    partner = lab.upstream()
    lab.apply(objects.manifest("v1", "ConfigMap", "partner-ca", data={"ca.crt": lab.ca.pem}), scene.namespace)
    trusted = {"caBundleFrom": {"configMapKeyRef": {"name": "partner-ca", "key": "ca.crt"}}}
    scene.apply({"external": {"url": partner.url, "tls": trusted}})
    scene.expect(upstream=partner.name)
    (route,) = scene.apply({"external": {"url": partner.url, "rewriteLocation": True}}, reason="Unsupported")
    assert "--relay" in condition(route, "Accepted")["message"]


def test_another_namespaces_service_is_served_only_while_it_consents(lab, scene):
    billing = lab.namespace("billing")
    lab.expose(lab.backend("invoices", billing), "invoices", billing)
    scene.apply(
        {"service": {"name": "invoices", "namespace": billing, "port": "http"}}, reason="RefNotPermitted"
    )
    scene.expect(status=404)
    grant = {
        "from": [{"group": "gateway.networking.k8s.io", "kind": "HTTPRoute", "namespace": scene.namespace}],
        "to": [{"group": "", "kind": "Service", "name": "invoices"}],
    }
    lab.apply(
        objects.manifest("gateway.networking.k8s.io/v1beta1", "ReferenceGrant", "shop", spec=grant), billing
    )
    lab.patch(
        "Service", "invoices", billing, {"metadata": {"annotations": {"routekeeper.io/allow-from": "*"}}}
    )
    scene.wait_for("Ready")
    scene.expect(upstream="invoices")
    lab.delete("ReferenceGrant", "shop", billing)
    lab.patch("Service", "invoices", billing, {"metadata": {"annotations": None}})
    scene.wait_for("RefNotPermitted")
    eventually(lambda: all(each.status >= 404 for each in scene.get()), "the rule to be withdrawn")
    lab.empty_namespace(billing)
