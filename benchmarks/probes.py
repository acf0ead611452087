"""2,000 distinct HTTPS upstreams, each probed every 30 seconds."""

import asyncio
import itertools
import socket
import ssl
import time

from benchmarks import fleet, measure, upstreams
from benchmarks.api import Json
from routekeeper.lab import Lab

SIZE = 2000
INTERVAL = 30
KEPT_SECONDS = 8 * INTERVAL
"""Long enough for every kept connection to be renewed."""
CLOSED_SECONDS = 2 * INTERVAL


def run() -> Json:
    with fleet.fresh_lab() as lab:
        fleet.publish_upstreams(lab, range(SIZE))
        fleet.create(lab, (fleet.route(n, "https", tls={"caBundle": lab.ca.pem}) for n in range(SIZE)))
        return asyncio.run(_measure(lab))


async def _measure(lab: Lab) -> Json:
    async with upstreams.serving(lab) as servers:
        operator = lab.operator(wait=False)
        meter = measure.Meter(operator.pid)
        for _ in range(300):
            await asyncio.sleep(1)
            if len(servers.visits) == SIZE:
                break
        result = {"kept": await _steady(meter, servers, KEPT_SECONDS)}
        servers.keeps_connections = False
        result["closed"] = await _steady(meter, servers, CLOSED_SECONDS)
        ended = time.monotonic()
        gaps = [b - a for times in servers.visits.values() for a, b in itertools.pairwise([*times, ended])]
        reachable = operator.metrics("routekeeper_route_condition", type="Reachable", status="True")
        assert len(reachable) == len(servers.visits) == SIZE, (len(reachable), len(servers.visits))
        result["closed"]["handshake_ms"] = await asyncio.to_thread(_bare_handshake_ms, lab)
        return result | {"latest_seconds": max(gaps) - INTERVAL, "megabytes": meter.megabytes()}


def _bare_handshake_ms(lab: Lab, count: int = 200) -> float:
    """The floor: the CPU of one handshake, back to back, with nothing around it."""
    context, started = ssl.create_default_context(cadata=lab.ca.pem), time.thread_time()
    for _ in range(count):
        with socket.create_connection((lab.address(), 443), timeout=10) as plain:
            context.wrap_socket(plain, server_hostname=fleet.upstream_name(0)).close()
    return 1000 * (time.thread_time() - started) / count


async def _steady(meter: measure.Meter, servers: upstreams.Upstreams, seconds: float) -> Json:
    await asyncio.sleep(INTERVAL)
    before = servers.handshakes
    percent = await asyncio.to_thread(meter.percent_over, seconds)
    return {"percent": percent, "handshake_rate": (servers.handshakes - before) / seconds}
