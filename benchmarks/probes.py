"""2,000 distinct HTTPS upstreams, each probed every 30 seconds."""

import asyncio
import itertools
import time

from benchmarks import fleet, measure, upstreams
from benchmarks.api import Json
from routekeeper.lab import Lab

SIZE = 2000
INTERVAL = 30
MEASURED_SECONDS = 3 * INTERVAL


def run() -> Json:
    with fleet.fresh_lab() as lab:
        fleet.publish_upstreams(lab, range(SIZE))
        fleet.create(lab, (fleet.route(n, "https", tls={"caBundle": lab.ca.pem}) for n in range(SIZE)))
        return asyncio.run(_measure(lab))


async def _measure(lab: Lab) -> Json:
    async with upstreams.serving(lab) as visits:
        operator = lab.operator(wait=False)
        meter = measure.Meter(operator.pid)
        for _ in range(300):
            await asyncio.sleep(1)
            if len(visits) == SIZE:
                break
        await asyncio.sleep(INTERVAL)
        percent = await asyncio.to_thread(meter.percent_over, MEASURED_SECONDS)
        ended = time.monotonic()
        gaps = [b - a for times in visits.values() for a, b in itertools.pairwise([*times, ended])]
        reachable = operator.metrics("routekeeper_route_condition", type="Reachable", status="True")
        assert len(reachable) == len(visits) == SIZE, (len(reachable), len(visits))
        return {"percent": percent, "latest_seconds": max(gaps) - INTERVAL, "megabytes": meter.megabytes()}
