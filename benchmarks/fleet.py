"""The objects that the benchmarks fill a cluster with."""

import asyncio
import itertools
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from benchmarks import api
from benchmarks.api import Json
from routekeeper.lab import Lab, objects

CLASS = "haproxy"
NAMESPACES = 50
TTL = 30
_GATEWAY_API = "gateway.networking.k8s.io/v1"


@contextmanager
def fresh_lab() -> Iterator[Lab]:
    with Lab(data_planes=False, audit=False) as lab:
        lab.apply(ingress_class())
        create(lab, (objects.manifest("v1", "Namespace", namespace_of(n)) for n in range(NAMESPACES)))
        yield lab


def ingress_class() -> Json:
    return objects.ingress_class(CLASS, "haproxy-ingress.github.io/controller")


def namespace_of(number: int) -> str:
    return f"team-{number % NAMESPACES}"


def _placed(body: Json, number: int) -> Json:
    body["metadata"]["namespace"] = namespace_of(number)
    return body


def upstream_name(number: int) -> str:
    return f"api-{number}.partner.test"


def publish_upstreams(lab: Lab, numbers: Iterable[int]) -> None:
    """Each has a name and an address of its own."""
    lab.dns.set_many({upstream_name(n): [f"198.18.{1 + n // 250 % 250}.{1 + n % 250}"] for n in numbers}, TTL)


def route(number: int, scheme: str = "http", **external: object) -> Json:
    rules = [{"external": {"url": f"{scheme}://{upstream_name(number)}", **external}}]
    hosts = [f"shop-{number}.example.com"]
    return _placed(
        objects.external_route(f"route-{number}", ingressClassName=CLASS, hosts=hosts, rules=rules), number
    )


def endpoints(number: int, revision: int = 0) -> list[Json]:
    return [
        {
            "addresses": [f"10.{128 + (revision + replica) % 100}.{number // 250 % 250}.{1 + number % 250}"],
            "conditions": {"ready": True, "serving": True, "terminating": False},
            "targetRef": {"kind": "Pod", "name": f"app-{number}-{revision + replica}"},
        }
        for replica in range(2)
    ]


def application(number: int) -> list[Json]:
    """A healthy Service, EndpointSlice and Ingress. There are no Pods, so the Service has no selector."""
    name = f"app-{number}"
    labels = {"labels": {"app.kubernetes.io/name": name}}
    service = objects.manifest(
        "v1", "Service", name, labels, spec={"ports": [{"name": "http", "port": 80, "targetPort": 8080}]}
    )
    slice_ = objects.manifest(
        "discovery.k8s.io/v1",
        "EndpointSlice",
        name,
        {"labels": {"kubernetes.io/service-name": name}},
        addressType="IPv4",
        ports=[{"name": "http", "port": 8080}],
        endpoints=endpoints(number),
    )
    annotations = {"haproxy-ingress.github.io/timeout-server": "30s"}
    ingress = objects.ingress(name, f"{name}.example.com", name, 80, CLASS, annotations=annotations)
    return [_placed(each, number) for each in (service, slice_, ingress)]


def gateway() -> list[Json]:
    listener = {
        "name": "http",
        "protocol": "HTTP",
        "port": 80,
        "allowedRoutes": {"namespaces": {"from": "All"}},
    }
    spec = {"gatewayClassName": "edge", "listeners": [listener]}
    return [
        objects.manifest(
            _GATEWAY_API, "GatewayClass", "edge", spec={"controllerName": "example.com/gateway"}
        ),
        _placed(objects.manifest(_GATEWAY_API, "Gateway", "edge", spec=spec), 0),
    ]


def on_gateway(body: Json) -> Json:
    """An application's Ingress as the HTTPRoute that does the same. Its other objects stay as they are."""
    if body["kind"] != "Ingress":
        return body
    name = body["metadata"]["name"]
    rule = {
        "matches": [{"path": {"type": "PathPrefix", "value": "/"}}],
        "backendRefs": [{"name": name, "port": 80}],
        "timeouts": {"request": "30s"},
    }
    parent = {"name": "edge", "namespace": namespace_of(0)}
    spec = {"parentRefs": [parent], "hostnames": [body["spec"]["rules"][0]["host"]], "rules": [rule]}
    return objects.manifest(
        _GATEWAY_API, "HTTPRoute", name, {"namespace": body["metadata"]["namespace"]}, spec=spec
    )


def applications(numbers: Iterable[int]) -> Iterator[Json]:
    return itertools.chain.from_iterable(map(application, numbers))


def create(lab: Lab, bodies: Iterable[Json]) -> None:
    async def create_all() -> None:
        async with api.Api(lab.admin_kubeconfig) as client:
            await api.for_each(bodies, client.create)

    asyncio.run(create_all())


async def until_ready(client: api.Api, since: str, count: int) -> None:
    waiting = count
    seen: set[bytes] = set()
    async for line in client.watch(api.ROUTES, since):
        if (
            b'"reason":"Ready"' in line
            and (name := line.partition(b'"name":"route-')[2][:8].partition(b'"')[0]) not in seen
        ):
            seen.add(name)
            if (waiting := waiting - 1) == 0:
                return
