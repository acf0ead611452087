"""An operator over 5,000 each of Ingresses, Services and EndpointSlices: restart, idle, churn and restores."""

import asyncio
import itertools
import statistics
import subprocess
import sys
import time
from collections.abc import Awaitable

import orjson

from benchmarks import api, fleet, measure, template
from benchmarks.api import Json
from routekeeper.lab import Lab, eventually
from routekeeper.lab.operators import Operator

SIZE = 5000
RESTORED_ROUTES = 200
BULK_ROUTES = 3000
UPDATES_A_SECOND, CHURN_SECONDS = 100, 30
IDLE_SECONDS = 60


def run(rounds: int) -> Json:
    with fleet.fresh_lab() as lab:
        fleet.publish_upstreams(lab, range(RESTORED_ROUTES + BULK_ROUTES))
        fleet.create(lab, fleet.applications(range(SIZE)))
        operator = lab.operator("--no-probe")
        measure.Meter(operator.pid).wait_until_quiet()
        eventually(lambda: _judged(operator) == SIZE)
        restarts = [_restart(lab, operator) for _ in range(rounds)]
        result = {figure: statistics.median(each[figure] for each in restarts) for figure in restarts[0]}
        meter = measure.Meter(operator.pid)
        result["idle_percent"] = meter.percent_over(IDLE_SECONDS)
        result["scrape_ms"] = statistics.median(_scrape(operator) for _ in range(11))

        writes, cpu = measure.writes(lab), meter.cpu()
        seconds = asyncio.run(_churn(lab))
        result["churn_percent"] = 100 * (meter.cpu() - cpu) / seconds
        result["churn_rate"] = UPDATES_A_SECOND * CHURN_SECONDS / seconds
        result["churn_writes"] = measure.writes(lab) - writes

        fleet.create(lab, map(fleet.route, range(RESTORED_ROUTES)))
        meter.wait_until_quiet()
        return result | asyncio.run(_restores(lab, operator))


def _judged(operator: Operator) -> int:
    lines = operator.get("/metrics").text.splitlines()
    return sum('kind="Ingress"' in line and 'type="Ready",status="True"' in line for line in lines)


def _restart(lab: Lab, operator: Operator) -> Json:
    writes = measure.writes(lab)
    operator.stop()
    starts = operator.log().count(template.LISTED)
    meter = measure.Meter(operator.start(wait=False).pid)
    # Judging begins at once, so a slow poll of /readyz would count some of it.
    for _ in range(6000):
        time.sleep(0.01)
        if operator.log().count(template.LISTED) > starts:
            break
    synced = meter.cpu()
    meter.wait_until_quiet()
    result = {"synced_cpu": synced, "judged_cpu": meter.cpu(), "megabytes": meter.megabytes()}
    assert _judged(operator) == SIZE
    return result | {"restart_writes": measure.writes(lab) - writes, "import_cpu": _import_cpu()}


def _import_cpu() -> float:
    modules = "time, routekeeper.cli.main, routekeeper.runtime.operator"
    script = f"import gc; gc.disable(); import {modules}; print(time.process_time())"
    return float(subprocess.check_output([sys.executable, "-c", script]))


def _scrape(operator: Operator) -> float:
    started = time.monotonic()
    assert operator.get("/metrics").status == 200
    return 1000 * (time.monotonic() - started)


async def _churn(lab: Lab) -> float:
    """Replaces one of a slice's two endpoints, as a rollout does."""
    async with api.Api(lab.admin_kubeconfig) as client:
        started = time.monotonic()

        async def update(number: int) -> None:
            await asyncio.sleep(started + number / UPDATES_A_SECOND - time.monotonic())
            path = api.path_of(fleet.application(number)[1])
            await client.send("PATCH", path, {"endpoints": fleet.endpoints(number, revision=1)})

        await api.for_each(range(UPDATES_A_SECOND * CHURN_SECONDS), update)
        return time.monotonic() - started


async def _restores(lab: Lab, operator: Operator) -> Json:
    async with api.Api(lab.admin_kubeconfig) as client:
        listed = await client.send("GET", "/api/v1/services?labelSelector=routekeeper.io/route")
        children = [each | {"apiVersion": "v1", "kind": "Service"} for each in listed["items"]]

        async def scrape_without_pause() -> None:
            for _ in range(500):
                await asyncio.to_thread(_scrape, operator)

        result = {
            "restore_ms": await restore_during(client, children, asyncio.sleep(15)),
            "restore_scraping_ms": await restore_during(client, children, scrape_without_pause()),
        }
        backlog = asyncio.create_task(
            fleet.until_ready(client, await client.version(api.ROUTES), BULK_ROUTES)
        )
        numbers = range(RESTORED_ROUTES, RESTORED_ROUTES + BULK_ROUTES)
        # Far more at once than the operator writes, so that a backlog builds up.
        creation = api.for_each(map(fleet.route, numbers), client.create, at_once=32)
        result["restore_flood_ms"] = await restore_during(client, children, creation)
        result["restore_bulk_ms"] = await restore_during(client, children, backlog)
        return result


async def restore_during(client: api.Api, children: list[Json], load: Awaitable[None]) -> Json:
    """Deletes one child after another. Each time runs from the answer to the DELETE to the new one's event."""
    added: dict[str, asyncio.Future[float]] = {}

    async def notice(since: str) -> None:
        async for line in client.watch("/api/v1/services", since):
            if line.startswith(b'{"type":"ADDED"') and (
                waiter := added.pop(orjson.loads(line)["object"]["metadata"]["name"], None)
            ):
                waiter.set_result(time.monotonic())

    watching = asyncio.create_task(notice(await client.version("/api/v1/services")))
    loading = asyncio.ensure_future(load)
    times, answers = [], []
    for child in itertools.cycle(children):
        added[child["metadata"]["name"]] = back = asyncio.get_running_loop().create_future()
        asked = time.monotonic()
        await client.send("DELETE", api.path_of(child))
        deleted = time.monotonic()
        answers.append(1000 * (deleted - asked))
        times.append(1000 * (await asyncio.wait_for(back, 60) - deleted))
        await asyncio.sleep(0.02)
        if loading.done():
            break
    watching.cancel()
    await loading
    return {
        "p50": statistics.median(times),
        "p99": measure.percentile(times, 0.99),
        "longest": max(times),
        "delete_p99": measure.percentile(answers, 0.99),
        "samples": len(times),
    }
