"""A Gateway dials the addresses that the operator publishes, so those must follow DNS and outlast its faults."""

import pytest

from routekeeper.lab import condition, consistently, eventually
from tests.e2e import routes

OPERATOR_FLAGS = ("--no-probe", "--upstream-deny=198.18.255.0/24")


@pytest.fixture
def name(namespace):
    return f"{namespace}.example.net"


@pytest.fixture
def serve(lab, namespace, operator, name):
    def serve(reason="Ready"):
        rules = [{"external": {"url": f"http://{name}"}}]
        return routes.apply_route(lab, namespace, None, rules, reason=reason, parentRefs=routes.ON_GATEWAY)

    assert lab.gateway.running
    return serve


def server(lab, **options):
    return lab.upstream(tls=False, strict=False, dns=False, **options)


def published(lab, namespace):
    """Each address, and whether it is ready."""
    return {
        endpoint["addresses"][0]: endpoint["conditions"]["ready"]
        for each in routes.children(lab, namespace, "EndpointSlice")
        for endpoint in each["endpoints"] or ()
    }


def answers(lab, namespace):
    return lab.gateway.get(routes.host_of(namespace)).headers.get("x-upstream")


def test_traffic_follows_a_record_within_its_ttl_and_five_seconds(lab, namespace, name, serve):
    first, second = server(lab), server(lab)
    lab.dns.set(name, first.address, ttl=3)
    serve()
    eventually(lambda: answers(lab, namespace) == first.name)
    lab.dns.set(name, second.address, ttl=3)
    seen = set()

    def has_moved():
        seen.add(answers(lab, namespace))
        return second.name in seen

    eventually(has_moved, timeout=3 + 5)
    assert seen <= {first.name, second.name}
    assert published(lab, namespace) == {second.address: True}


def test_both_families_are_published_but_only_one_is_dialled(lab, namespace, name, serve):
    four, six, unreachable = server(lab), server(lab, address=lab.address(6)), lab.address(6)
    lab.dns.set(name, four.address, unreachable)
    serve()
    assert published(lab, namespace) == {four.address: True, unreachable: False}
    eventually(lambda: answers(lab, namespace) == four.name)
    assert {answers(lab, namespace) for _ in range(6)} == {four.name}

    lab.dns.set(name, six.address)
    eventually(lambda: answers(lab, namespace) == six.name)
    eventually(lambda: published(lab, namespace) == {six.address: True})


def test_an_outage_drops_no_traffic_even_across_a_restart(lab, namespace, operator, name, serve):
    first, second = server(lab), server(lab)
    lab.dns.set(name, first.address)
    serve()
    eventually(lambda: answers(lab, namespace) == first.name)

    def still_serves():
        return answers(lab, namespace) == first.name

    with lab.dns.outage():
        consistently(still_serves, duration=3)
        operator.restart()
        # A change to the spec shows that the new process has planned the route, without an answer from DNS.
        lab.patch(
            "ExternalRoute", "shop", namespace, {"spec": {"hosts": [routes.host_of(namespace), "b.test"]}}
        )
        routes.wait_for(lab, namespace, "Ready")
        assert published(lab, namespace) == {first.address: True}
        assert still_serves()
    lab.dns.remove(name)
    consistently(still_serves, duration=3)
    lab.dns.set(name, second.address)
    eventually(lambda: answers(lab, namespace) == second.name)


def test_a_denied_address_is_never_published(lab, namespace, name, serve):
    allowed, denied = server(lab), server(lab, address="198.18.255.7")
    lab.dns.set(name, allowed.address)
    serve()
    lab.dns.set(name, allowed.address, denied.address)
    route = routes.wait_for(lab, namespace, "UpstreamDenied")
    assert denied.address in condition(route, "Accepted")["message"]
    assert published(lab, namespace) == {}
    lab.dns.set(name, allowed.address)
    routes.wait_for(lab, namespace, "Ready")
    assert not denied.requests


def test_a_name_that_does_not_exist_yet_blocks_no_rollout(lab, namespace, name, serve):
    serve()
    lab.gateway.expect(routes.host_of(namespace), status=503)
    late = server(lab)
    lab.dns.set(name, late.address)
    eventually(lambda: answers(lab, namespace) == late.name)
