import pytest

from routekeeper.cluster.views import Key
from routekeeper.diagnosis.findings import Edit, Fix
from routekeeper.dialects import registry
from routekeeper.lab import objects
from routekeeper.repair import managers, policy
from routekeeper.repair.settings import Mode
from tests.unit.repair import scenes


def allowed(mode, on_ingress, on_namespace, target=None):
    def annotations(level):
        return {} if level is None else {policy.REPAIR_ANNOTATION: level}

    namespace = objects.manifest("v1", "Namespace", "default", {"annotations": annotations(on_namespace)})
    snapshot = scenes.snapshot_of([namespace, scenes.ingress(annotations=annotations(on_ingress))])
    [ingress] = snapshot.ingresses()
    steps = (Edit(target or ingress.key, "remove", ("x",)),)
    return sum(policy.allows(snapshot, ingress, mode, Fix("", safe, steps)) for safe in (True, False))


NONE, SAFE, ALL = range(3)


@pytest.mark.parametrize(
    ("mode", "on_ingress", "on_namespace", "expected"),
    [
        (Mode.OPT_IN, None, None, NONE),
        (Mode.OPT_IN, "safe", None, SAFE),
        (Mode.OPT_IN, None, "all", ALL),
        (Mode.OPT_IN, "safe", "all", SAFE),
        (Mode.OPT_IN, "off", "all", NONE),
        (Mode.OPT_IN, "all", "off", ALL),
        (Mode.OPT_IN, "true", "all", NONE),
        (Mode.SAFE, None, None, SAFE),
        (Mode.SAFE, None, "off", NONE),
        (Mode.SAFE, "false", None, NONE),
        (Mode.SAFE, "", None, NONE),
        (Mode.SAFE, "all", None, ALL),
        (Mode.OFF, "all", "all", NONE),
    ],
)
def test_who_opted_in(mode, on_ingress, on_namespace, expected):
    assert allowed(mode, on_ingress, on_namespace) == expected


@pytest.mark.parametrize("target", [Key("Service", "other", "web"), Key("EndpointSlice", "default", "web")])
def test_an_annotation_reaches_only_ingresses_and_services_beside_it(target):
    assert allowed(Mode.OPT_IN, "all", None, target) == NONE


def tracking(name):
    return {
        "annotations": {"argocd.argoproj.io/tracking-id": f"app:networking.k8s.io/Ingress:default/{name}"}
    }


@pytest.mark.parametrize(
    ("metadata", "manager"),
    [
        (tracking("front"), "Argo CD"),
        (tracking("copied-from"), None),
        ({"managedFields": [{"manager": "argocd-controller"}]}, "Argo CD"),
        ({"labels": {"argocd.argoproj.io/instance": "app"}}, "Argo CD"),
        ({"labels": {"kustomize.toolkit.fluxcd.io/name": "apps"}}, "Flux"),
        ({"labels": {"helm.toolkit.fluxcd.io/name": "apps"}}, "Flux"),
        ({"ownerReferences": [{"kind": "Site", "name": "blog", "controller": True}]}, "Site blog"),
        ({"ownerReferences": [{"kind": "Site", "name": "blog"}]}, None),
        ({"labels": {"app.kubernetes.io/instance": "a", "app.kubernetes.io/managed-by": "Helm"}}, None),
    ],
)
def test_who_manages_an_object(metadata, manager):
    body = scenes.ingress()
    body["metadata"] |= metadata
    found = managers.manager_of(registry.parse_manifest(body))
    assert (found and found.name) == manager
