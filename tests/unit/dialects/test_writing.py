"""The controllers that cannot run in the lab, held to what is known of them."""

import base64
import re

import pytest

from routekeeper.dialects.contract import route_spec
from routekeeper.lab import objects
from tests import planning
from tests.planning import message, of_kind, plan_for, reasons, settings_of
from tests.route_specs import CA, PASSTHROUGH, SERVICE, URL, external, route

COMMUNITY, TECH, NGINX = "haproxy-ingress.github.io/", "haproxy.org/", "nginx.ingress.kubernetes.io/"
NAME = "api.example.net"


def only_settings(dialect, prefix, rule, *others, **spec):
    planned = plan_for(dialect, route(rule, **spec), *others)
    assert not reasons(planned), message(planned)
    (ingress,) = of_kind(planned, "Ingress")
    return settings_of(ingress, prefix), planned


def test_haproxy_ingress_gets_the_whole_set_for_https():
    settings, planned = only_settings("haproxy-ingress", COMMUNITY, external())
    secret, service, ingress = planned.objects
    assert service["spec"] == {
        "type": "ExternalName",
        "externalName": NAME,
        "ports": [{"name": "https", "protocol": "TCP", "port": 443, "targetPort": 443}],
    }
    assert settings == {
        "backend-protocol": "h1-ssl",
        "headers": f"Host: {NAME}",
        "secure-sni": NAME,
        "secure-verify-hostname": NAME,
        "secure-verify-ca-secret": secret["metadata"]["name"],
        "health-check-port": "443",
    }
    assert ingress["spec"]["rules"][0]["http"]["paths"][0]["backend"]["service"]["port"] == {"number": 443}
    assert base64.b64decode(secret["data"]["ca.crt"]).count(b"BEGIN CERTIFICATE") > 50
    assert "ownerReferences" not in secret["metadata"]


def test_haproxy_ingress_sends_a_long_last_label_by_snippet():
    settings, _ = only_settings("haproxy-ingress", COMMUNITY, external("https://api.corp.internal"))
    assert (
        settings["config-backend"] == "default-server sni str(api.corp.internal) check-sni api.corp.internal"
    )
    assert not {"secure-sni", "secure-verify-hostname"} & set(settings)


def test_haproxytech_gets_its_ca_as_tls_crt_and_sni_by_snippet():
    rule = external(tls={"caBundle": CA}, protocol="GRPC") | {"timeout": "1500ms"}
    settings, planned = only_settings("haproxytech", TECH, rule, tls={})
    (secret,) = of_kind(planned, "Secret")
    assert base64.b64decode(secret["data"]["tls.crt"]).decode() == CA
    assert secret["metadata"]["ownerReferences"][0]["name"] == "shop"
    assert settings == {
        "ssl-redirect": "true",
        "ssl-redirect-port": "443",
        "server-ssl": "true",
        "server-proto": "h2",
        "set-host": NAME,
        "server-ca": f"default/{secret['metadata']['name']}",
        "backend-config-snippet": f"default-server sni str({NAME}) check-sni {NAME} verifyhost {NAME}",
        "timeout-server": "1500ms",
    }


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


REWRITES = [
    ("/api", "", True, "/", {"/api": "/", "/api/x/api": "/x/api"}),
    ("/api", "/v2", True, "/v2", {"/api": "/v2", "/api/": "/v2/", "/api/x": "/v2/x"}),
    ("/a.b", "/v2", False, "/v2/a.b", {"/a.b": "/v2/a.b", "/a.b/x": "/v2/a.b/x"}),
    ("/", "/v2", False, "/v2", {"/": "/v2/", "/x/y": "/v2/x/y"}),
]


@pytest.mark.parametrize(("path", "base", "strip", "target", "expected"), REWRITES)
def test_rewrites(path, base, strip, target, expected):
    rule = external(URL + base) | {"path": path, "stripPrefix": strip}
    assert only_settings("haproxy-ingress", COMMUNITY, rule)[0]["rewrite-target"] == target

    pattern, replacement = only_settings("haproxytech", TECH, rule)[0]["path-rewrite"].split()
    assert {request: re.match(pattern, request).expand(replacement) for request in expected} == expected

    settings, planned = only_settings("ingress-nginx", NGINX, rule)
    pattern = planned.objects[-1]["spec"]["rules"][0]["http"]["paths"][0]["path"]
    replacement = settings["rewrite-target"].replace("$", "\\")
    assert {request: re.match(pattern, request).expand(replacement) for request in expected} == expected


