"""The package declares what it imports and nothing else, and `check -f` loads no client."""

import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import grimp

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def names(requirements):
    return {re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", each)[0]).lower() for each in requirements}


def test_what_is_imported_is_declared_and_nothing_else():
    graph = grimp.build_graph("routekeeper", include_external_packages=True, cache_dir=None)
    providers, product, lab = packages_distributions(), set(), set()
    for module in graph.modules - sys.stdlib_module_names:
        if not module.startswith("routekeeper"):
            importers = graph.find_modules_that_directly_import(module)
            is_for_the_lab = all(each.startswith("routekeeper.lab") for each in importers)
            (lab if is_for_the_lab else product).update(names(providers[module]))
    assert product == names(PROJECT["dependencies"])
    assert lab == names(PROJECT["optional-dependencies"]["lab"])


def test_checking_files_imports_nothing_that_talks_to_a_cluster():
    command = [sys.executable, "-X", "importtime", "-m", "routekeeper", "check", "-f", ROOT / "examples"]
    lines = subprocess.run(command, capture_output=True, text=True, check=False).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "routekeeper.diagnosis.engine" in imported
    assert not imported & {"routekeeper.kube", "kubernetes", "kopf", "aiohttp", "requests", "urllib3"}
