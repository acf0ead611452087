"""`check` and `fix` on broken Ingresses, whose fixes must each be tried before they are offered."""

import json
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.api import Json
from routekeeper.lab import objects

SIZES = (400, 1600)


def _service(name: str) -> list[Json]:
    labels = {"app": name}
    pod = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "main", "image": "app"}]}}
    return [
        objects.manifest("v1", "Service", name, spec={"selector": labels, "ports": [{"port": 80}]}),
        objects.manifest("apps/v1", "Deployment", name, spec={"template": pod}),
    ]


def _on_one_host(size: int) -> list[Json]:
    return [objects.ingress(f"i{n}", "shop.test", f"web{n}", 80, path=f"/p{n}") for n in range(size)]


def _in_one_ingress(size: int) -> list[Json]:
    first, *others = _on_one_host(size)
    first["spec"]["rules"] += [rule for each in others for rule in each["spec"]["rules"]]
    return [first]


_SHAPES: dict[str, Callable[[int], list[Json]]] = {"one Ingress": _in_one_ingress, "one host": _on_one_host}


def run() -> Json:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "cluster.json"
        return {shape: [_cpu_seconds(path, shape, size) for size in SIZES] for shape in _SHAPES}


def _cpu_seconds(path: Path, shape: str, size: int) -> float:
    renamed = [each for n in range(size) for each in _service(f"prod-web{n}")]
    path.write_text("\n".join(map(json.dumps, [*renamed, *_SHAPES[shape](size)])))
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    for command in (["check"], ["fix", "--unsafe"]):
        arguments = [
            sys.executable,
            "-m",
            "routekeeper",
            *command,
            "--complete",
            "-o",
            "json",
            "-f",
            str(path),
        ]
        found = json.loads(subprocess.run(arguments, check=False, capture_output=True).stdout)["findings"]
        if sum("fix" in each for each in found) != size:
            raise RuntimeError(f"{command[0]} did not offer a fix for every Service")
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before
