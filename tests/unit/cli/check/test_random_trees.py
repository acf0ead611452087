"""Seeded trees: the whole is the union of its environments, and a fix harms none of them."""

import random

import pytest

from routekeeper.lab import objects
from tests.unit.cli import trees

pytestmark = pytest.mark.usefixtures("builders")


def application(rng, name):
    """Its Service may have another name or port than its Ingress wants."""
    labels = {"app": name}
    pod = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "main", "image": "app"}]}}
    spec = {"selector": labels, "ports": [{"port": rng.choice([80, 80, 81])}]}
    return [
        objects.manifest("v1", "Service", rng.choice([name, name, f"prod-{name}"]), spec=spec),
        objects.manifest("apps/v1", "Deployment", name, spec={"template": pod}),
    ]


def route(rng, name):
    return objects.ingress(name, rng.choice(["shop.test", f"{name}.test"]), name, 80, "traefik")


def random_tree(seed):
    """Odd seeds give overlays of one base. Even ones give plain folders under a shared file."""
    rng = random.Random(seed)
    shared = [objects.ingress_class("traefik", "traefik.io/ingress-controller"), route(rng, "web")]
    is_overlaid = seed % 2
    files = {"base/shared.yaml" if is_overlaid else "shared.yaml": shared}
    if is_overlaid:
        files["base/kustomization.yaml"] = {"resources": ["shared.yaml"]}
    for number in range(rng.randint(2, 3)):
        marker = objects.manifest("v1", "Service", "own", spec={"ports": [{"port": 1000 + number}]})
        files[f"env{number}/own.yaml"] = [
            marker,
            *application(rng, "web"),
            *application(rng, "api"),
            route(rng, "api"),
        ]
        if is_overlaid:
            files[f"env{number}/kustomization.yaml"] = {"resources": ["../base", "own.yaml"]}
    return files


def findings(report):
    return {
        (environment, each["severity"], each["code"], each["object"], each["message"])
        for each in report["findings"]
        for environment in each["environments"]
    }


@pytest.mark.parametrize("seed", range(6))
def test_a_tree_is_the_union_of_its_environments_and_a_fix_adds_no_error(cli, seed):
    def check(*flags):
        return cli("check", "-f", ".", "-o", "json", *flags).json

    trees.write(random_tree(seed))
    whole = check()
    assert len(whole["environments"]) > 1
    assert findings(whole) == set().union(
        *(findings(check("--environment", each)) for each in whole["environments"])
    )

    cli("fix", "-f", ".", "--unsafe", "--write")
    before, after = (
        {each[:4] for each in findings(report) if each[1] == "error"} for report in (whole, check())
    )
    assert after <= before
