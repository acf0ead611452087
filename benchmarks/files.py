"""`routekeeper check` on files, from launch to exit."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import fleet
from benchmarks.api import Json
from routekeeper.manifests import dump

SIZES = (1, 5000, 50_000)


def run(rounds: int) -> Json:
    with tempfile.TemporaryDirectory() as folder:
        return {str(size): _median_seconds(Path(folder) / "cluster.yaml", size, rounds) for size in SIZES}


def _median_seconds(path: Path, size: int, rounds: int) -> float:
    bodies = [each for each in fleet.applications(range(size)) if each["kind"] != "EndpointSlice"]
    for body in bodies:
        if body["kind"] == "Service":
            body["spec"]["selector"] = body["metadata"]["labels"]
    path.write_text(dump.dump_all([fleet.ingress_class(), *bodies]))
    times = []
    for _ in range(rounds):
        started = time.monotonic()
        subprocess.run(
            [sys.executable, "-m", "routekeeper", "check", "-f", path], check=True, capture_output=True
        )
        times.append(time.monotonic() - started)
    return statistics.median(times)
