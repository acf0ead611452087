"""What the watches that Kopf runs and our own have in common."""

import asyncio
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field

import aiohttp

from routekeeper.cluster.kinds import Kind
from routekeeper.cluster.views import View

PAGE_SIZE = 500
WATCH_SECONDS = 30
"""The API server ends each watch after this long. One that outlasts it by much has silently died."""
WATCH_GRACE = 10
_LONG_READ = 64 * 1024
_BUSY_LINES_A_SECOND = 50


@dataclass(eq=False)
class Stream:
    """One list and watch: a kind, in one namespace or in all."""

    kind: Kind
    namespace: str | None
    is_settled: bool = False
    """It has been listed, or found to be absent or forbidden."""
    last_contact: float | None = None
    """When it was last listed or its watch opened, by the wall clock. None while it is not being watched."""
    version: int = 0
    """The newest resourceVersion that it has delivered."""
    listed_version: int = 0
    staged: list[View] = field(default_factory=list)
    """The objects of a list whose last page has not come yet."""


async def lines_of(content: aiohttp.StreamReader, pause: float = 0) -> AsyncIterator[bytes]:
    """Yields the lines of a watch, which may be longer than aiohttp's own reader allows.

    On a busy watch, lines gather for `pause` seconds between reads. A quiet one is not delayed, or objects of
    other kinds would be judged without what was created just before them.
    """
    unfinished, is_busy, count, since = b"", False, 0, time.monotonic()
    async for chunk in content.iter_any():
        *lines, unfinished = (unfinished + chunk).split(b"\n")
        for line in filter(None, lines):
            yield line
        count += len(lines)
        if (elapsed := time.monotonic() - since) >= 1:
            is_busy, count, since = count / elapsed >= _BUSY_LINES_A_SECOND, 0, time.monotonic()
        if pause and is_busy and len(chunk) < _LONG_READ:
            await asyncio.sleep(pause)
