"""Runs jobs again and again, a few at a time, so that neither a burst nor a slow one holds up the rest."""

import asyncio
import logging
import math
from collections import deque
from collections.abc import Awaitable, Callable

_log = logging.getLogger(__name__)

# A handshake blocks the event loop for milliseconds. Starting few at once leaves room for reconciles.
_BATCH = 3
_PAUSE = 0.005
_TICK = 0.25
"""Jobs fall due together on these, as they cost far less CPU in batches than one by one."""
_SLOW_AFTER = 2.0
_RETRY_AFTER_BUG = 30.0


class Job:
    __slots__ = ("due", "slow", "stopped", "timer", "work")

    def __init__(self, work: Callable[[], Awaitable[float]]) -> None:
        self.work = work
        """Returns the seconds from its start to the next."""
        self.due = 0.0
        self.slow = False
        self.stopped = False
        self.timer: asyncio.TimerHandle | None = None


class Schedule:
    """Jobs that were slow last time may fill only three quarters of `capacity`.

    Each run first waits for `permission`.
    """

    def __init__(
        self,
        capacity: int,
        on_start: Callable[[float], None] = lambda lateness: None,
        permission: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        self._capacity, self._on_start, self._permission = capacity, on_start, permission
        self._quick: deque[Job] = deque()
        self._slow: deque[Job] = deque()
        self._running: set[asyncio.Task[None]] = set()
        self._running_slow = 0
        self._starter: asyncio.Handle | None = None
        self._closed = False

    @property
    def running(self) -> int:
        return len(self._running)

    def add(self, work: Callable[[], Awaitable[float]]) -> Job:
        """Runs it at once."""
        job = Job(work)
        job.due = asyncio.get_running_loop().time()
        self._enqueue(job)
        return job

    def remove(self, job: Job) -> None:
        job.stopped = True
        if job.timer:
            job.timer.cancel()

    def close(self) -> None:
        self._closed = True
        for task in self._running:
            task.cancel()

    def _enqueue(self, job: Job) -> None:
        job.timer = None
        (self._slow if job.slow else self._quick).append(job)
        self._wake()

    def _wake(self) -> None:
        if self._starter is None and (self._quick or self._slow):
            self._starter = asyncio.get_running_loop().call_soon(self._start_some)

    def _next(self) -> Job | None:
        if self._closed or len(self._running) >= self._capacity:
            return None
        if self._quick:
            return self._quick.popleft()
        return self._slow.popleft() if self._slow and self._running_slow < self._capacity * 3 // 4 else None

    def _start_some(self) -> None:
        self._starter = None
        started = 0
        while job := self._next():
            if job.stopped:
                continue
            self._running_slow += job.slow
            self._running.add(asyncio.create_task(self._run(job)))
            started += 1
            if started == _BATCH:
                self._starter = asyncio.get_running_loop().call_later(_PAUSE, self._start_some)
                return

    async def _run(self, job: Job) -> None:
        loop = asyncio.get_running_loop()
        if self._permission:
            await self._permission()
        started = loop.time()
        self._on_start(max(0.0, started - job.due))
        try:
            pause = await job.work()
        except Exception:
            _log.exception("A probe failed unexpectedly")
            pause = _RETRY_AFTER_BUG
        finally:
            self._running_slow -= job.slow
            self._running.discard(asyncio.current_task())
        job.slow = loop.time() - started > _SLOW_AFTER
        job.due = max(math.ceil((started + pause) / _TICK) * _TICK, loop.time())
        if not job.stopped:
            job.timer = loop.call_at(job.due, self._enqueue, job)
        self._wake()
