"""`check` against kube-linter and `istioctl analyze`, where those are on PATH: time, memory and faults found."""

import json
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks import files, fleet, measure
from benchmarks.api import Json
from routekeeper.manifests import dump

_CASES = Path(__file__).parents[1] / "tests/cases"


class Tool(NamedTuple):
    command: list[str]
    """The file is added at the end."""
    findings: Callable[[Json], set[tuple[str, str]]]
    """From its JSON output: each warning or error, as its code and its object."""


def _of_check(report: Json) -> set[tuple[str, str]]:
    return {(each["code"], each["object"]) for each in report["findings"] if each["severity"] != "info"}


def _of_kube_linter(report: Json) -> set[tuple[str, str]]:
    return {(each["Check"], each["Object"]["K8sObject"]["Name"]) for each in report.get("Reports") or ()}


def _of_istioctl(report: Json) -> set[tuple[str, str]]:
    return {(each["code"], each.get("origin", "")) for each in report["all"] if each["level"] != "Info"}


_TOOLS = {
    "routekeeper": Tool(
        [sys.executable, "-m", "routekeeper", "check", "--complete", "-o", "json", "-f"], _of_check
    ),
    # The check that is left out would download schemas.
    "kube-linter": Tool(
        ["kube-linter", "lint", "--add-all-built-in", "--exclude", "schema-validation", "--format", "json"],
        _of_kube_linter,
    ),
    "istioctl": Tool(
        ["istioctl", "analyze", "--use-kube=false", "--all-namespaces", "-o", "json"], _of_istioctl
    ),
}


def run(rounds: int) -> Json:
    pairs = [
        (each.with_name(each.name.replace(".fixed", "")), each)
        for each in sorted(_CASES.rglob("*.fixed.yaml"))
    ]
    results: Json = {}
    with tempfile.TemporaryDirectory() as folder:
        large = Path(folder) / "cluster.yaml"
        large.write_text(dump.dump_all([fleet.ingress_class(), *files.applications(files.COMPARED)]))
        for name, tool in _TOOLS.items():
            if not shutil.which(tool.command[0]):
                print(f"  {name} is not on PATH", file=sys.stderr)
                continue
            runs = [measure.command([*tool.command, str(large)]) for _ in range(rounds)]
            results[name] = {
                "wall": statistics.median(each.wall for each in runs),
                "megabytes": statistics.median(each.megabytes for each in runs),
                "found": sum(
                    bool(_findings(tool, broken) - _findings(tool, fixed)) for broken, fixed in pairs
                ),
                "faults": len(pairs),
            }
    return results


def _findings(tool: Tool, file: Path) -> set[tuple[str, str]]:
    printed = json.loads(measure.command([*tool.command, str(file)]).output or "{}")
    return (
        tool.findings(printed if isinstance(printed, dict) else {"all": printed or []}) if printed else set()
    )
