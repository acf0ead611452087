import pytest

from routekeeper.manifests.dump import dump_all
from tests.unit.cli.explain.scenes import (
    NGINX,
    REWRITE,
    ROOT,
    SPECIFIC,
    WILD,
    explain,
    failed,
    ingress,
    service,
)


@pytest.mark.parametrize(
    ("dialect", "url", "rules", "winner"),
    [
        (None, "shop.test/api/x", [ROOT, ingress("api", "/api/")], "api"),
        (None, "shop.test/apiary", [ROOT, ingress("api", "/api")], "root"),
        (None, "shop.test/api", [ingress("api", "/api"), ingress("exact", "/api", "Exact")], "exact"),
        (None, "SHOP.test.:8080/x/../%61pi?q=1", [ROOT, ingress("api", "/api", "Exact")], "api"),
        (None, "shop.test/api%2Fx", [ROOT, ingress("api", "/api")], "root"),
        (None, "a.test", [ROOT, WILD], "wild"),
        (None, "a.b.test", [WILD], None),
        ("traefik", "shop.test/apiary", [ROOT, ingress("api", "/api")], "api"),
        ("traefik", "shop.test/api", [ingress("api", "/api"), ingress("exact", "/api", "Exact")], "api"),
        ("ingress-nginx", "shop.test/x", [WILD, ingress("api", "/api")], None),
        ("ingress-nginx", "shop.test/APIary", [REWRITE, ingress("api", "/api", "Exact")], "api"),
        ("traefik-nginx", "shop.test/APIary", [REWRITE, ingress("api", "/api", "Exact")], None),
        ("haproxy-ingress", "shop.test/x", [WILD, ingress("api", "/api")], "wild"),
        ("haproxy-ingress", "shop.test/APIx", [ROOT, ingress("api", "/api", SPECIFIC)], "api"),
        ("haproxy-ingress", "https://shop.test/", [ROOT], None),
        ("haproxytech", "shop.test/apix", [ROOT, ingress("api", "/api", SPECIFIC)], "api"),
        ("f5-nginx", "shop.test/apix", [ingress("api", "/api")], "api"),
        ("kong", "shop.test/v12", [ROOT, ingress("api", "/~/v[0-9]+", SPECIFIC)], "api"),
        ("contour", "shop.test/v12/x", [ROOT, ingress("api", "/v[0-9]+", SPECIFIC)], "root"),
        ("alb", "shop.test/api/x", [ingress("api", "/api", SPECIFIC)], None),
        ("alb", "shop.test/a/x.png", [ingress("images", "/*.png", SPECIFIC)], "images"),
    ],
)
def test_matching_follows_the_specification_and_each_controller(cli, dialect, url, rules, winner):
    result = explain(cli, url, dialect, *rules)
    assert (service(result), result.err) == (winner, "")


@pytest.mark.parametrize(("path", "winner"), [("/api/*", "api"), ("/api", None)])
def test_gke_paths_are_exact_without_a_star(cli, path, winner):
    rule = ingress("api", path, SPECIFIC, annotations={"kubernetes.io/ingress.class": "gce"}, class_name=None)
    assert service(explain(cli, "shop.test/api/x", None, rule)) == winner


@pytest.mark.parametrize(
    ("dialect", "rules", "winner", "hop"),
    [
        ("ingress-nginx", [ROOT], "api", "service"),
        ("traefik", [ROOT], "root", "rule"),
        ("traefik", [], None, "service"),
    ],
)
def test_a_missing_service_fails_where_the_controller_makes_it_fail(cli, dialect, rules, winner, hop):
    api = ingress("api", "/api", annotations={"routekeeper.io/ignore": "*"})
    result = explain(cli, "shop.test/api", dialect, api, *rules, missing=["api"])
    assert (result.code, service(result), failed(result)) == (1, winner, [hop])


def test_an_unserved_class_is_the_failing_hop(cli):
    result = explain(cli, "shop.test", "traefik", ingress("web", class_name="gone"))
    assert (result.code, service(result), failed(result)) == (1, None, ["class"])


def test_a_service_that_is_not_in_the_files_is_unknown(cli):
    result = cli("explain", "shop.test", "-f", "-", "-o", "json", stdin=dump_all([ROOT]))
    assert (result.code, result.json["state"], service(result)) == (0, "unknown", "root")


def test_an_expression_that_would_run_for_ever_is_said_to_be_unjudged(cli):
    rule = ingress("slow", "/(a+)+$", SPECIFIC, annotations={f"{NGINX}use-regex": "true"})
    result = explain(cli, f"shop.test/{'a' * 60}b", "ingress-nginx", rule)
    [hop] = result.json["hops"]
    assert (result.code, result.json["state"]) == (0, "unknown")
    assert "cannot judge: match limit exceeded" in hop["notes"][0]


def test_a_default_backend_that_traefik_gives_to_a_random_host_is_in_doubt(cli):
    rule = ingress("api", "/api")
    rule["spec"]["rules"].append({"host": "other.test"})
    rule["spec"]["defaultBackend"] = {"service": {"name": "api", "port": {"number": 80}}}
    hop = explain(cli, "shop.test/", "traefik-nginx", rule).json["hops"][2]
    assert (hop["state"], hop["notes"][0].endswith("picked at random.")) == ("unknown", True)
