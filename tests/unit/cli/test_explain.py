from pathlib import Path

import pytest

from routekeeper.cli import explain as command
from routekeeper.lab import objects
from routekeeper.manifests.dump import dump_all

NGINX = "nginx.ingress.kubernetes.io/"


def ingress(name, path="/", path_type="Prefix", host="shop.test", annotations=None, class_name="c"):
    """Its backend is the Service of the same name."""
    body = objects.ingress(name, host, name, 80, class_name, path, annotations)
    body["spec"]["rules"][0]["http"]["paths"][0]["pathType"] = path_type
    return body


def backend(name):
    pod = {"containers": [{"name": "app", "image": "app", "ports": [{"containerPort": 80}]}]}
    service = {"type": "NodePort", "selector": {"app": name}, "ports": [{"port": 80}]}
    return [
        objects.manifest("v1", "Service", name, spec=service),
        objects.manifest("v1", "Pod", name, {"labels": {"app": name}}, spec=pod),
    ]


def explain(cli, url, dialect, *bodies, missing=(), output="json"):
    names = [body["metadata"]["name"] for body in bodies if body["kind"] == "Ingress"]
    backends = [each for name in names if name not in missing for each in backend(name)]
    own_class = objects.ingress_class("c", "example.com/controller")
    Path("all.yaml").write_text(dump_all([*bodies, *backends, own_class]))
    stated = ["--controller", f"c={dialect}"] if dialect else []
    return cli("explain", url, "-f", "all.yaml", "--complete", "-o", output, *stated)


def service(result):
    return result.json["backend"] and result.json["backend"]["service"]


def failed(result):
    return [hop["kind"] for hop in result.json["hops"] if hop["state"] == "failed"]


SPECIFIC = "ImplementationSpecific"
ROOT = ingress("root")
WILD = ingress("wild", host="*.test")
REWRITE = ingress("other", "/old", SPECIFIC, annotations={f"{NGINX}rewrite-target": "/"})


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


def test_each_near_miss_says_why(cli):
    rules = [
        ROOT,
        ingress("api", "/api"),
        ingress("upper", "/API/v1"),
        ingress("slash", "/api/v1/", "Exact"),
        ingress("part", "/api/v"),
        ingress("bare", host="*.shop.test"),
        ingress("far", host="elsewhere.example"),
    ]
    result = explain(cli, "shop.test/api/v1", None, *rules)
    assert {each["object"].rpartition("/")[2]: each["why"] for each in result.json["nearMisses"]} == {
        "root": "it matches, but a longer path wins",
        "upper": "paths are case-sensitive",
        "slash": "an Exact path must match the trailing slash too",
        "part": "a prefix matches whole segments, and /api/v1 goes on after /api/v without a slash",
        "bare": "*.shop.test does not cover the bare domain",
    }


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


def test_a_tie_is_not_guessed(cli):
    result = explain(cli, "shop.test", "traefik", ROOT, ingress("twin"))
    assert {service(result), result.json["rivals"][0]["service"]} == {"root", "twin"}


def test_a_service_that_is_not_in_the_files_is_unknown(cli):
    result = cli("explain", "shop.test", "-f", "-", "-o", "json", stdin=dump_all([ROOT]))
    assert (result.code, result.json["state"], service(result)) == (0, "unknown", "root")


def test_the_tree_marks_the_failing_hop(cli):
    lines = explain(
        cli, "shop.test/x", "ingress-nginx", ROOT, missing=["root"], output="text"
    ).out.splitlines()
    assert lines[3] == "      └─ ✓ Ingress default/root: shop.test / (Prefix)  all.yaml:11"
    assert lines[4] == "         └─ ✗ Service default/root, port 80 does not exist  <- fails here"


