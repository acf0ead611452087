"""What a relay adds to a request through Traefik, and the memory of its Pods."""

import asyncio
import statistics
import time

import aiohttp

from benchmarks import measure
from benchmarks.api import Json
from routekeeper.lab import Lab, objects

_REQUESTS = 2000
_FORMS = {"native": "Never", "relayed": "Always"}


def run() -> Json:
    with Lab(audit=False) as lab, lab.kubelet() as kubelet:
        partner, namespace, plane = lab.upstream(), lab.namespace("relay"), lab.traefik
        lab.operator("--relay", "--no-probe", kubeconfig=lab.admin_kubeconfig)
        rule = {
            "external": {"url": partner.url, "tls": {"caBundle": lab.ca.pem}},
            "requestHeaders": {"set": [{"name": "X-Env", "value": "prod"}]},
        }
        for name, relay in _FORMS.items():
            spec = {"ingressClassName": "traefik", "hosts": [f"{name}.test"], "relay": relay, "rules": [rule]}
            lab.apply(objects.external_route(name, **spec), namespace)
            lab.wait_for("ExternalRoute", name, namespace)
            plane.expect(f"{name}.test", upstream=partner.name)
        times = asyncio.run(_milliseconds(plane.address))
        pods = [
            sum(measure.tree_megabytes(each.pid) for each in pod.processes) for pod in kubelet.pods.values()
        ]
    return {
        name: {"p50": statistics.median(own), "p99": measure.percentile(own, 0.99)}
        for name, own in times.items()
    } | {"megabytes": max(pods)}


async def _milliseconds(address: str) -> dict[str, list[float]]:
    """One request at a time, to each form in turn, over a connection that stays open."""
    times: dict[str, list[float]] = {name: [] for name in _FORMS}
    async with aiohttp.ClientSession(f"http://{address}", raise_for_status=True) as session:
        for _ in range(_REQUESTS):
            for name, own in times.items():
                started = time.perf_counter()
                async with session.get("/", headers={"Host": f"{name}.test"}) as reply:
                    await reply.read()
                own.append(1000 * (time.perf_counter() - started))
    return times
