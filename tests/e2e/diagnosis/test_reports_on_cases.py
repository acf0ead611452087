"""Applied to a real API server, each case gives the same findings in reports as it does in files."""

import contextlib
import itertools
import json

import pytest

from routekeeper.cluster.views import Key
from routekeeper.diagnosis import reports
from routekeeper.lab import ApiError, eventually, objects
from routekeeper.lab.lab import NODE
from routekeeper.routing import sources
from tests.unit.diagnosis import clusters
from tests.unit.diagnosis import test_wider_cases as wider

OPERATOR_FLAGS = ("--read-secrets", "--no-probe", "--endpoint-grace", "0")
REFUSED = ("haproxy-v1beta1-ingress", "class-field-and-annotation-disagree", "annotation-unquoted-boolean")
CASES = sorted(path.stem for path in clusters.CASES.glob("*.yaml") if path.stem not in ("expected", *REFUSED))
CLASS_APIS = {"IngressClass": "networking.k8s.io/v1", "GatewayClass": "gateway.networking.k8s.io/v1"}
_addresses = (f"10.244.200.{number}" for number in itertools.cycle(range(1, 250)))


@pytest.fixture(scope="module")
def bare_lab(lab):
    """Each case is a whole cluster, so the lab's own classes are put aside."""
    for body in (each for name in wider.NAMES for each in clusters.case(f"wider/{name}")):
        if body["kind"] == "CustomResourceDefinition":
            create(lab, body)
    classes = [(kind, each) for kind in ("IngressClass", "GatewayClass") for each in lab.list(kind, None)]
    for kind, each in classes:
        lab.delete(kind, each["metadata"]["name"])
    yield lab
    for kind, each in classes:
        name, kept = each["metadata"]["name"], {"annotations": each["metadata"].get("annotations", {})}
        lab.apply(objects.manifest(CLASS_APIS[kind], kind, name, kept, spec=each["spec"]))


def pods_of(workload):
    """What the missing controllers and kubelet would make of it."""
    name, template = workload["metadata"]["name"], workload["spec"]["template"]
    for ordinal in range(workload["spec"].get("replicas", 1)):
        labels = template["metadata"]["labels"] | {"statefulset.kubernetes.io/pod-name": f"{name}-{ordinal}"}
        metadata = {"namespace": workload["metadata"]["namespace"], "labels": labels}
        spec = template["spec"] | {"nodeName": NODE, "terminationGracePeriodSeconds": 0}
        yield objects.manifest("v1", "Pod", f"{name}-{ordinal}", metadata, spec=spec)


def create(lab, body):
    metadata = body["metadata"]
    metadata.pop("creationTimestamp", None)
    if body["kind"] == "CustomResourceDefinition":
        return lab.find(body["kind"], metadata["name"]) or lab.install_crds([body])
    lab.apply(body)
    if body["kind"] == "Pod":
        status = {"phase": "Running", "podIP": (address := next(_addresses)), "podIPs": [{"ip": address}]}
        lab.patch("Pod", metadata["name"], metadata["namespace"], {"status": status}, "status")
        lab.set_ready(metadata["name"], metadata["namespace"], True)
    return None


def with_pods(bodies):
    """The routes come last."""
    workloads = (body for body in bodies if body["kind"] in ("Deployment", "StatefulSet"))
    everything = bodies + [pod for body in workloads for pod in pods_of(body)]
    return sorted(everything, key=lambda body: body["kind"] in sources.KINDS)


@contextlib.contextmanager
def applied(lab, bodies):
    try:
        for body in bodies:
            create(lab, body)
        yield
    finally:
        for body in reversed(bodies):
            key = Key(body["kind"], body["metadata"].get("namespace"), body["metadata"]["name"])
            if key.kind not in ("Namespace", "CustomResourceDefinition"):
                lab.delete(key.kind, key.name, key.namespace)
            if key.kind in sources.KINDS:
                lab.delete(reports.key_of(key).kind, reports.key_of(key).name, key.namespace)


@pytest.mark.parametrize("name", CASES)
def test_a_case_gives_the_same_codes_in_reports(bare_lab, operator, name):
    lab, bodies = bare_lab, clusters.case(name)
    in_files = clusters.findings(bodies)
    expected = {(each.code, str(each.object)) for each in in_files}
    bodies = with_pods(bodies)
    ingresses = [body["metadata"] for body in bodies if body["kind"] == "Ingress"]

    def reported():
        reports = [lab.get("IngressReport", each["name"], each["namespace"]) for each in ingresses]
        found = [finding for report in reports for finding in report["status"].get("findings", ())]
        assert {(each["code"], each["object"]) for each in found} == expected
        errors = [each for each in found if each["severity"] == "error"]
        return not errors or any(each.severity == "error" for each in in_files)

    with applied(lab, bodies):
        eventually(reported, timeout=30)


@pytest.mark.parametrize("name", REFUSED)
def test_the_api_server_refuses_the_other_cases(lab, namespace, name):
    (ingress,) = (body for body in clusters.case(name) if body["kind"] == "Ingress")
    ingress["metadata"]["namespace"] = namespace
    path = f"/apis/{ingress['apiVersion']}/namespaces/{namespace}/ingresses"
    with pytest.raises(ApiError):
        lab.request("POST", path, ingress)


@pytest.mark.parametrize("name", wider.NAMES)
def test_a_wider_case_gives_its_label_in_a_report(bare_lab, operator, name):
    lab, label = bare_lab, wider.EXPECTED[name]
    # The lab has a certificate for *.example.com, which a controller could serve in place of a missing one.
    case = json.loads(json.dumps(clusters.case(f"wider/{name}")).replace("example.com", "example.org"))
    bodies = with_pods(case)
    judged = [each for each in bodies if each["kind"] in sources.KINDS]

    def reported():
        found = set()
        for route in judged:
            key = reports.key_of(
                Key(route["kind"], route["metadata"]["namespace"], route["metadata"]["name"])
            )
            status = lab.get(key.kind, key.name, key.namespace)["status"]
            found |= {(each["severity"], each["code"], each["object"]) for each in status.get("findings", ())}
        # No controller runs for these Gateways, and on a cluster that silence is a warning.
        assert {
            each for each in found if each[0] != "info" and each[:2] != ("warning", "RouteNotAccepted")
        } == wider.loud(case)
        return not label["code"] or (label["code"], label["object"]) in {each[1:] for each in found}

    with applied(lab, bodies):
        eventually(reported, timeout=30)
