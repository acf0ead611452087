"""The addresses that are published for an upstream, as Gateways take no ExternalName."""

import pytest

from routekeeper.planning.policy import UpstreamPolicy
from tests.gateways import ENVOY, PARTNER, TRAEFIK, on_gateway, resolving, site
from tests.planning import converge, of_kind, plan_in, reasons
from tests.route_specs import external


def ready(planned):
    endpoints = (endpoint for each in of_kind(planned, "EndpointSlice") for endpoint in each["endpoints"])
    return [each["addresses"][0] for each in endpoints if each["conditions"]["ready"]]


@pytest.mark.parametrize(
    ("own", "dialled"),
    [([], "192.0.2.1"), (["198.51.100.1", "2001:db8::9"], "192.0.2.1"), (["2001:db8::9"], "2001:db8::1")],
)
def test_ipv6_is_preferred_only_by_a_gateway_that_has_nothing_else(own, dialled):
    planned = plan_in(site(addresses=own), on_gateway(PARTNER), dns=resolving("192.0.2.1", "2001:db8::1"))
    assert ready(planned) == [dialled]


def test_after_a_restart_the_published_addresses_stand_in_for_dns_and_are_vetted_again():
    snapshot, body = site(), on_gateway(PARTNER)
    converge(snapshot, body, dns=resolving("192.0.2.1", "2001:db8::1"))
    outage = resolving(error="no reply")
    assert ready(plan_in(snapshot, body, dns=outage)) == ["192.0.2.1"]
    assert ready(plan_in(snapshot, body, dns=resolving("2001:db8::2", error="no reply"))) == ["192.0.2.1"]
    assert ready(plan_in(snapshot, on_gateway(external("http://new.example.net")), dns=outage)) == []
    denied = plan_in(snapshot, body, dns=outage, policy=UpstreamPolicy(deny=["192.0.2.0/24"]))
    assert (reasons(denied), denied.objects, denied.rules[0].kept) == (["UpstreamDenied"], [], ())


@pytest.mark.parametrize(("controller", "published"), [(TRAEFIK, 2), (ENVOY, 1)])
def test_an_address_is_left_out_where_unready_might_not_keep_it_from_being_dialled(controller, published):
    planned = plan_in(
        site(controller=controller), on_gateway(PARTNER), dns=resolving("192.0.2.1", "2001:db8::1")
    )
    assert sum(len(each["endpoints"]) for each in of_kind(planned, "EndpointSlice")) == published
