"""What the lab's one Gateway cannot show: other implementations, other listeners, and files."""

import dataclasses
from datetime import UTC, datetime, timedelta

import pytest

from routekeeper.cluster.snapshot import Coverage, Snapshot
from routekeeper.dialects.contract import marks, route_spec
from routekeeper.dialects.controllers.gateway import parents
from routekeeper.lab import objects
from routekeeper.planning import switchover, verdicts
from routekeeper.planning.policy import UpstreamPolicy
from tests.planning import cluster, converge, message, of_kind, plan_in, reasons, service, view_of
from tests.route_specs import CA, SERVICE, external, route

API = "gateway.networking.k8s.io/v1"
TRAEFIK, OTHER = "traefik.io/gateway-controller", "example.com/gateway"
HTTP = {"name": "http", "protocol": "HTTP", "port": 80}
HTTPS = {
    "name": "https",
    "protocol": "HTTPS",
    "port": 443,
    "tls": {"certificateRefs": [{"name": "shop-tls"}]},
}
PARTNER = external("http://api.example.net")
NOON = datetime(2030, 1, 1, 12, tzinfo=UTC)


def site(*others, controller=OTHER, listeners=(HTTP, HTTPS), features=(), addresses=()):
    status = {"supportedFeatures": [{"name": name} for name in features]}
    return cluster(
        "traefik",
        objects.manifest(API, "GatewayClass", "edge", spec={"controllerName": controller}, status=status),
        objects.manifest(
            API,
            "Gateway",
            "edge",
            spec={"gatewayClassName": "edge", "listeners": list(listeners)},
            status={"addresses": [{"value": each} for each in addresses]},
        ),
        service(),
        *others,
    )


def on_gateway(*rules, **spec):
    return route(*rules, **{"ingressClassName": None, "parentRefs": [{"name": "edge"}]} | spec)


def resolving(*addresses, error=None):
    return {"api.example.net": route_spec.Resolution(addresses, error=error)}


def ready(planned):
    endpoints = (endpoint for each in of_kind(planned, "EndpointSlice") for endpoint in each["endpoints"])
    return [each["addresses"][0] for each in endpoints if each["conditions"]["ready"]]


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


def test_a_refused_path_is_fenced_off_from_a_wildcard_several_labels_up():
    denied = external("http://localhost") | {"path": "/api", "hosts": ["a.b.example.com"]}
    planned = plan_in(site(), on_gateway(PARTNER | {"hosts": ["*.example.com"]}, denied))
    (fence,) = (each for each in planned.objects if marks.FENCE in each["metadata"]["annotations"])
    assert fence["spec"]["rules"] == [{"matches": [{"path": {"type": "PathPrefix", "value": "/api"}}]}]


@pytest.mark.parametrize(
    ("own", "dialled"),
    [([], "192.0.2.1"), (["198.51.100.1", "2001:db8::9"], "192.0.2.1"), (["2001:db8::9"], "2001:db8::1")],
)
def test_ipv6_is_preferred_only_by_a_gateway_that_has_nothing_else(own, dialled):
    planned = plan_in(site(addresses=own), on_gateway(PARTNER), dns=resolving("192.0.2.1", "2001:db8::1"))
    assert ready(planned) == [dialled]


def test_after_a_restart_the_published_addresses_stand_in_for_dns_and_are_vetted_again():
    snapshot, body = site(), on_gateway(PARTNER)
    converge(snapshot, body, dns=resolving("192.0.2.1", "2001:db8::1"))
    outage = resolving(error="no reply")
    assert ready(plan_in(snapshot, body, dns=outage)) == ["192.0.2.1"]
    assert ready(plan_in(snapshot, body, dns=resolving("2001:db8::2", error="no reply"))) == ["192.0.2.1"]
    assert ready(plan_in(snapshot, on_gateway(external("http://new.example.net")), dns=outage)) == []
    denied = plan_in(snapshot, body, dns=outage, policy=UpstreamPolicy(deny=["192.0.2.0/24"]))
    assert (reasons(denied), denied.objects, denied.rules[0].kept) == (["UpstreamDenied"], [], [])


