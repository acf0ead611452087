"""One healthy HTTPRoute on a Gateway, and ways to spoil it."""

from routekeeper.diagnosis import survey
from tests.unit.diagnosis import clusters as c

GROUP = "gateway.networking.k8s.io"
TRAEFIK = "traefik.io/gateway-controller"
ENVOY = "gateway.envoyproxy.io/gatewayclass-controller"
OTHER = "example.com/gateway"
HTTP = {"name": "http", "protocol": "HTTP", "port": 80}
HTTPS = {"name": "https", "protocol": "HTTPS", "port": 443, "tls": {"certificateRefs": [{"name": "web-tls"}]}}
PASSTHROUGH = {"name": "tls", "protocol": "TLS", "port": 443, "tls": {"mode": "Passthrough"}}
EVERYONE = {"allowedRoutes": {"namespaces": {"from": "All"}}}
TO_WEB = {"backendRefs": [{"name": "web", "port": 80}]}


def gateway(*listeners, name="web", namespace="shop", annotations=None, status=None, **spec):
    spec = {"gatewayClassName": "web", "listeners": list(listeners) or [HTTP]} | spec
    return c.manifest("Gateway", name, annotations, namespace, spec=spec, status=status)


def route(
    *rules, kind="HTTPRoute", name="web", on=({},), hosts=("shop.example.com",), created=None, status=None
):
    """`on` has what each parentRef says besides the name `web`."""
    spec = {
        "parentRefs": [{"name": "web"} | each for each in on],
        "hostnames": list(hosts),
        "rules": list(rules) or [TO_WEB],
    }
    return c.manifest(kind, name, created=created, spec=spec, status=status)


def to(name="web", port=80, **ref):
    return {"backendRefs": [{"name": name, "port": port} | ref]}


def at(path, type_="PathPrefix", **match):
    return {"matches": [{"path": {"type": type_, "value": path}} | match]}


def filtered(type_, **settings):
    key = "urlRewrite" if type_ == "URLRewrite" else type_[0].lower() + type_[1:]
    return {"filters": [{"type": type_, key: settings}]}


def grant(namespace, from_kind="HTTPRoute", to_kind="Service", from_namespace="shop", **target):
    source = {"group": GROUP, "kind": from_kind, "namespace": from_namespace}
    spec = {"from": [source], "to": [{"group": "", "kind": to_kind} | target]}
    return c.manifest("ReferenceGrant", namespace=namespace, spec=spec)


def traefik(*flags):
    entry_points = ("--entrypoints.web.address=:80/tcp", "--entryPoints.websecure.address=:443")
    return c.install("traefik:v3.7.1", "--providers.kubernetesgateway", *entry_points, *flags)


def scene(*changes, controller=ENVOY):
    """The healthy objects with these added, or in the place of those of the same name."""
    base = [
        c.manifest("GatewayClass", spec={"controllerName": controller}),
        gateway(),
        route(),
        c.service(),
        c.workload(),
        c.secret("web-tls", "tls.crt", "tls.key"),
    ]

    def identity(body):
        kind = "Route" if body["kind"].endswith("Route") else body["kind"]
        return kind, body["metadata"].get("namespace"), body["metadata"]["name"]

    return list({identity(each): each for each in (*base, *changes)}.values())


def findings(bodies, **options):
    return survey.survey(c.snapshot_of(bodies, **options), None).findings


def verdict(*changes, controller=ENVOY, without=(), **options):
    """The errors and warnings, such as "NoMatchingParent RouteConflict?". A warning ends in ?."""
    bodies = [each for each in scene(*changes, controller=controller) if each["kind"] not in without]
    marks = {"error": "", "warning": "?"}
    found = (each for each in findings(bodies, **options) if each.severity in marks)
    return " ".join(sorted({each.code + marks[each.severity] for each in found}))
