"""Which reconciles read which index terms."""

from collections.abc import Iterable

from routekeeper.cluster.views import Key, Term


class Dependencies:
    def __init__(self) -> None:
        self._terms: dict[Key, tuple[Term, ...]] = {}
        # Most terms have one reader, and a set for each would triple the memory.
        self._readers: dict[Term, Key | set[Key]] = {}

    def record(self, reader: Key, terms: set[Term]) -> None:
        """Replaces what the reader depends on."""
        before = self._terms.get(reader, ())
        if len(before) == len(terms) and terms.issuperset(before):
            return
        for term in before:
            readers = self._readers[term]
            if isinstance(readers, set) and len(readers) > 1:
                readers.discard(reader)
            else:
                del self._readers[term]
        for term in terms:
            readers = self._readers.setdefault(term, reader)
            if isinstance(readers, set):
                readers.add(reader)
            elif readers != reader:
                self._readers[term] = {readers, reader}
        if terms:
            self._terms[reader] = tuple(terms)
        else:
            del self._terms[reader]

    def terms_of(self, reader: Key) -> tuple[Term, ...]:
        return self._terms.get(reader, ())

    def is_read(self, term: Term) -> bool:
        return term in self._readers

    def readers_of(self, terms: Iterable[Term]) -> set[Key]:
        found: set[Key] = set()
        for term in terms:
            if readers := self._readers.get(term):
                found.update(readers if isinstance(readers, set) else (readers,))
        return found
