"""Paths that no request matches, and paths that another rule has taken."""

import re
import warnings
from collections.abc import Iterator

from routekeeper.cluster import views
from routekeeper.diagnosis.subject import Subject
from routekeeper.dialects import detect, tables
from routekeeper.dialects.contract import facts, marks
from routekeeper.dialects.contract.faults import Fault, Severity, error_if, quoted
from routekeeper.dialects.shared import handover
from routekeeper.routing import sources
from routekeeper.routing.route import Route

# Brackets, dots and dollar signs alone also occur in real paths.
_PATTERN = re.compile(r"[*|\\^]|\.\+|\(\?|\$$|\[[^]]*-|\{[^}]*:")
# The errors on which Python's expressions agree with RE2 and PCRE.
_UNBALANCED = ("missing ), unterminated subpattern", "unbalanced parenthesis", "unterminated character set")


def faults(subject: Subject) -> Iterator[Fault]:
    for path in subject.ingress.paths:
        own = subject.reader.path_fault(subject.ingress, path)
        literal = (
            None
            if own and own.code == "PathNeverMatches"
            else _taken_literally(subject, path) or _unclosed(subject, path)
        )
        if fault := literal or own:
            yield fault
    if subject.serving.is_served:
        yield from _conflicts(subject)


def _taken_literally(subject: Subject, path: views.IngressPath) -> Fault | None:
    ingress, reader = subject.ingress, subject.reader
    if not _PATTERN.search(path.path[:2000]) or reader.reads_pattern(ingress, path):
        return None
    retyped = path._replace(path_type="ImplementationSpecific")
    return Fault(
        "PathNeverMatches",
        f"Path {quoted(path.path)} looks like a pattern, but {reader.title} does not read it as one here. "
        + reader.pattern_advice(),
        (*path.field, "path"),
        error_if(reader.known),
        facts.WorkingPathType(retyped.path_type) if reader.reads_pattern(ingress, retyped) else None,
    )


def _unclosed(subject: Subject, path: views.IngressPath) -> Fault | None:
    reader = subject.reader
    if set(path.path).isdisjoint("()[") or not (reader.known and reader.reads_pattern(subject.ingress, path)):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(path.path if len(path.path) <= 2000 else "")
    except (re.error, OverflowError, RecursionError) as error:
        if (cause := getattr(error, "msg", "")) in _UNBALANCED:
            message = (
                f"Path {quoted(path.path)} is read as a regular expression, but is none ({cause}). "
                "Close the bracket, or escape it."
            )
            return Fault("PathNeverMatches", message, (*path.field, "path"))
    return None


def _conflicts(subject: Subject) -> Iterator[Fault]:
    snapshot, route = subject.snapshot, sources.route_of(subject.ingress)

    def contends(other: Route) -> bool:
        view = other.view
        is_served = not isinstance(view, views.Ingress) or detect.serving(snapshot, view).is_served
        return is_served and not view.deleting and marks.FENCE not in view.annotations

    for table in tables.of_route(snapshot, route):
        for entry in route.entries():
            holder = table.holder(entry, contends)
            is_own, same = holder.route.key == route.key, holder.backend.target == entry.backend.target
            if (is_own and same) or handover.are_pair(holder.view, route.view):
                continue
            if same:
                outcome = "Both name the same backend, but only one's annotations apply."
            elif table.matcher.oldest_wins:
                outcome = "That one gets the traffic."
            else:
                outcome = "Only one of them gets the traffic."
            rival = f"An earlier rule of this {route.view.kind}" if is_own else str(holder.route.key)
            yield Fault(
                "RouteConflict",
                f"{rival} already has host {quoted(entry.rule.host)} and path {quoted(entry.rule.path)}. "
                f"{outcome} Remove one, or change its host or path.",
                entry.rule.path_field,
                Severity.WARNING if same else error_if(subject.reader.known),
                facts.Conflict(holder.route.key),
            )
