"""How `import` puts the paths of several Ingresses together into routes."""

from routekeeper.lab import objects
from tests.unit.cli.import_.samples import HOST, PARTNER, ingress, keyed, middleware, service, using


def test_traefik_pair_for_http_and_https_is_one_rule(run):
    plain = ingress({"router.entrypoints": "web", **using("up")}, dialect="traefik", name="shop-http")
    secure = ingress({"router.entrypoints": "websecure", "router.tls": "true"}, dialect="traefik")
    outside = service(annotations=keyed("traefik", {"service.passhostheader": "false"}))
    up = middleware("up", redirectScheme={"scheme": "https", "permanent": True})
    result, (route,) = run(plain, secure, outside, up, dialect="traefik")
    assert result.code == 0
    assert route["spec"]["tls"] == {"redirect": True}
    assert route["spec"]["annotations"] == keyed("traefik", {"router.entrypoints": "web,websecure"})
    assert route["spec"]["rules"][0]["external"] == {
        "url": f"https://{PARTNER}",
        "hostHeader": f"{PARTNER}:443",
    }


def test_each_certificate_gets_a_route_and_no_other_route_is_overwritten(run):
    old = ingress(tls=[{"hosts": [HOST], "secretName": "a"}, {"hosts": ["*.example.org"], "secretName": "b"}])
    old["spec"]["rules"].append(old["spec"]["rules"][0] | {"host": "b.example.org"})
    other = objects.external_route(
        "shop", hosts=["other.example.com"], rules=[{"external": {"url": "http://a.com"}}]
    )
    result, routes = run(old, service(), other)
    named = {
        each["metadata"]["name"]: (each["spec"]["hosts"], each["spec"]["tls"]["secretName"])
        for each in routes
    }
    assert named == {"shop-2": ([HOST], "a"), "shop-3": (["b.example.org"], "b")}
    assert "hand-over-to=shop-2,shop-3" in result.out


def test_more_paths_than_a_route_holds(run):
    old = ingress()
    paths = old["spec"]["rules"][0]["http"]["paths"]
    paths += [paths[0] | {"path": f"/p{number}"} for number in range(59)]
    result, routes = run(old, service())
    assert (result.code, [len(each["spec"]["rules"]) for each in routes]) == (0, [50, 10])


def test_a_certificate_alone_means_https_only_on_alb(run):
    pods = service(selector={"app": "a"}, type="NodePort")
    by_default, stated = (
        run(ingress({"certificate-arn": "arn:x"} | more, dialect="alb"), pods, dialect="alb")[0]
        for more in ({}, {"listen-ports": '[{"HTTPS": 443}]'})
    )
    assert by_default.out == stated.out
    assert "HTTP" in by_default.err
