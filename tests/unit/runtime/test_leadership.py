import asyncio
import math

import pytest

from routekeeper.runtime.leader import lease
from routekeeper.runtime.leader.leadership import Leadership, NotLeadingError, clock


async def write(leadership, answered):
    async with leadership.writing():
        await answered.wait()


def test_no_write_starts_without_leadership_or_after_its_deadline():
    async def scenario():
        leadership, answered = Leadership(), asyncio.Event()
        answered.set()
        with pytest.raises(NotLeadingError):
            await write(leadership, answered)
        leadership.hold_until(clock() + 60)
        await write(leadership, answered)
        leadership.hold_until(clock() - 1)
        with pytest.raises(NotLeadingError):
            await write(leadership, answered)

    asyncio.run(scenario())


def test_an_unanswered_write_lasts_as_long_as_leadership_does():
    async def scenario():
        leadership = Leadership()
        leadership.hold_until(clock() + 0.2)
        pending = asyncio.create_task(write(leadership, asyncio.Event()))
        await asyncio.sleep(0)
        leadership.hold_until(clock() + 60)
        await asyncio.sleep(0.3)
        assert not pending.done()
        leadership.hold_until(clock())
        with pytest.raises(NotLeadingError):
            await pending

    asyncio.run(scenario())


def test_resigning_waits_for_answers_and_a_late_renewal_does_not_undo_it():
    async def scenario():
        leadership, answered = Leadership(), asyncio.Event()
        leadership.hold_until(math.inf)
        pending = asyncio.create_task(write(leadership, answered))
        await asyncio.sleep(0)
        assert not await leadership.resign(0.02)
        answered.set()
        assert await leadership.resign(60)
        await pending
        leadership.hold_until(math.inf)
        assert not leadership.is_held

    asyncio.run(scenario())


def test_a_shard_is_named_by_its_set_of_namespaces():
    assert lease.default_name(["a", "b"]) == lease.default_name(["b", "a"])
    assert len({lease.default_name(names) for names in ([], ["a"], ["ab"], ["a", "b"])}) == 4
