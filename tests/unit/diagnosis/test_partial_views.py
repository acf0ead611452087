"""Absent, unreadable and not in these files are three things. Only the first proves a fault."""

import pytest

from routekeeper.cluster import kinds
from routekeeper.cluster.snapshot import Coverage
from routekeeper.diagnosis import engine
from tests.unit.diagnosis import clusters as c
from tests.unit.diagnosis.clusters import ingress, served_by, service, verdict, without, workload

TLS = [{"hosts": ["shop.example.com"], "secretName": "pair"}]


def test_a_lone_ingress_gives_no_error_and_says_what_was_not_checked():
    found = c.findings([ingress(ingressClassName="mine", tls=TLS)], complete=False)
    assert {(each.code, each.facts.kind) for each in found} == {
        ("NotChecked", kind) for kind in ("Service", "Secret", "IngressClass")
    }


@pytest.mark.parametrize(
    ("wanted", "present", "is_slip"),
    [
        ("storefront", "storefrnot", True),
        ("storefront", "store-front", True),
        ("staging-updater", "updater", True),
        ("updater", "staging-updater", True),
        ("orders-svc", "orders", True),
        ("orders", "orders-metrics", False),
        ("api-v1", "api-v2", False),
        ("shard-a", "shard-b", False),
        ("api", "app", False),
        ("billing", "web", False),
    ],
)
def test_a_near_name_is_evidence_of_a_slip(wanted, present, is_slip):
    files = [ingress(service=wanted), service(name=present)]
    assert verdict(files, complete=False) == "ServiceNotFound" * is_slip


def test_a_near_name_that_is_in_use_is_no_evidence():
    files = [ingress(service="admin-web"), ingress(name="other", host="b.example.com"), service()]
    assert verdict(files, complete=False) == ""


def test_the_same_name_in_another_namespace_is_evidence():
    assert verdict([ingress(), service(namespace="apps")], complete=False) == "ServiceNotFound"
    assert verdict([ingress(), service(namespace=None)], complete=False) == "ServiceNotFound?"


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (workload(labels={"app": "shop"}), "SelectorMatchesNothing"),
        (workload(name="front", labels={"app": "shop", "tier": "fornt"}), "SelectorMatchesNothing"),
        (workload(name="worker", labels={"app": "shop", "tier": "back"}), "SelectorMatchesNothing?"),
        (workload(name="other", labels={"app": "other"}), ""),
    ],
)
def test_a_workload_that_nearly_matches_is_evidence(other, expected):
    assert (
        verdict([ingress(), service(selector={"app": "shop", "tier": "front"}), other], complete=False)
        == expected
    )


def test_what_the_files_do_hold_is_still_judged():
    assert verdict(served_by("nginx", ingress(port=81)), complete=False) == "ServicePortNotFound"


def test_gke_may_yet_annotate_a_service_in_a_file():
    assert verdict(served_by("gce", service()), complete=False) == "ServiceTypeUnsupported?"


def test_an_ambiguous_class_name_is_settled_by_the_annotations():
    files = [ingress({c.NGINX + "proxy-read-timeout": "5s"}, ingressClassName="nginx")]
    assert verdict(files, complete=False) == "AnnotationValueInvalid?"


@pytest.mark.parametrize("kind", [kinds.SERVICE, kinds.SECRET, kinds.INGRESS_CLASS, kinds.ENDPOINT_SLICE])
def test_an_unreadable_kind_is_reported_as_not_checked(kind):
    cluster = served_by("nginx", ingress(tls=TLS), c.secret("pair", "tls.crt", "tls.key"), c.endpoint_slice())
    snapshot = c.snapshot_of([each for each in cluster if each["kind"] != kind.name], live=True)
    snapshot.set_coverage(kind, Coverage.UNREADABLE)
    found = engine.diagnose(snapshot, snapshot.ingresses()[0])
    assert {each.severity for each in found} == {"info"}
    assert [each.facts.kind for each in found if each.code == "NotChecked"] == [kind.name]


def test_the_ignore_annotation_silences_codes():
    def ignoring(codes):
        annotations = {"routekeeper.io/ignore": codes, c.NGINX + "nonsense": "1"}
        return without(served_by("nginx", ingress(annotations)), "Service")

    assert verdict(ignoring("RouteConflict, servicenotfound")) == "UnknownAnnotation?"
    assert c.findings(ignoring("*")) == []


@pytest.mark.parametrize(("version", "mark"), [("v2.11.0", "?"), ("latest", ""), ("v3.7.1", "")])
def test_traefik_2_may_keep_a_middleware_in_a_group_that_is_not_read(version, mark):
    running = c.install(f"traefik:{version}")
    named = ingress({c.TRAEFIK + "router.middlewares": "shop-strip@kubernetescrd"})
    cluster = served_by("traefik", running, named, c.endpoint_slice())
    assert verdict(cluster, live=True) == f"AnnotationReferenceNotFound{mark}"


@pytest.mark.parametrize("complete", [False, True])
@pytest.mark.parametrize(
    "selector",
    [
        {"app": "web", "vault-active": "true"},
        {"app": "web", "spilo-role": "master"},
        {"workloadID_web": "true"},
    ],
)
def test_a_label_that_only_running_pods_get_is_no_fault_in_files(selector, complete):
    assert verdict(served_by("nginx", service(selector=selector)), complete=complete) == ""


def test_a_leader_label_is_a_fault_where_the_template_or_the_cluster_contradicts_it():
    leader = service(selector={"app": "web", "role": "master"})
    follower = workload(labels={"app": "web", "role": "replica"})
    assert verdict(served_by("nginx", leader, follower)) == "SelectorMatchesNothing"
    [found] = [each for each in c.findings(served_by("nginx", leader), live=True) if each.severity == "error"]
    assert (found.code, found.facts) == ("SelectorMatchesNothing", None)
