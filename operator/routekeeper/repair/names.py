"""Services whose name alone suggests them. A name proves nothing, so these only ever give unsafe fixes."""

import re
from collections.abc import Iterator

from routekeeper.cluster import views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.repair import backends

_HABITUAL_SUFFIX = re.compile(r"-(svc|service)$")
_DIGITS = re.compile(r"\d+")
_SHORTEST_TYPO = 4
_LONGEST_NAME = 63
_Index = dict[tuple[str, str], list[str]]


def suggestions(snapshot: Snapshot, ingress: views.Ingress, missing: str) -> dict[str, str]:
    """Service names, each with a clause that says what suggests it."""
    found: dict[str, str] = {}
    namespace = ingress.namespace
    if len(missing) <= 2 * _LONGEST_NAME:
        index = snapshot.memo(("services-by-name", namespace), lambda: _index(snapshot, namespace))
        for name in _affixed(index, missing):
            found.setdefault(name, "the names differ only by a prefix or suffix")
        for name in _mistyped(index, missing):
            found.setdefault(name, "the names differ by one letter")
    for name, reason in namesakes(snapshot, ingress, missing).items():
        if snapshot.service(namespace, name):
            found.setdefault(name, reason)
    found.pop(missing, None)
    return dict(sorted(found.items()))


def namesakes(snapshot: Snapshot, ingress: views.Ingress, missing: str) -> dict[str, str]:
    """The names of the host and of the Ingress, where they can stand for this backend and no other."""
    uses = backends.uses(ingress)
    others = [use for use in uses if use.service != missing]
    hosts = {use.host for use in uses if use.service == missing} - {use.host for use in others}
    found = {host.partition(".")[0]: "it is named like the host" for host in sorted(hosts) if host}
    if all(snapshot.service(ingress.namespace, use.service) for use in others):
        found[ingress.name] = "it is named like the Ingress"
    taken = {use.service for use in others}
    return {name: reason for name, reason in found.items() if name not in taken}


def _index(snapshot: Snapshot, namespace: str) -> _Index:
    index: _Index = {}
    for service in snapshot.services(namespace):
        name = service.name
        if len(name) > _LONGEST_NAME:
            continue
        stem = _HABITUAL_SUFFIX.sub("", name)
        terms = {("stem", stem), *(("tail", tail) for tail in _tails(stem))}
        if release := service.labels.get("app.kubernetes.io/instance"):
            terms.add(("stem", stem.removeprefix(f"{release}-")))
        # Two names one typo apart share a form with at most one letter left out.
        terms.update(("typo", form) for form in _shortened(name))
        for term in terms:
            index.setdefault(term, []).append(name)
    return index


def _affixed(index: _Index, missing: str) -> Iterator[str]:
    """Helm puts a release's name in front, and kustomize its `namePrefix`: on either side, or on both."""
    stem = _HABITUAL_SUFFIX.sub("", missing)
    yield from index.get(("tail", stem), ())
    for form in (stem, *_tails(stem)):
        yield from index.get(("stem", form), ())


def _mistyped(index: _Index, missing: str) -> Iterator[str]:
    for form in _shortened(missing):
        for name in index.get(("typo", form), ()):
            # db-0 and db-1, or shard-a and shard-b, are siblings.
            words = set(name.split("-")) ^ set(missing.split("-"))
            is_sibling = _DIGITS.findall(name) != _DIGITS.findall(missing) or all(len(w) <= 2 for w in words)
            if not is_sibling and max(len(name), len(missing)) >= _SHORTEST_TYPO:
                yield name


def _tails(name: str) -> list[str]:
    """What follows each dash, but for a bare ordinal or version."""
    tails = (name[at + 1 :] for at, letter in enumerate(name) if letter == "-")
    return [tail for tail in tails if len(_DIGITS.sub("", tail)) > 1]


def _shortened(name: str) -> list[str]:
    return [name, *(name[:at] + name[at + 1 :] for at in range(len(name)))]
