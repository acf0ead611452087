"""`fix` and `undo` on a cluster where no operator runs."""

import json

from routekeeper.lab import eventually, objects
from tests.e2e import repairs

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


def test_undo_says_what_it_cannot_find(site):
    result = site().run("undo", "absent")
    assert result.returncode == 2
    assert result.stderr.startswith("routekeeper: there is no Ingress absent in namespace")
