"""Gives every command its Snapshot, from files or from the cluster, with the raw objects at hand."""

import gc
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from routekeeper.cli import options, terminal
from routekeeper.cluster import kinds, parse, views
from routekeeper.cluster.kinds import Kind
from routekeeper.cluster.snapshot import Coverage, Snapshot
from routekeeper.cluster.views import Json, Key
from routekeeper.dialects import installs, registry
from routekeeper.errors import RoutekeeperError
from routekeeper.manifests import reading, typos
from routekeeper.manifests.model import Document, Manifests, Problem
from routekeeper.routing import sources as route_sources

if TYPE_CHECKING:
    from routekeeper.kube.sync_client import Cluster

_KEPT_RAW = (*route_sources.KINDS.values(), kinds.SERVICE, kinds.INGRESS_REPORT)
# Most kinds are read everywhere, to find conflicts and the controller. These only matter beside a route.
_ONLY_NEARBY = (
    kinds.ENDPOINT_SLICE,
    kinds.ENDPOINTS,
    kinds.REPLICA_SET,
    kinds.REPLICATION_CONTROLLER,
    kinds.JOB,
    kinds.CRON_JOB,
    kinds.INGRESS_REPORT,
)


@dataclass
class Loaded:
    snapshot: Snapshot
    namespace: str = "default"
    """Where a bare name is looked up."""
    scope: str | None = None
    """The one namespace to report on, or None for all. The Snapshot may hold more."""
    cluster: "Cluster | None" = None
    documents: dict[Key, Document] = field(default_factory=dict)
    copies: dict[Key, list[Document]] = field(default_factory=dict)
    """Earlier definitions of an object that is defined more than once."""
    problems: list[Problem] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)
    """Why each kind that could not be read was not, by its name."""
    bodies: dict[Key, Json] = field(default_factory=dict)

    @property
    def is_whole(self) -> bool:
        """False if some input had to be skipped, which makes the exit code 2."""
        return not any(problem.skipped for problem in self.problems)

    @property
    def is_lost(self) -> bool:
        """True if nothing could be read, so that the problems are all there is to say."""
        return not self.is_whole and not self.documents

    def ingresses(self) -> list[views.Ingress]:
        return self.snapshot.ingresses(self.scope)

    def routes(self) -> list[views.View]:
        return self.snapshot.all(kinds.EXTERNAL_ROUTE, self.scope)

    def raw(self, key: Key) -> Json | None:
        """The object as it was written, or as the cluster holds it."""
        if key in self.documents:
            return self.documents[key].body
        if key in self.bodies or not self.cluster:
            return self.bodies.get(key)
        return self.cluster.get(registry.KINDS[key.kind], key.namespace, key.name)

    def print_problems(self) -> None:
        for problem in self.problems:
            terminal.warn(str(problem) if problem.skipped else f"warning: {problem}")


def load(
    files: list[str] | None = None,
    *,
    kubeconfig: str | None = None,
    context: str | None = None,
    namespace: str | None = None,
    all_namespaces: bool | None = False,
    controllers: list[str] | None = None,
    complete: bool = False,
    read_secrets: bool = False,
) -> Loaded:
    """Takes the values of the shared options as they are. `all_namespaces=None` means: if allowed."""
    stated = options.controllers(controllers)
    # What is read lives until the command ends, so collecting while it grows only costs time.
    gc.disable()
    try:
        if files:
            return from_manifests(reading.read(files), namespace or "default", stated, complete=complete)
        from routekeeper.kube.sync_client import Cluster

        cluster = Cluster(kubeconfig, context)
        home = namespace or cluster.namespace
        snapshot = Snapshot(live=True, coverage=Coverage.UNREADABLE, controllers=stated)
        if all_namespaces is None:
            all_namespaces = cluster.may_list(kinds.INGRESS)
        loaded = Loaded(snapshot, home, None if all_namespaces else home, cluster)
        for kind in dict.fromkeys((kinds.INGRESS, *registry.KINDS.values())):
            if kind is not kinds.CONFIG_MAP and (kind is not kinds.SECRET or read_secrets):
                _read_kind(cluster, kind, loaded, _scopes(kind, loaded.scope))
        # ConfigMaps can be huge, and only a controller's own settings are wanted.
        homes = {each.controller.namespace for each in installs.installs(snapshot) if each.controller}
        for controller_home in sorted(filter(None, homes)):
            _read_kind(cluster, kinds.CONFIG_MAP, loaded, [controller_home])
        return loaded
    finally:
        gc.freeze()
        gc.enable()


