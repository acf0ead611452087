"""On a cluster, what the controller says is evidence, and so is its silence."""

import pytest

from routekeeper.dialects import registry
from tests.unit.diagnosis import clusters as c
from tests.unit.diagnosis.rules.gateway_api.scenes import gateway, route, to, verdict


def says(type_, status, reason="", **more):
    return {"type": type_, "status": status, "reason": reason} | more


ACCEPTED = says("Accepted", "True")


def answered(*conditions, rules=(), **options):
    return route(
        *rules,
        status={"parents": [{"parentRef": {"name": "web"}, "conditions": list(conditions)}]},
        **options,
    )


def reporting(*conditions, of_listener=()):
    listeners = [{"name": "http", "conditions": list(of_listener)}]
    return gateway(status={"conditions": list(conditions), "listeners": listeners})


@pytest.mark.parametrize(
    ("expected", "changes"),
    [
        ("", []),
        ("RouteNotAccepted?", [route()]),
        ("RouteNotAccepted?", [answered(says("Accepted", "False", "Whatever", observedGeneration=7))]),
        ("RouteNotAccepted", [route(), reporting(says("Accepted", "Unknown", "Pending"))]),
        ("RouteRejected", [answered(says("Accepted", "False", "TooManyRules"))]),
        ("UnsupportedValue", [answered(ACCEPTED, says("PartiallyInvalid", "True", "UnsupportedValue"))]),
        ("BackendNotFound", [answered(ACCEPTED, says("ResolvedRefs", "False", "BackendNotFound"))]),
        (
            "ServiceNotFound",
            [answered(ACCEPTED, says("ResolvedRefs", "False", "BackendNotFound"), rules=[to("gone")])],
        ),
        ("NoMatchingParent", [answered(ACCEPTED, on=[{"name": "deleted"}])]),
        ("PortUnavailable", [reporting(of_listener=[says("Accepted", "False", "PortUnavailable")])]),
        ("", [reporting(says("Accepted", "False", "ListenersNotValid"), of_listener=[ACCEPTED])]),
        ("AddressNotAssigned?", [reporting(ACCEPTED, says("Programmed", "False", "AddressNotAssigned"))]),
        ("RouteRejected", [reporting(says("Accepted", "False", "InvalidParameters"))]),
    ],
)
def test_on_a_cluster(expected, changes):
    assert verdict(answered(ACCEPTED), c.endpoint_slice(), *changes, live=True) == expected


def test_a_status_in_a_file_is_not_evidence():
    assert verdict(answered(says("Accepted", "False", "TooManyRules"))) == ""


def test_a_route_that_attaches_does_not_outdate_the_gateways_other_routes():
    def with_routes(count):
        listener = {
            "name": "http",
            "attachedRoutes": count,
            "conditions": [ACCEPTED | {"lastTransitionTime": str(count)}],
        }
        return gateway(status={"listeners": [listener]})

    assert c.snapshot_of([with_routes(1)]).put(registry.parse_manifest(with_routes(2))) == set()
