"""A Snapshot as it would be after some changes, without copying or touching it."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from routekeeper.cluster.kinds import Kind
from routekeeper.cluster.snapshot import Coverage, Index, Snapshot
from routekeeper.cluster.views import Key, Term, View

T = TypeVar("T")


class Overlay(Snapshot):
    """Valid until its base changes. What is read through it counts as read from the base."""

    def __init__(
        self, base: Snapshot, changes: Mapping[Key, View | None], narrowed: Mapping[Term, Sequence[View]]
    ) -> None:
        """`narrowed` stands in for what the base files under those terms."""
        super().__init__(live=base.live, controllers=base.controllers)
        assert not isinstance(base, Overlay)
        self._base: Snapshot = base
        self._changes = changes
        self._index = base._index  # Only to choose the rarest label.
        self._narrowed = narrowed
        self._touched = set(narrowed)
        for key, view in changes.items():
            self._touched.update((key, (key.kind,), (key.kind, key.namespace), ("named", key.kind, key.name)))
            for each in (view, base.get(key)):
                self._touched.update(base.terms_of(each) if each else ())

    def note(self, term: Term) -> None:
        self._base.note(term)

    def build(self, index: Index) -> None:
        if index not in self._base._indexes:
            self._base.build(index)
            changed = (
                each for key, view in self._changes.items() for each in (view, self._base.get(key)) if each
            )
            self._touched.update(term for view in changed for term in self._base.terms_of(view))

    def memo(self, name: Term, compute: Callable[[], T]) -> T:
        term = ("memo", *name)
        if term in self._base._memos and not self._outdates(term):
            return self._base.memo(name, compute)
        if term not in self._memos:
            self._memos[term] = compute()
        result: T = self._memos[term]
        return result

    def _outdates(self, memo: Term) -> bool:
        stale: set[Term] = set()
        reached = self._touched
        while reached and memo not in stale:
            reached = {each for term in reached for each in self._base._memo_readers.get(term, ())} - stale
            stale |= reached
        return memo in stale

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
        found = (
            sorted(self._narrowed[term], key=lambda view: view.key)
            if term in self._narrowed
            else self._base.filed_under(term)
        )
        return self._merged(found, lambda view: term in self._base.terms_of(view))

    def count_under(self, term: Term) -> int:
        if term in self._narrowed:
            return len(self.filed_under(term))
        pairs = ((view, self._base.get(key)) for key, view in self._changes.items())
        moves = (bool(new and term in new.terms()) - bool(old and term in old.terms()) for new, old in pairs)
        return self._base.count_under(term) + (sum(moves) if term in self._touched else 0)

    def namespaces_with(self, kind: Kind, name: str) -> list[str]:
        changed = (key.namespace for key in self._changes if (key.kind, key.name) == (kind.name, name))
        candidates = {*self._base.namespaces_with(kind, name), *changed}
        return sorted(each for each in candidates if self.get(Key(kind.name, each, name)))

    def _merged(self, found: list[View], belongs: Callable[[View], bool]) -> list[View]:
        kept = [view for view in found if view.key not in self._changes]
        added = [view for view in self._changes.values() if view and belongs(view)]
        return sorted(kept + added, key=lambda view: view.key) if added else kept
