"""What is written for ingress-nginx, and for Traefik where it reads the same annotations."""

import re

import pytest

from tests import planning
from tests.planning import plan_for, reasons
from tests.route_specs import SERVICE, URL, external, route
from tests.unit.dialects.samples import NAME, NGINX, only_settings


@pytest.mark.parametrize(("tls", "verify"), [({}, "on"), ({"insecureSkipVerify": True}, "off")])
def test_ingress_nginx_always_has_the_secret_that_sni_needs(tls, verify):
    settings, planned = only_settings("ingress-nginx", NGINX, external(tls=tls) | {"timeout": "2m"})
    assert settings == {
        "backend-protocol": "HTTPS",
        "upstream-vhost": NAME,
        "proxy-ssl-secret": f"default/{planned.objects[0]['metadata']['name']}",
        "proxy-ssl-server-name": "on",
        "proxy-ssl-name": NAME,
        "proxy-ssl-verify": verify,
        "proxy-ssl-verify-depth": "5",
        "proxy-ssl-protocols": "TLSv1.2 TLSv1.3",
        "proxy-read-timeout": "120",
    }


def test_a_rewrite_in_one_route_respells_the_paths_of_another_on_the_host():
    rewriting = route(external("http://a.test/v2"), name="other")
    planned = plan_for(
        "ingress-nginx", route({"path": "/api", "service": SERVICE}), planning.service(), rewriting
    )
    pattern = planned.objects[0]["spec"]["rules"][0]["http"]["paths"][0]["path"]
    assert [bool(re.match(pattern, path)) for path in ("/api", "/api/x", "/apiary")] == [True, True, False]


@pytest.mark.parametrize(
    ("host", "base", "expected"),
    [
        ("eu.example.com", "", []),
        ("a.example.com", "", ["RouteConflict"]),
        ("eu.example.com", "/v2", ["RouteConflict"]),
    ],
)
def test_traefik_nginx_refuses_a_named_host_that_a_wildcard_would_outrank(host, base, expected):
    everyone = route(external(URL + base), name="everyone", hosts=["*.example.com"])
    planned = plan_for(
        "traefik-nginx", route({"service": SERVICE}, hosts=[host]), planning.service(), everyone
    )
    assert reasons(planned) == expected