@pytest.mark.parametrize(
    ("dialect", "rule", "spec", "way_out"),
    [
        *(
            (dialect, external("https://192.0.2.7"), {}, "serverName")
            for dialect in ("haproxy-ingress", "haproxytech", "ingress-nginx")
        ),
        *(
            (
                dialect,
                external("https://192.0.2.7"),
                {"tls": PASSTHROUGH | {"redirect": False}},
                "tls.redirect",
            )
            for dialect in ("haproxy-ingress", "haproxytech", "ingress-nginx")
        ),
        ("ingress-nginx", external(protocol="HTTP2"), {}, "HTTP1 or GRPC"),
        ("ingress-nginx", external(protocol="GRPC"), {}, "another class"),
        ("ingress-nginx", external(), {"tls": PASSTHROUGH}, "Terminate"),
        ("ingress-nginx", external() | {"path": "/~me"}, {}, "shorter prefix"),
        ("traefik", external("http://a.test", protocol="GRPC") | {"timeout": "5s"}, {}, "remove timeout"),
    ],
)
def test_refusals_give_the_way_out(dialect, rule, spec, way_out):
    planned = plan_for(dialect, route(rule, **spec))
    assert (reasons(planned), planned.objects) == (["Unsupported"], [])
    assert way_out in message(planned)


@pytest.mark.parametrize(
    ("dialect", "prefix"), [("haproxy-ingress", COMMUNITY), ("haproxytech", TECH), ("ingress-nginx", NGINX)]
)
def test_passthrough_sets_nothing_about_requests(dialect, prefix):
    settings, planned = only_settings(dialect, prefix, external("https://192.0.2.7"), tls=PASSTHROUGH)
    assert settings["ssl-passthrough"] == "true"
    assert not {"headers", "set-host", "upstream-vhost", "server-ssl"} & set(settings)
    assert [each["kind"] for each in planned.objects] == ["EndpointSlice", "Service", "Ingress"]


def test_a_timeout_never_reaches_other_users_of_a_service():
    rule = {"service": SERVICE, "timeout": "5s"}
    other = objects.ingress("theirs", "other.test", "api", 80, "web")
    assert only_settings("haproxy-ingress", COMMUNITY, rule, planning.service())[0] == {
        "timeout-server": "5s"
    }
    assert "theirs" in message(plan_for("haproxy-ingress", route(rule), planning.service(), other))
    assert (
        only_settings("haproxytech", TECH, rule, planning.service(), other)[0]["standalone-backend"] == "true"
    )


def test_haproxy_ingress_names_a_port_whose_number_is_another_ports_target():
    ports = [{"name": "a", "port": 8081, "targetPort": 80}, {"name": "b", "port": 80, "targetPort": 8081}]
    (ingress,) = plan_for(
        "haproxy-ingress", route({"service": SERVICE}), planning.service(ports=ports)
    ).objects
    assert ingress["spec"]["rules"][0]["http"]["paths"][0]["backend"]["service"]["port"] == {"name": "b"}


@pytest.mark.parametrize(
    ("dialect", "changed"), [("haproxy-ingress", {"Service"}), ("haproxytech", {"Service", "Ingress"})]
)
def test_new_addresses_change_what_makes_haproxy_resolve_again(dialect, changed):
    before, after = (
        plan_for(
            dialect, route(external()), dns={NAME: route_spec.Resolution((address,), (address,))}
        ).objects
        for address in ("192.0.2.1", "192.0.2.2")
    )
    assert {old["kind"] for old, new in zip(before, after, strict=True) if old != new} == changed


@pytest.mark.parametrize(
    ("dialect", "rule", "path", "annotations"),
    [
        ("ingress-nginx", external("http://a.test/v2"), "/blog", {}),
        ("ingress-nginx", external(), "/blog", {f"{NGINX}backend-protocol": "https"}),
        ("ingress-nginx", external("http://a.test") | {"path": "/a"}, "/a/b", {f"{NGINX}use-regex": "true"}),
        ("traefik", external(), "/blog", {"traefik.ingress.kubernetes.io/router.priority": "5"}),
    ],
)
def test_what_would_alter_a_neighbour_is_refused(dialect, rule, path, annotations):
    theirs = objects.ingress("theirs", "shop.example.com", "blog", 80, "web", path, annotations)
    planned = plan_for(dialect, route(rule), theirs)
    assert (reasons(planned), planned.objects) == (["RouteConflict"], [])
    assert "Ingress/default/theirs" in message(planned)
    theirs["spec"]["ingressClassName"] = "another"
    assert not reasons(plan_for(dialect, route(rule), theirs))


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