@pytest.mark.parametrize("dialect", ["traefik", "haproxy-ingress", "ingress-nginx", "kong"])
def test_external_routes_in_files(cli, dialect):
    rules = [
        {"external": {"url": "http://api.example.net"}},
        {"path": "/own", "service": {"name": "own", "port": 80}},
        {"path": "/denied", "external": {"url": "http://localhost"}},
    ]
    route = objects.external_route("partner", ingressClassName="c", hosts=["shop.test"], rules=rules)
    result = explain(cli, "shop.test/owner", dialect, route, *backend("own"))
    titles = [hop["title"] for hop in result.json["hops"]]
    assert (result.code, titles[2]) == (0, "ExternalRoute default/partner")
    assert titles[-1] == "Upstream api.example.net:80"
    assert service(explain(cli, "shop.test/own/x", dialect, route, *backend("own"))) == "own"
    denied = explain(cli, "shop.test/denied", dialect, route, *backend("own"))
    assert (denied.code, failed(denied)[0]) == (1, "route")


@pytest.mark.parametrize("url", ["ftp://shop.test", "http://", "/cart", "shop.test:port", "http://[", "a..b"])
def test_a_bad_url_gives_one_line(cli, url):
    result = cli("explain", url, "-f", "-")
    assert (result.code, len(result.err.splitlines())) == (2, 1)


def test_a_slow_expression_is_given_up(cli, monkeypatch):
    monkeypatch.setattr(command, "MATCHING_SECONDS", 0.3)
    rule = ingress("slow", "/(a+)+$", SPECIFIC, annotations={f"{NGINX}use-regex": "true"})
    result = explain(cli, f"shop.test/{'a' * 60}b", "ingress-nginx", rule)
    assert (result.code, "slow regular expression" in result.err) == (2, True)


def test_the_manual_shows_what_the_command_prints(cli, monkeypatch, request):
    monkeypatch.chdir(request.config.rootpath)
    typed, _, shown = Path("docs/explain.md").read_text().split("$ routekeeper ")[1].partition("\n")
    assert cli(*typed.split()).out == shown.partition("```")[0]


@pytest.mark.parametrize(
    ("url", "section", "winner", "why"),
    [
        ("http://shop.test/own/x", None, "own", None),
        ("http://shop.test/own/x", "https", None, "it is attached to no HTTP listener of Gateway default/g"),
        ("https://shop.test/owner", None, None, "a prefix matches whole segments"),
    ],
)
def test_an_external_route_on_a_gateway(cli, url, section, winner, why):
    listeners = [
        {"name": "http", "protocol": "HTTP", "port": 80},
        {"name": "https", "protocol": "HTTPS", "port": 443},
    ]
    gateway = objects.manifest("gateway.networking.k8s.io/v1", "Gateway", "g", spec={"listeners": listeners})
    parent = {"name": "g", "sectionName": section} if section else {"name": "g"}
    rules = [{"path": "/own", "service": {"name": "own", "port": 80}}]
    route = objects.external_route("partner", parentRefs=[parent], hosts=["shop.test"], rules=rules)
    result = explain(cli, url, None, route, gateway, *backend("own"))
    assert service(result) == winner
    assert winner or result.json["nearMisses"][0]["why"].startswith(why)


@pytest.mark.parametrize("dialect", ["contour", "f5-nginx"])
def test_external_routes_whose_children_are_the_controllers_own_kinds(cli, dialect):
    rules = [
        {"external": {"url": "http://203.0.113.7"}},
        {"path": "/own", "service": {"name": "own", "port": 80}},
    ]
    route = objects.external_route("partner", ingressClassName="c", hosts=["shop.test"], rules=rules)
    assert service(explain(cli, "shop.test/own/x", dialect, route, *backend("own"))) == "own"
    result = explain(cli, "shop.test/owner", dialect, route, *backend("own"))
    assert (result.code, result.json["hops"][-1]["title"]) == (0, "Upstream http://203.0.113.7")


def test_a_default_backend_that_traefik_gives_to_a_random_host_is_in_doubt(cli):
    rule = ingress("api", "/api")
    rule["spec"]["rules"].append({"host": "other.test"})
    rule["spec"]["defaultBackend"] = {"service": {"name": "api", "port": {"number": 80}}}
    hop = explain(cli, "shop.test/", "traefik-nginx", rule).json["hops"][2]
    assert (hop["state"], hop["notes"][0].endswith("picked at random.")) == ("unknown", True)
