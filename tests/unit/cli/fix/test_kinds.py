"""`fix` in files, on the kinds of Gateway API and on an ExternalRoute's `service` rules."""

from pathlib import Path

import pytest

from routekeeper.lab import objects
from routekeeper.manifests.dump import dump_all
from tests.unit.diagnosis import clusters as c
from tests.unit.diagnosis.rules.gateway_api import scenes as g

TLS_SERVICE = c.service(ports=[{"port": 80, "targetPort": 8443}])
EXTERNAL_ROUTE = objects.external_route(
    "web", ingressClassName="traefik", hosts=["a.test"], rules=[{"service": {"name": "prod-web", "port": 80}}]
)
SCENES = {
    "HTTPRoute": g.scene(g.route(g.to("prod-web"))),
    "GRPCRoute": g.scene(g.route(g.to("prod-web"), kind="GRPCRoute")),
    "TLSRoute": g.scene(g.gateway(g.PASSTHROUGH), g.route(g.to("prod-web"), kind="TLSRoute"), TLS_SERVICE),
    "ExternalRoute": g.scene(c.ingress_class("traefik"), EXTERNAL_ROUTE),
}


@pytest.mark.parametrize("kind", SCENES)
def test_a_renamed_service_is_followed_only_when_asked_and_nothing_else_changes(cli, kind):
    file, before = Path("shop.yaml"), dump_all(SCENES[kind])
    file.write_text(before)
    options = ("-f", file, "-n", "shop", "--complete")
    [finding] = [each for each in cli("check", *options, "-o", "json").json["findings"] if "fix" in each]
    assert (finding["code"], finding["object"]) == ("ServiceNotFound", f"{kind}/shop/web")
    assert (cli("fix", *options, "--write").code, file.read_text()) == (1, before)
    assert cli("fix", *options, "--write", "--unsafe").code == 0
    assert file.read_text() == before.replace("prod-web", "web")


def test_a_gateways_namespace_is_added_to_the_parent_ref(cli):
    file = Path("shop.yaml")
    file.write_text(
        dump_all(
            g.scene(
                g.route(on=[{"name": "edge"}]), g.gateway(g.HTTP | g.EVERYONE, name="edge", namespace="infra")
            )
        )
    )
    assert cli("fix", "-f", file, "--write", "--unsafe").code == 0
    assert cli("check", "-f", file, "--complete", "--fail-on", "warning").code == 0


def test_a_ports_name_becomes_its_number(cli):
    file = Path("shop.yaml")
    file.write_text(dump_all(g.scene(g.route(g.to(port="http")))))
    assert cli("fix", "-f", file, "--write", "--unsafe").code == 0
    assert file.read_text() == dump_all(g.scene())
