"""The awkward shapes of a cluster, at one size and at ten times that: the operator's CPU until it is quiet."""

import asyncio
import sys
from collections.abc import Callable, Iterator

from benchmarks import api, fleet, measure, tenants
from benchmarks.api import Json
from routekeeper.lab import Lab, objects, traefik

SIZES = (500, 5000)
COMPARED = 5000
_HEAVY_PODS, _HEAVY_BYTES = 1000, 250_000
_CHANGES_PER_ROUTE = 0.2


def _crowded_host(size: int) -> list[Json]:
    return [tenants.CLASS_OBJECT, *(tenants.route(n, "shop.example.com") for n in range(size))]


def _crowded_namespace(size: int) -> list[Json]:
    """Every fifth Ingress names a Service that is missing."""
    bodies = [each for n in range(size) for each in fleet.application(n)[2 if n % 5 == 0 else 0 :]]
    return [each | {"metadata": each["metadata"] | {"namespace": "team-0"}} for each in bodies]


def _as_ingress_route(body: Json) -> Json:
    if body["kind"] != "Ingress":
        return body
    name, namespace = body["metadata"]["name"], body["metadata"]["namespace"]
    rule = {"kind": "Rule", "match": f"Host(`{name}.example.com`)", "services": [{"name": name, "port": 80}]}
    return objects.manifest(
        "traefik.io/v1alpha1", "IngressRoute", name, {"namespace": namespace}, spec={"routes": [rule]}
    )


def _mixed(size: int) -> Iterator[Json]:
    yield from fleet.gateway()
    for number in range(size):
        bodies = fleet.application(number)
        yield from (
            bodies,
            map(fleet.on_gateway, bodies),
            map(_as_ingress_route, bodies),
            [fleet.route(number)],
        )[number % 4]


async def _change_services(lab: Lab, size: int) -> None:
    async with api.Api(lab.admin_kubeconfig) as client:

        async def add_port(number: int) -> None:
            ports = [{"name": "http", "port": 80, "targetPort": 8080}, {"name": "metrics", "port": 9090}]
            await client.send(
                "PATCH", f"/api/v1/namespaces/team-0/services/app-{number}", {"spec": {"ports": ports}}
            )

        await api.for_each(range(1, size, round(1 / _CHANGES_PER_ROUTE)), add_port)


def _cost(bodies: list[Json], routes: int, then: Callable[[Lab], object] = lambda _: None) -> Json:
    with fleet.fresh_lab() as lab:
        lab.install_crds(traefik.crds())
        lab.dns.set_many({"partner.test": ["198.18.0.9"]}, fleet.TTL)
        fleet.publish_upstreams(lab, range(routes))
        fleet.create(lab, bodies)
        operator = lab.operator("--no-probe", kubeconfig=lab.admin_kubeconfig)
        meter = measure.Meter(operator.pid)
        meter.wait_until_quiet()
        then(lab)
        meter.wait_until_quiet()
        result = {"cpu": meter.cpu(), "megabytes": meter.megabytes()}
        lines = operator.get("/metrics").text.splitlines()
        judged = sum(
            line.startswith("routekeeper_route_condition{") and 'type="Ready"' in line for line in lines
        )
    if judged != routes:
        raise RuntimeError(f"the operator has judged {judged} of {routes} routes")
    print(f"  {routes} routes: {result}", file=sys.stderr)
    return result


def run() -> Json:
    def crowded_namespace(size: int) -> Json:
        return _cost(_crowded_namespace(size), size, lambda lab: asyncio.run(_change_services(lab, size)))

    return {
        "one crowded host": [_cost(_crowded_host(size), size) for size in SIZES],
        "one crowded namespace, with broken routes and changing Services": list(
            map(crowded_namespace, SIZES)
        ),
        "a mix of four kinds": [_cost(list(_mixed(size)), size) for size in SIZES],
    }


def by_kind() -> Json:
    """The same applications behind Ingresses and behind HTTPRoutes, from launch until each has its report."""
    bodies = list(fleet.applications(range(COMPARED)))
    on_gateway = [*fleet.gateway(), *map(fleet.on_gateway, bodies)]
    return {"Ingress": _cost(bodies, COMPARED), "HTTPRoute": _cost(on_gateway, COMPARED)}


def heavy_pods() -> Json:
    metadata = {"namespace": "team-0", "annotations": {"example.com/notes": "x" * _HEAVY_BYTES}}
    spec = {"containers": [{"name": "main", "image": "app"}]}
    account = objects.manifest("v1", "ServiceAccount", "app", {"namespace": "team-0"})
    pods = (objects.manifest("v1", "Pod", f"pod-{n}", metadata, spec=spec) for n in range(_HEAVY_PODS))
    return _cost([account, *pods], 0)
