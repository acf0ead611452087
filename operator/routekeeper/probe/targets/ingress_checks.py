"""The Checks for an Ingress that someone else wrote, imitating what its controller does."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from routekeeper.cluster import kinds, views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.diagnosis.findings import Finding, Severity
from routekeeper.dialects import detect
from routekeeper.dialects.contract import matching
from routekeeper.dialects.contract.backends import Link, Upstream
from routekeeper.dialects.contract.faults import Setting
from routekeeper.dialects.contract.reading import CLIENTS, Reader
from routekeeper.probe.model import TLS, Protocol, Request
from routekeeper.probe.targets import controller_addresses, paths
from routekeeper.probe.targets.checks import Advice, Check, ClientRequest, Need, NotProbed, Target
from routekeeper.routing import sources
from routekeeper.routing.matcher import NO_REQUEST, Matcher
from routekeeper.routing.route import Entry, Match
from routekeeper.routing.route import Request as RoutedRequest

PROBE = f"{kinds.GROUP}/probe"
PROBE_PATH = f"{kinds.GROUP}/probe-path"
MAX_CHECKS = 50
"""The most paths of one Ingress that are probed."""
INTERVAL = 30.0

_PROTOCOLS = {"HTTP1": Protocol.HTTP1, "HTTP2": Protocol.HTTP2, "GRPC": Protocol.GRPC}


class EntryCheck(NamedTuple):
    entry: Entry
    link: Link | None
    check: Check


def checks_for(
    snapshot: Snapshot, ingress: views.Ingress, findings: Sequence[Finding], interval: float = INTERVAL
) -> list[EntryCheck]:
    """Returns nothing for an Ingress that is not probed."""
    switch = ingress.annotations.get(PROBE, "").strip().lower()
    if switch == "false" or ingress.route_owner:
        return []
    entries = [
        entry
        for entry in sources.route_of(ingress).entries()
        if switch == "true" or _is_external(snapshot, entry)
    ]
    if not entries:
        return []
    builder = Builder(snapshot, ingress, findings, interval)
    if not builder.reader.needs_backends(ingress):
        return []
    return [check for entry in entries[:MAX_CHECKS] if (check := builder.for_entry(entry))]


def _is_external(snapshot: Snapshot, entry: Entry) -> bool:
    name = entry.backend.service
    service = snapshot.service(entry.view.namespace, name) if name else None
    return service is not None and service.type == "ExternalName"


class Builder:
    def __init__(
        self,
        snapshot: Snapshot,
        ingress: views.Ingress,
        findings: Sequence[Finding],
        interval: float = INTERVAL,
    ) -> None:
        self.snapshot, self.ingress, self.findings, self.interval = snapshot, ingress, findings, interval
        self.serving = detect.serving(snapshot, ingress)
        self.reader: Reader = self.serving.reader

    def for_entry(self, entry: Entry) -> EntryCheck | None:
        """Returns None if no request could be found that this path, and not another, would take."""
        pattern = next(iter(self.ingress.hosts), "") if entry.rule.is_default else entry.rule.host
        host = paths.example_host(pattern)
        link = self._link(entry)
        grpc = link is not None and self.reader.upstream(link).protocol == "GRPC"
        path = next((path for path in self._candidates(entry, grpc) if self._wins(entry, host, path)), None)
        if path is None:
            return None
        request = RoutedRequest("https", host, path)
        secure = self._matcher(entry, request).has_tls(entry.route)
        return self.for_request(entry, host, path, secure)

    def for_request(self, entry: Entry, host: str, path: str, secure: bool) -> EntryCheck:
        link = self._link(entry)
        upstream = self.reader.upstream(link) if link else Upstream(None)
        target = self._target(link, upstream, host, path) if link and link.external else None
        if target and not self.serving.is_served:
            target = NotProbed("NotServed", "no controller serves this Ingress: see its findings.")
        protocol = Protocol.GRPC if upstream.protocol == "GRPC" else Protocol.HTTP1
        errors = [each for each in self.findings if each.severity is Severity.ERROR and _touches(each, entry)]
        check = Check(
            "default backend" if entry.rule.is_default else f"{entry.rule.host}{entry.rule.path}",
            target,
            self._client_request(entry, host, path, secure or upstream.passthrough, protocol),
            self._advice(link, errors),
            self.interval,
            imitated=True,
            verifies=upstream.verifies,
            known_broken=bool(errors),
            hidden=self._hidden(link) if link else (),
        )
        return EntryCheck(entry, link, check)

    def _hidden(self, link: Link) -> tuple[Need, ...]:
        tls = (Need.TLS, Need.PLAIN, Need.SNI) if self.reader.is_opaque(link) else ()
        return (*tls, Need.HOST) if self.reader.may_set_host(link) or not self.reader.known else tls

    def _link(self, entry: Entry) -> Link | None:
        backend = entry.backend
        if (
            not backend.service
            or not backend.port
            or not self.reader.is_service(views.Backend(backend.service, backend.port))
        ):
            return None
        service = self.snapshot.service(self.ingress.namespace, backend.service)
        field = backend.field
        return self.reader.link(self.ingress, service, backend.port, field) if service else None

    def _candidates(self, entry: Entry, grpc: bool) -> Iterator[str]:
        stated = self.ingress.annotations.get(PROBE_PATH, "").split(",")
        yield from (path.strip() for path in stated[:MAX_CHECKS] if path.strip().startswith("/"))
        start = paths.literal_start(entry.rule.path)
        deeper = f"{start.rstrip('/')}/{paths.MADE_UP}"
        yield from (paths.GRPC_HEALTH, deeper, start) if grpc else (start, f"{start.rstrip('/')}/", deeper)

    def _matcher(self, entry: Entry, request: RoutedRequest) -> Matcher:
        return matching.matcher_for(self.serving.controller)([entry.route], request)

    def _wins(self, entry: Entry, host: str, path: str) -> bool:
        request = RoutedRequest("http", host, path.partition("?")[0])
        standings = self._matcher(entry, request).standings(by_scheme=False)
        best = max((each for each in standings if each.fit.matches), key=lambda each: each.rank, default=None)
        return best is not None and best.entry.field == entry.field

    def _target(self, link: Link, upstream: Upstream, host: str, path: str) -> Target | NotProbed:
        if not isinstance(upstream.port, int) or not 0 < upstream.port < 65536 or not link.external_name:
            return NotProbed(
                "NotServed", f"the controller finds no port to dial on Service {link.service.name}."
            )
        # Variables, such as $host, are the proxy's to fill in.
        if upstream.protocol not in _PROTOCOLS or "$" in f"{upstream.host}{upstream.sni}":
            return NotProbed(
                "NothingToProbe", "the probe cannot imitate how the controller calls this upstream."
            )
        sni = host if upstream.sni == CLIENTS or upstream.passthrough else upstream.sni
        tls = TLS(sni) if upstream.tls or upstream.passthrough else None
        limit = paths.time_limit(self.interval)
        protocol = _PROTOCOLS[upstream.protocol]
        request = Request(
            upstream.port, upstream.host or host, path, tls, protocol, limit, not upstream.passthrough
        )
        return Target(link.external_name.lower(), request, passthrough=upstream.passthrough)

    def _client_request(
        self, entry: Entry, host: str, path: str, secure: bool, protocol: Protocol
    ) -> ClientRequest | NotProbed:
        if not self.serving.is_served:
            return NotProbed("NotServed", "no controller serves this Ingress: see its findings.")
        if not entry.rule.is_default and self._matcher(entry, NO_REQUEST).claim(entry) is None:
            return NotProbed(
                "NothingToProbe", "the path is shared with another Ingress, which may be the one to answer."
            )
        stated = controller_addresses.stated_by_class(self.snapshot, self.serving.class_name)
        address = controller_addresses.address(stated, self.ingress.addresses, secure)
        if isinstance(address, NotProbed):
            return address
        rule = entry.rule
        scope = None if rule.match is Match.EXACT else paths.literal_start(rule.path)
        return ClientRequest(
            address, host, path, secure, path, protocol, paths.time_limit(self.interval) + 2, scope
        )

    def _advice(self, link: Link | None, errors: Sequence[Finding]) -> Advice:
        reader, title = self.reader, self.reader.title
        hint = (
            controller_addresses.external_name_hint(self.serving.controller) if link and link.external else ""
        )
        tls_on = tls_off = host = sni = ""
        if link and link.external:
            tls_on = _steps(reader.tls_settings(link, True)) or f"have {title} use TLS to it"
            tls_off = _steps(reader.tls_settings(link, False)) or f"have {title} use plain HTTP to it"
            host = _steps(reader.host_settings(link, link.external_name)) or "send {name} as Host"
            sni = _steps(reader.sni_settings(link, link.external_name))
            sni = sni or f"send {{name}} as SNI ({reader.sni_advice(link).rstrip('.')})"
            sni = "" if reader.upstream(link).sni == link.external_name else sni
        service = link.service.name if link else ""
        return Advice(
            use_tls=tls_on,
            use_plain=tls_off,
            move_to_tls=f"use port {{port}} in the backend and in Service {service}, and {tls_on}",
            send_host=host,
            send_sni=sni,
            trust=f"give {title} the CA that signed it",
            expect=f"name a page that works in the annotation {PROBE_PATH}",
            protocol="change the backend protocol",
            not_routed=errors[0].message if errors else f"{hint} Check the controller's log.".strip(),
        )


def _steps(settings: tuple[Setting, ...]) -> str:
    return ", and ".join(map(str, settings))


def _touches(finding: Finding, entry: Entry) -> bool:
    fields = (finding.path, *(finding.backend.fields if finding.backend else ()))
    return finding.drops == "ingress" or any(each[: len(entry.field)] == entry.field for each in fields)
