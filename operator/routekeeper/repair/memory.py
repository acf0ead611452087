"""What each backend Service was last seen to be. It lives in the IngressReport, and so survives restarts."""

import hashlib
from collections.abc import Mapping
from typing import NamedTuple

from routekeeper.cluster import kinds, loose, views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import Json, Port, ServicePort
from routekeeper.dialects import registry
from routekeeper.repair.proposers import backends, rancher, services

_PREFIXES = tuple(prefix for each in registry.DIALECTS.values() for prefix in each.annotation_prefixes)


class Remembered(NamedTuple):
    selector: Mapping[str, str]
    ports: tuple[ServicePort, ...]
    external_name: str
    workloads: tuple[str, ...]
    """Rancher's workload ids, for a Service that it generated."""
    settings: str
    """A digest of the annotations that ingress controllers read."""

    def target(self, port: Port) -> Port | None:
        return next((entry.target for entry in self.ports if port in (entry.port, entry.name)), None)


def report_status(snapshot: Snapshot, ingress: views.Ingress) -> Json:
    """Empty where the report is one left over from an earlier Ingress of this name."""
    report = snapshot.resource(kinds.INGRESS_REPORT, ingress.namespace, ingress.name)
    is_own = report and (not report.owners or any(owner.uid == ingress.uid for owner in report.owners))
    return report.status if report and is_own else {}


def recall(snapshot: Snapshot, ingress: views.Ingress, service: str) -> Remembered | None:
    entries = loose.mappings(report_status(snapshot, ingress).get("backends"))
    return next((_read(entry) for entry in entries if entry.get("service") == service), None)


def remember(snapshot: Snapshot, ingress: views.Ingress, previous: Json) -> list[Json]:
    """The next `status.backends`, given the report's present status."""
    known = {loose.text(entry.get("service")): entry for entry in loose.mappings(previous.get("backends"))}
    wanted: dict[str, set[Port]] = {}
    for use in backends.uses(ingress):
        wanted.setdefault(use.service, set()).add(use.port)
    # After a revert the Ingress names the old Service again, and the patch is still needed for its source.
    repaired = {loose.text(record.get("service")) for record in loose.mappings(previous.get("repairs"))}
    kept = {name: entry for name, entry in known.items() if name in wanted or name in repaired}
    for name, ports in wanted.items():
        service = snapshot.service(ingress.namespace, name)
        if service and not (name in kept and _lost_a_port(_read(kept[name]), service, ports)):
            kept[name] = _describe(service)
    return [kept[name] for name in sorted(kept)]


def settings_digest(service: views.Service) -> str:
    settings = sorted(item for item in service.annotations.items() if item[0].startswith(_PREFIXES))
    return hashlib.sha256(ascii(settings).encode()).hexdigest()[:12] if settings else ""


def _lost_a_port(old: Remembered, service: views.Service, ports: set[Port]) -> bool:
    return any(old.target(port) and not service.port(port) for port in ports)


def _describe(service: views.Service) -> Json:
    fields = {
        "service": service.name,
        "selector": dict(service.selector),
        "ports": [
            services.port_json(entry._replace(app_protocol=None)) for entry in services.tcp_ports(service)
        ],
        "externalName": service.external_name,
        "workloads": list(rancher.target_ids(service)),
        "settings": settings_digest(service),
    }
    return {key: value for key, value in fields.items() if value}


def _read(entry: Json) -> Remembered:
    return Remembered(
        loose.string_map(entry.get("selector")),
        tuple(
            ServicePort(loose.text(raw.get("name")) or None, port, loose.port(raw.get("targetPort")) or port)
            for raw in loose.mappings(entry.get("ports"))
            if (port := loose.number(raw.get("port")))
        ),
        loose.text(entry.get("externalName")),
        loose.texts(entry.get("workloads")),
        loose.text(entry.get("settings")),
    )
