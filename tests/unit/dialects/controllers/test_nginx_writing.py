"""What is written for ingress-nginx, and for Traefik where it reads the same annotations."""

import re

import pytest

from tests import planning
from tests.planning import of_kind, plan_for, reasons, settings_of
from tests.route_specs import SERVICE, URL, external, route
from tests.unit.diagnosis.clusters import install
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
        "proxy-next-upstream-timeout": "120",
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


def spellings(planned):
    return [
        (path["path"], path["pathType"], settings_of(each, NGINX).get("canary"))
        for each in of_kind(planned, "Ingress")
        for path in each["spec"]["rules"][0]["http"]["paths"]
    ]


@pytest.mark.parametrize(
    ("exact", "prefix", "canary"),
    [("/", "/", "false"), ("/api", "/api", "false"), ("/api/", "/api", "false"), ("/api/x", "/api", None)],
)
def test_ingress_nginx_gets_an_exact_and_a_prefix_path_past_its_webhook(exact, prefix, canary):
    first, second = (
        {"path": exact, "pathType": "Exact", "service": SERVICE},
        {"path": prefix, "service": SERVICE},
    )
    together = plan_for("ingress-nginx", route(first, second), planning.service())
    assert spellings(together) == [(exact, "Exact", canary), (prefix, "Prefix", canary)]
    snapshot = planning.cluster("ingress-nginx", planning.service())
    planning.converge(snapshot, route(first, name="other"))
    assert spellings(planning.plan_in(snapshot, route(second))) == [(prefix, "Prefix", canary)]


@pytest.mark.parametrize(
    ("release", "admits_dots"),
    [("1.11.8", True), ("1.12.1", False), ("1.12.6", True), ("1.13.1", False), ("1.13.2", True)],
)
def test_a_dot_in_a_path_is_spelt_as_each_release_of_ingress_nginx_admits_it(release, admits_dots):
    controller = install(
        f"registry.k8s.io/ingress-nginx/controller:v{release}", "--controller-class=example.com/any"
    )
    rule = {"path": "/.well-known", "service": SERVICE}
    prefix, exact = (
        plan_for("ingress-nginx", route(each), planning.service(), controller)
        for each in (rule, rule | {"pathType": "Exact"})
    )
    assert spellings(prefix) == [
        ("/.well-known", "Prefix" if admits_dots else "ImplementationSpecific", None)
    ]
    assert reasons(exact) == ["Unsupported"] * (not admits_dots)


def test_a_new_server_name_changes_a_field_that_makes_ingress_nginx_reload():
    seen = [
        only_settings("ingress-nginx", NGINX, external(tls={"serverName": name}))[0]
        for name in ("a.test", "b.test", NAME)
    ]
    assert len({each.get("proxy-ssl-ciphers") for each in seen}) == 3
