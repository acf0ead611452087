"""The record of a repair, with all that is needed to finish it, to notice a revert, and to undo it."""

import enum
import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from routekeeper.cluster import kinds, loose, parse
from routekeeper.cluster.views import FieldPath, Json, Key
from routekeeper.diagnosis.findings import Edit, Finding, Fix
from routekeeper.repair import edits
from routekeeper.routing import sources

ANNOTATION = f"{kinds.GROUP}/repairs"
"""Holds the records on a route that has no report."""
KEPT = 10
"""Finished records. Those that stop a repair from coming back are kept besides."""
LIMIT = 100


class State(enum.StrEnum):
    PENDING = "Pending"
    """Recorded, and perhaps written."""
    APPLIED = "Applied"
    SUPERSEDED = "Superseded"
    REVERTED = "Reverted"
    UNDONE = "Undone"


MESSAGES = {
    State.REVERTED: "The repair was reverted and is not made again: the source manifest needs the change.",
    State.UNDONE: "The repair was undone and is not made again.",
}


@dataclass(frozen=True)
class Change:
    """One field of one object. None is an absent value, and an empty path the whole object."""

    target: Key
    path: FieldPath
    before: Any
    after: Any
    route: tuple[str, ...] = ()
    """For a field of a route's rule: the rule's host and path, by which it is found again when rules move."""

    def inverse(self) -> "Change":
        return replace(self, before=self.after, after=self.before)

    def is_made(self, body: Json | None) -> bool:
        path = self._locate(body)
        if path is None:
            return False
        actual = edits.value_at(body, path)
        # Defaults are filled in below list items and in new objects, never in a plain mapping.
        return (
            edits.contains(actual, self.after)
            if not path or isinstance(actual, list)
            else actual == self.after
        )

    def edit(self, body: Json | None) -> Edit:
        return Edit(
            self.target,
            "remove" if self.after is None else "add",
            self._locate(body) or self.path,
            self.after,
        )

    def _locate(self, body: Json | None) -> FieldPath | None:
        if not self.route:
            return self.path
        holders = [field for field, places in _rules(self.target, body).items() if self.route in places]
        if any(self.path[: len(field)] == field for field in holders):
            return self.path
        return (*holders[0], *self.path[len(holders[0]) :]) if len(holders) == 1 else None


@dataclass(frozen=True)
class Record:
    code: str
    fault: str
    summary: str
    safe: bool
    state: State
    time: str
    changes: tuple[Change, ...]
    service: str = ""
    generation: int = 0
    """That of the route before the repair."""

    @property
    def message(self) -> str:
        return MESSAGES.get(self.state, "")

    def is_same(self, other: "Record") -> bool:
        """The same repair, in whichever state."""
        return (self.fault, self.time) == (other.fault, other.time)

    def age(self, now: datetime) -> float:
        try:
            return (now - datetime.fromisoformat(self.time)).total_seconds()
        except (TypeError, ValueError):
            return math.inf

    def holds(self, bodies: Mapping[Key, Json | None]) -> bool:
        return all(change.is_made(bodies[change.target]) for change in self.changes)

    def was_overtaken(self, route: Json | None) -> bool:
        """For a Pending record that is not in force: whether it may have been made, and then reverted."""
        return (loose.number(loose.dig(route, "metadata").get("generation")) or 0) >= self.generation + 2

    @property
    def fix(self) -> Fix:
        return Fix(self.summary, self.safe, tuple(change.edit(None) for change in self.changes))

    @property
    def targets(self) -> list[Key]:
        return list(dict.fromkeys(change.target for change in self.changes))

    def to_json(self) -> Json:
        fields = {
            name: getattr(self, name) for name in ("code", "fault", "summary", "time", "service", "message")
        }
        return {
            **{name: value for name, value in fields.items() if value},
            "safe": self.safe,
            "state": self.state.value,
            "generation": self.generation,
            "changes": [_change_json(change) for change in self.changes],
        }


def pending(finding: Finding, fault: str, bodies: Mapping[Key, Json | None], now: datetime) -> Record:
    """`bodies` holds the route and whatever else the finding's fix changes, as they are now."""
    assert finding.fix
    return Record(
        finding.code,
        fault,
        finding.fix.summary,
        finding.fix.safe,
        State.PENDING,
        now.isoformat(timespec="microseconds").replace("+00:00", "Z"),
        _changes(bodies, finding.fix.edits),
        finding.backend.name if finding.backend else "",
        loose.number(loose.dig(bodies[finding.object], "metadata").get("generation")) or 0,
    )


def _changes(before: Mapping[Key, Json | None], steps: Iterable[Edit]) -> tuple[Change, ...]:
    """What the Edits do to these very objects, field by field."""
    found = []
    for key, own in edits.by_target(steps).items():
        old = before[key]
        rules = _rules(key, old)
        for path, was, now in _differences((), old, edits.apply(old, own), key.kind in sources.KINDS):
            found.append(Change(key, path, was, now, _host_and_path(rules, path)))
    return tuple(found)


