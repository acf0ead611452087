"""What one namespace can cost the others: a crowded host, and a route at the limits."""

import asyncio
import gc
import time

from benchmarks import api, fleet, large_cluster, measure
from benchmarks.api import Json
from routekeeper.cli import main
from routekeeper.cluster import views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.dialects import registry
from routekeeper.lab import Lab, condition, eventually, objects
from routekeeper.planning import changes, offline

CLASS = "crowded"
CLASS_OBJECT = objects.ingress_class(CLASS, "traefik.io/ingress-controller")
_BYSTANDERS = 100
_LEASE = ("Lease", "routekeeper", "default")


def run(size: int = 1000) -> Json:
    own, shared = _crowd(size, on_one_host=False), _crowd(size, on_one_host=True)
    return {
        "size": size,
        "own_hosts": own,
        "one_host": shared,
        "planning": planning(),
        "applying": _applying(),
    }


def route(number: int, host: str) -> Json:
    rules = [{"path": f"/p{number}", "external": {"url": "http://partner.test"}}]
    body = objects.external_route(f"route-{number}", ingressClassName=CLASS, hosts=[host], rules=rules)
    body["metadata"]["namespace"] = fleet.namespace_of(number)
    return body


def _prepare(lab: Lab) -> None:
    """The lab has Traefik's CRDs. No Traefik serves the class, so the cores are the operator's."""
    lab.dns.set_many({"partner.test": ["198.18.0.9"]}, fleet.TTL)
    lab.apply(CLASS_OBJECT)
    fleet.create(
        lab, (objects.manifest("v1", "Namespace", fleet.namespace_of(n)) for n in range(fleet.NAMESPACES))
    )


def _until_ready(lab: Lab, count: int) -> None:
    def ready() -> int:
        return sum(condition(each, "Ready").get("status") == "True" for each in lab.list("ExternalRoute"))

    eventually(lambda: ready() == count, f"{count} routes to be Ready", timeout=1800)


def _crowd(size: int, *, on_one_host: bool) -> Json:
    routes = [
        route(n, "shop.example.com" if on_one_host else f"shop-{n}.example.com") for n in range(size + 1)
    ]
    with Lab(audit=False) as lab:
        _prepare(lab)
        fleet.create(lab, routes[:-1])
        with lab.operator("--no-probe", kubeconfig=lab.admin_kubeconfig) as operator:
            meter = measure.Meter(operator.pid)
            _until_ready(lab, size)
            meter.wait_until_quiet()
            cpu = meter.cpu()
            last = lab.create(routes[-1])["metadata"]
            lab.wait_for("ExternalRoute", last["name"], last["namespace"])
            meter.wait_until_quiet()
            return {"cpu": cpu, "one_more": meter.cpu() - cpu}


def _at_the_limits() -> Json:
    rules = [{"path": f"/p{n}" if n else "/", "external": {"url": "http://198.18.0.9"}} for n in range(50)]
    hosts = [f"{'a' * n}h{n:02}.example.com" for n in range(50)]
    body = objects.external_route(
        "big", ingressClassName=CLASS, tls={"secretName": "tls"}, hosts=hosts, rules=rules
    )
    body["metadata"] |= {"namespace": "default"}
    return body


def planning() -> dict[str, float]:
    """For each controller, the CPU seconds to plan the route and compare its children, once these exist."""
    gc.set_threshold(main.ALLOCATIONS_PER_COLLECTION)
    body = _at_the_limits()
    body["metadata"]["uid"] = "uid"
    seconds = {}
    for name in (name for name, dialect in registry.DIALECTS.items() if dialect.reads_ingresses):
        view = registry.parse_manifest(body)
        assert isinstance(view, views.Resource)
        ingress_class = objects.ingress_class(CLASS, "example.com/any", {"routekeeper.io/controller": name})
        snapshot = Snapshot(filter(None, (view, registry.parse_manifest(ingress_class))), live=True)
        for child in filter(None, map(registry.parse_manifest, offline.plan_route(view, snapshot).objects)):
            snapshot.put(child)
        started = time.process_time()
        changes.changes(offline.plan_route(view, snapshot), snapshot)
        seconds[name] = round(time.process_time() - started, 2)
    return seconds


def _applying() -> Json:
    flags = ("--no-probe", "--leader-elect", f"--lease-name={_LEASE[1]}", f"--lease-namespace={_LEASE[2]}")
    with Lab(audit=False) as lab:
        _prepare(lab)
        fleet.create(lab, (route(n, f"shop-{n}.example.com") for n in range(_BYSTANDERS)))
        with (
            lab.operator(*flags, kubeconfig=lab.admin_kubeconfig),
            lab.operator(*flags, kubeconfig=lab.admin_kubeconfig),
        ):
            _until_ready(lab, _BYSTANDERS)
            before = lab.get(*_LEASE)["spec"].get("leaseTransitions", 0)
            restores = asyncio.run(_restores_while_applied(lab))
            handovers = lab.get(*_LEASE)["spec"].get("leaseTransitions", 0) - before
        children = len(lab.get("ExternalRoute", "big", "default")["status"]["children"])
    return {"restore_ms": restores, "handovers": handovers, "children": children}


async def _restores_while_applied(lab: Lab) -> Json:
    def apply() -> None:
        lab.create(_at_the_limits())
        lab.wait_for("ExternalRoute", "big", "default", timeout=600)

    children = lab.list("Service", None, "routekeeper.io/route")
    async with api.Api(lab.admin_kubeconfig) as client:
        return await large_cluster.restore_during(client, children, asyncio.to_thread(apply))
