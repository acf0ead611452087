"""No declared path reaches a partner, and no route changes what another one does.

A dialect may refuse what its controller cannot keep apart. Such a route must then leave no trace in traffic.
"""

import contextlib

import pytest

from conformance.suite.sites import Site
from routekeeper.lab import eventually
from tests.e2e import routes
from tests.e2e.planning import test_route_neighbours as neighbours

API = neighbours.API


@pytest.fixture
def site(lab, controller, operator, namespace):
    lab.backend("api", namespace)
    return Site(controller, namespace)


@pytest.fixture(scope="module")
def partner(lab):
    return lab.upstream()


@pytest.fixture
def outside(lab, partner):
    return {"external": routes.external(lab, partner)}


def answered_by(site, host, paths, **options):
    def server(path):
        with contextlib.suppress(OSError):
            return site.plane.get(host, path, **options).headers.get("x-upstream")

    return {path: server(path) for path in paths}


def test_a_refused_edit_keeps_what_served(lab, site, outside, record):
    rules = [outside, API]
    site.route(*rules)
    site.expect("/api", upstream="api")
    site.route(*rules, {**API, "path": "/new"}, annotations={"foo/bar": "x"}, reason="Unsupported")
    site.expect("/api", upstream="api")
    neighbours.expect_fence(site.plane, site.host, "/new")
    record(site.namespace)


def test_paths_on_a_wildcard_match_as_on_a_named_host(lab, site, partner, outside, record):
    exact = {**API, "pathType": "Exact"}
    rules = [
        {"path": "/a", "external": routes.external(lab, partner, "/v2"), "stripPrefix": True},
        {**API, "path": "/"},
        outside | {"path": "/api"},
        exact,
        exact | {"path": "/api/me"},
        exact | {"path": "/api/x"},
        exact | {"path": "/api/v1.0/"},
        {**API, "path": "/api/i"},
        outside | {"path": "/api/i/o"},
    ]
    site.route(*rules, hosts=[site.host, f"*.{site.host}"])
    inside = [
        "/",
        "/account",
        "/apix",
        "/api",
        "/api/me",
        "/api/x",
        "/api/v1.0/",
        "/api/i",
        "/api/i/x",
        "/api/i/oo",
    ]
    out = [
        "/a",
        "/a/",
        "/a/b",
        "/api/",
        "/api/me/",
        "/api/xy",
        "/api/in",
        "/api/v1x0/",
        "/api/i/o",
        "/api/i/o/x",
    ]
    expected = dict.fromkeys(inside, "api") | dict.fromkeys(out, partner.name)
    for host in (site.host, f"any.{site.host}"):
        assert answered_by(site, host, expected) == expected
        seen = [site.plane.get(host, path).json["path"] for path in ("/a", "/a/", "/a/b")]
        assert seen == ["/v2", "/v2/", "/v2/b"]
    record(site.namespace)


@pytest.mark.parametrize("first", ["wildcard", "named"])
def test_https_does_not_take_a_plain_hosts_path_to_a_wildcards_partner(site, partner, outside, record, first):
    host = f"shop.{site.host}"
    both = {
        "wildcard": (outside, {"hosts": [f"*.{site.host}"], **site.spec_for_https()}),
        "named": (API, {"hosts": [host]}),
    }
    for name in sorted(both, key=lambda name: name != first):
        site.route(both[name][0], name=name, **both[name][1])
    site.plane.expect(host, "/api", upstream="api")
    site.plane.expect(f"other.{site.host}", scheme="https", upstream=partner.name)
    eventually(lambda: answered_by(site, host, ["/api"], scheme="https")["/api"] != partner.name, timeout=15)
    record(site.namespace)


@pytest.mark.parametrize("first", ["wildcard", "named"])
@pytest.mark.parametrize("has_tls", [True, False])
def test_a_wildcards_passthrough_does_not_take_a_named_host(lab, site, first, has_tls):
    host, origin = f"shop.{site.host}", lab.upstream(strict=False)
    both = {
        "wildcard": (
            {"external": {"url": origin.url}},
            {"hosts": [f"*.{site.host}"], "tls": {"mode": "Passthrough"}},
        ),
        "named": (API, {"hosts": [host], **(site.spec_for_https() if has_tls else {})}),
    }
    for name in sorted(both, key=lambda name: name != first):
        site.apply(both[name][0], name=name, **both[name][1])
        site.verdict(name, None)
    site.plane.settle()
    if site.verdict("named", None) == "Ready":
        site.plane.expect(host, "/api", upstream="api")
        assert answered_by(site, host, ["/api"], scheme="https")["/api"] != origin.name


def test_a_wildcards_path_does_not_go_to_a_named_hosts_partner(site, partner, outside, record):
    host = f"shop.{site.host}"
    site.route(API, name="wild", hosts=[f"*.{site.host}"])
    site.route(outside, name="named", hosts=[host])
    site.plane.expect(host, upstream=partner.name)
    eventually(lambda: answered_by(site, host, ["/api"])["/api"] != partner.name, timeout=15)
    record(site.namespace)


@pytest.mark.parametrize("first", ["plain", "special"])
@pytest.mark.parametrize("setting", ["passthrough", "timeout", "limit"])
def test_a_setting_does_not_reach_another_route_to_the_same_service(site, launcher, setting, first):
    limits = {
        key: each.value for key, each in launcher.effects.items() if each.requests > 1 and not each.beside
    }
    rule, spec = {
        "passthrough": ({}, {"tls": {"mode": "Passthrough"}}),
        "timeout": ({"timeout": "1s"}, {}),
        "limit": ({}, {"annotations": {launcher.prefix + key: value for key, value in limits.items()}}),
    }[setting]
    both = {"plain": ({}, {}), "special": (rule, spec)}
    verdicts = {}
    for name in sorted(both, key=lambda name: name != first):
        site.apply(
            API | {"path": "/"} | both[name][0], name=name, hosts=[f"{name}.{site.host}"], **both[name][1]
        )
        verdicts[name] = site.verdict(name, None)
    site.plane.settle()
    assert verdicts[first] in (["Ready"] if first == "plain" else ["Ready", "Unsupported"])
    if site.verdict("plain", None) == "Ready":
        for path in (*["/"] * 5, "/?delay=1.5"):
            assert site.plane.get(f"plain.{site.host}", path).status == 200
    else:
        assert first == "special"
