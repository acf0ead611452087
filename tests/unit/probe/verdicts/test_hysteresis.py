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
