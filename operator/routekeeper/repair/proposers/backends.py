"""The backends of an Ingress: finding them, and pointing them elsewhere."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from routekeeper.cluster import kinds, views
from routekeeper.cluster.views import FieldPath, Json, Port
from routekeeper.diagnosis.findings import Edit

DEFAULT: FieldPath = ("spec", "defaultBackend")


class Use(NamedTuple):
    """One backend that names a Service and a port."""

    field: FieldPath
    """Where it is in networking.k8s.io/v1."""
    service: str
    port: Port
    host: str
    path: str


def uses(ingress: views.Ingress, service: str | None = None, port: Port | None = None) -> list[Use]:
    """All of them, or those of one Service or of one of its ports."""
    places = [((*path.field, "backend"), path.backend, path.host, path.path) for path in ingress.paths]
    if ingress.default_backend:
        places.append((DEFAULT, ingress.default_backend, "", "/"))
    return [
        Use(field, backend.service, backend.port, host, path)
        for field, backend, host, path in places
        if backend.service
        and backend.port
        and service in (None, backend.service)
        and port in (None, backend.port)
    ]


def point_at(ingress: views.Ingress, service: str, ports: Mapping[Use, Port]) -> Iterator[Edit]:
    # A view does not say which backends have the old spelling, so all get the new one first.
    yield from to_v1(ingress) if ingress.legacy_backends else ()
    for use, port in ports.items():
        field = (*use.field, "service")
        if service != use.service:
            yield Edit(ingress.key, "replace", (*field, "name"), service)
        if port != use.port:
            yield Edit(ingress.key, "replace", (*field, "port"), _port_json(port))


def to_v1(ingress: views.Ingress) -> Iterator[Edit]:
    """What the API server's own conversion gave, so that every path matches as it did."""
    key = ingress.key
    was_beta = ingress.api_version != kinds.INGRESS.api_version
    if was_beta:
        yield Edit(key, "replace", ("apiVersion",), kinds.INGRESS.api_version)
    for use in uses(ingress):
        if use.field == DEFAULT:
            yield Edit(key, "remove", ("spec", "backend"))
            yield Edit(key, "add", DEFAULT, backend_json(use.service, use.port))
        elif ingress.legacy_backends:
            yield Edit(key, "replace", use.field, backend_json(use.service, use.port))
    for path in ingress.paths:
        if not path.path_type:
            yield Edit(key, "add", (*path.field, "pathType"), "ImplementationSpecific")


def backend_json(service: str, port: Port) -> Json:
    return {"service": {"name": service, "port": _port_json(port)}}


def _port_json(port: Port) -> Json:
    is_number = isinstance(port, int) or (port.isascii() and port.isdigit() and len(port) <= 5)
    return {"number": int(port)} if is_number else {"name": port}
