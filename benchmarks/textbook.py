"""An operator as Kopf's tutorial builds one: change handlers, the synchronous client, and watched children."""

import contextlib
from typing import Any

import kopf
import kubernetes

from benchmarks.template import Template

OURS = {"routekeeper.io/route": kopf.PRESENT}
template = Template()


@kopf.on.login()
def log_in(**options: Any) -> Any:
    return kopf.login_via_client(**options)


def create_children(name: str, namespace: str, uid: str) -> Any:
    service, ingress, status = template.fill(name, namespace, uid)
    with contextlib.suppress(kubernetes.client.ApiException):  # It exists already.
        kubernetes.client.CoreV1Api().create_namespaced_service(namespace, service)
    with contextlib.suppress(kubernetes.client.ApiException):
        kubernetes.client.NetworkingV1Api().create_namespaced_ingress(namespace, ingress)
    return status


@kopf.on.create("externalroutes")
@kopf.on.update("externalroutes")
def reconcile(meta: kopf.Meta, patch: kopf.Patch, **_: Any) -> None:
    patch.status.update(create_children(meta["name"], meta["namespace"], meta["uid"]))


@kopf.on.event("v1", "services", labels=OURS)
@kopf.on.event("networking.k8s.io", "v1", "ingresses", labels=OURS)
def restore(event: kopf.RawEvent, meta: kopf.Meta, **_: Any) -> None:
    if event["type"] == "DELETED":
        owner = meta["ownerReferences"][0]
        create_children(owner["name"], meta["namespace"], owner["uid"])
