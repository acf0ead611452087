"""What GKE and ALB make of an Ingress, which the lab cannot run."""

import pytest

from tests.unit.diagnosis.clusters import (
    backend,
    findings,
    ingress,
    ingress_class,
    install,
    manifest,
    served_by,
    service,
    verdict,
    without,
)

ALB = install("public.ecr.aws/eks/aws-load-balancer-controller:v3.5.0", "--ingress-class=alb")
OTHER = service(name="other", type="NodePort")


def rule(*paths):
    entries = [{"path": path, "pathType": kind, "backend": backend(name)} for path, kind, name in paths]
    return {"host": "shop.example.com", "http": {"paths": entries}}


ROOT, PREFIX, EXACT = ("/", "Prefix", "web"), ("/api", "Prefix", "web"), ("/api", "Exact", "other")


@pytest.mark.parametrize(
    ("rules", "dropped"),
    [
        ([rule(PREFIX), rule(ROOT)], [(0, 0)]),
        ([rule(EXACT, PREFIX)], [(0, 0)]),
        ([rule(PREFIX, EXACT)], []),
        ([rule(PREFIX), rule(PREFIX, ROOT)], []),
        ([rule(("/", "Exact", "other"), ROOT)], []),
    ],
)
def test_on_gke_a_later_entry_overwrites_an_earlier_one(rules, dropped):
    errors = [
        each for each in findings(served_by("gce", ingress(rules=rules), OTHER)) if each.severity == "error"
    ]
    assert [(each.code, each.drops, each.path[2], each.path[5]) for each in errors] == [
        ("PathNeverMatches", "path", *place) for place in dropped
    ]


def test_gke_builds_no_internal_balancer_for_both_schemes_without_an_address():
    keys = {
        "kubernetes.io/ingress.class": "gce-internal",
        "ingress.gcp.kubernetes.io/pre-shared-cert": "shop",
    }
    backends = served_by("gce")[1:]
    assert verdict([ingress(keys), *backends]) == "IngressRejected"
    assert verdict([ingress(keys | {"kubernetes.io/ingress.allow-http": "false"}), *backends]) == ""


@pytest.mark.parametrize(
    ("flags", "drops"), [((), None), (("--tolerate-non-existent-backend-service=false",), "ingress")]
)
def test_on_alb_a_missing_service_fails_only_its_own_path(flags, drops):
    controller = install("aws-load-balancer-controller:v3.5.0", *flags)
    [missing] = (
        each
        for each in findings(without(served_by("alb", controller), "Service"))
        if each.severity == "error"
    )
    assert (missing.code, missing.drops) == ("ServiceNotFound", drops)


@pytest.mark.parametrize(
    ("params", "stated", "expected"),
    [
        ({"targetType": "ip"}, "instance", ""),
        ({"targetType": "instance"}, "ip", "ServiceTypeUnsupported"),
        ({}, "instance", "ServiceTypeUnsupported"),
        (None, "instance", "ServiceTypeUnsupported?"),
    ],
)
def test_the_target_type_of_an_alb_class_overrides_the_annotation(params, stated, expected):
    its_class = ingress_class("alb")
    its_class["spec"]["parameters"] = {
        "apiGroup": "elbv2.k8s.aws",
        "kind": "IngressClassParams",
        "name": "web",
    }
    seen = [] if params is None else [manifest("IngressClassParams", spec=params)]
    route = ingress({"alb.ingress.kubernetes.io/target-type": stated})
    assert verdict([its_class, *served_by("alb", route, service(), ALB, *seen)[1:]]) == expected
