"""Routes that wait for an operator to start: from its launch until the last one is Ready."""

import asyncio
import statistics
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import orjson

from benchmarks import api, fleet, measure, template
from benchmarks.api import Json
from routekeeper.cluster import views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.dialects import registry
from routekeeper.dialects.contract import route_spec
from routekeeper.lab import Lab
from routekeeper.lab.process import Process
from routekeeper.planning import offline, plan, status

COMMANDS = {
    "floor": ["benchmarks.floor"],
    "routekeeper": ["routekeeper", "run", "--no-probe", "--listen", "127.0.0.1:0"],
    "textbook": ["kopf", "run", "--standalone", "--all-namespaces", "--module", "benchmarks.textbook"],
}
BASE_SIZE = 1000
SIZES = (3000, 10_000)


def compared(rounds: int) -> Json:
    """Each round runs all three, so that a machine's drift hits them alike."""
    runs: dict[str, list[Json]] = {name: [] for name in COMMANDS}
    for _ in range(rounds):
        for name, results in runs.items():
            results.append(run(name, BASE_SIZE))
    return {
        name: {figure: statistics.median(each[figure] for each in results) for figure in results[0]}
        for name, results in runs.items()
    }


def scaled() -> Json:
    return {name: {str(size): run(name, size) for size in SIZES} for name in ("floor", "routekeeper")}


def run(name: str, size: int) -> Json:
    with fleet.fresh_lab() as lab:
        fleet.publish_upstreams(lab, range(size))
        fleet.create(lab, map(fleet.route, range(size)))
        before = measure.writes(lab)
        result = asyncio.run(_time(lab, name, size))
        result["writes"] = (measure.writes(lab) - before) / size
    print(f"  {name}, {size} routes: {result}", file=sys.stderr)
    return result


async def _time(lab: Lab, name: str, size: int) -> Json:
    env = {"KUBECONFIG": str(lab.admin_kubeconfig), template.VARIABLE: str(_write_template(lab.folder))}
    async with api.Api(lab.admin_kubeconfig) as client:
        since = await client.version(api.ROUTES)
        started = time.monotonic()
        process = lab.spawn(name, [sys.executable, "-m", *COMMANDS[name]], env)
        finishing = asyncio.create_task(fleet.until_ready(client, since, size))
        ready_at = await _readiness(process) if name != "textbook" else started
        while not (await asyncio.wait([finishing], timeout=1))[0]:
            if not process.running:
                raise RuntimeError(f"{name} ended:\n{process.log()[-4000:]}")
        finishing.result()
        meter, ended = measure.Meter(process.pid), time.monotonic()
        result = {
            "wall": round(ended - started, 2),
            "from_ready": round(ended - ready_at, 2),
            "cpu": meter.cpu(),
        }
        await asyncio.sleep(1)  # Late writes count too.
        return result | {"megabytes": round(meter.megabytes(), 1)}


async def _readiness(process: Process) -> float:
    """When it has listed what there is to do. The floor says so in the operator's words."""
    while process.running and template.LISTED not in process.log():  # noqa: ASYNC110 (it is another process)
        await asyncio.sleep(0.02)
    return time.monotonic()


def _write_template(folder: Path) -> Path:
    body = fleet.route(int(template.SAMPLE_NUMBER))
    body["metadata"] |= {"namespace": template.SAMPLE_NAMESPACE, "uid": template.SAMPLE_UID, "generation": 1}
    view, ingress_class = registry.parse_manifest(body), registry.parse_manifest(fleet.ingress_class())
    assert isinstance(view, views.Resource)
    assert ingress_class
    snapshot = Snapshot([view, ingress_class])
    planned = plan.plan_route(
        view, snapshot, plan.Settings(), lambda _: route_spec.Resolution(settled=("198.18.0.1",))
    )
    path = folder / "template.json"
    path.write_bytes(
        orjson.dumps(
            [*map(offline.printable, planned.objects), status.build(planned, snapshot, datetime.now(UTC))]
        )
    )
    return path
