"""The upstream policy, as a pure function. Nothing is sent."""

import pytest

from routekeeper.errors import RoutekeeperError
from routekeeper.lab import objects
from routekeeper.planning.policy import UpstreamPolicy
from tests import planning
from tests.route_specs import external, route

POD = objects.manifest("v1", "Pod", "db", spec={}, status={"podIPs": [{"ip": "10.244.1.9"}]})
CLUSTER = planning.cluster(
    "traefik", planning.service("db", clusterIP="10.96.0.7"), planning.service("set", clusterIP="None"), POD
)
DENIED_ADDRESSES = [
    "127.0.0.1",
    "127.9.9.9",
    "::1",
    "0.0.0.0",
    "::",
    "169.254.169.254",
    "169.254.1.1",
    "fe80::1",
    "224.0.0.1",
    "ff02::1",
    "255.255.255.255",
    "100.100.100.200",
    "168.63.129.16",
    "fd00:ec2::254",
    "10.96.0.7",
    "10.244.1.9",
    "::ffff:127.0.0.1",
    "::ffff:a9fe:a9fe",
    "64:ff9b::7f00:1",
    "2002:7f00:1::",
    "::ffff:10.96.0.7",
    "::127.0.0.1",
]
DENIED_NAMES = [
    "localhost",
    "LocalHost.",
    "a.localhost",
    "localhost.localdomain",
    "metadata",
    "metadata.google.internal",
    "instance-data",
    "instance-data.ec2.internal",
    "kubernetes.default",
    "kubernetes.default.svc",
    "a.b.svc.cluster.local.",
    "db",
    "db.default",
    "db-0.set.default",
    "10-244-1-9.default.pod",
    "2130706433",
    "0x7f000001",
    "0177.0.0.1",
    "127.1",
    "0x7f.1",
    "127.0.0.1.",
    "010.1.1.1",
]


@pytest.mark.parametrize(
    "host", DENIED_NAMES + [f"[{a}]" if ":" in a else a for a in DENIED_ADDRESSES] + ["[:::]"]
)
def test_denied_in_a_url(host):
    planned = planning.plan_in(CLUSTER, route(external(f"http://{host}")))
    assert (planning.reasons(planned), planned.objects) == (["UpstreamDenied"], [])


@pytest.mark.parametrize("address", DENIED_ADDRESSES)
def test_denied_when_a_name_resolves_to_it(address):
    assert "resolves to" in UpstreamPolicy().objection(CLUSTER, "a.example.net", ["192.0.2.1", address])


@pytest.mark.parametrize(
    "host",
    [
        "example.net",
        "api.db.default",
        "svc.example.net",
        "notlocalhost.com",
        "metadata.example.net",
        "10.0.0.7",
        "2001:db8::1",
    ],
)
def test_look_alikes_are_allowed(host):
    assert UpstreamPolicy().objection(CLUSTER, host, ["10.1.2.3"]) is None


def test_an_alias_into_the_cluster_is_denied():
    assert "alias" in UpstreamPolicy().objection(CLUSTER, "a.example.net", [], ["db.x.svc.cluster.local"])
    assert UpstreamPolicy(cluster_domain="k8s.corp").objection(CLUSTER, "db.x.svc.k8s.corp")


def test_deny_adds_and_allow_makes_exceptions():
    policy = UpstreamPolicy(
        allow=["10.9.0.0/16", "ok.corp.test", "*.shared.svc.cluster.local"],
        deny=["10.0.0.0/8", "*.corp.test"],
    )
    assert policy.objection(CLUSTER, "10.1.1.1")
    assert policy.objection(CLUSTER, "a.b.CORP.test.")
    assert policy.objection(CLUSTER, "notok.corp.test")
    assert not policy.objection(CLUSTER, "notcorp.test")
    assert not policy.objection(CLUSTER, "a.example.net", ["10.9.1.1"])
    assert not policy.objection(CLUSTER, "ok.corp.test", ["10.1.1.1"])
    assert not policy.objection(CLUSTER, "db.shared.svc.cluster.local", ["10.96.0.7"])
    assert policy.objection(CLUSTER, "ok.corp.test", ["169.254.169.254"])


@pytest.mark.parametrize("entry", ["10.0.0.0/33", "10.0.0.*", "https://a.test", "a b"])
def test_a_bad_entry_names_the_flag(entry):
    with pytest.raises(RoutekeeperError, match="--upstream-deny"):
        UpstreamPolicy(deny=[entry])


def test_a_service_rule_cannot_reach_a_denied_name_through_an_externalname():
    alias = planning.service(type="ExternalName", externalName="metadata.google.internal")
    planned = planning.plan_for("traefik", route({"service": {"name": "api", "port": 80}}), alias)
    assert planning.reasons(planned) == ["UpstreamDenied"]
