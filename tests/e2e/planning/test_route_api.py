"""The CRD on a real API server, and every dialect's output before it."""

import pytest

from routekeeper.cluster.snapshot import Coverage, Snapshot
from routekeeper.dialects import registry
from routekeeper.lab import ApiError, objects
from routekeeper.planning import offline, spec
from tests import route_specs


@pytest.mark.parametrize(("body", "words"), route_specs.INVALID.values(), ids=route_specs.INVALID)
def test_a_bad_spec_is_rejected_in_words_at_apply_and_offline(lab, body, words):
    with pytest.raises(ApiError) as rejection:
        lab.create(body, "default", dryRun="All")
    assert words in str(rejection.value)
    assert "evaluating rule" not in str(rejection.value)
    with pytest.raises(spec.InvalidSpecError):
        spec.read_route(registry.parse_manifest(body))


@pytest.mark.parametrize("body", route_specs.VALID.values(), ids=route_specs.VALID)
def test_defaults_mean_the_same_with_and_without_the_api_server(lab, body):
    stored = lab.create(body, "default", dryRun="All")
    del stored["metadata"]["uid"]
    assert stored["status"] == {"observedGeneration": -1}
    assert spec.read_route(registry.parse_manifest(stored)) == spec.read_route(registry.parse_manifest(body))


@pytest.mark.parametrize(
    "dialect", ["haproxy-ingress", "haproxytech", "ingress-nginx", "traefik", "traefik-nginx"]
)
def test_the_api_server_accepts_every_dialects_output(lab, dialect):
    accepted = set()
    for body in route_specs.VALID.values():
        view = registry.parse_manifest(body)
        snapshot = Snapshot([view], coverage=Coverage.PARTIAL, controllers={None: dialect})
        for child in offline.plan_route(view, snapshot).objects:
            accepted.add(lab.create(offline.printable(child), dryRun="All")["kind"])
    assert accepted >= {"Ingress", "Service", "EndpointSlice", "Secret"}


def test_kubectl_explains_fields_and_shows_the_verdict(lab, namespace, operator):
    assert "base path" in lab.kubectl("explain", "extroute.spec.rules.external.url").stdout
    rules = [{"service": {"name": "api", "port": 80}}]
    lab.apply(
        objects.external_route("shop", ingressClassName="none", hosts=["shop.test"], rules=rules), namespace
    )
    lab.wait_for("ExternalRoute", "shop", namespace, "Ready", "False")
    header, row = (
        line.split() for line in lab.kubectl("get", "extroute", "-n", namespace).stdout.splitlines()
    )
    assert header == ["NAME", "HOSTS", "CLASS", "READY", "HEALTHY", "REASON", "AGE"]
    assert row[:-1] == ["shop", "shop.test", "none", "False", "Unknown", "ClassNotFound"]
