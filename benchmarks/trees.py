"""`check` on a tree of kustomize overlays, against kustomize's own builds of them."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks import files, fleet
from benchmarks.api import Json
from routekeeper.lab import programs
from routekeeper.manifests import dump

SIZES = (50, 500)
_APPLICATIONS = 20


def run() -> Json:
    return {str(size): _measure(size) for size in SIZES}


def _measure(size: int) -> Json:
    kustomize = programs.program("kustomize")
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        _write(root / "base", {"resources": ["all.yaml"]})
        (root / "base/all.yaml").write_text(
            dump.dump_all([fleet.ingress_class(), *files.applications(_APPLICATIONS)])
        )
        overlays = [root / "overlays" / f"site-{number}" for number in range(size)]
        for each in overlays:
            _write(each, {"resources": ["../../base"], "labels": [{"pairs": {"site": each.name}}]})
        check = [sys.executable, "-m", "routekeeper", "check", "-f", str(root)]
        return {
            "kustomize": _timed([[kustomize, "build", each] for each in overlays], kustomize.parent),
            "check": _timed([check], kustomize.parent),
        }


def _write(folder: Path, kustomization: Json) -> None:
    folder.mkdir(parents=True)
    (folder / "kustomization.yaml").write_text(dump.dump(kustomization))


def _timed(commands: Sequence[Sequence[str | Path]], path: Path) -> Json:
    def cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    started, before = time.monotonic(), cpu()
    for command in commands:
        subprocess.run(command, check=True, capture_output=True, env=os.environ | {"PATH": str(path)})
    return {"wall": time.monotonic() - started, "cpu": cpu() - before}
