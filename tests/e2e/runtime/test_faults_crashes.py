"""The operator or the API server dies, and the cluster still ends as in an undisturbed run."""

import pytest

from routekeeper.lab import eventually, objects
from routekeeper.lab.faults import Fault


class Allowance:
    """Lets each namespace make so many writes. The last one's answer is lost, and no later one gets through.

    Killing the operator after that leaves each namespace as a kill -9 right after that write would.
    """

    def __init__(self, writes):
        self.left = dict(writes)

    def __call__(self, call):
        if not call.is_write or call.resource == "events" or call.namespace not in self.left:
            return None
        if self.left[call.namespace] == 0:
            return Fault.RESET
        self.left[call.namespace] -= 1
        return None if self.left[call.namespace] else Fault.LOSE_ANSWER


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param(None, ("first", "traefik"), id="creating"),
        pytest.param(("first", "traefik"), ("second", "traefik"), id="editing"),
        pytest.param(("first", "traefik"), ("first", "haproxy-ingress"), id="changing class"),
    ],
)
def test_kill_after_each_write_in_turn(lab, worlds, proxy, proxied_operator, before, after):
    operator = proxied_operator

    def prepare(count):
        namespaces = [worlds.new({"traefik", after[1]}) for _ in range(count)]
        for namespace in namespaces if before else ():
            worlds.apply(namespace, getattr(worlds, before[0])(), before[1])
        for namespace in namespaces if before else ():
            lab.wait_for("ExternalRoute", "shop", namespace)
        return namespaces

    def change(namespace):
        worlds.apply(namespace, getattr(worlds, after[0])(), after[1])

    [reference] = prepare(1)
    earlier = len(operator.writes(reference))
    change(reference)
    lab.wait_for("ExternalRoute", "shop", reference)
    count = eventually(
        lambda: operator.writes(reference)[earlier:][-1].subresource and len(operator.writes(reference))
    )
    assert count - earlier >= 6

    namespaces = prepare(count - earlier)
    proxy.decide = allowance = Allowance({name: writes for writes, name in enumerate(namespaces, 1)})
    for namespace in namespaces:
        change(namespace)
    eventually(lambda: not any(allowance.left.values()), "every namespace to use up its writes")
    operator.kill()
    states = worlds.states()
    assert all(states[namespace] != states[reference] for namespace in namespaces[:-1])

    proxy.decide = lambda _: None
    worlds.assert_converges(dict.fromkeys(namespaces, reference), operator.start())


def test_api_server_restart_in_the_middle_of_work(lab, worlds, start_operator):
    operator = start_operator("--no-probe")
    reference = worlds.settled(worlds.second())
    edited, tampered = worlds.settled(worlds.first()), worlds.settled(worlds.second())
    fresh = [worlds.new() for _ in range(4)]
    for namespace in fresh:
        worlds.apply(namespace, worlds.second())
    lab.restart_api_server()
    worlds.apply(edited, worlds.second())
    lab.delete_all("Ingress", tampered)
    worlds.assert_converges(dict.fromkeys([edited, tampered, *fresh], reference), operator)
    assert operator.running
    eventually(lambda: operator.get("/readyz").status == 200)


def test_an_extension_api_that_is_down_does_not_stop_the_start(lab, worlds, start_operator):
    spec = {"group": "metrics.example.com", "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1}
    spec["service"] = {"namespace": "default", "name": "absent"}
    lab.apply(
        objects.manifest("apiregistration.k8s.io/v1", "APIService", "v1.metrics.example.com", spec=spec)
    )
    try:
        eventually(lambda: "metrics.example.com" in str(lab.request("GET", "/apis")))
        start_operator("--no-probe")
    finally:
        lab.delete("APIService", "v1.metrics.example.com")
    worlds.settled(worlds.first())
