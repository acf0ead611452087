"""A Snapshot as it would be after some changes, without copying or touching it."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from routekeeper.cluster.kinds import Kind
from routekeeper.cluster.snapshot import Coverage, Snapshot
from routekeeper.cluster.views import Key, Term, View

T = TypeVar("T")


class Overlay(Snapshot):
    """Short-lived: it is valid until its base changes. What is read through it counts as read from the base."""

    def __init__(self, base: Snapshot, changes: Mapping[Key, View | None]) -> None:
        super().__init__(live=base.live, controllers=base.controllers)
        if isinstance(base, Overlay):
            base, changes = base._base, {**base._changes, **changes}
        self._base: Snapshot = base
        self._changes: Mapping[Key, View | None] = changes
        self._index = base._index  # Only to choose the rarest label.
        touched: set[Term] = set()
        for key, view in changes.items():
            touched.update((key, (key.kind,), (key.kind, key.namespace)))
            for each in (view, base.get(key)):
                touched.update(each.terms() if each else ())
        self._stale: set[Term] = set()
        while touched:
            touched = {memo for term in touched for memo in base._memo_readers.get(term, ())} - self._stale
            self._stale |= touched

    def note(self, term: Term) -> None:
        self._base.note(term)

    def memo(self, name: Term, compute: Callable[[], T]) -> T:
        term = ("memo", *name)
        if term in self._base._memos and term not in self._stale:
            return self._base.memo(name, compute)
        if term not in self._memos:
            self._memos[term] = compute()
        result: T = self._memos[term]
        return result

    def coverage(self, kind: Kind, namespace: str | None = None) -> Coverage:
        return self._base.coverage(kind, namespace)

    def get(self, key: Key) -> View | None:
        return self._changes[key] if key in self._changes else self._base.get(key)

    def all(self, kind: Kind, namespace: str | None = None) -> list[View]:
        found = self._base.all(kind, namespace)
        return self._merged(
            found, lambda view: view.kind == kind.name and namespace in (None, view.namespace)
        )

    def filed_under(self, term: Term) -> list[View]:
        return self._merged(self._base.filed_under(term), lambda view: term in view.terms())

    def _merged(self, found: list[View], belongs: Callable[[View], bool]) -> list[View]:
        kept = [view for view in found if view.key not in self._changes]
        added = [view for view in self._changes.values() if view and belongs(view)]
        return sorted(kept + added, key=lambda view: view.key) if added else kept
