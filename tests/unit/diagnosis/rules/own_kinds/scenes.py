"""A healthy route of each kind that belongs to one controller, and ways to spoil it. Specs are written in YAML."""

import yaml

from routekeeper.diagnosis import survey
from routekeeper.dialects import registry
from routekeeper.explain import tracing, urls
from tests.unit.diagnosis import clusters as c

HOST = "shop.example.com"
GATEWAY = "Gateway.networking.istio.io"
TRAEFIK_FLAGS = (
    "--providers.kubernetescrd",
    "--entrypoints.web.address=:8000",
    "--entrypoints.websecure.address=:8443",
    "--entrypoints.websecure.http.tls.certresolver=acme",
    "--certificatesresolvers.acme.acme.tlschallenge=true",
)
_HEALTHY = {
    "IngressRoute": f"routes: [{{match: 'Host(`{HOST}`)', services: [{{name: web, port: 80}}]}}]",
    "Route": f"host: {HOST}, to: {{name: web}}, port: {{targetPort: http}}",
    "VirtualService": f"hosts: [{HOST}], gateways: [web], http: [{{route: [{{destination: {{host: web}}}}]}}]",
    GATEWAY: "selector: {app: gateway}, servers: [{port: {number: 80, protocol: HTTP}, hosts: ['*.example.com']}]",
    "HTTPProxy": f"virtualhost: {{fqdn: {HOST}}}, routes: [{{services: [{{name: web, port: 80}}]}}]",
    "VirtualServer": f"host: {HOST}, upstreams: [{{name: u, service: web, port: 80}}],"
    " routes: [{path: /, action: {pass: u}}]",
    "VirtualServerRoute": f"host: {HOST}, upstreams: [{{name: u, service: api, port: 80}}],"
    " subroutes: [{path: /api, action: {pass: u}}]",
}


def make(kind, changes="", name="web", namespace="shop", status=None, **options):
    """The healthy object of this kind, with these top-level fields of its spec replaced. A null removes one."""
    spec = yaml.safe_load(f"{{{_HEALTHY.get(kind, '')}}}") | yaml.safe_load(f"{{{changes}}}")
    spec = {key: value for key, value in spec.items() if value is not None}
    body = c.manifest(kind, name, namespace=namespace, spec=spec, status=status, **options)
    return body | {"kind": registry.KINDS[kind].api_name}


def traefik(*flags, version="v3.7.1", base=TRAEFIK_FLAGS):
    return c.install(f"traefik:{version}", *base, *flags)


def istio():
    return [make(GATEWAY), c.install("istio/proxyv2:1.26.2", name="gateway")]


def scene(*objects):
    """These objects, of which a later replaces an earlier, with the Services web and api and their Pods."""
    api = c.service(name="api", selector={"app": "api"}), c.workload(name="api", labels={"app": "api"})
    listed = (c.service(), c.workload(), *api, *objects)
    return list(
        {(each["kind"], *map(each["metadata"].get, ("namespace", "name"))): each for each in listed}.values()
    )


def findings(*objects, **options):
    return survey.survey(c.snapshot_of(scene(*objects), **options), None).findings


def verdict(*objects, **options):
    """Such as "ServiceNotFound blog:NoMatchingParent?". A warning ends in ?, and a name other than web comes first."""
    marks = {"error": "", "warning": "?"}
    found = (each for each in findings(*objects, **options) if each.severity in marks)
    return " ".join(
        sorted({f"{e.object.name}:{e.code}{marks[e.severity]}".removeprefix("web:") for e in found})
    )


def on_cluster(*objects):
    ready = [c.endpoint_slice(ready=True), c.endpoint_slice(ready=True)]
    ready[1]["metadata"] |= {"name": "api-1", "labels": {"kubernetes.io/service-name": "api"}}
    return verdict(*ready, *objects, live=True)


def explain(url, *objects, **options):
    url = f"http://{HOST}{url}" if url.startswith("/") else url
    return tracing.explain(c.snapshot_of(scene(*objects), **options), urls.parse(url))


def answer(url, *objects, **options):
    """The name of the Service that explain says answers, with ? if it is unsure. None where the request fails."""
    found = explain(url, *objects, **options)
    if found.state == "failed":
        return None
    return (found.backend.service if found.backend else "") + "?" * (found.state == "unknown")
