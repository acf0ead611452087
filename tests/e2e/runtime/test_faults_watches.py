"""Watches fail, things change in the gap, and the cluster still ends as in an undisturbed run."""

import pytest

from routekeeper.lab import consistently, eventually, objects
from routekeeper.lab.faults import Fault


@pytest.fixture
def gap(lab, worlds, proxied_operator):
    """Changes to make while the operator cannot see, and then the check that it caught up."""
    reference = worlds.settled(worlds.second())
    edited, tampered, deleted = (
        worlds.settled(spec) for spec in (worlds.first(), worlds.second(), worlds.first())
    )
    unresolved, unresolved_reference = worlds.settled(worlds.second()), worlds.new()
    lab.delete("Service", "api", unresolved_reference)
    worlds.apply(unresolved_reference, worlds.second())
    lab.wait_for("ExternalRoute", "shop", unresolved_reference, "ResolvedRefs", "False")
    empty = worlds.new()

    def change():
        worlds.apply(edited, worlds.second())
        for kind in ("Ingress", "Middleware"):
            lab.delete_all(kind, tampered)
        lab.delete("ExternalRoute", "shop", deleted)
        lab.delete("Service", "api", unresolved)

    def check():
        references = {
            edited: reference,
            tampered: reference,
            deleted: empty,
            unresolved: unresolved_reference,
        }
        worlds.assert_converges(references, proxied_operator)
        eventually(lambda: not proxied_operator.metrics("routekeeper_route_condition", namespace=deleted))

    return change, check


def test_watches_are_cut(proxy, gap):
    change, check = gap
    proxy.decide = lambda call: Fault.RESET if call.method == "GET" else None
    proxy.cut_watches()
    change()
    proxy.decide = lambda _: None
    check()


def test_watches_expire_with_deletions_in_the_gap(lab, proxy, gap):
    change, check = gap
    watched, expired = proxy.watching(), set()

    def expire_once(call):
        if call.is_watch and call.resource not in expired:
            expired.add(call.resource)
            return Fault.EXPIRE
        return None

    proxy.silence_watches()
    change()
    proxy.decide = expire_once
    proxy.calls.clear()
    proxy.cut_watches()
    check()
    listed_again = {call.resource for call in proxy.calls if call.method == "GET" and not call.is_watch}
    assert {"externalroutes", "ingresses", "services"} <= watched & expired & listed_again


def test_watches_fall_silent_and_readiness_says_so(proxy, proxied_operator, gap):
    change, check = gap
    proxy.decide = lambda call: Fault.RESET if call.is_watch else None
    proxy.silence_watches()
    change()
    eventually(lambda: "no working watch on" in proxied_operator.get("/readyz").text, timeout=90)
    assert proxied_operator.get("/readyz").status == 503
    proxy.decide = lambda _: None
    check()
    eventually(lambda: proxied_operator.get("/readyz").status == 200)


@pytest.mark.parametrize(
    "stale", [{"externalroutes"}, {"ingresses", "services", "endpointslices", "middlewares"}]
)
def test_a_route_is_replaced_under_its_name_while_the_cache_is_stale(
    lab, worlds, proxy, proxied_operator, stale
):
    reference, namespace = worlds.settled(worlds.second()), worlds.settled(worlds.first())
    proxy.delayed = stale
    lab.delete("ExternalRoute", "shop", namespace)
    replacement = worlds.apply(namespace, worlds.second())

    def never_speaks_for_the_old_route():
        route = lab.get("ExternalRoute", "shop", namespace)
        assert route["metadata"]["uid"] == replacement["metadata"]["uid"]
        return "/old" not in [rule["path"] for rule in route.get("status", {}).get("rules", ())]

    consistently(never_speaks_for_the_old_route, duration=3)
    proxy.delayed = set()
    worlds.assert_converges({namespace: reference}, proxied_operator)


def test_a_stale_cache_never_costs_someone_else_their_object(lab, worlds, proxy, proxied_operator):
    namespace = worlds.settled(worlds.first())
    proxy.delayed = {"services"}
    theirs = []
    for child in lab.list("Service", namespace, "routekeeper.io/route"):
        lab.delete("Service", child["metadata"]["name"], namespace)
        service = objects.manifest("v1", "Service", child["metadata"]["name"], spec={"ports": [{"port": 1}]})
        theirs.append(lab.create(service, namespace))
    worlds.apply(namespace, worlds.second())
    eventually(
        lambda: any(
            write.code >= 400 for write in proxied_operator.writes(namespace) if write.resource == "services"
        )
    )
    proxy.delayed = set()
    lab.wait_for("ExternalRoute", "shop", namespace, "Programmed", "False", "NameTaken")
    assert [lab.get("Service", body["metadata"]["name"], namespace) for body in theirs] == theirs
