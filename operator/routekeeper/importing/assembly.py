"""Puts entries together into as few ExternalRoutes as say the same."""

import dataclasses
import json
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

from routekeeper.cluster import kinds, loose
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import Json
from routekeeper.dialects import marks
from routekeeper.dialects.importing import Level, Note
from routekeeper.importing.model import Draft, Entry
from routekeeper.routes.annotations import ONCE_PER_HOSTS

T = TypeVar("T")
_MOST = 50
"""Of rules in a route, and of hosts in a list."""
_ENTRY_SCOPE = "entrypoints"


def linked(items: Sequence[T], links: Callable[[T], Iterable[Hashable]]) -> list[list[T]]:
    """Groups the items that share a link, directly or through others. Order is kept."""
    leaders = list(range(len(items)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    first: dict[Hashable, int] = {}
    for index, item in enumerate(items):
        for link in links(item):
            leaders[leader(index)] = leader(first.setdefault(link, index))
    groups: dict[int, list[T]] = {}
    for index, item in enumerate(items):
        groups.setdefault(leader(index), []).append(item)
    return list(groups.values())


def winners(entries: list[Entry], notes: list[Note]) -> list[Entry]:
    """One entry for each host and path."""
    rivals: dict[tuple[object, ...], list[Entry]] = {}
    for entry in entries:
        rivals.setdefault(entry.claim, []).append(entry)
    chosen = {claim: _winner(group, notes) for claim, group in rivals.items()}
    # An Exact path says nothing beside the same Prefix with the same backend.
    return [
        entry
        for claim, entry in chosen.items()
        if not (claim[-1] and (prefix := chosen.get((*claim[:-1], None))) and _does_same(entry, prefix))
    ]


def _does_same(one: Entry, other: Entry) -> bool:
    ignored = {"pathType": None}
    return (one.rule | ignored, _settings(one)) == (other.rule | ignored, _settings(other))


def _winner(group: list[Entry], notes: list[Note]) -> Entry:
    group.sort(key=lambda entry: (not entry.refuses_http, -entry.rank, entry.ingress.seniority))
    winner = group[0]
    plain = next((entry for entry in group if not entry.refuses_http), None) if winner.refuses_http else None
    if winner.refuses_http:
        # One object for HTTPS and one for plain HTTP are one rule. Plain HTTP is served only if it is today.
        serves_http = plain and plain.rule == winner.rule and not (plain.tls or {}).get("redirect")
        carried = {**(plain.annotations if plain else {}), **winner.annotations}
        for key, value in plain.annotations.items() if plain else ():
            if key.endswith(_ENTRY_SCOPE) and value != carried[key]:
                carried[key] = f"{value},{carried[key]}"
        tls = (winner.tls or {}) | {"redirect": not serves_http}
        winner = dataclasses.replace(winner, tls=tls, annotations=carried)
        if not plain:
            message = (
                f"plain HTTP to {winner.host} gets no answer today, and may get a redirect from the route"
            )
            notes.append(Note(Level.DIFFERS, winner.ingress.key, message))
    for loser in group[1:]:
        is_twin = loser is plain and (loser.tls or {}).get("redirect")
        if loser.rank >= winner.rank and loser.rule != winner.rule and not is_twin:
            level = Level.BLOCKER
        elif loser is not plain and loser.rule == winner.rule and _settings(loser) != _settings(group[0]):
            level = Level.BLOCKER if loser.rank >= winner.rank else Level.DIFFERS
        elif loser.rule != winner.rule and not is_twin:
            level = Level.DIFFERS
        else:
            continue
        message = f"{loser.host}{loser.path} is left out: {winner.ingress.key} defines it too, differently"
        notes.append(Note(level, loser.ingress.key, message))
    return winner


def _settings(entry: Entry) -> str:
    """What a route has only one of."""
    shared = {key: value for key, value in entry.annotations.items() if not key.startswith(ONCE_PER_HOSTS)}
    return json.dumps([entry.class_name, entry.tls, shared], sort_keys=True)


class Namer:
    """Gives out names under which applying a route overwrites no other."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._given: set[tuple[str, str]] = set()
        self._tries: dict[tuple[str, str], int] = {}

    def name(self, entries: list[Entry]) -> str:
        ingress = min(entries, key=lambda entry: (len(entry.path), entry.ingress.name)).ingress
        wanted = ingress.labels.get(marks.ROUTE_LABEL) or ingress.name
        stem = ".".join(
            filter(None, (part.strip("-") for part in re.sub("[^a-z0-9.]", "-", wanted.lower()).split(".")))
        )
        namespace = ingress.namespace
        while True:
            self._tries[namespace, stem] = count = self._tries.get((namespace, stem), 0) + 1
            suffix = f"-{count}" if count > 1 else ""
            name = (stem[: 63 - len(suffix)].rstrip("-.") or "route") + suffix
            if (namespace, name) not in self._given and self._is_free(namespace, name, entries):
                self._given.add((namespace, name))
                return name

    def _is_free(self, namespace: str, name: str, entries: list[Entry]) -> bool:
        """An earlier import of the same paths may be replaced."""
        existing = self._snapshot.resource(kinds.EXTERNAL_ROUTE, namespace, name)
        if existing is None:
            return True
        ours = {(entry.host, entry.path) for entry in entries}
        return existing.spec.get("ingressClassName") == entries[0].class_name and all(
            (host, rule.get("path", "/")) in ours
            for rule in loose.mappings(existing.spec.get("rules"))
            for host in loose.texts(rule.get("hosts") or existing.spec.get("hosts"))
        )


def drafts(entries: list[Entry], namer: Namer, notes: list[Note]) -> Iterator[Draft]:
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(_settings(entry), []).append(entry)
    for group in groups.values():
        by_rule: dict[str, list[Entry]] = {}
        for entry in group:
            by_rule.setdefault(json.dumps(entry.rule), []).append(entry)
        rules = [part for same in by_rule.values() for part in _in_parts(same)]
        rules.sort(key=lambda same: (same[0].path, "pathType" in same[0].rule, same[0].host))
        for part in _in_parts(rules):
            members = [entry for same in part for entry in same]
            manifest = {
                "apiVersion": kinds.EXTERNAL_ROUTE.api_version,
                "kind": kinds.EXTERNAL_ROUTE.name,
                "metadata": {"name": namer.name(members), "namespace": members[0].ingress.namespace},
                "spec": _spec(part, _annotations(members, notes)),
            }
            yield Draft(manifest, members)


def _in_parts(items: list[T]) -> list[list[T]]:
    return [items[start : start + _MOST] for start in range(0, len(items), _MOST)]


def _annotations(entries: list[Entry], notes: list[Note]) -> dict[str, str]:
    merged: dict[str, str] = {}
    for entry in entries:
        for key, value in entry.annotations.items():
            if merged.setdefault(key, value) != value:
                message = f"{key} is not carried over: another Ingress of the route has another value"
                notes.append(Note(Level.DROPPED, entry.ingress.key, message))
    return dict(sorted(merged.items()))


def _spec(rules: list[list[Entry]], annotations: dict[str, str]) -> Json:
    host_lists = [sorted(entry.host for entry in same) for same in rules]
    commonest = max(host_lists, key=host_lists.count)
    first = rules[0][0]
    fields = {
        "ingressClassName": first.class_name,
        "hosts": commonest,
        "tls": first.tls,
        "annotations": annotations,
        "rules": [
            ({} if hosts == commonest else {"hosts": hosts}) | same[0].rule
            for hosts, same in zip(host_lists, rules, strict=True)
        ],
    }
    return {name: value for name, value in fields.items() if value}
