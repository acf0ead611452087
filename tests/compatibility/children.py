"""The kinds, names and marks of what `render` prints. A new name would replace an object that is serving."""

import json
import re

import yaml

from tests.compatibility import commands

CONTROLLERS = (
    *("gateway", "traefik", "traefik-nginx", "alb", "contour", "f5-nginx", "gke"),
    *("haproxy-ingress", "haproxytech", "ingress-nginx", "kong"),
)

_TRUSTED = {"caBundle": (commands.INPUTS / "ca.pem").read_text()}
_API = {"service": {"name": "api", "port": 80}}
_TLS = {"tls": {"secretName": "shop-tls"}}
_PASSTHROUGH = {"tls": {"mode": "Passthrough"}}
_LONG_NAME = "a.route-with-a-name-of-the-greatest-length-that-the-api-takes-0"


def _external(url="http://api.example.net", **fields):
    return {"external": {"url": url, **fields}}


def _route(*rules, name="shop", **spec):
    return name, {"hosts": ["shop.example.com"], "rules": list(rules)} | spec


ROUTES = {
    "services": _route(
        _API,
        {"path": "/v1/orders/", "service": {"name": "api", "port": "http"}},
        _API | {"path": "/health", "pathType": "Exact"},
    ),
    "own hosts": _route(_API, _API | {"path": "/admin", "hosts": ["b.example.com", "a.example.com"]}),
    "wildcard": _route(_API, hosts=["*.example.com"]),
    "long name": _route(_API | {"path": "/" + "Long_" * 20}, name=_LONG_NAME),
    "tls": _route(_API, _API | {"path": "/api"}, **_TLS),
    "tls without redirect": _route(_API, tls={"secretName": "shop-tls", "redirect": False}),
    "issuer": _route(_API, annotations={"cert-manager.io/cluster-issuer": "acme"}, **_TLS),
    "stripped service": _route(_API | {"path": "/api", "stripPrefix": True}),
    "name": _route(_external(), _API | {"path": "/api"}),
    "addresses": _route(
        _external("http://192.0.2.7:8080"),
        _external("http://[2001:db8::7]", hostHeader="api.example.net") | {"path": "/six"},
    ),
    "base path": _route(_external("http://api.example.net/v2") | {"path": "/api", "stripPrefix": True}),
    "timeout and host": _route(_external(preserveHost=True) | {"timeout": "5s"}),
    "public roots": _route(_external("https://api.example.net")),
    "ca bundle": _route(_external("https://api.example.net:8443", tls=_TRUSTED), **_TLS),
    "unverified": _route(_external("https://api.example.net", tls={"insecureSkipVerify": True})),
    "grpc": _route(_external(protocol="GRPC"), **_TLS),
    "passthrough to a service": _route(_API, **_PASSTHROUGH),
    "passthrough to an address": _route(_external("https://192.0.2.7"), **_PASSTHROUGH),
    "fence": _route(_external(), _external("http://localhost") | {"path": "/private"}),
}


def _manifest(api_version, kind, name, **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields}


def _surroundings():
    listeners = [
        {"name": "http", "protocol": "HTTP", "port": 80},
        {
            "name": "https",
            "protocol": "HTTPS",
            "port": 443,
            "tls": {"certificateRefs": [{"name": "shop-tls"}]},
        },
        {"name": "tls", "protocol": "TLS", "port": 9443, "tls": {"mode": "Passthrough"}},
    ]
    gateways = "gateway.networking.k8s.io/v1"
    return [
        _manifest("v1", "Service", "api", spec={"ports": [{"name": "http", "port": 80}]}),
        _manifest(gateways, "GatewayClass", "web", spec={"controllerName": "traefik.io/gateway-controller"}),
        _manifest(gateways, "Gateway", "web", spec={"gatewayClassName": "web", "listeners": listeners}),
    ]


def rendered(controller, title):
    """The exit code, the reasons for refusals, and each child with its marks."""
    name, spec = ROUTES[title]
    if controller == "gateway":
        place, flags = {"parentRefs": [{"name": "web"}]}, ""
    else:
        place, flags = {"ingressClassName": "web"}, f"--controller web={controller}"
    route = _manifest("routekeeper.io/v1alpha1", "ExternalRoute", name, spec=spec | place)
    files = {"route.yaml": yaml.safe_dump_all([route, *_surroundings()])}
    result = commands.run(f"render -f route.yaml -n store -o json {flags}", files)
    found = {"result": [f"exit {result.code}", *re.findall(rf"store/{name}: ([A-Z]\w+): ", result.err)]}
    for child in json.loads(result.out)["items"]:
        metadata = child["metadata"]
        name = metadata["name"]
        if title == "public roots" and child["kind"] in ("Secret", "ConfigMap"):
            # The hash is of the roots, which change with each release of certifi.
            name = re.sub("[0-9a-f]{8,}$", "HASH", name)
        marks = [
            *(f"{key}={value}" for key, value in metadata.get("labels", {}).items()),
            *(f"{key}: {value}" for key, value in metadata.get("annotations", {}).items() if _is_mark(key)),
        ]
        found[f"{child['apiVersion']} {child['kind']} {name}"] = marks
    return found


def _is_mark(key):
    """The other annotations configure the controller, and the dialects' own tests judge those."""
    return key.startswith("routekeeper.io/")
