"""What holds for every controller that is set up through annotations on an Ingress."""

import re

import pytest

from routekeeper.lab import objects
from tests.planning import message, plan_for, reasons
from tests.route_specs import PASSTHROUGH, URL, external, route
from tests.unit.dialects.samples import COMMUNITY, NGINX, TECH, only_settings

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
