"""`import` finds the prefix and the rewrite that a path stands for, or says that there is none."""

import pytest

from tests.unit.cli.import_.samples import (
    HOST,
    PARTNER,
    ingress,
    middleware,
    service,
    using,
)


@pytest.mark.parametrize(
    ("dialect", "path", "annotations", "expected"),
    [
        ("ingress-nginx", "/api(/|$)(.*)", {"rewrite-target": "/$2"}, ("/api", "", True)),
        ("ingress-nginx", "/api/?(.*)", {"rewrite-target": "/v2/$1"}, ("/api", "/v2", True)),
        ("ingress-nginx", "/api/(.*)", {"rewrite-target": "/v2/api/$1"}, ("/api", "/v2", None)),
        ("ingress-nginx", "/(api/.*)", {"rewrite-target": "/v2/$1"}, ("/api", "/v2", None)),
        ("ingress-nginx", r"/v1\.0(/.*)?", {"use-regex": "true"}, ("/v1.0", "", None)),
        ("ingress-nginx", "/", {"rewrite-target": "/"}, ("/", "", None)),
        ("traefik-nginx", "/api", {"rewrite-target": "/"}, ("/api", "", True)),
        ("haproxy-ingress", "/api", {"ingress.kubernetes.io/rewrite-target": "/v2"}, ("/api", "/v2", True)),
        ("haproxytech", "/api", {"path-rewrite": r"/api/(.*) /\1"}, ("/api", "", True)),
        ("haproxytech", "/api", {"path-rewrite": r"(.*) /v2\1"}, ("/api", "/v2", None)),
        ("traefik", "/api", using("both"), ("/api", "/v2", True)),
        ("kong", "/api", {"strip-path": "true"}, ("/api", "", True)),
        ("f5-nginx", "/api/", {"rewrites": "serviceName=partner rewrite=/v2/"}, ("/api", "/v2", True)),
    ],
)
def test_rewrites(run, dialect, path, annotations, expected):
    own = [
        middleware("strip", stripPrefix={"prefixes": ["/other", "/api"]}),
        middleware("add", addPrefix={"prefix": "/v2"}),
        middleware("both", chain={"middlewares": [{"name": "strip"}, {"name": "add"}]}),
    ]
    _, (route,) = run(ingress(annotations, path, dialect), service(), *own, dialect=dialect)
    (rule,) = route["spec"]["rules"]
    base_path = rule["external"]["url"].partition(PARTNER)[2].removeprefix(":443")
    assert (rule["path"], base_path, rule.get("stripPrefix")) == expected


@pytest.mark.parametrize(
    ("path", "annotations"),
    [
        ("/(en|de)/shop", {"use-regex": "true"}),
        ("/api(/v1)?", {"use-regex": "true"}),
        ("/(a+)+$", {"rewrite-target": "/$1"}),
        ("/api(/|$)(.*)", {}),
        ("/api/(.*)", {"rewrite-target": "/$1/index.html"}),
        ("/api/(.*)", {"rewrite-target": "https://example.org/$1"}),
        ("/api/(.*)", {"rewrite-target": "/$host/$1"}),
        ("/a b", {}),
        ("/", {"permanent-redirect": "https://example.org"}),
        ("/", {"canary": "true"}),
        ("/", {"backend-protocol": "FCGI"}),
        ("/", {"upstream-vhost": "$service_name.example.org"}),
    ],
)
def test_a_path_that_no_rule_stands_for_is_left_out_loudly(run, path, annotations):
    result, printed = run(ingress(annotations, path), service())
    assert (result.code, printed) == (1, [])
    assert f"{HOST}{path} is left out" in result.err


def test_changes_in_path_matching_are_named(run):
    result, _ = run(ingress(path="/api", dialect="traefik"), service(), dialect="traefik")
    assert "does not take requests such as /api-x" in result.err
    result, _ = run(ingress({"rewrite-target": "/"}, "/api"), service())
    assert (result.code, "rewritten to the one path /," in result.err) == (1, True)
