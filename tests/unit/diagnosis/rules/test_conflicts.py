"""Routes that ask for the same host and path, or share settings that they did not mean to share."""

import pytest

from tests.unit.diagnosis import clusters as c
from tests.unit.diagnosis.clusters import (
    HAPROXY,
    NGINX,
    TRAEFIK,
    served_by,
    verdict,
)
from tests.unit.diagnosis.rules.samples import TECH, keys, rivals

CASES = {
    "same route": ("traefik", rivals(), "RouteConflict"),
    "same route and backend": ("nginx", rivals(service="web"), "RouteConflict?"),
    "Exact beside Prefix": ("nginx", rivals(path_type="Exact"), ""),
    "another class": ("nginx", [*rivals(ingressClassName="kong"), c.ingress_class("kong")], ""),
    "wildcard beside a host": ("nginx", rivals(host="*.example.com"), ""),
    "another entry point": ("traefik", rivals({TRAEFIK + "router.entrypoints": "websecure"}), ""),
    "another method": ("kong", rivals({"konghq.com/methods": "POST"}), ""),
    "own load balancers": ("gce", rivals(), ""),
    "one ALB group": ("alb", rivals(*[{"alb.ingress.kubernetes.io/group.name": "a"}] * 2), "RouteConflict"),
    "shared backend": (
        "haproxy",
        rivals(older=keys(HAPROXY, headers="Host: a"), service="web", path="/b"),
        "AnnotationConflict?",
    ),
    "own backend": (
        "haproxytech",
        rivals(
            keys(TECH, standalone_backend="true"), keys(TECH, timeout_server="5s"), service="web", path="/b"
        ),
        "",
    ),
    "CA leaks across the host": (
        "nginx",
        [
            *rivals(
                keys(NGINX, backend_protocol="HTTPS"), keys(NGINX, proxy_ssl_secret="shop/ca"), path="/b"
            ),
            c.secret("ca", "ca.crt"),
        ],
        "AnnotationConflict?",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_verdict(name):
    class_name, changes, expected = CASES[name]
    assert verdict(served_by(class_name, *changes)) == expected


def test_the_younger_ingress_is_the_one_in_conflict():
    found = [
        each for each in c.findings(served_by("nginx", *rivals(name="a-first"))) if each.severity == "error"
    ]
    assert [(each.object.name, each.facts.holder.name) for each in found] == [("a-first", "web")]
