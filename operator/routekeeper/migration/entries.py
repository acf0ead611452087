"""Translates one Ingress: each of its hosts and paths becomes a rule, or a note that says why it cannot."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from routekeeper.api import durations, probe_annotations
from routekeeper.cluster import kinds, views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import Json
from routekeeper.dialects import detect, registry
from routekeeper.dialects.contract import writing
from routekeeper.dialects.contract.backends import Upstream
from routekeeper.dialects.contract.identity import Controller
from routekeeper.dialects.contract.importing import (
    Importer,
    LeftOutError,
    Level,
    Note,
    ReadData,
    importer_for,
)
from routekeeper.dialects.contract.reading import Reader, reader_for
from routekeeper.migration import backends, leftovers, paths
from routekeeper.migration.model import ImportedPath
from routekeeper.planning import annotations, spec
from routekeeper.routing.hosts import wildcards_over

_LONGEST_TIMEOUT = 24 * 3600


@dataclass
class Translation:
    snapshot: Snapshot
    ingress: views.Ingress
    read_data: ReadData
    allowed_annotations: Sequence[str]
    entries: list[ImportedPath] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)

    def run(self) -> "Translation":
        serving = detect.serving(self.snapshot, self.ingress)
        if not serving.is_served and serving.verdict:
            self._note(Level.DIFFERS, f"no controller serves it today: {serving.verdict.message}")
        reader = serving.reader if serving.controller else self._reader_by_annotations(serving.reader)
        for path in (*self.ingress.paths, *self._default_paths(reader)):
            try:
                self.entries += self._entries(reader, serving.class_name, path)
            except LeftOutError as error:
                self._note(
                    Level.BLOCKER,
                    f"{path.host}{path.path or '/'} is left out: {error}. Keep it in an Ingress, or a shorter path"
                    " gets its requests",
                )
        if not self.entries and not any(note.level <= Level.BLOCKER for note in self.notes):
            self._note(Level.BLOCKER, "it has no path to import")
        return self

    def _note(self, level: Level, message: str) -> None:
        self.notes.append(Note(level, self.ingress.key, message))

    def _reader_by_annotations(self, plain: Reader) -> Reader:
        keys = self.ingress.annotations
        fitting = [
            dialect
            for dialect in registry.DIALECTS.values()
            if dialect.class_names and any(key.startswith(dialect.annotation_prefixes) for key in keys)
        ]
        if len(fitting) == 1:
            message = f"its annotations suggest {fitting[0].title}; if another controller serves it, pass --controller"
            self._note(Level.DIFFERS, message)
            return reader_for(self.snapshot, Controller(fitting[0]))
        self._note(
            Level.BLOCKER if fitting else Level.DIFFERS,
            "its controller is unknown, so only the Ingress specification was followed: pass --controller DIALECT",
        )
        return plain

    def _default_paths(self, reader: Reader) -> Iterator[views.IngressPath]:
        """A default backend is `/` on each of the Ingress's hosts that has none."""
        ingress = self.ingress
        if not ingress.default_backend:
            return
        hosts = [host for host in dict.fromkeys(ingress.hosts) if host]
        if not hosts:
            self._note(Level.BLOCKER, "its default backend is left out: a route needs hosts")
        elif not reader.reads_default_backend(ingress):
            self._note(Level.DROPPED, f"its default backend is left out: {reader.title} does not use it")
        else:
            self._note(Level.DIFFERS, "its default backend is kept only for its own hosts, as the path /")
            for host in hosts:
                others = (path for each in self.snapshot.ingresses_on(host) for path in each.paths)
                if not any(p.host == host and p.path in ("", "/") and p.path_type != "Exact" for p in others):
                    yield views.IngressPath(host, "/", "Prefix", ingress.default_backend, 0, 0)

    def _may_carry(self, reader: Reader, key: str, value: str) -> bool:
        try:
            writer = writing.writer_for(reader.controller.dialect) if reader.controller else None
            if writer is None:
                return key.startswith(annotations.FOR_OTHER_TOOLS)
            annotations.vet({key: value}, writer, self.allowed_annotations)
        except writing.RefusalError:
            return False
        return len(value) <= 4096

    def _entries(self, reader: Reader, class_name: str | None, path: views.IngressPath) -> list[ImportedPath]:
        ingress, (name, port, _) = self.ingress, path.backend
        if not name or not port or not reader.is_service(path.backend):
            raise LeftOutError("its backend is not one port of one Service")
        if not reader.needs_backends(ingress):
            raise LeftOutError("it is a redirect or a canary, and a route has neither")
        service = self.snapshot.service(ingress.namespace, name) or unseen_service(ingress.namespace, name)
        link = reader.link(ingress, service, port)
        outside = backends.outside_of(reader, link)
        dialect = reader.controller.dialect if reader.controller else None
        may_carry = functools.partial(self._may_carry, reader)
        source = importer_for(dialect)(reader, link, path, outside is not None, self.read_data, may_carry)
        try:
            upstream = source.upstream()
            carried = leftovers.carry(source, upstream)
            if not path.host:
                raise LeftOutError("it has no host, and a route needs one")
            rule, tls = _rule(source, outside, upstream), _client_tls(source, upstream)
            hosts = [path.host, *source.aliases()]
            _refuse_invalid(
                {"ingressClassName": class_name, "hosts": hosts[:50], "tls": tls, "rules": [rule]}
            )
        except LeftOutError:
            self.notes += [note for note in source.notes if note.level is Level.UNGUARDED]
            raise
        self.notes += source.notes
        if not source.keeps_address():
            self._note(Level.DIFFERS, "the route gets a load balancer of its own, with another address")
        replaced = service.key if outside else None
        traits = source.rank(), source.refuses_http(), source.keeps_address()
        return [
            ImportedPath(ingress, class_name, dialect, host, rule, tls, carried, replaced, *traits)
            for host in hosts
        ]


