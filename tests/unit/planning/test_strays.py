import pytest

from routekeeper.planning import drift, strays
from routekeeper.planning.children import route_in_service
from tests import planning
from tests.planning import cluster, converge, of_kind, plan_for, plan_in, reasons, view_of
from tests.route_specs import external, route

PARTNER = external("http://api.example.net")
ROUTE = view_of(route(PARTNER))
OWNER = {"apiVersion": "routekeeper.io/v1alpha1", "kind": "ExternalRoute", "name": "shop", "uid": "earlier"}
DELETED = {"deletionTimestamp": "2030-01-01T00:00:00Z"}


@pytest.mark.parametrize(
    ("metadata", "is_stray"),
    [
        ({"ownerReferences": []}, True),
        ({"ownerReferences": [OWNER]}, True),
        ({}, False),
        ({"ownerReferences": [OWNER | {"name": "another"}]}, False),
        (
            {"ownerReferences": [OWNER, {"apiVersion": "v1", "kind": "ConfigMap", "name": "x", "uid": "x"}]},
            False,
        ),
        ({"ownerReferences": [], "name": "my-copy"}, False),
        ({"ownerReferences": [], "annotations": {}}, False),
        ({"ownerReferences": [], "namespace": "elsewhere"}, False),
        ({"ownerReferences": [], **DELETED}, False),
    ],
)
def test_only_what_bears_the_marks_and_has_no_other_owner_is_adopted(metadata, is_stray):
    snapshot = cluster("traefik")
    snapshot.put(view_of(of_kind(plan_for("traefik", route(PARTNER)), "Ingress")[0], **metadata))
    assert bool(strays.of(snapshot, ROUTE.key, ROUTE.uid)) == is_stray


@pytest.mark.parametrize(
    ("finalizer", "counts"), [("a/hold", True), ("orphan", False), ("foregroundDeletion", False)]
)
def test_a_held_route_counts_while_it_serves_and_the_collector_is_not_at_work(finalizer, counts):
    snapshot = cluster("traefik")
    converge(snapshot, route(PARTNER))
    snapshot.put(view_of(route(PARTNER), **DELETED, finalizers=[finalizer]))
    assert bool(route_in_service(snapshot, ROUTE.key)) == counts


def test_a_held_route_gets_no_new_child():
    snapshot, body = (
        cluster("haproxy-ingress"),
        route(PARTNER, PARTNER | {"path": "/new", "hosts": ["b.test"]}),
    )
    before = converge(snapshot, route(PARTNER))
    planned = plan_in(snapshot, body | {"metadata": body["metadata"] | DELETED})
    assert (reasons(planned), planned.objects) == (["Deleting"], before.objects)


@pytest.mark.parametrize(
    ("kind", "place", "field"),
    [
        ("Ingress", ("spec", "rules", 0, "host"), "spec.rules[0].host"),
        ("Ingress", ("spec", "rules", 0, "http", "paths", 0, "path"), "spec.rules[0].http.paths[0]"),
        ("Ingress", ("spec", "ingressClassName"), "spec.ingressClassName"),
        ("Ingress", ("metadata", "labels", "routekeeper.io/route"), "metadata.labels.routekeeper.io/route"),
        ("Ingress", ("metadata", "annotations", "example.com/note"), None),
        ("Service", ("spec", "externalName"), "spec.externalName"),
        (
            "Middleware",
            ("spec", "headers", "customRequestHeaders", "Host"),
            "spec.headers.customRequestHeaders.Host",
        ),
    ],
)
def test_a_difference_is_named_by_its_field(kind, place, field):
    wanted, stored = (of_kind(planning.plan_for("traefik", route(PARTNER)), kind)[0] for _ in range(2))
    part = stored
    for step in place[:-1]:
        part = part[step]
    part[place[-1]] = "other"
    assert drift.differing_field(wanted, view_of(stored)) == field
