import asyncio

from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import Key
from routekeeper.probe.transport.dns import Answer
from routekeeper.runtime import resolving
from routekeeper.runtime.reconcilers.work_queue import WorkQueue
from routekeeper.runtime.watch.cache import Cache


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


def test_a_name_that_a_gateway_dials_keeps_its_ttl_among_very_many_others(monkeypatch):
    async def answer(name):
        return Answer(("192.0.2.1",), ttl=5)

    async def delays():
        cache = Cache(Snapshot(), WorkQueue())
        resolver = resolving.Resolver(cache)
        with cache.tracking(Key("ExternalRoute", "a", "ingresses")):
            for name in ("late.test", "other.test", *(f"{number}.test" for number in range(1000))):
                resolver.look_up(name)
        with cache.tracking(Key("ExternalRoute", "a", "gateway")):
            resolver.look_up_closely("close.test")
        running = asyncio.create_task(resolver.run())
        for _ in range(10):
            await asyncio.sleep(0)
        resolver.look_up_closely("late.test")
        running.cancel()
        now = asyncio.get_running_loop().time()
        return [
            resolver._names[name].timer.when() - now for name in ("close.test", "late.test", "other.test")
        ]

    monkeypatch.setattr(resolving.dns, "look_up", answer)
    close, late, other = asyncio.run(delays())
    assert max(close, late) <= 5 + 2 < other