def unseen_service(namespace: str, name: str) -> views.Service:
    body = {"apiVersion": "v1", "kind": kinds.SERVICE.name, "metadata": {"name": name}}
    service = registry.parse_manifest(body, namespace)
    assert isinstance(service, views.Service)
    return service


def _rule(source: Importer, outside: backends.Outside | None, upstream: Upstream) -> Json:
    if upstream.passthrough and source.path.path not in ("", "/"):
        raise LeftOutError("a route passes TLS through for a whole host")
    meaning = paths.Meaning("/", False, "") if upstream.passthrough else paths.meaning_of(source)
    rule: Json = {"path": meaning.path} | ({"pathType": "Exact"} if meaning.exact else {})
    strips = meaning.drops_final_slash or not meaning.new_prefix.endswith(meaning.prefix)
    base_path = meaning.new_prefix if strips else meaning.new_prefix.removesuffix(meaning.prefix)
    if base_path and strips and meaning.exact:
        base_path = meaning.upstream_path(meaning.path)
    if outside:
        rule["external"] = backends.external_block(source, outside, upstream, base_path)
    elif base_path:
        raise LeftOutError(
            f"it is rewritten to {meaning.new_prefix}, and a service rule can only strip its prefix"
        )
    else:
        rule["service"] = backends.service_block(source)
    if strips:
        rule["stripPrefix"] = True
    if not upstream.passthrough and (timeout := source.timeout()):
        if timeout > _LONGEST_TIMEOUT:
            source.note(Level.DIFFERS, "its timeout is cut to the longest that a route takes, 24h")
        rule["timeout"] = _duration(min(max(timeout, 0.001), _LONGEST_TIMEOUT))
    if (health_check := _health_check(source, meaning, outside is not None)) is not None:
        rule["healthCheck"] = health_check
    return rule


def _health_check(source: Importer, meaning: paths.Meaning, is_outside: bool) -> Json | None:
    """Keeps the probes that the Ingress asked for, and with them its alerts, or its refusal of probes."""
    switch = probe_annotations.switch(source.ingress)
    if switch is False:
        return {"enabled": False} if is_outside else None
    stated = (
        each for each in probe_annotations.paths(source.ingress) if meaning.matches(each.partition("?")[0])
    )
    if (switch or is_outside) and (public := next(stated, None)):
        return {"path": meaning.upstream_path(public)}
    return {} if switch and not is_outside else None


def _duration(timeout: float) -> str:
    whole, milliseconds = divmod(round(timeout * 1000), 1000)
    return f"{whole}s{milliseconds}ms" if whole >= 1000 and milliseconds else durations.spell(timeout)


def _client_tls(source: Importer, upstream: Upstream) -> Json | None:
    if upstream.passthrough:
        return {"mode": "Passthrough"} | ({"redirect": True} if source.passthrough_redirects() else {})
    host, listed = source.path.host, source.ingress.tls
    fitting = [
        each
        for wanted in (host, *wildcards_over(host, spans_labels=False))
        for each in listed
        if wanted in each.hosts
    ]
    fitting += [each for each in listed if not each.hosts]
    redirects = source.redirects()
    if not fitting and not redirects and not source.turns_tls_on():
        return None
    secret_name = fitting[0].secret_name if fitting else None
    if not fitting and redirects:
        source.note(Level.DIFFERS, f"{host} is in no spec.tls; to redirect, the route has tls with no Secret")
    return ({"secretName": secret_name} if secret_name else {}) | {"redirect": redirects}


def _refuse_invalid(fields: Json) -> None:
    view = views.Resource(
        kind=kinds.EXTERNAL_ROUTE.name,
        namespace="",
        name="trial",
        labels={},
        annotations={},
        spec=fields,
        status={},
    )
    try:
        spec.read_route(view)
    except spec.InvalidSpecError as error:
        raise LeftOutError(f"in a route, {str(error).replace('spec.rules[0].', '')}") from None
