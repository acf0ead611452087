"""The keys of external-dns and cert-manager are where those tools need them."""

import pytest

from tests.planning import cluster, converge, message, of_kind, plan_for, reasons, service
from tests.route_specs import PASSTHROUGH, SERVICE, external, route

ISSUER = {"cert-manager.io/cluster-issuer": "acme"}
API = {"path": "/api", "service": SERVICE}


def bearing(planned, key):
    return [each["metadata"]["name"] for each in planned.objects if key in each["metadata"]["annotations"]]


@pytest.mark.parametrize("dialect", ["traefik", "ingress-nginx", "haproxy-ingress", "kong"])
@pytest.mark.parametrize(
    "key", ["external-dns.kubernetes.io/target", "external-dns.alpha.kubernetes.io/target"]
)
def test_every_ingress_of_a_host_asks_for_the_same_record(dialect, key):
    refused = {"path": "/lax"} | external("http://169.254.169.254")
    body = route(API, refused, external("http://api.example.net"), annotations={key: "edge.example.net"})
    planned = plan_for(dialect, body, service())
    names = [each["metadata"]["name"] for each in of_kind(planned, "Ingress")]
    assert (reasons(planned), bearing(planned, key)) == (["UpstreamDenied"], names)
    assert len(names) >= 3


@pytest.mark.parametrize("tls", [None, {}, PASSTHROUGH])
def test_an_issuer_without_a_secret_is_refused(tls):
    planned = plan_for("traefik", route({"service": SERVICE}, tls=tls, annotations=ISSUER), service())
    assert (reasons(planned), "spec.tls.secretName" in message(planned)) == (["Unsupported"], True)
    switched_off = route({"service": SERVICE}, tls=tls, annotations={"kubernetes.io/tls-acme": "false"})
    assert reasons(plan_for("traefik", switched_off, service())) == []


def test_the_issuer_stays_with_the_ingress_that_ordered_the_certificate():
    snapshot, [key] = cluster("ingress-nginx", service()), ISSUER
    root, elsewhere = {"service": SERVICE}, {"service": SERVICE, "hosts": ["b.test"], "path": "/b"}

    def carriers(*rules):
        return bearing(converge(snapshot, route(*rules, tls={"secretName": "s"}, annotations=ISSUER)), key)

    [first] = carriers(API)
    assert carriers(API, root, elsewhere) == [first]
    [second] = carriers(root, elsewhere)
    assert second != first