def from_manifests(
    manifests: Manifests, namespace: str, controllers: dict[str | None, str], *, complete: bool
) -> Loaded:
    snapshot = Snapshot(coverage=Coverage.FULL if complete else Coverage.PARTIAL, controllers=controllers)
    loaded = Loaded(snapshot, namespace, problems=list(manifests.problems))
    for document in manifests.documents:
        if typo := typos.find(document):
            loaded.problems.append(typo)
            continue
        view = registry.parse_manifest(document.body, namespace)
        if view is None:
            continue
        if isinstance(view, views.Ingress) and view.non_text_annotations:
            _respell_annotations(view, document)
        if view.name and (earlier := loaded.documents.get(view.key)) and earlier.body != document.body:
            cause = (
                f"{view.key} is also defined, differently, in {earlier.source.name}; only this one is checked"
            )
            loaded.problems.append(Problem(document.source.name, document.line(), cause, skipped=False))
        if view.key in loaded.documents:
            loaded.copies.setdefault(view.key, []).append(loaded.documents[view.key])
        loaded.documents[view.key] = document
        snapshot.put(view)
    for kind in _kinds_lost(loaded.problems):
        snapshot.set_coverage(kind, Coverage.PARTIAL)
    return loaded


def _respell_annotations(ingress: views.Ingress, document: Document) -> None:
    """Gives unquoted annotations, such as `1.10`, the text that the file has instead of the parsed value."""
    from routekeeper.manifests.editing import editor

    spelt = {
        key: editor.spelling(document, ("metadata", "annotations", key))
        for key in ingress.non_text_annotations
    }
    ingress.annotations = {**ingress.annotations, **{key: text for key, text in spelt.items() if text}}


def _kinds_lost(problems: Iterable[Problem]) -> list[Kind]:
    """The kinds that the skipped input may hold. None of them is called missing, even with --complete."""
    names: set[str] = set()
    for problem in problems:
        if problem.skipped:
            names.update(registry.KINDS if problem.lost_kinds is None else problem.lost_kinds)
    return [kind for kind in registry.KINDS.values() if kind.name in names]


def _scopes(kind: Kind, namespace: str | None) -> list[str | None]:
    """Where to try listing a kind, widest first. None is every namespace."""
    if not namespace or not kind.namespaced:
        return [None]
    return [namespace] if kind in _ONLY_NEARBY else [None, namespace]


def _read_kind(cluster: "Cluster", kind: Kind, loaded: Loaded, scopes: list[str | None]) -> None:
    from routekeeper.kube.errors import ApiError

    for scope in scopes:
        try:
            for body in cluster.list(kind, scope):
                view = parse.parse(kind, body)
                loaded.snapshot.put(view)
                if kind in _KEPT_RAW:
                    loaded.bodies[view.key] = body
        except ApiError as error:
            refusal = error
            if error.status != 404 or kind is kinds.INGRESS:
                continue
            loaded.snapshot.set_coverage(kind, Coverage.NOT_INSTALLED)
        else:
            loaded.snapshot.set_coverage(kind, Coverage.FULL, scope)
        return
    if kind is kinds.INGRESS:
        hint = "" if loaded.scope or refusal.status != 403 else "; name one namespace with -n"
        raise RoutekeeperError(f"cannot list Ingresses: {refusal}{hint}")
    loaded.unreadable[kind.name] = "no right to list it" if refusal.status == 403 else str(refusal)
