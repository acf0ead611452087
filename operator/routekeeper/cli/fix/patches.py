"""Unified diffs, safe to print. difflib would be quadratic on long manifests, whose lines repeat."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from routekeeper.cli import terminal
from routekeeper.cluster import loose, parse
from routekeeper.cluster.views import Json, Key
from routekeeper.manifests.dump import dump
from routekeeper.repair import records

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_STYLES = {"+": ("green",), "-": ("red",), "@": ("cyan",)}
_CONTEXT = 3
_REACH = 200


class _Span(NamedTuple):
    old_start: int
    old_end: int
    new_start: int
    new_end: int


def of_text(name: str, old: str, new: str) -> Iterator[str]:
    if old == new:
        return
    yield from (terminal.styled(f"{mark} {name}", "bold") for mark in ("---", "+++"))
    old_lines, new_lines = _LINE.findall(old), _LINE.findall(new)
    for spans in _grouped(old_lines, new_lines):
        for line in _hunk(old_lines, new_lines, spans):
            # Tabs, and a CR before the line's end, are harmless, and a patch must have them to apply.
            pieces = line.removesuffix("\n").removesuffix("\r").split("\t")
            shown = "\t".join(terminal.styled(piece, *_STYLES.get(line[0], ())) for piece in pieces)
            yield shown + ("\r" if line.endswith("\r\n") else "")
            if not line.endswith("\n"):
                yield "\\ No newline at end of file"


def of_object(key: Key, old: Json | None, new: Json | None) -> Iterator[str]:
    return of_text(str(key), _shown(old), _shown(new))


def _shown(body: Json | None) -> str:
    """Without what the API server, kubectl and routekeeper keep there for themselves."""
    if body is None:
        return ""
    meta = loose.mapping(body.get("metadata"))
    hidden = (parse.LAST_APPLIED, records.ANNOTATION)
    annotations = {key: value for key, value in loose.dig(meta, "annotations").items() if key not in hidden}
    kept = {"name": meta.get("name"), "namespace": meta.get("namespace"), "annotations": annotations}
    shown = {name: value for name, value in body.items() if name != "status"}
    return dump(shown | {"metadata": {name: value for name, value in kept.items() if value}})


def _grouped(old: Sequence[str], new: Sequence[str]) -> list[list[_Span]]:
    groups: list[list[_Span]] = []
    at_old = at_new = 0
    while at_old < len(old) or at_new < len(new):
        if old[at_old : at_old + 1] == new[at_new : at_new + 1]:
            at_old, at_new = at_old + 1, at_new + 1
            continue
        if not groups or at_old - groups[-1][-1].old_end > 2 * _CONTEXT:
            groups.append([])
        groups[-1].append(span := _difference(old, at_old, new, at_new))
        at_old, at_new = span.old_end, span.new_end
    return groups


def _difference(old: Sequence[str], at_old: int, new: Sequence[str], at_new: int) -> _Span:
    """It ends at the nearest place where both go on alike."""
    for distance in range(1, _REACH):
        for removed in range(distance + 1):
            old_end, new_end = at_old + removed, at_new + distance - removed
            # Where lines come or go, a single line that matches may be chance.
            lines = 1 if removed * 2 == distance else 2
            alike = old[old_end : old_end + lines] == new[new_end : new_end + lines]
            if alike and old_end <= len(old) and new_end <= len(new):
                return _Span(at_old, old_end, at_new, new_end)
    return _Span(at_old, min(at_old + _REACH, len(old)), at_new, min(at_new + _REACH, len(new)))


def _hunk(old: Sequence[str], new: Sequence[str], spans: list[_Span]) -> Iterator[str]:
    first, last = spans[0], spans[-1]
    before, after = min(_CONTEXT, first.old_start), min(_CONTEXT, len(old) - last.old_end)
    old_range = _range(first.old_start - before, last.old_end + after)
    yield f"@@ -{old_range} +{_range(first.new_start - before, last.new_end + after)} @@\n"
    position = first.old_start - before
    for span in spans:
        yield from (f" {line}" for line in old[position : span.old_start])
        yield from (f"-{line}" for line in old[span.old_start : span.old_end])
        yield from (f"+{line}" for line in new[span.new_start : span.new_end])
        position = span.old_end
    yield from (f" {line}" for line in old[position : position + after])


def _range(start: int, end: int) -> str:
    return f"{start + 1},{end - start}" if end > start else f"{start},0"
