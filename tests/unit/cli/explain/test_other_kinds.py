import pytest

from routekeeper.lab import objects
from routekeeper.manifests.dump import dump_all
from tests.unit.cli.explain.scenes import backend, explain, failed, rivals, service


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


def gateway_scene(listener, *rules, namespace="default"):
    api = "gateway.networking.k8s.io/v1"
    listeners = [
        {"name": "https", "protocol": "HTTPS", "port": 443},
        {"name": "http", "protocol": "HTTP", "port": 80},
    ]
    spec = {"parentRefs": [{"name": "g"}], "hostnames": ["shop.test"], "rules": list(rules)}
    return [
        objects.manifest("v1", "Namespace", namespace, {"labels": {"team": "web"}}),
        objects.manifest(api, "Gateway", "g", spec={"listeners": [each | listener for each in listeners]}),
        objects.manifest(api, "HTTPRoute", "r", spec=spec),
        *backend("web"),
    ]


@pytest.mark.parametrize(("team", "winner"), [("web", "web"), ("payments", None)])
def test_a_listener_admits_namespaces_by_its_match_expressions(cli, team, winner):
    selector = {"matchExpressions": [{"key": "team", "operator": "In", "values": [team]}]}
    listener = {"allowedRoutes": {"namespaces": {"from": "Selector", "selector": selector}}}
    scene = gateway_scene(listener, {"backendRefs": [{"name": "web", "port": 80}]})
    result = explain(cli, "shop.test", None, *scene)
    assert (service(result), result.code) == (winner, 0 if winner else 1)


def test_a_gateway_redirect_that_also_takes_https_is_a_loop(cli):
    to_https = {"filters": [{"type": "RequestRedirect", "requestRedirect": {"scheme": "https"}}]}
    result = explain(cli, "shop.test", None, *gateway_scene({}, to_https))
    assert result.code == 1
    assert "the redirects never end" in result.json["hops"][-1]["notes"][-1]


def test_a_hand_written_http_proxy_is_followed(cli):
    routes = [
        {"services": [{"name": "web", "port": 80}]},
        {"conditions": [{"prefix": "/api"}], "services": [{"name": "api", "port": 80}]},
    ]
    spec = {"virtualhost": {"fqdn": "shop.test"}, "routes": routes}
    scene = [
        objects.manifest("projectcontour.io/v1", "HTTPProxy", "p", spec=spec),
        *backend("web"),
        *backend("api"),
    ]
    assert [service(explain(cli, f"shop.test{path}", None, *scene)) for path in ("/", "/apiary")] == [
        "web",
        "api",
    ]


def test_a_kind_that_is_not_followed_is_named_instead_of_a_404(cli):
    spec = {"hostname": "shop.test", "prefix": "/", "service": "web"}
    result = explain(
        cli, "shop.test", None, objects.manifest("getambassador.io/v3alpha1", "Mapping", "m", spec=spec)
    )
    [hop] = result.json["hops"]
    assert (result.code, hop["state"]) == (0, "unknown")
    assert hop["notes"] == [
        "Mapping.getambassador.io/default/m may take it: routekeeper does not follow that kind."
    ]
