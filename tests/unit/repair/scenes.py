"""Small clusters for the repair tests."""

import base64
import hashlib
import json

from routekeeper.cluster.snapshot import Coverage, Snapshot
from routekeeper.diagnosis import engine
from routekeeper.dialects import registry
from routekeeper.lab import objects
from routekeeper.repair import edits, memory, propose

TRAEFIK = objects.ingress_class("traefik", "traefik.io/ingress-controller")


def ingress(service="web", port=80, name="front", host="www.test", **more):
    return objects.ingress(name, host, service, port, **more)


def add_path(body, path, service, port=80):
    [entry] = ingress(service, port, path=path)["spec"]["rules"][0]["http"]["paths"]
    body["spec"]["rules"][0]["http"]["paths"].append(entry)
    return body


def service(name, app="shop", ports=((80, 8080),), selector=None, **metadata):
    entries = [dict(zip(("port", "targetPort", "name"), port, strict=False)) for port in ports]
    spec = {"selector": selector or {"app": app}, "ports": entries}
    return objects.manifest("v1", "Service", name, metadata, spec=spec)


def deployment(name="shop", labels=None, replicas=1, ports=((8080, "http"),)):
    labels = labels or {"app": name}
    declared = [{"containerPort": number, "name": called} for number, called in ports]
    pod = {
        "metadata": {"labels": labels},
        "spec": {"containers": [{"name": "main", "image": "app", "ports": declared}]},
    }
    spec = {"replicas": replicas, "selector": {"matchLabels": labels}, "template": pod}
    return objects.manifest("apps/v1", "Deployment", name, spec=spec)


def rancher_ingress(workloads="deployment:default:shop", namespace="default", host="www.test", **annotations):
    """An Ingress as Rancher makes it for a workload, and the name of the Service that it generates."""
    key = f"front/{namespace}/{host}///8080".encode()
    name = f"ingress-{hashlib.md5(key).hexdigest()}"
    state = {base64.urlsafe_b64encode(key).decode(): workloads, "Y2VydA==": "p-1:cert"}
    return ingress(
        name, 8080, host=host, annotations={"field.cattle.io/ingressState": json.dumps(state), **annotations}
    ), name


def generated_service(name, workload="deployment:default:shop"):
    annotations = {"field.cattle.io/targetWorkloadIds": json.dumps([workload])}
    return service(
        name, ports=[(8080, 8080)], selector={f"workloadID_{name}": "true"}, annotations=annotations
    )


def snapshot_of(bodies, **options):
    return Snapshot(filter(None, map(registry.parse_manifest, [TRAEFIK, *bodies])), **options)


def report_after_seeing(*bodies):
    snapshot = snapshot_of(bodies)
    [seen] = snapshot.ingresses()
    status = {"backends": memory.remember(engine.subject_of(snapshot, seen), {})}
    return objects.manifest("routekeeper.io/v1alpha1", "IngressReport", seen.name, status=status)


def findings(bodies, complete=True):
    snapshot = snapshot_of(bodies, coverage=Coverage.FULL if complete else Coverage.PARTIAL)
    found = [finding for each in snapshot.ingresses() for finding in engine.diagnose(snapshot, each)]
    return propose.with_fixes(snapshot, found)


def errors(bodies):
    return [finding for finding in findings(bodies) if finding.severity == "error"]


def the_error(*bodies):
    [error] = errors(bodies)
    return error


def applied(bodies, fix):
    by_key = {view.key: body for body in bodies if (view := registry.parse_manifest(body))}
    changed = {key: edits.apply(by_key.get(key), own) for key, own in edits.by_target(fix.edits).items()}
    return list((by_key | changed).values())


def backends_of(body):
    paths = (path for rule in body["spec"]["rules"] for path in rule["http"]["paths"])
    return [
        (path["backend"]["service"]["name"], *path["backend"]["service"]["port"].values()) for path in paths
    ]


def outcome(*bodies):
    """Whether the fix for the only error is safe, and the backends after it. None without a fix."""
    fix = the_error(*bodies).fix
    if fix is None:
        return None
    after = applied(bodies, fix)
    assert not errors(after)
    return ("safe" if fix.safe else "unsafe", *backends_of(next(b for b in after if b["kind"] == "Ingress")))
