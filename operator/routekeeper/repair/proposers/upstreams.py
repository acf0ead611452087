"""Fixes for how the controller talks to a backend: the port, TLS, Host and SNI."""

from collections.abc import Iterator
from dataclasses import replace

from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import ServicePort
from routekeeper.diagnosis import engine
from routekeeper.diagnosis.findings import Edit, Finding, Severity
from routekeeper.dialects.contract import faults
from routekeeper.dialects.contract.backends import BackendReader, Link
from routekeeper.dialects.contract.facts import ProbeResult
from routekeeper.dialects.contract.faults import Setting
from routekeeper.repair import edits
from routekeeper.repair.proposers import backends, services
from routekeeper.repair.proposers.proposal import Proposal, safe_unless, unsafe
from routekeeper.routing import index


def conversation(snapshot: Snapshot, link: Link, finding: Finding) -> Proposal:
    if isinstance(finding.facts, ProbeResult):
        return _as_probed(snapshot, link, finding.facts)
    # Advice is a guess about a route that may well work. It becomes a fix once a probe confirms it.
    settings = finding.settings if finding.severity is Severity.ERROR else ()
    doubt = "no request has shown that the backend wants this"
    return unsafe(faults.advice(settings)[:-1], doubt, edits.from_settings(settings)) if settings else None


def _as_probed(snapshot: Snapshot, link: Link, probe: ProbeResult) -> Proposal:
    """Makes at once all the changes that the probe needed to get an answer."""
    reader, port = engine.subject_of(snapshot, link.view).reader, probe.port
    changes: list[Edit] = []
    steps = []
    if port and link.external and port != reader.dialled(link):
        entry = link.service.port(port) or ServicePort(None, port, port)
        uses = backends.uses_of(link.view, link.service.namespace, link.service.name, link.port)
        changes += _declare(link, port)
        changes += backends.point_at(link.view, link.service.name, dict.fromkeys(uses, port))
        steps.append(f"Use port {port} of Service {link.service.name}.")
        link = replace(link, port=port, entry=entry)
    settings = _settings(reader, link, probe.needs, probe.name)
    if settings is None or not (changes or settings):
        return None
    summary = " ".join([*steps, faults.advice(settings)]).strip().removesuffix(".")
    return safe_unless(summary, _doubt(snapshot, link, probe), [*changes, *edits.from_settings(settings)])


def _settings(
    reader: BackendReader, link: Link, needs: tuple[str, ...], name: str
) -> tuple[Setting, ...] | None:
    """None where the controller has no annotation for something that is needed."""
    now = reader.upstream(link)
    groups = []
    if ("tls" in needs and not now.tls) or ("plain" in needs and now.tls):
        groups.append(reader.tls_settings(link, not now.tls))
    if "host" in needs and (now.host or "").partition(":")[0] != name:
        groups.append(reader.host_settings(link, name))
    if "sni" in needs and now.sni != name:
        groups.append(reader.sni_settings(link, name))
    return tuple(dict.fromkeys(setting for group in groups for setting in group)) if all(groups) else None


def _doubt(snapshot: Snapshot, link: Link, probe: ProbeResult) -> str:
    needs = probe.needs
    users = index.count_using(snapshot, link.service.namespace, link.service.name)
    if "plain" in needs:
        return "it turns off encryption to the backend"
    if not probe.verified:
        return "no request with these changes has succeeded"
    if users > 1 or len({(use.service, use.port) for use in backends.uses(link.view)}) > 1:
        return "the settings may reach other backends or Ingresses"
    if "host" in needs or "sni" in needs:
        return "the name chooses which of the upstream's sites is published"
    return ""


def _declare(link: Link, port: int) -> Iterator[Edit]:
    """The old port stays: something other than a route may use it."""
    service = link.service
    if service.port(port):
        return
    for position, entry in enumerate(service.ports):
        if not entry.name:
            name = services.port_json(entry, needs_name=True)["name"]
            yield Edit(service.key, "add", (*services.PORTS, position, "name"), name)
    added = services.port_json(ServicePort(None, port, port), needs_name=bool(service.ports))
    yield Edit(service.key, "add", (*services.PORTS, edits.END), added)
