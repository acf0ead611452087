"""What is written for GKE and ALB, which the lab cannot run."""

import json
import re

import pytest

from routekeeper.dialects.contract import marks
from routekeeper.planning import changes
from tests.planning import (
    cluster,
    converge,
    message,
    plan_for,
    plan_in,
    reasons,
    service,
    settings_of,
    view_of,
)
from tests.route_specs import route
from tests.unit.dialects.samples import API, PARTNER, SECRET, TLS


@pytest.mark.parametrize("dialect", ["gke", "alb"])
def test_cloud_balancers_refuse_external_rules_and_serve_the_rest(dialect):
    planned = plan_for(dialect, route(PARTNER, API), service())
    assert reasons(planned) == ["Unsupported"]
    assert "reverse proxy" in message(planned)
    (ingress,) = planned.objects
    assert [each["path"] for each in ingress["spec"]["rules"][0]["http"]["paths"]] == ["/api"]


def test_gke_gets_one_ingress_with_the_class_as_an_annotation():
    snapshot = cluster("gke", service(), SECRET)
    other = API | {"path": "/", "hosts": ["b.example.com", "shop.example.com"]}
    body = route(API, other, ingressClassName="gce", tls=TLS)
    config, ingress = converge(snapshot, body).objects
    annotations = ingress["metadata"]["annotations"]
    assert (annotations["kubernetes.io/ingress.class"], "ingressClassName" in ingress["spec"]) == (
        "gce",
        False,
    )
    assert annotations["networking.gke.io/v1beta1.FrontendConfig"] == config["metadata"]["name"]
    assert {each["host"]: len(each["http"]["paths"]) for each in ingress["spec"]["rules"]} == {
        "b.example.com": 1,
        "shop.example.com": 2,
    }
    assert ingress["spec"]["tls"] == [{"hosts": ["b.example.com", "shop.example.com"], **TLS}]

    by_google = {
        "ingress.kubernetes.io/backends": "{}",
        "ingress.gcp.kubernetes.io/pre-shared-cert": "mcrt-1",
    }
    snapshot.put(view_of(ingress, annotations=annotations | by_google))
    assert changes.changes(plan_in(snapshot, body), snapshot) == []

    refused = plan_in(snapshot, route(API | {"timeout": "5s"}, other, ingressClassName="gce", tls=TLS))
    parts = marks.parts_of(refused.objects[-1]["metadata"]["annotations"])
    assert (reasons(refused), sorted(part.claim.path for part in parts)) == (["Unsupported"], ["/", "/api"])


def test_alb_groups_a_routes_ingresses_and_orders_them_by_path():
    body = route(API | {"path": "/"}, API | {"stripPrefix": True}, API | {"pathType": "Exact"}, tls={})
    settings = [
        settings_of(each, "alb.ingress.kubernetes.io/") for each in plan_for("alb", body, service()).objects
    ]
    assert len({each["group.name"] for each in settings}) == 1
    assert [each["group.order"] for each in settings] == ["-9", "-8", "0"]
    assert {(each["target-type"], each["ssl-redirect"]) for each in settings} == {("ip", "443")}
    (rewrite,) = json.loads(settings[1]["transforms.api"])[0]["urlRewriteConfig"]["rewrites"]
    replaced = [
        re.sub(rewrite["regex"], rewrite["replace"].replace("$", "\\"), path) for path in ("/api", "/api/x")
    ]
    assert replaced == ["/", "/x"]


def test_alb_refuses_a_certificate_without_tls():
    annotations = {"alb.ingress.kubernetes.io/certificate-arn": "arn:x"}
    assert reasons(plan_for("alb", route(API, annotations=annotations), service())) == ["Unsupported"]
    assert reasons(plan_for("alb", route(API, annotations=annotations, tls={}), service())) == []


def test_alb_keeps_a_named_hosts_paths_in_order_when_a_rule_also_has_a_wildcard():
    body = route(API | {"path": "/"}, API | {"hosts": ["*.example.com", "shop.example.com"]})
    planned = plan_for("alb", body, service())
    ordered = sorted(
        planned.objects, key=lambda each: int(settings_of(each, "alb.ingress.kubernetes.io/")["group.order"])
    )
    assert [
        (rule["host"], rule["http"]["paths"][0]["path"]) for each in ordered for rule in each["spec"]["rules"]
    ] == [
        ("shop.example.com", "/api"),
        ("shop.example.com", "/"),
        ("*.example.com", "/api"),
    ]
    assert reasons(planned) == []


@pytest.mark.parametrize(("length", "expected"), [(52, []), (53, ["Unsupported"])])
def test_alb_refuses_a_rewrite_whose_annotation_the_api_server_would_not_take(length, expected):
    rule = API | {"stripPrefix": True, "service": {"name": "a" * length, "port": 80}}
    assert reasons(plan_for("alb", route(rule), service("a" * length))) == expected


def test_gke_gets_an_exact_path_after_the_prefix_that_would_overwrite_it():
    [ingress] = plan_for("gke", route(API | {"pathType": "Exact"}, API), service()).objects
    assert [each["pathType"] for each in ingress["spec"]["rules"][0]["http"]["paths"]] == ["Prefix", "Exact"]


@pytest.mark.parametrize(
    ("annotations", "expected"),
    [
        ({}, ["Unsupported"]),
        ({"kubernetes.io/ingress.allow-http": "false"}, []),
        ({"kubernetes.io/ingress.regional-static-ip-name": "shop"}, []),
    ],
)
def test_gke_serves_both_schemes_inside_only_on_a_static_address(annotations, expected):
    body = route(API, ingressClassName="gce-internal", tls=TLS | {"redirect": False}, annotations=annotations)
    assert reasons(plan_for("gke", body, service(), SECRET)) == expected
