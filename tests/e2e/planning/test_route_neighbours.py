"""Requests for a declared path stay away from a partner, whichever route declares it."""

import pytest

from routekeeper.lab import eventually, objects
from tests.e2e import routes

OPERATOR_FLAGS = ("--no-probe",)
PLANES = ("traefik", "nginx", "gateway")
API = {"path": "/api", "service": {"name": "api", "port": 80}}
REFUSED = {"annotations": {"foo/bar": "x"}, "reason": "Unsupported"}


@pytest.fixture(scope="module")
def partner(lab, module_namespace):
    assert all(getattr(lab, plane).running for plane in PLANES)
    lab.backend("api", module_namespace)
    return lab.upstream()


@pytest.fixture
def outside(lab, partner):
    return {"external": routes.external(lab, partner)}


@pytest.fixture
def route(lab, module_namespace, operator, partner):
    def route(plane, name, hosts, *rules, **spec):
        if plane == "gateway":
            spec["parentRefs"] = routes.ON_GATEWAY
        ingress_class = None if plane == "gateway" else plane
        name = f"{name}-{plane}"
        routes.apply_route(lab, module_namespace, ingress_class, list(rules), name, hosts=hosts, **spec)

    return route


def expect_fence(plane, host, path):
    eventually(lambda: plane.get(host, path).status in (500, 502, 503), f"an error from {host}{path}")


def add_exact_ingress(lab, namespace, name, host, ingress_class, path):
    ingress = objects.ingress(name, host, "api", 80, ingress_class, path)
    ingress["spec"]["rules"][0]["http"]["paths"][0]["pathType"] = "Exact"
    lab.apply(ingress, namespace)
    # A route that came before the operator saw it would be served, and would then keep its children.
    eventually(lambda: lab.find("IngressReport", name, namespace), "the Ingress's report")


@pytest.mark.parametrize("plane", PLANES)
def test_a_refused_edit_keeps_what_served_and_fences_what_is_new(lab, route, outside, partner, plane):
    old, new, served = "old.edit.test", "new.edit.test", getattr(lab, plane)
    route(plane, "partner", [old, new], outside)
    route(plane, "api", [old], API)
    # The second rule for / renames the first.
    route(plane, "partner", [old, new], outside, outside | {"hosts": ["more.edit.test"]}, **REFUSED)
    route(plane, "api", [old, new], API, **REFUSED)
    # The fence is the last write, so the data plane has seen any pruning by then.
    expect_fence(served, new, "/api")
    served.expect(new, upstream=partner.name)
    served.expect(old, "/api", upstream="api")


def test_a_fence_stands_below_a_deeper_foreign_path(lab, module_namespace, route, outside, partner):
    host = "deeper.test"
    add_exact_ingress(lab, module_namespace, "deeper", host, "traefik", "/api/v1")
    route("traefik", "deeper-partner", [host], outside)
    lab.traefik.expect(host, "/api/v1", upstream="api")
    route("traefik", "deeper-api", [host], API, reason="RouteConflict")
    expect_fence(lab.traefik, host, "/api/me")
    lab.traefik.expect(host, "/api/v1", upstream="api")
    lab.traefik.expect(host, upstream=partner.name)


def test_the_partner_is_withheld_while_no_fence_can_stand(lab, module_namespace, route, outside, partner):
    host = "unfenced.test"
    add_exact_ingress(lab, module_namespace, "unfenced", host, "nginx", "/api/v1/users")
    route("nginx", "unfenced-partner", [host], outside)
    lab.nginx.expect(host, upstream=partner.name)
    route("nginx", "unfenced-api", [host], API, reason="RouteConflict")
    routes.wait_for(lab, module_namespace, "Withheld", "unfenced-partner-nginx")
    lab.nginx.expect(host, "/api/me", 404)
    lab.delete("Ingress", "unfenced", module_namespace)
    lab.nginx.expect(host, upstream=partner.name)
    lab.nginx.expect(host, "/api/me", upstream="api")


@pytest.mark.parametrize("plane", PLANES)
def test_a_wildcards_path_does_not_go_to_another_routes_partner(lab, route, outside, partner, plane):
    host, served = "shop.wild.test", getattr(lab, plane)
    route(plane, "wild", ["*.wild.test"], API)
    route(plane, "named", [host], outside)
    served.expect(host, upstream=partner.name)
    if plane == "traefik":
        expect_fence(served, host, "/api")
        route(plane, "wild", ["*.wild.test", host], API)
    served.expect(host, "/api", upstream="api")


def test_an_older_refused_route_never_gets_the_host(
    lab, module_namespace, namespace, route, outside, partner
):
    host, theirs = "held.test", lab.upstream(hosts=["held.test"])

    def pass_through(on, reason):
        rules = [{"external": {"url": theirs.url}}]
        routes.apply_route(
            lab, namespace, "traefik", rules, "old", reason, hosts=[on], tls={"mode": "Passthrough"}
        )

    pass_through("mine.test", "Ready")
    route("traefik", "holder", [host], outside)
    pass_through(host, "RouteConflict")
    route("traefik", "holder", [host], outside, outside | {"path": "/new"})
    for child in routes.children(lab, module_namespace, "Ingress", "holder-traefik"):
        lab.delete("Ingress", child["metadata"]["name"], module_namespace)
    route("traefik", "holder", [host], outside)
    lab.traefik.expect(host, scheme="https", upstream=partner.name)
    assert routes.rule_reasons(lab, namespace, "old") == ["RouteConflict"]
    assert not theirs.requests


@pytest.mark.parametrize("plane", PLANES)
def test_another_namespaces_wildcard_takes_nothing_and_causes_no_write(
    lab, module_namespace, namespace, operator, route, outside, partner, plane
):
    host, served, theirs = "shop.corp.test", getattr(lab, plane), lab.upstream(tls=False)
    route(plane, "corp", [host], outside)
    served.expect(host, "/login", upstream=partner.name)
    before = routes.child_writes(operator, module_namespace)
    place = {"parentRefs": routes.ON_GATEWAY} if plane == "gateway" else {"ingressClassName": plane}
    for domain in ("corp", "free"):
        rules = [
            {"path": path, "external": {"url": theirs.url}} for path in ("/login", "/a/much/longer/path")
        ]
        lab.apply(objects.external_route(domain, hosts=[f"*.{domain}.test"], rules=rules, **place), namespace)
        eventually(lambda domain=domain: routes.rule_reasons(lab, namespace, domain))
    # By the time the second wildcard serves, the data plane has seen all that was written for the first.
    served.expect("a.free.test", "/login", upstream=theirs.name)
    for path in ("/login", "/a/much/longer/path"):
        assert served.get(host, path).headers["x-upstream"] == partner.name
    assert routes.child_writes(operator, module_namespace) == before


@pytest.mark.parametrize("plane", PLANES)
def test_an_upstream_that_comes_to_be_the_controller_is_withdrawn(lab, module_namespace, route, plane):
    host, served = f"www.{plane}.loop.test", getattr(lab, plane)
    origin = lab.upstream(host, tls=False)
    route(plane, "loop", [host], {"external": {"url": origin.url}})
    served.expect(host, upstream=host)
    # No request is sent from here until the route is withdrawn.
    lab.dns.set(host, served.address)
    refused = routes.wait_for(lab, module_namespace, "UpstreamDenied", f"loop-{plane}")
    assert "own controller" in refused["status"]["message"]
    assert not routes.children(lab, module_namespace, "Service", f"loop-{plane}")
    lab.dns.set(host, origin.address)
    routes.wait_for(lab, module_namespace, "Ready", f"loop-{plane}")
