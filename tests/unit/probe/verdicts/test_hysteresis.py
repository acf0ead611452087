import pytest

from routekeeper.probe.verdicts.hysteresis import Debounced
from tests.unit.probe.examples import RESULTS


@pytest.mark.parametrize(
    ("options", "results", "states"),
    [
        ({}, "x+", "x+"),
        ({}, "+xx+xxx+", "++++++x+"),
        ({}, "+x.x.x", "+++++x"),
        ({}, "+???", "+++?"),
        ({}, "xnxnxnnn", "xxxxxxxn"),
        ({"was_true": True}, "xx+", "..+"),
        ({"was_true": True}, "xxx", "..x"),
        ({"grace": 5}, "nnnnnn+", ".....n+"),
        ({"grace": 5}, "nnnn+", "....+"),
        ({"grace": 0.5}, "nnn", "..n"),
        ({"grace": 5}, "x", "x"),
        ({"grace": 5}, "+nnnnn", "+++++n"),
    ],
)
def test_states_after_one_result_a_second(options, results, states):
    debounced, seen = Debounced(**options), []
    for age, result in enumerate(results):
        debounced.add(RESULTS[result], age)
        seen.append(debounced.state)
    assert seen == [RESULTS[state] for state in states]


def truths(results, **options):
    debounced, seen, changes = Debounced(**options), "", 0
    for age, result in enumerate(results):
        changes += debounced.add(RESULTS[result], age)
        seen += {True: "+", False: "x", None: "."}[debounced.state and debounced.state.holds]
    return seen, changes


@pytest.mark.parametrize("cycle", ["+xxxxx", "+x", "++x", "+xx", "+x+n", "+" * 7 + "x" * 7])
def test_a_flapping_hop_stays_false_without_further_writes_until_ten_successes(cycle):
    results = (cycle * 100)[: 100 // len(cycle) * len(cycle)]
    seen, changes = truths(results + "+" * 10)
    assert set(seen[40:-1]) == {"x"}
    assert seen[-1] == "+"
    assert changes <= 8


@pytest.mark.parametrize("results", [("+" * 9 + "x") * 10, "+xx" + "+" * 20 + "xx" + "+" * 20 + "xx+"])
def test_a_few_lost_requests_are_not_flapping(results):
    assert set(truths(results)[0]) == {"+"}


def test_a_route_that_is_loading_is_not_flapping():
    assert truths("nn+nn+nn++", grace=10)[0][-1] == "+"


def test_flapping_outlasts_a_restart():
    assert truths("++x" + "+" * 10, is_flapping=True)[0] == ".." + "x" * 10 + "+"
