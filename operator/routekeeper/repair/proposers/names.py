"""Services whose name alone suggests them. A name proves nothing, so these only ever give unsafe fixes."""

from collections.abc import Iterator

from routekeeper.cluster import views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.diagnosis import similar_names
from routekeeper.repair.proposers import backends

_RELEASE_LABEL = "app.kubernetes.io/instance"
_LONGEST_NAME = 63


def suggestions(snapshot: Snapshot, ingress: views.Ingress, missing: str) -> dict[str, str]:
    """Service names, each with a clause that says what suggests it."""
    namespace = ingress.namespace
    found = dict.fromkeys(
        similar_names.near_names(snapshot, namespace, missing), "their names are nearly the same"
    )
    found |= dict.fromkeys(_of_another_release(snapshot, namespace, missing), "only the Helm release differs")
    for name, reason in namesakes(snapshot, ingress, missing).items():
        if snapshot.service(namespace, name):
            found.setdefault(name, reason)
    found.pop(missing, None)
    return dict(sorted(found.items()))


def namesakes(snapshot: Snapshot, ingress: views.Ingress, missing: str) -> dict[str, str]:
    """The names of the host and of the Ingress, where they can stand for this backend and no other."""
    uses = backends.uses(ingress)
    others = [use for use in uses if use.service != missing]
    hosts = {use.host for use in uses if use.service == missing} - {use.host for use in others}
    found = {host.partition(".")[0]: "it is named like the host" for host in sorted(hosts) if host}
    if all(snapshot.service(ingress.namespace, use.service) for use in others):
        found[ingress.name] = "it is named like the Ingress"
    taken = {use.service for use in others}
    return {name: reason for name, reason in found.items() if name not in taken}


def _of_another_release(snapshot: Snapshot, namespace: str, missing: str) -> Iterator[str]:
    """green-shop for blue-shop, where its label says that green is a Helm release."""
    for stem in (missing[at + 1 :] for at, letter in enumerate(missing[:_LONGEST_NAME]) if letter == "-"):
        for name in similar_names.near_names(snapshot, namespace, stem):
            service = snapshot.service(namespace, name)
            if service and name == f"{service.labels.get(_RELEASE_LABEL)}-{stem}":
                yield name
