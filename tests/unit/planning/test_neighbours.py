"""A declared path stays out of an external rule's reach across edits and across routes."""

from datetime import UTC, datetime

import pytest

from routekeeper.dialects.contract import marks
from routekeeper.dialects.controllers.traefik import priorities
from routekeeper.lab import objects
from routekeeper.planning import changes, plan, status
from tests import planning
from tests.planning import cluster, converge, of_kind, plan_in, reasons
from tests.route_specs import SERVICE, external, route

DIALECTS = ["haproxy-ingress", "haproxytech", "ingress-nginx", "kong", "traefik", "traefik-nginx"]
WHOLE_HOSTS = ["contour", "f5-nginx"]
HOST, OTHER, WILDCARD = "shop.example.com", "b.example.org", "*.example.com"
PARTNER = external("http://192.0.2.7", preserveHost=True)
API = {"path": "/api", "service": SERVICE}
REFUSED = {"annotations": {"foo/bar": "x"}}


def places(planned, *, fences):
    parts = (part for each in planned.objects for part in marks.parts_of(each["metadata"]["annotations"]))
    return {host + part.claim.path for part in parts if part.is_fence == fences for host in part.claim.hosts}


def settle(snapshot, body):
    """Converges, publishes the status, and checks that a second pass would write nothing."""
    planned = converge(snapshot, body)
    body = body | {"status": status.build(planned, snapshot, datetime(2030, 1, 1, tzinfo=UTC))}
    assert not [each for each in changes.changes(plan_in(snapshot, body), snapshot) if each.action != "offer"]
    return planned


def elsewhere(body):
    return body | {"metadata": body["metadata"] | {"namespace": "elsewhere"}}


def exact(path):
    ingress = objects.ingress("theirs", HOST, "api", 80, "web", path)
    ingress["spec"]["rules"][0]["http"]["paths"][0]["pathType"] = "Exact"
    return ingress


def on(*groups):
    return [PARTNER | {"hosts": hosts} for hosts in groups]


@pytest.mark.parametrize("dialect", DIALECTS + WHOLE_HOSTS)
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (on([HOST]), on([HOST], [OTHER])),
        (on([HOST], [OTHER]), on([HOST])),
        (on([HOST], [OTHER]), on([HOST, OTHER])),
        (on([HOST, OTHER]), on([HOST], [OTHER])),
        (on([HOST], [OTHER]), on([HOST, "a.test"], [OTHER])),
        (on([HOST, OTHER], ["z.test"]), on([HOST], [OTHER], ["z.test"])),
    ],
)
def test_a_refused_rule_keeps_its_children_when_its_name_changes(dialect, before, after):
    snapshot = cluster(dialect)
    first = settle(snapshot, route(*before))
    assert not reasons(first)
    planned = settle(snapshot, route(*after, **REFUSED))
    declared = {f"{host}/" for rule in after for host in rule["hosts"]}
    assert places(planned, fences=False) == places(first, fences=False) & declared
    for ingress in of_kind(planned, "Ingress"):
        backend = ingress["spec"]["rules"][0]["http"]["paths"][0]["backend"]
        assert snapshot.service("default", backend["service"]["name"])
    mended = settle(snapshot, route(*after))
    assert mended.objects == planning.plan_for(dialect, route(*after)).objects


@pytest.mark.parametrize(("dialect", "is_kept"), [("ingress-nginx", False), ("traefik", True)])
def test_an_old_name_makes_way_where_a_webhook_rejects_duplicates(dialect, is_kept):
    snapshot = cluster(dialect)
    settle(snapshot, route(PARTNER))
    body = route(*on([HOST], [OTHER]))
    failures = dict.fromkeys(map(plan.key_of, of_kind(plan_in(snapshot, body), "Ingress")), "denied")
    assert bool(plan_in(snapshot, body, failures=failures).objects) == is_kept


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_refused_rule_is_fenced_on_its_new_host(dialect):
    snapshot = cluster(dialect, planning.service())
    settle(snapshot, route(PARTNER, name="partner", hosts=[HOST, OTHER]))
    settle(snapshot, route(API))
    planned = settle(snapshot, route(API, hosts=[HOST, OTHER], **REFUSED))
    assert places(planned, fences=False) == {f"{HOST}/api"}
    assert f"{OTHER}/api" in places(planned, fences=True)


