"""What is written for implementations and listeners other than the lab's one Gateway."""

import pytest

from routekeeper.cluster.snapshot import Coverage, Snapshot
from routekeeper.lab import objects
from tests.gateways import HTTP, HTTPS, OTHER, PARTNER, TRAEFIK, on_gateway, resolving, site
from tests.planning import message, of_kind, plan_in, reasons, service
from tests.route_specs import CA, SERVICE, external


def test_the_portable_form_with_every_default_written_out():
    rule = external("https://api.example.net:8443/v2", tls={"caBundle": CA}) | {
        "path": "/pay",
        "stripPrefix": True,
    }
    planned = plan_in(site(), on_gateway(rule | {"timeout": "2m3.5s"}), dns=resolving("192.0.2.1"))
    bundle, policy, endpoints, backend, entry = planned.objects
    name = backend["metadata"]["name"]
    assert bundle["data"] == {"ca.crt": CA}
    assert policy["spec"] == {
        "targetRefs": [{"group": "", "kind": "Service", "name": name}],
        "validation": {
            "hostname": "api.example.net",
            "caCertificateRefs": [{"group": "", "kind": "ConfigMap", "name": bundle["metadata"]["name"]}],
        },
    }
    assert endpoints["endpoints"] == [{"addresses": ["192.0.2.1"], "conditions": {"ready": True}}]
    assert backend["spec"]["ports"][0]["appProtocol"] == "https"
    rewrite = {
        "hostname": "api.example.net",
        "path": {"type": "ReplacePrefixMatch", "replacePrefixMatch": "/v2"},
    }
    assert entry["spec"] == {
        "parentRefs": [
            {"group": "gateway.networking.k8s.io", "kind": "Gateway", "namespace": "default", "name": "edge"}
        ],
        "hostnames": ["shop.example.com"],
        "rules": [
            {
                "matches": [{"path": {"type": "PathPrefix", "value": "/pay"}}],
                "filters": [{"type": "URLRewrite", "urlRewrite": rewrite}],
                "backendRefs": [{"group": "", "kind": "Service", "name": name, "port": 8443, "weight": 1}],
                "timeouts": {"request": "123s500ms"},
            }
        ],
    }


@pytest.mark.parametrize(
    ("options", "is_refused"),
    [
        ({}, False),
        ({"features": ["HTTPRoute", "HTTPRouteRequestTimeout"]}, False),
        ({"features": ["HTTPRoute"]}, True),
        ({"controller": TRAEFIK}, True),
    ],
)
def test_a_timeout_is_refused_where_it_would_be_ignored(options, is_refused):
    planned = plan_in(site(**options), on_gateway(PARTNER | {"timeout": "5s"}))
    assert reasons(planned) == ["Unsupported"] * is_refused


@pytest.mark.parametrize(
    ("body", "way_out"),
    [
        (on_gateway(external(protocol="GRPC")), "Passthrough"),
        (on_gateway(external("https://192.0.2.7")), "serverName"),
        (on_gateway({"service": {"name": "alias", "port": 80}}), "external rule"),
        (on_gateway(PARTNER, annotations={"cert-manager.io/issuer": "acme"}), "on the Gateway"),
        (on_gateway(PARTNER, tls={}, parentRefs=[{"name": "edge", "port": 80}]), "remove spec.tls"),
        (on_gateway(PARTNER, tls={}, parentRefs=[{"name": "edge", "port": 443}]), "tls.redirect to false"),
    ],
)
def test_refusals_give_the_way_out(body, way_out):
    planned = plan_in(site(service("alias", type="ExternalName", externalName="api.example.net")), body)
    assert (reasons(planned), planned.objects) == (["Unsupported"], [])
    assert way_out in message(planned)


@pytest.mark.parametrize(("controller", "port"), [(OTHER, 8443), (TRAEFIK, None)])
def test_a_redirect_takes_the_plain_listeners_and_leads_to_the_public_port(controller, port):
    snapshot = site(
        objects.manifest("v1", "Secret", "shop-tls"),
        controller=controller,
        listeners=[HTTP, HTTPS | {"port": 8443}],
    )
    planned = plan_in(snapshot, on_gateway(PARTNER, tls={"secretName": "shop-tls"}))
    redirect, serving = (each["spec"] for each in of_kind(planned, "HTTPRoute"))
    assert [[ref["sectionName"] for ref in each["parentRefs"]] for each in (redirect, serving)] == [
        ["http"],
        ["https"],
    ]
    assert redirect["rules"][0]["filters"][0]["requestRedirect"].get("port") == port
    assert not reasons(planned)


def test_files_without_the_gateway_render_unless_its_listeners_matter():
    def plan(body):
        return plan_in(Snapshot(coverage=Coverage.PARTIAL), body)

    assert [each["kind"] for each in plan(on_gateway(external())).objects] == [
        "BackendTLSPolicy",
        "EndpointSlice",
        "Service",
        "HTTPRoute",
    ]
    assert "add it to the files" in message(plan(on_gateway(external(), tls={})))
    assert "give the number" in message(plan(on_gateway({"service": {"name": "api", "port": "http"}})))


def test_many_hosts_are_spread_over_routes_that_the_crd_allows():
    hosts = [f"h{number}.example.com" for number in range(49)] + ["*.example.org"]
    groups = [
        each["spec"]["hostnames"]
        for each in of_kind(plan_in(site(), on_gateway(PARTNER, hosts=hosts)), "HTTPRoute")
    ]
    assert [len(group) for group in groups] == [16, 16, 16, 1, 1]
    assert sorted(host for group in groups for host in group) == sorted(hosts)


def test_on_traefik_a_named_host_outranks_a_wildcard_of_the_same_length():
    body = on_gateway(
        PARTNER | {"hosts": ["*.example.com"]}, {"service": SERVICE, "hosts": ["a.example.com"]}
    )
    specs = (each["spec"] for each in of_kind(plan_in(site(controller=TRAEFIK), body), "HTTPRoute"))
    assert {spec["hostnames"][0]: len(spec["rules"]) for spec in specs} == {
        "a.example.com": 2,
        "*.example.com": 1,
    }
