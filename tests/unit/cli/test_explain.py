from pathlib import Path

import pytest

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


def test_an_expression_that_would_run_for_ever_is_said_to_be_unjudged(cli):
    rule = ingress("slow", "/(a+)+$", SPECIFIC, annotations={f"{NGINX}use-regex": "true"})
    result = explain(cli, f"shop.test/{'a' * 60}b", "ingress-nginx", rule)
    [hop] = result.json["hops"]
    assert (result.code, result.json["state"]) == (0, "unknown")
    assert "cannot judge: match limit exceeded" in hop["notes"][0]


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


ALB, KONG, HAPROXY = "alb.ingress.kubernetes.io/", "konghq.com/", "haproxy-ingress.github.io/"
BOTH = '[{"HTTP": 80}, {"HTTPS": 443}]'


def keyed(prefix, name="web", path="/", host="shop.test", **settings):
    annotations = {prefix + key.replace("_", "-"): value for key, value in settings.items()}
    return ingress(name, path, host=host, annotations=annotations)


def rivals(result):
    return [each["service"] for each in result.json["rivals"]]


def redirects(result):
    return [hop["title"].partition(";")[0] for hop in result.json["hops"] if hop["kind"] == "redirect"]


@pytest.mark.parametrize(
    ("dialect", "rule", "served"),
    [
        ("alb", keyed(ALB), ["http"]),
        ("alb", keyed(ALB, certificate_arn="arn:x"), ["https"]),
        ("alb", keyed(ALB, certificate_arn="arn:x", ssl_redirect="443"), ["https"]),
        ("alb", keyed(ALB, listen_ports='[{"HTTPS": 443}]'), ["https"]),
        ("alb", keyed(ALB, listen_ports=BOTH), ["http", "https"]),
        ("kong", keyed(KONG, protocols="https"), ["https"]),
        ("kong", keyed(KONG, protocols="https", https_redirect_status_code="308"), ["http", "https"]),
        ("contour", keyed(""), ["http"]),
        ("contour", keyed("kubernetes.io/ingress.", allow_http="false"), []),
        ("contour", keyed("ingress.kubernetes.io/", force_ssl_redirect="true"), []),
        ("f5-nginx", keyed(""), ["http"]),
        (None, ingress("web", annotations={"kubernetes.io/ingress.class": "gce"}, class_name=None), ["http"]),
    ],
)
def test_a_scheme_that_is_not_served_fails(cli, dialect, rule, served):
    codes = {each: explain(cli, f"{each}://shop.test", dialect, rule).code for each in ("http", "https")}
    assert codes == {each: int(each not in served) for each in codes}


@pytest.mark.parametrize(("more", "winner"), [({}, None), ({"ssl_redirect": "443"}, "web")])
def test_a_group_shares_its_redirect_but_not_its_rules(cli, more, winner):
    group = {"group.name": "g"}
    other = keyed(ALB, "other", host="other.test", listen_ports=BOTH, **group, **more)
    result = explain(cli, "http://shop.test", "alb", keyed(ALB, certificate_arn="arn:x", **group), other)
    assert (service(result), bool(redirects(result))) == (winner, bool(winner))


@pytest.mark.parametrize("dialect", ["ingress-nginx", "traefik-nginx"])
@pytest.mark.parametrize(
    ("settings", "winner", "others"),
    [
        ({"canary_weight": "0"}, "root", []),
        ({"canary_weight": "1"}, "root", ["web"]),
        ({"canary_weight": "100"}, "web", []),
        ({"canary_weight": "100", "canary_weight_total": "1000"}, "root", ["web"]),
        ({"canary_weight": "100", "canary_by_cookie": "c"}, "web", ["root"]),
        ({"canary_by_header": "h"}, "root", ["web"]),
        ({"canary_weight": "100", "path": "/other"}, "root", []),
    ],
)
def test_canaries(cli, dialect, settings, winner, others):
    result = explain(cli, "shop.test", dialect, ROOT, keyed(NGINX, canary="true", **settings))
    assert (service(result), rivals(result)) == (winner, others)


def test_a_canary_without_a_service_takes_nothing(cli):
    canary = keyed(NGINX, canary="true", canary_weight="100")
    result = explain(cli, "shop.test", "ingress-nginx", ROOT, canary, missing=["web"])
    assert (service(result), result.json["state"]) == ("root", "unknown")


