"""What an ExternalRoute generates must pass the rules, in every dialect that is written as Ingresses."""

from importlib.util import find_spec

import pytest

from routekeeper.diagnosis import engine
from routekeeper.dialects import registry
from routekeeper.dialects.contract import marks
from tests import planning
from tests.route_specs import PASSTHROUGH, SERVICE, VALID, external, route
from tests.unit.diagnosis import clusters

WRITTEN = [
    name
    for name, dialect in registry.DIALECTS.items()
    if dialect.reads_ingresses
    and find_spec(f"routekeeper.dialects.controllers.{name.replace('-', '_')}.writing")
]
ROUTES = VALID | {
    "a Service under an upstream": route(external(), {"path": "/api", "service": SERVICE}, tls={}),
    "a Service alone": route(
        {"service": SERVICE}, {"path": "/a.txt", "pathType": "Exact", "service": SERVICE}
    ),
    "rewrites": route(external("https://a.example.net/v2") | {"path": "/a", "stripPrefix": True}, external()),
    "an internal name": route(external("https://api.corp.internal", preserveHost=True)),
    "an address": route(external("https://198.51.100.7", tls={"insecureSkipVerify": True})),
    "gRPC": route(external(protocol="GRPC", tls={"insecureSkipVerify": True})),
    "passthrough to a name": route(external(), tls=PASSTHROUGH),
}
AROUND = (
    planning.service(selector={"app": "web"}, type="NodePort"),
    clusters.workload(namespace="default"),
    clusters.secret("shop.tls", "tls.crt", "tls.key", namespace="default"),
)


@pytest.mark.parametrize("dialect", WRITTEN)
@pytest.mark.parametrize("name", ROUTES)
def test_generated_ingresses_give_no_findings(dialect, name):
    snapshot = planning.cluster(dialect, *AROUND)
    planning.converge(snapshot, ROUTES[name])
    assert [
        finding.message for each in snapshot.ingresses() for finding in engine.diagnose(snapshot, each)
    ] == []


def test_a_real_error_in_a_generated_ingress_is_still_found():
    snapshot = planning.cluster("traefik")
    planning.converge(snapshot, VALID["minimal"])
    snapshot.put(
        planning.view_of(
            clusters.install("traefik:v3.7.1", "--providers.kubernetesingress", "--providers.kubernetescrd")
        )
    )
    (ingress,) = (each for each in snapshot.ingresses() if marks.FENCE not in each.annotations)
    assert [each.code for each in engine.diagnose(snapshot, ingress)] == ["ExternalNameUnsupported"]


def test_a_dropped_path_of_a_route_is_not_said_to_reach_the_shorter_rule():
    snapshot = planning.cluster("traefik", planning.service(selector={"app": "absent"}))
    planning.converge(snapshot, ROUTES["a Service under an upstream"])
    symptoms = {
        finding.symptom for each in snapshot.ingresses() for finding in engine.diagnose(snapshot, each)
    }
    assert symptoms == {"404, or 502 where a fence keeps the path from a shorter external rule."}
