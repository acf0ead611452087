"""A route that moves between a class and a Gateway keeps its old children until the new ones serve."""

import dataclasses
from datetime import timedelta

import pytest

from routekeeper.planning import switchover
from tests.gateways import NOON, PARTNER, on_gateway, site
from tests.planning import converge, plan_in, view_of
from tests.route_specs import SERVICE, route


@pytest.mark.parametrize(
    ("rules", "hosts", "objection", "is_held"),
    [
        ([PARTNER], ["shop.example.com"], None, True),
        ([PARTNER], ["new.example.com"], None, False),
        ([PARTNER, {"path": "/api", "service": SERVICE}], ["shop.example.com"], None, False),
        ([PARTNER], ["shop.example.com"], "denied", False),
    ],
)
def test_the_old_form_is_held_only_while_it_is_still_right(rules, hosts, objection, is_held):
    snapshot = site()
    converge(snapshot, route(PARTNER))
    planned = plan_in(snapshot, on_gateway(*rules, hosts=hosts))
    planned, _ = switchover.hold_old_form(planned, snapshot, lambda _: objection, NOON)
    assert {child.key.kind for child in planned.old_form} == (
        {"Ingress", "Middleware", "Service"} if is_held else set()
    )


def test_a_controller_that_publishes_no_address_gets_a_few_seconds():
    snapshot = site()
    converge(snapshot, on_gateway(PARTNER))
    for each in plan_in(snapshot, route(PARTNER)).objects:
        snapshot.put(dataclasses.replace(view_of(each), created="2030-01-01T12:00:00Z"))
    for elapsed, wait in ((2, switchover.OVERLAP - 2), (switchover.OVERLAP, None)):
        planned = plan_in(snapshot, route(PARTNER))
        now = NOON + timedelta(seconds=elapsed)
        planned, again = switchover.hold_old_form(planned, snapshot, lambda _: None, now)
        assert again == wait
        assert bool(planned.old_form) == bool(wait)
