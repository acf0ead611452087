"""Green means working: serving routes are broken in random real ways, on all three data planes at once."""

import contextlib
import os
import random
from types import SimpleNamespace

import pytest

from routekeeper.lab import eventually, objects
from tests.e2e import routes
from tests.e2e.probe.outages import MIDDLEWARES, OUTAGES, Scene
from tests.e2e.webhooks import mutating_webhook

OPERATOR_FLAGS = ("--probe-grace", "6s", "--endpoint-grace", "1s", "--annotation-allow", MIDDLEWARES)
FIRST, LAST = map(int, os.environ.get("ROUTEKEEPER_TEST_SEEDS", "1-1").split("-"))


def start(lab, namespace, steps, reasons, plane, rng, mutated):
    name = f"{steps.__name__.replace('_', '-')}-{plane}"
    running = steps(Scene(lab, namespace, name, plane, rng, mutated))
    place = {"parentRefs": routes.ON_GATEWAY} if plane == "gateway" else {"ingressClassName": plane}
    host, path = f"{name}.{namespace}.test", rng.choice(["/", "/api"])
    spec = {"hosts": [host]} | place | next(running)
    spec["rules"] = [each | {"path": path} for each in spec["rules"]]
    lab.apply(objects.external_route(name, **spec), namespace)
    return SimpleNamespace(
        name=name, steps=running, reasons=reasons, plane=getattr(lab, plane), url=(host, path)
    )


def observe(lab, namespace, cases):
    """For each route: whether any of a client's requests fails, and the reasons of its False conditions."""
    stored = {each["metadata"]["name"]: each for each in lab.list("ExternalRoute", namespace)}
    for case in cases:
        conditions = stored[case.name].get("status", {}).get("conditions", ())
        fails = any(case.plane.get(*case.url).status != 200 for _ in range(2))
        red = {each["reason"] for each in conditions if each["status"] == "False"}
        is_green = {"Ready", "Healthy"} <= {each["type"] for each in conditions if each["status"] == "True"}
        yield case, SimpleNamespace(fails=fails, red=red, is_green=is_green)


def wait_until(lab, namespace, cases, is_right):
    """Returns the routes that never get there, as they were last seen."""
    wrong = [(case, None) for case in cases]

    def check():
        wrong[:] = [
            each for each in observe(lab, namespace, [case for case, _ in wrong]) if not is_right(*each)
        ]
        return not wrong

    with contextlib.suppress(AssertionError):
        eventually(check)
    return {case.name: seen for case, seen in wrong}


def is_well(_, seen):
    return seen.is_green and not seen.red and not seen.fails


def names_the_cause(case, seen):
    return bool(seen.red & case.reasons) if case.reasons else is_well(case, seen)


@pytest.mark.parametrize("seed", range(FIRST, LAST + 1))
def test_a_failing_route_is_never_green_and_a_mended_one_never_red(lab, namespace, operator, seed):
    rng, mutated = random.Random(seed), set()

    def rewrite(body):
        if body["metadata"].get("labels", {}).get(routes.LABEL) not in mutated:
            return []
        field = "/spec/hostnames/0" if body["kind"] == "HTTPRoute" else "/spec/rules/0/host"
        return [{"op": "add", "path": field, "value": f"{body['metadata']['name']}.other.test"}]

    assert all(plane.running for plane in (lab.traefik, lab.nginx, lab.gateway))
    with mutating_webhook(lab, namespace, rewrite), contextlib.ExitStack() as stack:
        cases = [
            start(lab, namespace, steps, reasons, plane, rng, mutated)
            for steps, reasons, planes in OUTAGES
            for plane in planes
        ]
        for case in cases:
            stack.callback(case.steps.close)
        assert not wait_until(lab, namespace, cases, is_well)

        for case in rng.sample(cases, len(cases)):
            next(case.steps)
        unexplained = wait_until(lab, namespace, cases, names_the_cause)
        seen = list(observe(lab, namespace, cases))
        false_greens = [case.name for case, each in seen if each.fails and not each.red]
        failing = sum(each.fails for _, each in seen)
        print(f"{len(cases)} faults, {failing} with failing requests, {len(false_greens)} false greens")
        assert not unexplained
        assert not false_greens

        for case in rng.sample(cases, len(cases)):
            next(case.steps, None)
        assert not wait_until(lab, namespace, cases, is_well)