def _differences(path: FieldPath, old: Any, new: Any, is_route: bool) -> Iterator[tuple[FieldPath, Any, Any]]:
    """A route's lists are compared item by item, so that an undo spares edits to its other rules."""
    if path == edits.ANNOTATIONS:  # Key by key even if there were none, so that an undo spares later ones.
        old, new = old or {}, new or {}
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from _differences((*path, key), old.get(key), new.get(key), is_route)
    elif is_route and _are_mappings(old) and _are_mappings(new) and len(old) == len(new):
        for index, (was, now) in enumerate(zip(old, new, strict=True)):
            yield from _differences((*path, index), was, now, is_route)
    elif old != new:
        yield path, old, new


def _are_mappings(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _rules(key: Key, body: Json | None) -> dict[FieldPath, list[tuple[str, ...]]]:
    """The hosts and paths of each rule of a route, by the rule's field."""
    found: dict[FieldPath, list[tuple[str, ...]]] = {}
    if body and key.kind in sources.KINDS:
        for rule in sources.route_of(parse.parse(sources.KINDS[key.kind], body)).rules:
            if not rule.is_default:
                found.setdefault(rule.field, []).append((rule.host, rule.path))
    return found


def _host_and_path(rules: Mapping[FieldPath, list[tuple[str, ...]]], path: FieldPath) -> tuple[str, ...]:
    return next((rules[path[:end]][0] for end in range(len(path) + 1) if path[:end] in rules), ())


def appended(history: Sequence[Record], record: Record) -> list[Record]:
    finished = [each for each in history if each.state in (State.APPLIED, State.SUPERSEDED)]
    dropped = finished[: max(0, len(finished) - KEPT + 1)]
    return [*(each for each in history if each not in dropped), record]


def completed(history: Sequence[Record], record: Record) -> list[Record]:
    """An earlier repair whose fields this one changed again can no longer be said to be reverted."""
    # Not annotations: the repairs of different backends may each edit the same one.
    written = {(c.target, c.route, c.path[-3:]) for c in record.changes if c.path[:1] == ("spec",)}

    def settled(each: Record) -> Record:
        overlaps = any((c.target, c.route, c.path[-3:]) in written for c in each.changes)
        return replace(each, state=State.SUPERSEDED) if overlaps and each.state is State.APPLIED else each

    others = [each if each.is_same(record) else settled(each) for each in history]
    return marked(others, record, State.APPLIED)


def marked(history: Sequence[Record], record: Record, state: State) -> list[Record]:
    changed = replace(record, state=state)
    if not any(each.is_same(record) for each in history):
        return appended(history, changed)
    return [changed if each.is_same(record) else each for each in history]


def without(history: Sequence[Record], record: Record) -> list[Record]:
    return [each for each in history if not each.is_same(record)]


# In the report, values are JSON text: a schema cannot describe "anything", and a merge patch drops nulls.


def _change_json(change: Change) -> Json:
    fields = {"path": list(change.path), "before": change.before, "after": change.after}
    texts = {
        name: json.dumps(value, separators=(",", ":")) for name, value in fields.items() if value is not None
    }
    return {"object": str(change.target), **texts} | ({"route": list(change.route)} if change.route else {})


def read(raw: Any, route: Key) -> list[Record]:
    """`status.repairs`, oldest first. A record that makes no sense still stops its repair."""
    return [_record(entry, route) for entry in loose.mappings(raw)]


def _record(raw: Json, route: Key) -> Record:
    try:
        state, made = State(raw["state"]), tuple(map(_change, loose.mappings(raw.get("changes"))))
    except (KeyError, TypeError, ValueError, RecursionError):
        state, made = State.REVERTED, ()
    # Whoever can write a record must not be able to aim the rights of whoever runs `undo`.
    beside = [(kind.name, route.namespace) for kind in (kinds.SERVICE, kinds.ENDPOINT_SLICE, kinds.ENDPOINTS)]
    if not all(change.target == route or change.target[:2] in beside for change in made):
        state, made = State.REVERTED, ()
    code, fault, summary, time, service = (
        loose.text(raw.get(n)) for n in ("code", "fault", "summary", "time", "service")
    )
    generation = loose.number(raw.get("generation")) or 0
    return Record(code, fault, summary, raw.get("safe") is True, state, time, made, service, generation)


def _change(raw: Json) -> Change:
    path, before, after = (json.loads(raw.get(name, "null")) for name in ("path", "before", "after"))
    if not all(isinstance(step, str) or (isinstance(step, int) and step >= 0) for step in path):
        raise ValueError(path)
    return Change(
        Key(*loose.text(raw["object"]).split("/")), tuple(path), before, after, loose.texts(raw.get("route"))
    )
