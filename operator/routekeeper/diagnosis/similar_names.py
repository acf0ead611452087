"""Names that were probably meant: the evidence that an absent object is a slip, not just left out."""

import re
from collections.abc import Iterator
from functools import lru_cache

from routekeeper.cluster.snapshot import Snapshot

_LONGEST = 63
_SHORTEST = 4
_MOST = 20


def is_typo(one: str, other: str) -> bool:
    """One letter added, dropped, changed or swapped. Names that differ in a digit are siblings, not typos."""
    if min(len(one), len(other)) < _SHORTEST - 1 or max(len(one), len(other)) < _SHORTEST or one == other:
        return False
    if (
        re.sub(r"\d", "", one) == re.sub(r"\d", "", other)
        or re.split(r"-.$", one)[0] == re.split(r"-.$", other)[0]
    ):
        return False
    return not set(_shortened(one)).isdisjoint(_shortened(other))


@lru_cache(maxsize=1024)
def nearest(name: str, names: frozenset[str]) -> str | None:
    """The only one of the names that is a typo away, or the same but for case and punctuation."""
    plain = re.sub(r"[-_.]", "", name.lower())
    close = [
        each
        for each in names
        if abs(len(each) - len(name)) < 4 and (re.sub(r"[-_.]", "", each) == plain or is_typo(name, each))
    ]
    return close[0] if len(close) == 1 else None


def near_names(snapshot: Snapshot, namespace: str, name: str) -> list[str]:
    """The Services whose name is a typo of this one, or the same with a prefix or -svc more or less."""
    index = snapshot.memo(("service-names", namespace), lambda: _index(snapshot, namespace))
    typos = {each for form in _shortened(name) for each in index.get(form, ()) if is_typo(name, each)}
    shorter = {part for part in _parts(name) if part in index.get(part, ())}
    return sorted((typos | shorter | set(index.get(f"*{name}", ()))) - {name})


def _index(snapshot: Snapshot, namespace: str) -> dict[str, list[str]]:
    index: dict[str, list[str]] = {}
    for service in snapshot.services(namespace):
        index.setdefault(service.name, []).insert(0, service.name)
        for form in (*_shortened(service.name), *(f"*{part}" for part in _parts(service.name))):
            bucket = index.setdefault(form, [])
            if len(bucket) < _MOST and form != service.name:
                bucket.append(service.name)
    return index


def _shortened(name: str) -> Iterator[str]:
    yield name
    yield from (name[:at] + name[at + 1 :] for at in range(min(len(name), _LONGEST)))


def _parts(name: str) -> Iterator[str]:
    for at, character in enumerate(name[:_LONGEST]):
        if character == "-":
            yield name[at + 1 :]
    # Other suffixes, such as -metrics or -0, make a different Service.
    stem, _, suffix = name.rpartition("-")
    if stem and suffix in ("svc", "service", "srv"):
        yield stem
