"""Seeded damage to the cases: `explain` always answers, and the order of the input never shows."""

import copy
import random
from pathlib import Path

import pytest

from routekeeper.cluster.snapshot import Snapshot
from routekeeper.dialects import registry
from routekeeper.explain import routes, tracing, urls
from routekeeper.lab import objects
from routekeeper.manifests.reading import read
from routekeeper.planning.plan import Settings

CASES = sorted((Path(__file__).parents[2] / "cases").glob("*.fixed.yaml"))
ODD = [None, "", "*", "(", 0, -1, True, [], {}, [None], [{}], {"name": []}]
GATEWAY_API = "gateway.networking.k8s.io/v1"


def other_routes(host):
    rule = {
        "matches": [{"path": {"type": "PathPrefix", "value": "/"}}],
        "backendRefs": [{"name": "a", "port": 80}],
    }
    own = {"parentRefs": [{"name": "g"}], "hostnames": [host], "rules": [rule]}
    return [
        objects.manifest(GATEWAY_API, "Gateway", "g", spec={"listeners": [{"protocol": "HTTP", "port": 80}]}),
        objects.manifest(GATEWAY_API, "HTTPRoute", "h", spec=own),
        objects.external_route(
            "r", hosts=[host], rules=[{"path": "/r", "external": {"url": "http://a.test"}}]
        ),
    ]


def damage(value, rng):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        if key != "kind" and rng.random() < 0.03:
            value[key] = copy.deepcopy(rng.choice(ODD))
        elif isinstance(value[key], dict | list):
            damage(value[key], rng)


def explained(views, dialect, url):
    snapshot = Snapshot(views, controllers={None: dialect} if dialect else {})
    refusals = routes.findings(snapshot, None, Settings())
    routes.add_children(snapshot, Settings())
    return tracing.explain(snapshot, urls.parse(url), refusals=refusals).to_json()


@pytest.mark.parametrize("dialect", [None, *registry.DIALECTS])
def test_damaged_cases(dialect):
    rng = random.Random(dialect or "")
    for case in rng.sample(CASES, 20):
        bodies = [document.body for document in read([case]).documents]
        ingress = registry.parse_manifest(next(body for body in bodies if body["kind"] == "Ingress"))
        host = next(filter(None, ingress.hosts), "a.test").replace("*", "a")
        bodies += other_routes(host)
        for body in bodies:
            damage(body, rng)
        views = list({view.key: view for view in map(registry.parse_manifest, bodies) if view}.values())
        url = rng.choice(["http://", "https://"]) + host + rng.choice(["/", "/r", "/api/x"])
        told = explained(views, dialect, url)
        assert told["hops"]
        assert explained(views[::-1], dialect, url) == told
