"""No command passes over a route in silence."""

import pytest

from routekeeper.lab import objects
from routekeeper.manifests.dump import dump_all
from tests.unit.diagnosis import clusters as c
from tests.unit.diagnosis.rules.gateway_api import scenes as g

UNJUDGED = [
    g.route(name="in-a-mesh", on=[{"group": "", "kind": "Service"}]),
    objects.manifest("getambassador.io/v3alpha1", "Mapping", "unfollowed", spec={"prefix": "/"}),
    objects.manifest(f"{g.GROUP}/v1alpha2", "TCPRoute", "without-http", spec={}),
    c.ingress({"routekeeper.io/ignore": "*"}, name="ignored", service="gone"),
]


@pytest.mark.parametrize("command", [["check"], ["fix"], ["routes"], ["explain", "nothing.test"]])
def test_the_routes_without_a_verdict_are_named(cli, command):
    text = cli(*command, "-f", "-", stdin=dump_all(UNJUDGED))
    as_json = cli(*command, "-f", "-", "-o", "json", stdin=dump_all(UNJUDGED)).json
    named = " ".join(name for group in as_json["skipped"] for name in group["names"])
    for name in (each["metadata"]["name"] for each in UNJUDGED):
        assert name in text.out + text.err
        assert name in named


def test_check_says_that_a_controller_is_unknown(cli):
    scene = dump_all(c.without(c.served_by("haproxy"), "IngressClass", "haproxy"))
    total = cli("check", "-f", "-", stdin=scene).out.splitlines()[-1]
    assert "class haproxy is unknown" in total
    assert "--controller" in total
    assert "unknown" not in cli("check", "-f", "-", "--controller", "haproxytech", stdin=scene).out
