"""Takes back the findings that files cannot prove. The rules see one cluster, and know nothing of its files."""

import dataclasses
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from routekeeper.cli.inputs.loaded import Loaded
from routekeeper.cluster import kinds
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import Key, View
from routekeeper.diagnosis.findings import Finding, Severity
from routekeeper.dialects import registry
from routekeeper.manifests import placeholders, route_kinds
from routekeeper.manifests.building.origins import value_at

Judge = Callable[[Snapshot, View], list[Finding]]

_UNSEEN = "A part that was not checked, such as a chart, may create what is missing."
_APART = "This rests on objects in another folder, which may never share a cluster with it."
# What a Service or a class lacks is plain to see once it is there. These say that something is not there.
_SEEN_IN_THE_OBJECT = ("ServicePortNotFound", "TargetPortNotFound", "ExternalNamePortMissing")
_OF_THE_CLUSTER = ("Class", "Gateway", "Parent", "Reference", "Middleware", "NotPermitted")


class Doubts:
    def __init__(self, loaded: Loaded, judge: Judge) -> None:
        self._loaded = loaded
        self._judge = judge
        self._unseen = {each.creates_in for each in loaded.skipped} - {None}
        self._unseen |= {"" for each in self._unseen if placeholders.first(each or "")}
        self._unseen |= {"" for each in loaded.problems if each.skipped and each.lost_kinds is None}
        self._alone: dict[Path, set[tuple[Any, ...]]] = {}

    def weigh(self, findings: Iterable[Finding]) -> list[Finding]:
        """Leaves out what rests on a placeholder, and turns an error that is in doubt into a warning."""
        kept = []
        for finding in findings:
            if self.is_about_placeholder(finding):
                continue
            if finding.severity is Severity.ERROR and (doubt := self.about(finding)):
                message = f"{finding.message} {doubt}"
                finding = dataclasses.replace(finding, severity=Severity.WARNING, message=message, fix=None)
            kept.append(finding)
        return kept

    def is_about_placeholder(self, finding: Finding) -> bool:
        document = self._loaded.documents.get(finding.object)
        if document is None:
            return False
        value = value_at(document.body, finding.path)
        if finding.severity is Severity.INFO:
            return False
        return bool(
            placeholders.first(finding.message) or (isinstance(value, str) and placeholders.first(value))
        )

    def about(self, finding: Finding) -> str:
        """Why the files do not prove the finding, or "" if they do."""
        code, document = finding.code, self._loaded.documents.get(finding.object)
        if document is None:
            return ""
        if _is_about_absence(finding):
            anywhere = any(word in code for word in _OF_THE_CLUSTER)
            # A Gateway's certificate is in the Gateway's namespace.
            anywhere = anywhere or "parentRefs" in finding.path
            if self._unseen if anywhere else self._unseen & {"", finding.object.namespace}:
                return _UNSEEN
        folder = self._loaded.neighbourhoods.get(document)
        if folder is None or len(self._by_folder) == 1:
            return ""
        return "" if _identity(finding) in self._found_alone(folder) else _APART

    @cached_property
    def _by_folder(self) -> dict[Path, list[View]]:
        """The routes and the Services of each folder."""
        loaded = self._loaded
        found: dict[Path, list[View]] = {}
        for key, document in loaded.documents.items():
            if self._is_local(key) and (view := loaded.snapshot.get(key)):
                for each in (document, *loaded.copies.get(key, ())):
                    found.setdefault(loaded.neighbourhoods.get(each, Path()), []).append(view)
        return found

    @cached_property
    def _background(self) -> Snapshot:
        """All that is neither a route nor a Service, such as classes, Gateways and workloads."""
        whole = self._loaded.snapshot
        views = (whole.get(key) for key in self._loaded.documents if not self._is_local(key))
        snapshot = Snapshot(filter(None, views), controllers=whole.controllers)
        for kind in registry.KINDS.values():
            snapshot.set_coverage(kind, whole.coverage(kind))
        return snapshot

    def _is_local(self, key: Key) -> bool:
        return key.kind in route_kinds.NAMES or key.kind == kinds.SERVICE.name

    def _found_alone(self, folder: Path) -> set[tuple[Any, ...]]:
        """What a folder's routes are found to have, beside only the folders above and the Services they name."""
        if folder not in self._alone:
            from routekeeper.routing import sources

            whole, snapshot = self._loaded.snapshot, self._background
            routes = [view for view in self._by_folder.get(folder, ()) if view.kind in sources.KINDS]
            backends = (
                each for view in routes for rule in sources.route_of(view).rules for each in rule.backends
            )
            named = (whole.service(each.namespace, each.service or "") for each in backends)
            above = (view for each in (folder, *folder.parents) for view in self._by_folder.get(each, ()))
            added = [*above, *filter(None, named)]
            for view in added:
                snapshot.put(view)
            self._alone[folder] = {_identity(each) for view in routes for each in self._judge(snapshot, view)}
            for view in added:
                snapshot.remove(view.key)
        return self._alone[folder]


def _is_about_absence(finding: Finding) -> bool:
    code = finding.code
    if code == "NoMatchingParent":
        return finding.path[-1:] not in (("sectionName",), ("port",))
    endings = ("NotFound", "Missing", "MatchesNothing", "NotPermitted", "CACertificateRef")
    return code.endswith(endings) and code not in _SEEN_IN_THE_OBJECT


def _identity(finding: Finding) -> tuple[Any, ...]:
    return finding.object, finding.code, finding.path
