"""Shorthand for the repair tests."""

import json
from base64 import b64encode
from contextlib import contextmanager

import pytest

from routekeeper.lab import Response, eventually, objects
from tests.e2e import warm_start

OPT_IN = {"routekeeper.io/repair": "safe"}


class Site:
    """A namespace with a Pod, the Service `web` before it, and the Ingress `front` before that."""

    def __init__(self, lab, hint):
        self.lab, self.namespace = lab, lab.namespace(hint)
        self.host = f"{self.namespace}.test"
        self.pod = lab.pod("shop", self.namespace, {"app": "shop"})

    def serve(self, annotations=OPT_IN, **metadata):
        self.add_service("web")
        ingress = objects.ingress("front", self.host, "web", annotations=annotations)
        ingress["metadata"] |= metadata
        self.lab.apply(ingress, self.namespace)
        return self

    def add_service(self, name, port=80):
        spec = {"selector": {"app": "shop"}, "ports": [{"name": "http", "port": port, "targetPort": 8080}]}
        self.lab.apply(objects.manifest("v1", "Service", name, spec=spec), self.namespace)

    def rename(self, *names, port=80):
        self.lab.delete("Service", "web", self.namespace)
        for name in names or ("store",):
            self.add_service(name, port)

    def point_at(self, name):
        patch = [{"op": "replace", "path": "/spec/rules/0/http/paths/0/backend/service/name", "value": name}]
        self.lab.patch("Ingress", "front", self.namespace, patch)

    def until_remembered(self):
        eventually(lambda: self.status["backends"], "the Service to be remembered")
        return self

    def until_states(self, *states):
        eventually(lambda: self.states == list(states), f"repairs that are {states}")

    @property
    def ingress(self):
        return self.lab.get("Ingress", "front", self.namespace)

    @property
    def written(self):
        """What a user wrote of the Ingress."""
        ingress = self.ingress
        return ingress["spec"], ingress["metadata"].get("annotations")

    @property
    def backend(self):
        service = self.ingress["spec"]["rules"][0]["http"]["paths"][0]["backend"]["service"]
        return service["name"], service["port"]["number"]

    @property
    def status(self):
        return self.lab.get("IngressReport", "front", self.namespace)["status"]

    @property
    def states(self):
        return [record["state"] for record in self.status.get("repairs", ())]

    @property
    def error(self):
        return next((each for each in self.status.get("findings", ()) if each["severity"] == "error"), None)

    @property
    def events(self):
        return [event["reason"] for event in self.lab.list("Event", self.namespace)]

    def changes_by(self, operator):
        """Its successful writes to anything but the report."""
        writes = operator.writes(self.namespace)
        return [each.resource for each in writes if each.resource != "ingressreports" and each.code < 300]

    def run(self, *arguments, kubeconfig=None):
        kubeconfig = kubeconfig or self.lab.admin_kubeconfig
        return warm_start.run(*arguments, "-n", self.namespace, "--kubeconfig", kubeconfig)

    @contextmanager
    def admission(self, admit):
        """The API server asks `admit(request)` before each write of a routekeeper to this namespace."""
        server = self.lab.upstream(strict=False, http2=False)
        asked = []

        def review(request):
            review = json.loads(request.body)
            asked.append(request := review.pop("request"))
            allowed = request["dryRun"] or admit(request) is not False
            answer = review | {"response": {"uid": request["uid"], "allowed": allowed}}
            return Response(200, json.dumps(answer).encode(), {"content-type": "application/json"})

        server.handler = review
        resources = ["ingresses", "services", "ingressreports/status"]
        hook = {
            "name": "test.routekeeper.io",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "clientConfig": {
                "url": f"https://{server.address}/",
                "caBundle": b64encode(self.lab.ca.pem.encode()).decode(),
            },
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": self.namespace}},
            "matchConditions": [
                {
                    "name": "ours",
                    "expression": "request.dryRun || request.userInfo.username.contains('routekeeper')",
                }
            ],
            "rules": [
                {"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["*"], "resources": resources}
            ],
        }
        kind = "ValidatingWebhookConfiguration"
        self.lab.apply(
            objects.manifest("admissionregistration.k8s.io/v1", kind, self.namespace, webhooks=[hook])
        )
        try:
            trial = objects.ingress("trial", "trial.test", "web")
            eventually(lambda: self.lab.create(trial, self.namespace, dryRun="All") and asked, "the webhook")
            yield
        finally:
            self.lab.delete(kind, self.namespace)
            server.stop()


@pytest.fixture
def site(lab):
    """Makes Sites that end with the test."""
    made = []

    def make():
        made.append(Site(lab, "repair"))
        return made[-1]

    yield make
    for each in made:
        each.pod.stop()
        lab.empty_namespace(each.namespace)


def states_in(request):
    """The states of the repairs that an admission request would store."""
    return [record["state"] for record in request["object"].get("status", {}).get("repairs", ())]
