"""Objects that the tests of several rules share."""

import copy

from tests.unit.diagnosis import clusters as c
from tests.unit.diagnosis.clusters import (
    ingress,
    service,
)

TECH = "haproxy.org/"
SECURE = service(type="NodePort", ports=[{"name": "https", "port": 443, "targetPort": 8443}])


def mended_by(bodies, finding):
    bodies = copy.deepcopy(bodies)
    for target, key, value in finding.settings:
        (body,) = (
            each for each in bodies if (each["kind"], each["metadata"]["name"]) == (target.kind, target.name)
        )
        annotations = body["metadata"]["annotations"]
        annotations.pop(key) if value is None else annotations.update({key: value})
    return bodies


def keys(prefix, **settings):
    return {prefix + name.replace("_", "-"): value for name, value in settings.items()}


def nginx(version, config=None):
    running = c.install(
        f"registry.k8s.io/ingress-nginx/controller:{version}", "--configmap=$(POD_NAMESPACE)/nginx"
    )
    return [
        running,
        *([] if config is None else [c.manifest("ConfigMap", "nginx", namespace="system", data=config)]),
    ]


def younger(annotations=None, **fields):
    return ingress(annotations, **{"name": "younger", "created": "2025-01-01T00:00:00Z"} | fields)


def rivals(annotations=None, older=None, **fields):
    first = ingress(older, created="2024-01-01T00:00:00Z")
    return [
        first,
        younger(annotations, **{"service": "next"} | fields),
        service(name="next", type="NodePort"),
    ]
