"""A broken route is judged again when a Service that could mend it changes, and for no other Service."""

import pytest

from routekeeper.cluster.overlay import Overlay
from routekeeper.diagnosis import engine, similar_names
from routekeeper.dialects import registry
from routekeeper.lab import objects
from routekeeper.repair import propose
from routekeeper.repair.proposers import services
from tests.unit.repair import scenes
from tests.unit.repair.scenes import deployment, ingress, service


def alias(name, target):
    spec = {"type": "ExternalName", "externalName": target, "ports": [{"port": 80}]}
    return objects.manifest("v1", "Service", name, spec=spec)


def is_outdated_by(change, was):
    remembered = [scenes.report_after_seeing(ingress("store"), was)] if was else []
    bodies = [ingress("store"), deployment(), service("billing", "billing"), *remembered]
    snapshot = scenes.snapshot_of(bodies, live=True)
    with snapshot.tracing() as reads:
        [finding] = propose.with_fixes(snapshot, engine.diagnose(snapshot, *snapshot.ingresses()))
    assert finding.code == "ServiceNotFound"
    return bool(reads & snapshot.put(registry.parse_manifest(change)))


@pytest.mark.parametrize("was", [None, service("store"), alias("store", "api.example.net")])
@pytest.mark.parametrize(
    "change",
    [service("billing", "billing", ports=[(81, 81)]), service("mail", "mail"), alias("maps", "maps.example")],
)
def test_an_unrelated_service_does_not_outdate_a_broken_route(was, change):
    assert not is_outdated_by(change, was)


@pytest.mark.parametrize(
    ("was", "change"),
    [
        (None, service("store")),
        (None, service("stoer")),
        (None, service("blue-store")),
        (None, service("store-svc")),
        (service("store"), service("market")),
        (service("store"), service("billing", "shop")),
        (alias("store", "api.example.net"), alias("market", "api.example.net")),
    ],
)
def test_a_candidate_does(was, change):
    assert is_outdated_by(change, was)


def test_a_trial_sees_the_services_that_it_adds_and_removes():
    snapshot = scenes.snapshot_of([service("stoer"), service("blue-store")])
    added, removed = map(registry.parse_manifest, [service("green-store"), service("stoer")])
    tried = Overlay(snapshot, {added.key: added, removed.key: None}, {})
    for each, expected in ((snapshot, ["blue-store", "stoer"]), (tried, ["blue-store", "green-store"])):
        assert similar_names.near_names(each, "default", "store") == expected
        assert [found.name for found in services.selecting(each, "default", {"app": "shop"})] == expected
