import pytest

from routekeeper.api.conditions import Verdict
from routekeeper.probe.targets import controller_addresses
from routekeeper.probe.targets.checks import Endpoint, Front
from routekeeper.probe.verdicts import conditions
from routekeeper.probe.verdicts.hysteresis import Steady
from routekeeper.probe.verdicts.reachable import Judgement

RESULTS = {
    "+": Judgement(True, "Served"),
    "x": Judgement(False, "BadGateway", "down.", explained=True),
    "n": Judgement(False, "NotRouted", "no route."),
    "?": Judgement(None, "Inconclusive", "cannot tell."),
    ".": None,
}


@pytest.mark.parametrize(
    ("options", "results", "states"),
    [
        ({}, "x+", "x+"),
        ({}, "+xx+xxx+", "++++++x+"),
        ({}, "+x.x.x", "+++++x"),
        ({}, "+???", "+++?"),
        ({}, "xnxnxnnn", "xxxxxxxn"),
        ({"presumed_good": True}, "xx+", "..+"),
        ({"presumed_good": True}, "xxx", "..x"),
        ({"doubt_until": 5}, "nnnnnn+", ".....n+"),
        ({"doubt_until": 5}, "nnnn+", "....+"),
        ({"doubt_until": 0.5}, "nnn", "..n"),
        ({"doubt_until": 5}, "x", "x"),
        ({"doubt_until": 5}, "+nnnnn", "+++++n"),
    ],
)
def test_states_after_one_result_a_second(options, results, states):
    steady, seen = Steady(**options), []
    for age, result in enumerate(results):
        steady.add(RESULTS[result], age)
        seen.append(steady.state)
    assert seen == [RESULTS[state] for state in states]


def summary(direct, through, held=()):
    states = [[("", RESULTS[each]) for each in text] for text in (direct, through)]
    return [(each.holds, each.reason) for each in conditions.summarise(*states, {v.type: v for v in held})]


@pytest.mark.parametrize(
    ("direct", "through", "healthy"),
    [
        ("+", "+", (True, "Healthy")),
        ("+", "?", (True, "Healthy")),
        ("", "+", (True, "Healthy")),
        ("+x", "+n", (False, "BadGateway")),
        ("++", ".n", (False, "NotRouted")),
        ("+.", "..", (None, "ProbePending")),
        ("", "?", (None, "Inconclusive")),
    ],
)
def test_healthy_needs_one_true_and_no_false(direct, through, healthy):
    assert summary(direct, through)[2] == healthy


def test_a_condition_stands_until_every_check_has_a_result():
    held = [Verdict("Reachable", False, "Timeout"), Verdict("Serving", True, "Serving")]
    assert summary("x.", "+.", held)[:2] == [(False, "Timeout"), (True, "Serving")]
    assert summary("++", "n.", held)[:2] == [(True, "Reachable"), (False, "NotRouted")]


@pytest.mark.parametrize(
    ("stated", "published", "http", "https"),
    [
        (None, ["fd00::1", "lb.test"], ("lb.test", 80), ("lb.test", 443)),
        (" ", ["fd00::1"], ("fd00::1", 80), ("fd00::1", 443)),
        ("Proxy.ns.svc:8000", ["192.0.2.1"], ("proxy.ns.svc", 8000), ("proxy.ns.svc", 8000)),
        ("http://[fd00::1]:8000/, https://b:8443", [], ("fd00::1", 8000), ("b", 8443)),
        ("https://b", [], None, ("b", 443)),
    ],
)
def test_controller_addresses(stated, published, http, https):
    assert controller_addresses.front(stated, published, secure=True) == Front(
        http and Endpoint(*http), Endpoint(*https)
    )


@pytest.mark.parametrize("stated", [None, ",", "ftp://a", "a:0", "a:99999", "a/path", "http://only-plain"])
def test_an_unusable_address_names_the_annotation(stated):
    excuse = controller_addresses.front(stated, [], secure=True)
    assert excuse.reason == "NoAddress"
    assert "routekeeper.io/probe-address" in excuse.message
