"""Steady churn with names that never repeat, so that anything kept per name would pile up."""

import asyncio
import statistics
import sys
import time

from benchmarks import api, fleet, measure, upstreams
from benchmarks.api import Json
from routekeeper.lab import Lab
from routekeeper.lab.operators import Operator

POPULATION = 200
TURNOVER_A_SECOND = 3
SAMPLE_EVERY = 10


def run(minutes: float) -> Json:
    """For each reading, its median over each quarter of the run."""
    steps = int(minutes * 60 * TURNOVER_A_SECOND)
    with fleet.fresh_lab() as lab:
        fleet.publish_upstreams(lab, range(steps))
        samples = asyncio.run(_churn(lab, lab.operator(), steps))
    quarter = len(samples) // 4
    quarters = [samples[part * quarter : (part + 1) * quarter] for part in range(4)]
    return {"minutes": minutes, "routes": steps} | {
        figure: [statistics.median(each[figure] for each in part) for part in quarters]
        for figure in samples[0]
    }


def _members(lab: Lab, number: int) -> list[Json]:
    """A probed route and an application. Every fifth application lacks its Service."""
    route = fleet.route(number, "https", tls={"caBundle": lab.ca.pem})
    return [route, *fleet.application(number)[number % 5 == 0 :]]


async def _churn(lab: Lab, operator: Operator, steps: int) -> list[Json]:
    samples = []
    async with api.Api(lab.admin_kubeconfig) as client, upstreams.serving(lab):
        started = time.monotonic()
        for step in range(steps):
            await asyncio.sleep(started + step / TURNOVER_A_SECOND - time.monotonic())
            for body in _members(lab, step):
                await client.create(body)
            if step >= POPULATION:
                middle = step - POPULATION // 2
                patch = {"endpoints": fleet.endpoints(middle, revision=1)}
                await client.send("PATCH", api.path_of(fleet.application(middle)[1]), patch)
                for body in _members(lab, step - POPULATION):
                    await client.send("DELETE", api.path_of(body))
            if step % (SAMPLE_EVERY * TURNOVER_A_SECOND) == 0:
                samples.append(await asyncio.to_thread(_sample, operator))
                print(f"  soak: {samples[-1]}", file=sys.stderr)
    return samples


def _sample(operator: Operator) -> Json:
    meter, series = measure.Meter(operator.pid), operator.metrics()
    return {
        "megabytes": meter.megabytes("VmRSS"),
        "tasks": next(each.value for each in series if each.name == "routekeeper_asyncio_tasks"),
        "sockets": meter.sockets(),
        "series": len(series),
    }
