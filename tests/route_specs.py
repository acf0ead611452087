"""Specs that must be accepted, and specs that must be rejected with these words."""

from routekeeper.lab import Authority, objects

CA = Authority().pem
URL = "https://api.example.net"
SERVICE = {"name": "api", "port": 80}
FROM_SECRET = {"secretKeyRef": {"name": "upstream-key", "key": "token"}}
PASSTHROUGH = {"mode": "Passthrough"}


def route(*rules, name="shop", **spec):
    spec = {"ingressClassName": "web", "hosts": ["shop.example.com"], "rules": list(rules)} | spec
    return objects.external_route(name, **{key: value for key, value in spec.items() if value is not None})


def external(url=URL, **fields):
    return {"external": {"url": url, **fields}}


def with_header(**header):
    return external() | {"requestHeaders": {"set": [header]}}


VALID = {
    "minimal": route(external()),
    "empty blocks": route(external(tls={}) | {"healthCheck": {}}, tls={}),
    "everything": route(
        external(
            f"{URL}:8443/v2/",
            hostHeader="api.example.net:8443",
            tls={"serverName": "a.internal", "caBundle": CA},
        )
        | {"stripPrefix": True, "timeout": "1m30s", "path": "/v1.0/"}
        | {"healthCheck": {"path": "/health?full=1", "interval": "1.5s", "expectStatus": [200, 204]}},
        {"path": "/api", "service": {"name": "api", "port": "http"}},
        {
            "path": "/api",
            "pathType": "Exact",
            "hosts": ["*.example.org", "a.example.org"],
            "service": SERVICE,
        },
        external("http://198.51.100.7", preserveHost=True),
        external("http://[2001:db8::7]:65535", protocol="GRPC") | {"path": "/pkg.Service"},
        tls={"secretName": "shop.tls", "redirect": False},
        annotations={"cert-manager.io/cluster-issuer": "acme"},
    ),
    "passthrough": route(external("https://198.51.100.7"), tls=PASSTHROUGH),
    "hosts on rules only": route(external("https://API.Example.net.") | {"hosts": ["a.test"]}, hosts=None),
    "odd long name": route(external() | {"path": "/" + "x" * 255}, name="9." + "a--b" * 15 + "c"),
}

INVALID = {
    "no rules": (route(), "at least 1"),
    "no hosts": (route(external(), hosts=None), "hosts on every rule"),
    "long name": (route(external(), name="a" * 64), "at most 63 characters"),
    "class and gateway": (route(external(), parentRefs=[{"name": "gateway"}]), "not both"),
    "no backend": (route({"path": "/"}), "exactly one of external and service"),
    "two backends": (route(external() | {"service": SERVICE}), "exactly one of external and service"),
    "same path twice": (route(external(), {"service": SERVICE}), "same hosts, path and pathType"),
    "unknown field": (route(external(hostheader="x")), "unknown field"),
    "unknown protocol": (route(external(protocol="HTTPS")), "HTTP1"),
    "host with scheme": (route(external(), hosts=["https://shop.test"]), "no scheme"),
    "host in capitals": (route(external(), hosts=["Shop.test"]), "lower-case"),
    "host is an address": (route(external(), hosts=["192.0.2.1"]), "not an IP address"),
    "inner wildcard": (route(external(), hosts=["a.*.test"]), "may start with *."),
    **{
        f"url {url!r}": (route(external(url)), "http:// or https://")
        for url in (
            "api.example.net",
            "ftp://api.example.net",
            "https://user:pw@api.example.net",
            f"{URL}:0",
            f"{URL}:65536",
            f"{URL}/?q=1",
            f"{URL}/a b",
            f"{URL}\n",
            "https://\u212a.example.net",
        )
    },
    "url climbs": (route(external(f"{URL}/v2/..")), ". or .. segments"),
    **{
        f"path {path!r}": (route(external() | {"path": path}), "must start with /")
        for path in ("api", "", "/api/(.*)", "//", "/a;b", '/a"', "/a\n")
    },
    "host header with a newline": (route(external(hostHeader="a\nb: c")), "must be a host"),
    "host header and preserve": (route(external(hostHeader="a.test", preserveHost=True)), "not both"),
    "server name with code": (route(external(tls={"serverName": "a) verify none"})), "must be a DNS name"),
    "tls on http": (route(external("http://a.test", tls={})), "https://"),
    "ca and skip": (route(external(tls={"caBundle": CA, "insecureSkipVerify": True})), "not both"),
    "ca in base64": (route(external(tls={"caBundle": "LS0tLS1CRUdJTg=="})), "not base64"),
    "ca with a key": (route(external(tls={"caBundle": CA + "-----BEGIN PRIVATE KEY-----"})), "private key"),
    "timeout without a unit": (route(external() | {"timeout": "30"}), "with a unit"),
    "timeout of zero": (route(external() | {"timeout": "0s"}), "from 1ms"),
    "interval too short": (route(external() | {"healthCheck": {"interval": "10ms"}}), "from 1s"),
    "quoted port": (route({"service": {"name": "api", "port": "80"}}), "without quotes"),
    "port out of range": (route({"service": {"name": "api", "port": 70000}}), "from 1 to 65535"),
    "passthrough path": (route(external() | {"path": "/a"}, tls=PASSTHROUGH), "path /"),
    "passthrough secret": (route(external(), tls=PASSTHROUGH | {"secretName": "s"}), "no secretName"),
    "passthrough host": (route(external(hostHeader="a.test"), tls=PASSTHROUGH), "no hostHeader"),
    "passthrough base path": (route(external(f"{URL}/v2"), tls=PASSTHROUGH), "no base path"),
    **{
        name: (route(rule), words)
        for name, (rule, words) in {
            "backends and external": (external() | {"backends": [external()]}, "backends or redirect"),
            "only a backup": ({"backends": [external() | {"backup": True}]}, "no backup"),
            "all weights zero": ({"backends": [external() | {"weight": 0}]}, "weight above 0"),
            "backup with a weight": (
                {"backends": [external(), external() | {"backup": True, "weight": 1}]},
                "no weight",
            ),
            "backend of two sorts": ({"backends": [external() | {"service": SERVICE}]}, "exactly one of"),
            "redirect with a query": ({"redirect": {"url": f"{URL}/?a=1"}}, "no credentials, query"),
            "redirect with a timeout": ({"redirect": {"url": URL}, "timeout": "1s"}, "reaches no backend"),
            "two CAs": (external(tls={"caBundle": CA, "caBundleFrom": FROM_SECRET}), "neither caBundle"),
            "CA from nowhere": (external(tls={"caBundleFrom": {}}), "exactly one of configMapKeyRef"),
            "header without a value": (with_header(name="A"), "exactly one of value"),
            "header of two values": (
                with_header(name="A", value="1", valueFrom=FROM_SECRET),
                "exactly one of value",
            ),
            "header with a newline": (with_header(name="A", value="1\r\nB: 2"), "one line"),
            "header named Host": (with_header(name="host", value="a"), "external.hostHeader"),
        }.items()
    },
    "passthrough to http": (route(external("http://a.test"), tls=PASSTHROUGH), "https://"),
}
