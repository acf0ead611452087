import asyncio
import time
from types import SimpleNamespace

import aiohttp
import pytest

from routekeeper.cluster import kinds
from routekeeper.lab.process import free_port
from routekeeper.runtime.telemetry.server import Server
from routekeeper.runtime.watch.streams import Stream


@pytest.mark.parametrize(
    ("is_listed", "watch_age", "healthz", "readyz"),
    [
        (False, None, 200, 503),
        (True, 35, 200, 200),
        (True, None, 200, 200),
        (True, 60, 200, 503),
        (True, 130, 503, 503),
    ],
    ids=["starting", "watching", "kind absent", "watch overdue", "watch dead"],
)
def test_health_follows_the_worst_watch(is_listed, watch_age, healthz, readyz):
    streams = {
        "good": Stream(kinds.SERVICE, "a", is_settled=True, last_contact=time.time()),
        "other": Stream(kinds.SERVICE, "b", is_listed, watch_age and time.time() - watch_age),
    }
    port = free_port()
    config = SimpleNamespace(listen=("127.0.0.1", port))

    async def ask():
        server = Server(SimpleNamespace(config=config, cache=SimpleNamespace(streams=streams)))
        await server.start()
        async with aiohttp.ClientSession(f"http://127.0.0.1:{port}") as session:
            answers = [await session.get(path) for path in ("/healthz", "/readyz")]
            statuses = [answer.status for answer in answers]
            assert all(["Service" in await answer.text() for answer in answers if answer.status != 200])
        await server.stop()
        return statuses

    assert asyncio.run(ask()) == [healthz, readyz]
