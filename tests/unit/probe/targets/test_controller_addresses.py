"""Where probes through a controller are sent."""

import pytest

from routekeeper.probe.targets import controller_addresses
from routekeeper.probe.targets.checks import ControllerAddress, Endpoint


@pytest.mark.parametrize(
    ("stated", "published", "http", "https"),
    [
        (None, ["fd00::1", "lb.test"], ("lb.test", 80), ("lb.test", 443)),
        (" ", ["fd00::1"], ("fd00::1", 80), ("fd00::1", 443)),
        ("Proxy.ns.svc:8000", ["192.0.2.1"], ("proxy.ns.svc", 8000), ("proxy.ns.svc", 8000)),
        ("http://[fd00::1]:8000/, https://b:8443", [], ("fd00::1", 8000), ("b", 8443)),
        ("https://b", [], None, ("b", 443)),
    ],
)
def test_controller_addresses(stated, published, http, https):
    assert controller_addresses.address(stated, published, secure=True) == ControllerAddress(
        http and Endpoint(*http), Endpoint(*https)
    )


@pytest.mark.parametrize("stated", [None, ",", "ftp://a", "a:0", "a:99999", "a/path", "http://only-plain"])
def test_an_unusable_address_names_the_annotation(stated):
    not_probed = controller_addresses.address(stated, [], secure=True)
    assert not_probed.reason == "NoAddress"
    assert "routekeeper.io/probe-address" in not_probed.message
