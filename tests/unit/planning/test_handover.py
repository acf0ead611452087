"""Only the old Ingress's own consent lets a route serve beside it."""

import pytest

from routekeeper.diagnosis import engine
from routekeeper.dialects.contract import marks
from routekeeper.dialects.shared import handover
from routekeeper.lab import objects
from tests import planning
from tests.planning import cluster, converge, plan_for, reasons
from tests.route_specs import SERVICE, external, route

HOST = "shop.example.com"
API = {"path": "/api", "service": SERVICE}
DIALECTS = ["haproxy-ingress", "haproxytech", "ingress-nginx", "traefik", "traefik-nginx"]


def old(consent=None, path="/api", namespace="default"):
    body = objects.ingress(
        "old", HOST, "api", 80, "web", path, {handover.ANNOTATION: consent} if consent else {}
    )
    body["metadata"] |= {"namespace": namespace, "creationTimestamp": "2020-01-01T00:00:00Z"}
    if "(" in path:
        body["spec"]["rules"][0]["http"]["paths"][0]["pathType"] = "ImplementationSpecific"
    return body


@pytest.mark.parametrize("dialect", DIALECTS)
def test_consent_lets_both_serve_with_no_fence_and_no_finding(dialect):
    snapshot = cluster(dialect, old("other, shop"), planning.service())
    body = route(
        API | ({} if dialect == "traefik" else {"timeout": "5s"}), external("http://api.example.net")
    )
    planned = converge(snapshot, body)
    assert reasons(planned) == []
    assert not any(marks.FENCE in each["metadata"]["annotations"] for each in planned.objects)
    codes = {finding.code for each in snapshot.ingresses() for finding in engine.diagnose(snapshot, each)}
    assert "RouteConflict" not in codes

    snapshot.remove(snapshot.ingress("default", "old").key)
    assert converge(snapshot, body).objects == plan_for(dialect, body, planning.service()).objects


@pytest.mark.parametrize(
    "ingress",
    [
        old(),
        old("shopping"),
        old("*"),
        old("shop", namespace="other"),
        old(path="/api(/|$)(.*)"),
        old(path="/api/(.*)"),
    ],
)
def test_anything_less_is_a_conflict(ingress):
    planned = plan_for("ingress-nginx", route(API), ingress, planning.service())
    assert (reasons(planned), planned.objects) == (["RouteConflict"], [])
    is_near = ingress["metadata"]["namespace"] == "default"
    assert (f"{handover.ANNOTATION}=shop" in planning.message(planned)) == is_near


def test_a_refused_rule_leaves_its_path_to_the_old_ingress():
    denied = external("http://localhost") | {"path": "/api"}
    planned = plan_for("haproxy-ingress", route(denied, external()), old("shop"), planning.service())
    assert reasons(planned) == ["UpstreamDenied"]
    assert [
        marks.claim_of(each["metadata"]["annotations"]).path for each in planning.of_kind(planned, "Ingress")
    ] == ["/"]


def test_an_exact_pattern_claims_one_path():
    exact = old(path="/api(?:$)(?:.*)")
    assert reasons(plan_for("traefik", route(API | {"pathType": "Exact"}), exact, planning.service())) == [
        "RouteConflict"
    ]


def test_ingress_nginx_gets_no_second_spelling_of_one_location():
    planned = plan_for("ingress-nginx", route(API), old("shop", "/api/"), planning.service())
    (child,) = planning.of_kind(planned, "Ingress")
    assert [each["path"] for each in child["spec"]["rules"][0]["http"]["paths"]] == ["/api/"]


@pytest.mark.parametrize(
    ("dialect", "path", "marker", "is_claim"),
    [
        ("kong", "/~/api(/|$)(.*)", None, True),
        ("kong", "/~/api/(.*)", None, True),
        ("kong", "/@/api/(.*)", "/@", True),
        ("kong", "/~/other/(.*)", None, False),
        ("ingress-nginx", "/~/api/(.*)", None, False),
    ],
)
def test_a_marked_pattern_claims_the_path_that_it_stands_for(dialect, path, marker, is_claim):
    def reasons_with(consent):
        ingress = old(consent, path)
        if marker:
            ingress["metadata"].setdefault("annotations", {})["konghq.com/regex-prefix"] = marker
        return reasons(plan_for(dialect, route(API), ingress, planning.service()))

    assert reasons_with(None) == ["RouteConflict"] * is_claim
    assert reasons_with("shop") == []


def test_a_default_backend_claims_no_path():
    ingress = old(path="/other")
    ingress["spec"]["defaultBackend"] = {"service": {"name": "api", "port": {"number": 80}}}
    assert reasons(plan_for("ingress-nginx", route({"service": SERVICE}), ingress, planning.service())) == []
