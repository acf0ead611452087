"""`fix` and `undo` on a cluster where no operator runs."""

import asyncio
import json
from datetime import UTC, datetime

from routekeeper.cli.fix.on_cluster import CommandClient
from routekeeper.cluster.views import Key
from routekeeper.diagnosis.findings import Edit, Finding, Fix, Severity
from routekeeper.kube.sync_client import Cluster
from routekeeper.lab import eventually, objects
from routekeeper.repair import records
from routekeeper.repair.transaction import Transaction
from tests.e2e import repairs, routes

site = repairs.site


def test_fix_shows_then_writes_and_undo_restores(lab, site):
    shop = site().serve({})
    shop.point_at("prod-web")
    before = shop.written
    managed = objects.ingress("managed", "managed.test", "prod-web")
    managed["metadata"]["labels"] = {"helm.toolkit.fluxcd.io/name": "shop"}
    off = objects.ingress("off", "off.test", "prod-web", annotations={"routekeeper.io/repair": "off"})
    lab.apply([managed, off], shop.namespace)
    eventually(lambda: lab.list("EndpointSlice", shop.namespace)[0]["endpoints"])

    shown = shop.run("fix", "--unsafe")
    assert shown.returncode == 1
    assert "\n+                name: web\n" in shown.stdout
    assert "Not applied: Flux manages" in shown.stdout
    assert "\n# +                name: web\n" in shown.stdout
    assert "needs --unsafe" in shop.run("fix", "--write").stdout
    assert shop.written == before

    written = json.loads(shop.run("fix", "--unsafe", "--write", "-o", "json").stdout)["findings"]
    assert [each["object"].rpartition("/")[2] for each in written if each["applied"]] == ["front"]
    lab.traefik.expect(shop.host, upstream="shop")
    assert {
        lab.get("Ingress", name, shop.namespace)["metadata"]["generation"] for name in ("managed", "off")
    } == {1}

    shop.point_at("my-choice")
    refused = shop.run("undo", "front")
    assert (refused.returncode, shop.backend[0]) == (2, "my-choice")
    assert 'before the repair it was "prod-web"' in refused.stderr
    shop.point_at("web")
    assert shop.run("undo", "front").returncode == 0
    assert shop.written == before


def test_an_http_route_is_fixed_and_restored_under_the_same_rules(lab, site):
    shop = site()
    shop.add_service("web")
    managed = routes.http_route("managed", f"managed.{shop.host}", "prod-web")
    managed["metadata"]["labels"] = {"helm.toolkit.fluxcd.io/name": "shop"}
    broken, _ = lab.apply([routes.http_route("front", shop.host, "prod-web"), managed], shop.namespace)
    lab.gateway.expect(shop.host, status=500)
    eventually(lambda: lab.list("EndpointSlice", shop.namespace)[0]["endpoints"])

    written = json.loads(shop.run("fix", "--unsafe", "--write", "-o", "json").stdout)["findings"]
    assert [each["object"] for each in written if each["applied"]] == [f"HTTPRoute/{shop.namespace}/front"]
    assert any("Flux manages" in each.get("held", "") for each in written)
    lab.gateway.expect(shop.host, upstream="shop")

    assert shop.run("undo", "httproute/front").returncode == 0
    assert lab.get("HTTPRoute", "front", shop.namespace)["spec"] == broken["spec"]


def test_undo_says_what_it_cannot_find(site):
    result = site().run("undo", "absent")
    assert result.returncode == 2
    assert result.stderr.startswith("routekeeper: there is no Ingress absent in namespace")


def test_an_onlooker_with_a_stale_read_cannot_erase_the_undo(lab, site):
    """As when the operator meets the Pending record of a `fix` that is under way."""
    shop = site()
    # No controller serves it, so none changes its version by writing a status.
    lab.apply(objects.ingress("front", shop.host, "web", ingress_class="nobody"), shop.namespace)
    lab.apply(objects.manifest("routekeeper.io/v1alpha1", "IngressReport", "front"), shop.namespace)
    key, client = Key("Ingress", shop.namespace, "front"), CommandClient(Cluster(str(lab.admin_kubeconfig)))
    fix = Fix("Annotate it.", True, (Edit(key, "add", ("metadata", "annotations", "mended"), "yes"),))
    writer, onlooker = Transaction(client, key), Transaction(client, key)

    async def race():
        await writer.read([key, writer.report])
        record = records.pending(
            Finding("Code", Severity.ERROR, key, "", fix=fix), "fault", writer.bodies, datetime.now(UTC)
        )
        await writer.begin(record)
        await onlooker.read([key, writer.report])
        await writer.finish(record)
        await onlooker.close(record)

    asyncio.run(race())
    assert shop.states == ["Applied"]
    assert shop.run("undo", "front").returncode == 0
    assert shop.written[1] is None
