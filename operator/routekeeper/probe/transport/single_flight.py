"""Lets many checks use one request: those that ask while it runs, and those that ask soon after."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Hashable
from typing import Any, Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class SingleFlight(Generic[K, V]):
    def __init__(self) -> None:
        self._running: dict[K, asyncio.Task[V]] = {}
        self._done: dict[K, tuple[float, V]] = {}

    def __len__(self) -> int:
        return len(self._done)

    def recent(self, key: K, since: float) -> V | None:
        """Returns the last result for the key, if it came after `since` on the monotonic clock."""
        ended, value = self._done.get(key, (0.0, None))
        return value if ended > since else None

    def start(self, key: K, work: Callable[[], Coroutine[Any, Any, V]]) -> asyncio.Task[V]:
        """Starts the work unless it is running. Await the task with `asyncio.shield`, as others may share it."""
        if key not in self._running:
            self._running[key] = asyncio.create_task(self._run(key, work))
        return self._running[key]

    async def get(self, key: K, since: float, work: Callable[[], Coroutine[Any, Any, V]]) -> V:
        value = self.recent(key, since)
        return await asyncio.shield(self.start(key, work)) if value is None else value

    async def _run(self, key: K, work: Callable[[], Coroutine[Any, Any, V]]) -> V:
        try:
            value = await work()
            self._done[key] = time.monotonic(), value
            return value
        finally:
            del self._running[key]

    def sweep(self, before: float) -> None:
        self._done = {key: entry for key, entry in self._done.items() if entry[0] > before}

    def cancel(self) -> None:
        for task in self._running.values():
            task.cancel()
