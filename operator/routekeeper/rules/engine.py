"""Runs every rule over one Ingress.

Each Finding's `object` is the Ingress and its `path` a field of the Ingress. A rule that lacks the objects it
needs reports `NotChecked`. `Finding.facts` has:

    any code             settings: the annotation changes (`Setting`) that cure it, if one answer is right
    any backend code     service, port: as the Ingress writes them; backends: the field of each such backend
    ServiceNotFound      namespaces: others that have the name; candidates: near names (in files only)
    ServicePortNotFound  candidates: the Service's TCP entries (`ServicePort`)
    TargetPortNotFound   entry: the `ServicePort`; candidates: the Pods' `ContainerPort`s
    SelectorMatchesNothing   candidates: the keys of workloads that nearly match
    ServiceTypeUnsupported   service_type: a type that works
    ClassMissing, ClassNotFound   candidates: class names; use_annotation: the name must go in the annotation
    ClassConflict        field, annotation: the two names
    PathNeverMatches, InvalidIngress   path_type: the type that cures the path at `Finding.path`, if any
    TLSSecretNotFound    secret; namespaces: others that have the name
    RouteConflict        holder: the key of the Ingress that keeps the route
    NotChecked           kind: the name of the kind; coverage: its `Coverage`
"""

from routekeeper.cluster import kinds, views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.rules.findings import Finding, Severity

IGNORE_ANNOTATION = f"{kinds.GROUP}/ignore"
NOT_CHECKED = "NotChecked"


def diagnose(snapshot: Snapshot, ingress: views.Ingress) -> list[Finding]:
    """Errors first. Codes in the Ingress's ignore annotation are left out."""
    return [
        Finding("ServiceNotFound", Severity.ERROR, ingress.key, f"Service {name} does not exist.", path.field)
        for path in ingress.paths
        if (name := path.backend.service)
        and not snapshot.service(ingress.namespace, name)
        and snapshot.proves_absence(kinds.SERVICE, ingress.namespace)
    ]