@pytest.mark.parametrize(
    ("condition", "path", "winner", "others"),
    [
        ('"http-header", "httpHeaderConfig": {"httpHeaderName": "A", "values": ["b"]}', "/", "web", ["a"]),
        ('"http-request-method", "httpRequestMethodConfig": {"Values": ["POST"]}', "/", "web", ["a"]),
        ('"http-request-method", "httpRequestMethodConfig": {"Values": ["GET"]}', "/", "a", []),
        ('"source-ip", "sourceIpConfig": {"values": ["192.0.2.0/24"]}', "/", "a", ["web"]),
        ('"path-pattern", "pathPatternConfig": {"values": ["/x*"]}', "/else", "a", []),
    ],
)
def test_alb_conditions(cli, condition, path, winner, others):
    first = keyed(ALB, "a", path, **{"group.name": "g", "conditions.a": f'[{{"field": {condition}}}]'})
    result = explain(cli, "shop.test/x", "alb", first, keyed(ALB, **{"group.name": "g"}))
    assert (service(result), rivals(result)) == (winner, others)


@pytest.mark.parametrize(
    ("dialect", "rule"),
    [
        ("kong", keyed(KONG, path="/x", methods="POST")),
        ("kong", keyed(KONG, path="/x", **{"headers.a": "b"})),
        ("haproxy-ingress", keyed(HAPROXY, path="/x", http_header_match="a: b")),
    ],
)
def test_a_rule_that_needs_more_than_a_url_is_a_rival(cli, dialect, rule):
    result = explain(cli, "shop.test/x", dialect, ROOT, rule)
    assert (service(result), rivals(result), result.json["state"]) == ("root", ["web"], "unknown")


def test_a_gateway_rule_with_a_header_is_a_rival(cli):
    rules = [
        {"backendRefs": [{"name": "root", "port": 80}]},
        {
            "matches": [{"headers": [{"name": "a", "value": "b"}]}],
            "backendRefs": [{"name": "web", "port": 80}],
        },
    ]
    spec = {"parentRefs": [{"name": "g"}], "rules": rules}
    route = objects.manifest("gateway.networking.k8s.io/v1", "HTTPRoute", "r", spec=spec)
    result = cli("explain", "shop.test", "-f", "-", "-o", "json", stdin=dump_all([route]))
    assert (service(result), rivals(result)) == ("root", ["web"])


WWW = keyed(NGINX, from_to_www_redirect="true")
AWAY = "https://example.org"


@pytest.mark.parametrize(
    ("dialect", "url", "rules", "shown", "winner", "code"),
    [
        ("ingress-nginx", "www.shop.test/x", [WWW], "(308) to http://shop.test/x", "web", 0),
        ("ingress-nginx", "www.shop.test", [WWW, ingress("own", host="www.shop.test")], None, "own", 0),
        ("ingress-nginx", "shop.test", [keyed(NGINX, path="/ui", app_root="/ui")], "(302) to /ui", "web", 0),
        ("ingress-nginx", "shop.test", [keyed(NGINX, path="/ui", app_root="/no")], "(302) to /no", None, 1),
        ("ingress-nginx", "shop.test", [keyed(NGINX, app_root="/")], "(302) to /", None, 1),
        ("ingress-nginx", "shop.test/x", [keyed(NGINX, app_root="/ui")], None, "web", 0),
        ("ingress-nginx", "shop.test", [keyed(NGINX, permanent_redirect=AWAY)], f"(301) to {AWAY}", None, 0),
        ("f5-nginx", "shop.test", [keyed("nginx.org/", app_root="/ui")], "(302) to /ui", "web", 0),
        (
            "haproxy-ingress",
            "a.test",
            [keyed(HAPROXY, redirect_from="a.test")],
            "(302) to http://shop.test/",
            "web",
            0,
        ),
        ("haproxy-ingress", "shop.test", [keyed(HAPROXY, redirect_to=AWAY)], f"(302) to {AWAY}", None, 0),
        (
            "haproxytech",
            "shop.test",
            [keyed("haproxy.org/", request_redirect=AWAY)],
            f"(302) to {AWAY}",
            None,
            0,
        ),
    ],
)
def test_redirects_are_shown(cli, dialect, url, rules, shown, winner, code):
    result = explain(cli, url, dialect, *rules)
    assert redirects(result) == ([f"Redirect {shown}"] if shown else [])
    assert (service(result), result.code) == (winner, code)
