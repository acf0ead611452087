"""For each kind, a spec that sends shop.test/api, or all of its TLS, to port 80 of the Service web."""

WEB = {"name": "web", "port": 80}
UPSTREAMS = [{"name": "u", "service": "web", "port": 80}]
PATH = {"path": "/api", "pathType": "Prefix", "backend": {"service": {"name": "web", "port": {"number": 80}}}}

SPECS = {
    "Ingress": {"rules": [{"host": "shop.test", "http": {"paths": [PATH]}}]},
    "ExternalRoute": {"hosts": ["shop.test"], "rules": [{"path": "/api", "service": WEB}]},
    "HTTPRoute": {
        "hostnames": ["shop.test"],
        "parentRefs": [{"name": "g"}],
        "rules": [{"matches": [{"path": {"value": "/api"}}], "backendRefs": [WEB]}],
    },
    "TLSRoute": {"hostnames": ["shop.test"], "rules": [{"backendRefs": [WEB]}]},
    "IngressRouteTCP": {
        "tls": {"passthrough": True},
        "routes": [{"match": "HostSNI(`shop.test`)", "services": [WEB]}],
    },
    "Route": {"host": "shop.test", "path": "/api", "to": {"name": "web"}, "port": {"targetPort": 80}},
    "VirtualService": {
        "hosts": ["shop.test"],
        "gateways": ["g"],
        "http": [
            {
                "match": [{"uri": {"prefix": "/api"}}],
                "route": [{"destination": {"host": "web", "port": {"number": 80}}}],
            }
        ],
    },
    "HTTPProxy": {
        "virtualhost": {"fqdn": "shop.test"},
        "routes": [{"conditions": [{"prefix": "/api"}], "services": [WEB]}],
    },
    "VirtualServer": {
        "host": "shop.test",
        "upstreams": UPSTREAMS,
        "routes": [{"path": "/api", "action": {"pass": "u"}}],
    },
    "TransportServer": {
        "host": "shop.test",
        "listener": {"protocol": "TLS_PASSTHROUGH"},
        "upstreams": UPSTREAMS,
        "action": {"pass": "u"},
    },
}
