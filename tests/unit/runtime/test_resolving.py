from routekeeper.probe.dns import Answer
from routekeeper.runtime import resolving


def follow(*answers):
    state = resolving._Name()
    for answer in answers:
        state.resolution = resolving._merged(state, answer)
        yield state.resolution


def test_a_failure_takes_no_address_away():
    both = ("192.0.2.1", "2001:db8::1")
    _, failed, half = follow(Answer(both), Answer(missing=True), Answer(("192.0.2.2",), error="no reply"))
    assert (failed.addresses, bool(failed.error)) == (both, True)
    assert half.addresses == ("192.0.2.2", "2001:db8::1")


def test_a_name_that_rotates_settles_only_a_few_times():
    seen = list(follow(*(Answer((f"192.0.2.{number}",)) for number in range(1, 30))))
    assert len({each.addresses for each in seen}) == 29
    assert len({each.settled for each in seen}) == 4
