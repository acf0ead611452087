"""Paths that no request matches."""

import re
import warnings
from collections.abc import Iterator

from routekeeper.cluster import views
from routekeeper.diagnosis.rules import Stage, rule
from routekeeper.diagnosis.rules.ingress.subject import IngressSubject
from routekeeper.dialects.contract import facts
from routekeeper.dialects.contract.faults import Fault, error_if, quoted

# Brackets, dots and dollar signs alone also occur in real paths.
_PATTERN = re.compile(r"[*|\\^]|\.\+|\(\?|\$$|\[[^]]*-|\{[^}]*:")
# The errors on which Python's expressions agree with RE2 and PCRE.
_UNBALANCED = ("missing ), unterminated subpattern", "unbalanced parenthesis", "unterminated character set")


@rule(IngressSubject, Stage.PATHS)
def faults(subject: IngressSubject) -> Iterator[Fault]:
    for path in subject.ingress.paths:
        own = subject.reader.path_fault(subject.ingress, path)
        literal = (
            None
            if own and own.code == "PathNeverMatches"
            else _taken_literally(subject, path) or _unclosed(subject, path)
        )
        if fault := literal or own:
            yield fault


def _taken_literally(subject: IngressSubject, path: views.IngressPath) -> Fault | None:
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


def _unclosed(subject: IngressSubject, path: views.IngressPath) -> Fault | None:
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
