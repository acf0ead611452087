"""A heavy object's pass leaves the event loop free, and misses no change that is made while it runs."""

import asyncio
import threading

import pytest

from routekeeper.cluster import kinds
from routekeeper.cluster.snapshot import Index, Snapshot
from routekeeper.cluster.views import Key
from routekeeper.runtime.reconcilers import passes as passes_module
from routekeeper.runtime.reconcilers.passes import Passes
from routekeeper.runtime.reconcilers.work_queue import WorkQueue
from routekeeper.runtime.watch.cache import Cache

ROUTE = Key("ExternalRoute", "default", "big")


class World:
    def __init__(self):
        self.queue = WorkQueue()
        self.cache = Cache(Snapshot(), self.queue)
        self.passes = Passes(self.cache, self.queue)

    def put(self, kind, name, **spec):
        return self.cache.learn(kind, {"metadata": {"namespace": "default", "name": name}, "spec": spec})


@pytest.fixture
def world():
    return World()


def service_names(snapshot):
    return snapshot.memo(("names",), lambda: [each.name for each in snapshot.services()])


def test_a_change_during_a_pass_is_not_seen_by_it_but_by_the_next_and_queues_the_object(world):
    has_started, may_end = threading.Event(), threading.Event()

    def wait_then_read(snapshot):
        has_started.set()
        assert may_end.wait(10)
        return service_names(snapshot)

    async def change():
        await asyncio.to_thread(has_started.wait)
        world.put(kinds.SERVICE, "new")
        world.cache.learn_gone(old)
        may_end.set()

    async def reconcile():
        async with world.passes.in_thread(ROUTE):
            first, _ = await asyncio.gather(world.passes.run(ROUTE, wait_then_read), change())
            return first, len(world.queue), await world.passes.run(ROUTE, service_names)

    old = world.put(kinds.SERVICE, "old")
    assert asyncio.run(reconcile()) == (["old"], 1, ["new"])


def test_what_a_pass_read_through_a_memo_or_on_the_loop_queues_it_later(world):
    def look_up():
        world.cache.snapshot.note(("dns", "a.test"))
        return asyncio.get_running_loop()

    async def reconcile():
        async with world.passes.in_thread(ROUTE):
            await world.passes.run(ROUTE, lambda _: world.passes.on_loop(look_up)())
            await world.passes.run(ROUTE, service_names, extend=True)
        world.put(kinds.ENDPOINTS, "unread")
        assert len(world.queue) == 0
        for change in (lambda: world.put(kinds.SERVICE, "new"), lambda: world.cache.touch(("dns", "a.test"))):
            change()
            assert len(world.queue) == 1
            world.queue.done(await world.queue.take())

    asyncio.run(reconcile())


def test_an_index_that_a_pass_was_the_first_to_read_is_followed(world):
    index = Index(frozenset([kinds.SERVICE.name]), lambda view: [("initial", view.name[0])])

    async def reconcile():
        async with world.passes.in_thread(ROUTE):
            await world.passes.run(ROUTE, lambda snapshot: snapshot.filed_by(index, ("initial", "n")))

    asyncio.run(reconcile())
    world.put(kinds.SERVICE, "new")
    assert len(world.queue) == 1


def test_an_object_is_heavy_if_it_is_large_or_was_slow(world, monkeypatch):
    world.put(kinds.EXTERNAL_ROUTE, ROUTE.name, hosts=[f"h{n}.test" for n in range(50)], rules=[{}] * 50)
    assert world.passes.is_heavy(ROUTE)
    world.put(kinds.EXTERNAL_ROUTE, ROUTE.name, hosts=["h.test"], rules=[{}] * 50)
    assert not world.passes.is_heavy(ROUTE)
    for limit, is_heavy in ((-1, True), (60, False)):
        monkeypatch.setattr(passes_module, "_SLOW", limit)
        asyncio.run(world.passes.run(ROUTE, service_names))
        world.passes.reconciled(ROUTE)
        assert world.passes.is_heavy(ROUTE) is is_heavy
