"""A probe must ask for a path that its own rule takes, or a neighbour's answer would vouch for it."""

import pytest

from routekeeper.lab import objects
from routekeeper.probe.targets import route_checks
from tests import planning

HOST = "shop.test"
ADDRESS = {"routekeeper.io/probe-address": "192.0.2.1"}


def route(name, **rule):
    return objects.external_route(name, ingressClassName="web", hosts=[HOST], rules=[rule])


def exact_ingress(path):
    body = objects.ingress("theirs", HOST, "api", 80, "web", path)
    body["spec"]["rules"][0]["http"]["paths"][0]["pathType"] = "Exact"
    return body


@pytest.mark.parametrize("dialect", ["ingress-nginx", "traefik"])
@pytest.mark.parametrize(
    ("neighbour", "health", "asked"),
    [
        (route("other", path="/api", service={"name": "api", "port": 80}), {}, "/"),
        (route("other", pathType="Exact", service={"name": "api", "port": 80}), {}, "/routekeeper-probe"),
        (exact_ingress("/"), {}, "/routekeeper-probe"),
        (exact_ingress("/health"), {"path": "/healthz"}, "/healthz"),
        (route("other", path="/health", service={"name": "api", "port": 80}), {"path": "/health"}, "/"),
    ],
)
def test_the_path_avoids_neighbours(dialect, neighbour, health, asked):
    web = objects.ingress_class("web", "example.com/any", {"routekeeper.io/controller": dialect, **ADDRESS})
    snapshot = planning.cluster(dialect, web, neighbour)
    planned = planning.converge(
        snapshot, route("shop", external={"url": "http://api.test"}, healthCheck=health)
    )
    [check] = route_checks.checks_for(planned, snapshot)
    assert check.client.path == asked


def test_a_crowded_host_is_not_read_whole():
    others = [route(f"other-{n}", path=f"/p{n}", service={"name": "api", "port": 80}) for n in range(50)]
    snapshot = planning.cluster("traefik", *others)
    planned = planning.converge(snapshot, route("shop", path="/shop", external={"url": "http://api.test"}))
    with snapshot.tracing() as reads:
        route_checks.checks_for(planned, snapshot)
    assert ("route-path", HOST, "shop") in reads
    assert not [term for term in reads if term[-1] == HOST]