@pytest.mark.parametrize("placed", [lambda body: body, elsewhere])
def test_a_fence_fits_between_the_partner_and_a_deeper_foreign_path(placed):
    snapshot = cluster("traefik", planning.service(), exact("/api/v1"))
    partner = settle(snapshot, route(PARTNER, name="partner"))
    refused = settle(snapshot, placed(route(API)))
    assert "RouteConflict" in reasons(refused)
    (low,), (fence,) = (
        [int(each["metadata"]["annotations"][priorities.ANNOTATION]) for each in of_kind(planned, "Ingress")]
        for planned in (partner, refused)
    )
    assert low < fence < len(f'Host("{HOST}") && Path("/api/v1")')
    assert not reasons(settle(snapshot, route(PARTNER, name="partner")))


@pytest.mark.parametrize(("placed", "expected"), [(lambda body: body, ["Withheld"]), (elsewhere, [])])
def test_only_its_own_namespace_can_have_a_partner_withheld(placed, expected):
    snapshot = cluster("traefik-nginx", planning.service(), exact("/api/v1/users"))
    partner = route(PARTNER, name="partner")
    plan_in(snapshot, placed(route(API)))
    assert not reasons(settle(snapshot, partner))
    assert not settle(snapshot, placed(route(API))).objects
    planned = settle(snapshot, partner)
    assert (reasons(planned), bool(planned.objects)) == (expected, not expected)
    snapshot.remove(planning.view_of(exact("/")).key)
    settle(snapshot, placed(route(API)))
    assert not reasons(settle(snapshot, partner))


def test_a_path_that_its_rival_serves_withholds_nothing():
    snapshot = cluster("traefik", planning.service(), objects.ingress("x", HOST, "api", 80, "web", "/api"))
    assert reasons(settle(snapshot, route(API))) == ["RouteConflict"]
    assert not reasons(settle(snapshot, route(PARTNER, name="partner")))


@pytest.mark.parametrize("dialect", DIALECTS + WHOLE_HOSTS)
def test_another_routes_wildcard_path_is_fenced_where_the_host_comes_first(dialect):
    snapshot = cluster(dialect, planning.service())
    assert not reasons(settle(snapshot, route(API, name="wild", hosts=[WILDCARD])))
    planned = settle(snapshot, route(PARTNER))
    assert (reasons(planned), places(planned, fences=False)) == ([], {f"{HOST}/"})
    assert places(planned, fences=True) == (set() if dialect == "traefik-nginx" else {f"{HOST}/api"})


def test_a_wildcard_path_is_fenced_before_its_route_has_children():
    planned = planning.plan_for("traefik", route(PARTNER), route(API, name="wild", hosts=[WILDCARD]))
    assert places(planned, fences=True) == {f"{HOST}/api"}


def test_a_long_host_outranks_a_wildcard_where_length_counts():
    snapshot, host = cluster("traefik-nginx", planning.service()), f"{'a' * 40}.example.com"
    settle(snapshot, route(API, name="wild", hosts=[WILDCARD]))
    assert places(settle(snapshot, route(PARTNER, hosts=[host])), fences=True) == {f"{host}/api"}


def test_the_fence_gives_way_once_the_wildcards_route_serves_the_host():
    snapshot = cluster("traefik", planning.service())
    settle(snapshot, route(API, name="wild", hosts=[WILDCARD]))
    assert "list this host" in settle(snapshot, route(PARTNER)).rules[0].note
    listed = route(API, name="wild", hosts=[WILDCARD, HOST])
    plan_in(snapshot, listed)
    assert places(settle(snapshot, route(PARTNER)), fences=True)
    assert not reasons(settle(snapshot, listed))
    assert not places(settle(snapshot, route(PARTNER)), fences=True)


def test_no_fence_takes_requests_that_the_partner_would_not_get():
    theirs = objects.ingress("theirs", HOST, "api", 80, "web", "/api")
    snapshot = cluster("haproxy-ingress", planning.service(), theirs)
    settle(snapshot, route(API | {"path": "/api/x"}, API | {"path": "/b/x"}, name="wild", hosts=[WILDCARD]))
    assert not places(settle(snapshot, route(PARTNER, API | {"path": "/b"})), fences=True)


@pytest.mark.parametrize(("placed", "is_fenced"), [(lambda body: body, True), (elsewhere, False)])
def test_a_refused_wildcard_counts_only_in_its_own_namespace(placed, is_fenced):
    snapshot = cluster("traefik-nginx", planning.service())
    settle(snapshot, placed(route(API, name="wild", hosts=[WILDCARD], **REFUSED)))
    planned = settle(snapshot, route(PARTNER))
    assert (reasons(planned), bool(places(planned, fences=True))) == ([], is_fenced)