def test_a_route_that_no_listener_lets_in_claims_nothing():
    snapshot = site()
    squatter = on_gateway({"service": SERVICE}, parentRefs=[{"name": "edge", "namespace": "default"}])
    squatter["metadata"] |= {"namespace": "aaa", "uid": "squatter"}
    converge(snapshot, squatter)
    assert not reasons(plan_in(snapshot, on_gateway(PARTNER)))


def test_a_rival_on_only_some_listeners_leaves_no_path_to_the_partner():
    match = {"matches": [{"path": {"value": "/api/"}}]}
    spec = {
        "parentRefs": [{"name": "edge", "sectionName": "https"}],
        "hostnames": ["shop.example.com"],
        "rules": [match],
    }
    snapshot = site(objects.manifest(API, "HTTPRoute", "theirs", spec=spec))
    planned = plan_in(snapshot, on_gateway(PARTNER, {"path": "/api", "service": SERVICE}))
    assert (reasons(planned), planned.objects) == (["RouteConflict", "Withheld"], [])


@pytest.mark.parametrize(
    ("conditions", "reason"),
    [
        ([{"type": "Accepted", "status": "True"}], None),
        ([{"type": "Accepted", "status": "True", "observedGeneration": 1}], "Pending"),
        ([{"type": "Accepted", "status": "Unknown"}], "Pending"),
        ([{"type": "Accepted", "status": "False", "reason": "no good!"}], "NotAccepted"),
        (
            [{"type": "Accepted", "status": "True"}, {"type": "ResolvedRefs", "status": "False"}],
            "BackendNotUsable",
        ),
        (
            [
                {"type": "Accepted", "status": "True"},
                {"type": "PartiallyInvalid", "status": "True", "reason": "UnsupportedValue"},
            ],
            "UnsupportedValue",
        ),
        ("garbage", "Pending"),
    ],
)
def test_only_a_current_verdict_counts(conditions, reason):
    snapshot = site()
    planned = converge(snapshot, on_gateway(PARTNER))
    (entry,) = of_kind(planned, "HTTPRoute")
    report = {"parentRef": {"name": "edge"}, "conditions": conditions}
    snapshot.put(view_of(entry | {"status": {"parents": [report]}}, generation=2))
    assert verdicts.add(planned, snapshot, NOON) == (verdicts.PATIENCE if reason == "Pending" else None)
    assert reasons(planned) == ([reason] if reason else [])


@pytest.mark.parametrize(
    ("rules", "hosts", "objection", "is_held"),
    [
        ([PARTNER], ["shop.example.com"], None, True),
        ([PARTNER], ["new.example.com"], None, False),
        ([PARTNER, {"path": "/api", "service": SERVICE}], ["shop.example.com"], None, False),
        ([PARTNER], ["shop.example.com"], "denied", False),
    ],
)
def test_the_old_form_is_held_only_while_it_is_still_right(rules, hosts, objection, is_held):
    snapshot = site()
    converge(snapshot, route(PARTNER))
    planned = plan_in(snapshot, on_gateway(*rules, hosts=hosts))
    switchover.hold_old_form(planned, snapshot, lambda _: objection, NOON)
    assert {child.kind for child in planned.old_form} == (
        {"Ingress", "Middleware", "Service"} if is_held else set()
    )


def test_a_controller_that_publishes_no_address_gets_a_few_seconds():
    snapshot = site()
    converge(snapshot, on_gateway(PARTNER))
    for each in plan_in(snapshot, route(PARTNER)).objects:
        snapshot.put(dataclasses.replace(view_of(each), created="2030-01-01T12:00:00Z"))
    for elapsed, wait in ((2, switchover.OVERLAP - 2), (switchover.OVERLAP, None)):
        planned = plan_in(snapshot, route(PARTNER))
        assert (
            switchover.hold_old_form(planned, snapshot, lambda _: None, NOON + timedelta(seconds=elapsed))
            == wait
        )
        assert bool(planned.old_form) == bool(wait)


def test_a_claim_keeps_its_parents():
    refs = [route_spec.ParentRef("a", "edge.1", "https", 443), route_spec.ParentRef("b", "edge", None, None)]
    assert parents.unspell(parents.spell(refs)) == refs
    assert parents.unspell("a-class.example.com") == []
