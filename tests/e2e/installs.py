"""The objects of the two installs, as kustomize and Helm build them."""

import os
import subprocess
from pathlib import Path

import yaml

from routekeeper.lab import programs

DEPLOY = Path(__file__).parents[2] / "deploy"


def run(program, *arguments, **options):
    result = subprocess.run(
        [programs.program(program), *arguments], capture_output=True, text=True, **options
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def load(text):
    return [body for body in yaml.load_all(text, yaml.CSafeLoader) if body]


def kustomize(folder):
    return load(run("kubectl", "kustomize", folder))


def overlay(folder, base, components=(), **fields):
    """A user's own kustomization on top of deploy/."""
    settings = {
        "resources": [os.path.relpath(DEPLOY / base, folder)],
        "components": [os.path.relpath(DEPLOY / "components" / name, folder) for name in components],
    }
    (folder / "kustomization.yaml").write_text(yaml.safe_dump(settings | fields))
    return folder


def helm(values=None, release="routekeeper", namespace="routekeeper-system"):
    arguments = [
        "template",
        release,
        DEPLOY / "chart",
        "-n",
        namespace,
        "--kube-version=1.29.0",
        "--skip-tests",
    ]
    return load(run("helm", *arguments, "-f", "-", input=yaml.safe_dump(values or {})))


def grant(lab, release, namespace="routekeeper-system", **values):
    """Applies the ServiceAccount and rights that the chart gives for these values. Returns the account."""
    kinds = ("ServiceAccount", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding")
    rights = [
        body
        for body in helm({"crds": {"enabled": False}} | values, release, namespace)
        if body["kind"] in kinds
    ]
    lab.apply(rights)
    return f"{namespace}/{rights[0]['metadata']['name']}"


def twin_account(lab, name):
    """Another ServiceAccount with exactly the shipped one's rights."""
    for kind in ("RoleBinding", "ClusterRoleBinding"):
        for binding in lab.list(kind, "routekeeper-system", "app.kubernetes.io/instance=routekeeper"):
            subjects = [{"kind": "ServiceAccount", "namespace": "routekeeper-system", "name": name}]
            metadata = {"name": f"{binding['metadata']['name']}-{name}"}
            lab.apply(binding | {"metadata": metadata, "subjects": subjects}, "routekeeper-system")
    return f"routekeeper-system/{name}"
