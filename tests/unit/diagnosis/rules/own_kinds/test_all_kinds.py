"""What holds on each of the kinds that belong to one controller."""

import hypothesis.strategies as st
import pytest
import yaml
from hypothesis import given

from routekeeper.diagnosis.catalogue import own_kinds
from routekeeper.dialects import registry
from routekeeper.repair import edits, propose
from tests.unit.diagnosis import clusters as c
from tests.unit.diagnosis.rules.own_kinds import (
    scenes,
    test_http_proxy,
    test_ingress_route,
    test_openshift_route,
    test_virtual_server,
    test_virtual_service,
)
from tests.unit.diagnosis.rules.own_kinds.scenes import make
from tests.unit.diagnosis.test_catalogue import merged
from tests.unit.routing.test_sources import damaged

MODULES = (
    test_http_proxy,
    test_ingress_route,
    test_openshift_route,
    test_virtual_server,
    test_virtual_service,
)
SCENES = [objects for module in MODULES for _, *objects in module.CASES.values()]


def codes_of(example):
    objects = []
    for change in yaml.safe_load_all(example):
        base = c.service() if change["kind"] == "Service" else make(change["kind"])
        objects.append(merged(base, change))
    return {each.code for each in scenes.findings(scenes.traefik(), *scenes.istio(), *objects)}


@pytest.mark.parametrize("entry", own_kinds.ENTRIES, ids=lambda entry: entry.code)
def test_the_bad_example_gives_the_code_and_the_good_one_nothing(entry):
    assert entry.code in codes_of(entry.bad)
    assert codes_of(entry.good) == set()


def fixed(*objects):
    """The route, which comes last, after its one fix."""
    bodies = scenes.scene(*objects)
    snapshot = c.snapshot_of(bodies)
    [fix] = [each.fix for each in propose.with_fixes(snapshot, scenes.findings(*objects)) if each.fix]
    assert {edit.target for edit in fix.edits} == {registry.parse_manifest(objects[-1]).key}
    return edits.apply(objects[-1], fix.edits)


@pytest.mark.parametrize(
    ("kind", "spec"),
    [
        ("IngressRoute", "routes: [{match: 'Host(`a.test`)', services: [{name: NAME, port: 80}]}]"),
        ("Route", "to: {name: NAME}, port: {targetPort: 8080}"),
        ("VirtualService", "http: [{route: [{destination: {host: NAME.shop.svc.cluster.local}}]}]"),
        ("HTTPProxy", "routes: [{services: [{name: NAME, port: 80}]}]"),
        ("VirtualServer", "upstreams: [{name: u, service: shop/NAME, port: 80}]"),
    ],
)
def test_a_renamed_service_is_mended_in_the_kinds_own_spelling(kind, spec):
    broken, healthy = (make(kind, spec.replace("NAME", name)) for name in ("web-old", "web"))
    assert fixed(*scenes.istio(), broken) == healthy


def test_a_route_that_names_the_services_number_gets_the_ports_name():
    assert fixed(make("Route", "port: {targetPort: 80}")) == make("Route")


def test_a_gateway_gets_its_namespace_and_a_destination_its_full_name():
    pods, elsewhere = scenes.istio()[1], make(scenes.GATEWAY, namespace="system")
    assert fixed(pods, elsewhere, make("VirtualService"))["spec"]["gateways"] == ["system/web"]
    half, full = (test_virtual_service.to(f"web.shop{end}") for end in ("", ".svc.cluster.local"))
    assert fixed(*scenes.istio(), test_virtual_service.http(half)) == test_virtual_service.http(full)


def test_a_match_is_rewritten_for_traefik_3_and_a_hidden_resolver_is_named():
    route, rule = test_ingress_route.route, test_ingress_route.rule
    old = "HostHeader(`a.test`) && !PathPrefix(`/a`, `/b`)"
    new = "Host(`a.test`) && !(PathPrefix(`/a`) || PathPrefix(`/b`))"
    assert fixed(scenes.traefik(), route(rule(old))) == route(rule(new))
    assert fixed(scenes.traefik(), route(more="tls: {}")) == route(more="tls: {certResolver: acme}")


@given(st.sampled_from(SCENES), st.data())
def test_damaged_specs_are_still_judged_and_explained(objects, data):
    spoilt = [each | {"spec": damaged(each.get("spec"), data)} for each in (*scenes.istio(), *objects)]
    assert all(each.message for each in scenes.findings(*spoilt, live=data.draw(st.booleans())))
    assert scenes.explain("/api/x", *spoilt).hops
