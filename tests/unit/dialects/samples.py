"""Rules and objects that the tests of several writers use."""

from routekeeper.lab import objects
from tests.planning import (
    message,
    of_kind,
    plan_for,
    reasons,
    settings_of,
)
from tests.route_specs import CA, SERVICE, external, route

API = {"path": "/api", "service": SERVICE}
PARTNER = external("http://api.example.net")
PAY = external("https://api.example.net/v2", tls={"caBundle": CA}) | {
    "path": "/pay",
    "stripPrefix": True,
    "timeout": "1.5s",
}
SECRET = objects.manifest("v1", "Secret", "shop-tls")
TLS = {"secretName": "shop-tls"}


COMMUNITY, TECH, NGINX = "haproxy-ingress.github.io/", "haproxy.org/", "nginx.ingress.kubernetes.io/"
NAME = "api.example.net"


def only_settings(dialect, prefix, rule, *others, **spec):
    planned = plan_for(dialect, route(rule, **spec), *others)
    assert not reasons(planned), message(planned)
    (ingress,) = of_kind(planned, "Ingress")
    return settings_of(ingress, prefix), planned
