import pytest

from tests.unit.diagnosis import clusters as c
from tests.unit.diagnosis.clusters import manifest, served_by, verdict, workload

NGINX = c.install("ingress-nginx/controller:v1.12.1")
NAME = "kubernetes.io/metadata.name"
FROM_SYSTEM = {"namespaceSelector": {"matchLabels": {NAME: "system"}}}
OWN_NAMESPACE = {"podSelector": {}}
BLOCKS, MAY_BLOCK = "NetworkPolicyBlocks", "NetworkPolicyBlocks?"


def policy(*rules, name="closed", namespace="shop", **spec):
    return manifest(
        "NetworkPolicy", name, namespace=namespace, spec={"podSelector": {}, "ingress": list(rules)} | spec
    )


def pods_named(name):
    return {"podSelector": {"matchLabels": {"app": name}}}


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ([], BLOCKS),
        ([{}], ""),
        ([{"from": [OWN_NAMESPACE]}], BLOCKS),
        ([{"from": [pods_named("controller")]}], BLOCKS),
        ([{"from": [FROM_SYSTEM]}], ""),
        ([{"from": [{"namespaceSelector": {}}]}], ""),
        ([{"from": [{"namespaceSelector": {"matchLabels": {NAME: "other"}}}]}], BLOCKS),
        ([{"from": [FROM_SYSTEM | pods_named("controller")]}], ""),
        ([{"from": [FROM_SYSTEM | pods_named("prometheus")]}], BLOCKS),
        ([{"from": [FROM_SYSTEM, pods_named("prometheus")]}], ""),
        ([{"from": [{"ipBlock": {"cidr": "10.0.0.0/8"}}]}], ""),
        ([{"ports": [{"port": 8080}]}], ""),
        ([{"ports": [{"port": "http"}]}], ""),
        ([{"ports": [{"port": 8000, "endPort": 9000}]}], ""),
        ([{"ports": [{"protocol": "TCP"}]}], ""),
        ([{"ports": [{"port": 15008}]}], ""),
        ([{"ports": [{"port": 80}]}], BLOCKS),
        ([{"ports": [{"port": "metrics"}]}], BLOCKS),
        ([{"ports": [{"port": 8080, "protocol": "UDP"}]}], BLOCKS),
        ([{"from": [FROM_SYSTEM], "ports": [{"port": 9090}]}, {"from": [OWN_NAMESPACE]}], BLOCKS),
    ],
)
def test_a_rule_must_admit_the_controller_on_the_pods_port(rules, expected):
    assert verdict(served_by("nginx", NGINX, policy(*rules))) == expected


def test_policies_add_up_and_hold_only_for_the_pods_that_they_select():
    opening = policy({"from": [FROM_SYSTEM]}, name="open", **pods_named("web"))
    assert verdict(served_by("nginx", NGINX, policy(), opening)) == ""
    assert verdict(served_by("nginx", NGINX, policy(**pods_named("database")))) == ""
    assert verdict(served_by("nginx", NGINX, policy(policyTypes=["Egress"]))) == ""
    assert verdict(served_by("nginx", NGINX, policy(namespace="other"))) == ""


@pytest.mark.parametrize(("labels", "expected"), [({"edge": "yes"}, ""), ({}, BLOCKS), (None, "")])
def test_a_namespaces_labels_count_only_where_the_namespace_is_in_view(labels, expected):
    by_label = policy({"from": [{"namespaceSelector": {"matchLabels": {"edge": "yes"}}}]})
    namespace = [] if labels is None else [manifest("Namespace", "system", labels=labels)]
    assert verdict(served_by("nginx", NGINX, by_label, *namespace)) == expected


@pytest.mark.parametrize(
    ("egress", "expected"),
    [
        ([], BLOCKS),
        ([{"ports": [{"port": 53, "protocol": "UDP"}]}], BLOCKS),
        ([{"to": [{"namespaceSelector": {}}]}], ""),
        ([{"to": [OWN_NAMESPACE]}], BLOCKS),
    ],
)
def test_the_controllers_own_policy_must_let_it_out(egress, expected):
    outward = policy(namespace="system", policyTypes=["Egress"], egress=egress)
    assert verdict(served_by("nginx", NGINX, outward)) == expected


def test_what_is_out_of_view_makes_it_a_warning():
    closed = policy({"from": [OWN_NAMESPACE]})
    assert verdict(served_by("nginx", closed)) == MAY_BLOCK
    assert verdict(served_by("nginx", policy({"from": [FROM_SYSTEM]}))) == ""
    assert verdict(served_by("nginx", policy({"from": [pods_named("unseen-proxy")]}))) == ""
    assert verdict(served_by("nginx", NGINX, closed), complete=False) == MAY_BLOCK
    assert verdict(served_by("nginx", NGINX, closed, c.install("flannel/flannel:1", name="cni"))) == MAY_BLOCK


@pytest.mark.parametrize(
    ("version", "kind"), [("cilium.io/v2", "CiliumNetworkPolicy"), ("projectcalico.org/v3", "NetworkPolicy")]
)
def test_a_network_plugins_own_policy_may_allow_more(version, kind):
    foreign = {"apiVersion": version, "kind": kind, "metadata": {"name": "closed", "namespace": "shop"}}
    assert verdict([*served_by("nginx", NGINX, policy()), foreign]) == MAY_BLOCK


def test_a_controller_on_the_hosts_network_is_not_judged():
    containers = [{"image": "ingress-nginx/controller:v1.12.1"}]
    on_host = workload(name="edge", namespace="system", containers=containers, hostNetwork=True)
    assert verdict(served_by("nginx", on_host, policy())) == ""


def test_contours_traffic_comes_from_envoy():
    running = (c.install("projectcontour/contour:v1.33.0"), c.install("envoyproxy/envoy:v1", name="envoy"))
    for name, expected in (("controller", BLOCKS), ("envoy", "")):
        admitting = policy({"from": [FROM_SYSTEM | pods_named(name)]})
        assert verdict(served_by("contour", *running, admitting)) == expected


def test_a_cloud_load_balancer_is_no_pod():
    assert verdict(served_by("gce", policy({"from": [{"namespaceSelector": {}}]}))) == MAY_BLOCK
    assert verdict(served_by("gce", policy({"from": [{"ipBlock": {"cidr": "192.0.2.0/24"}}]}))) == ""
