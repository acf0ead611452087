"""Paths that no request matches, and paths that another rule has taken."""

import re
import warnings
from collections.abc import Iterator

from routekeeper.cluster import views
from routekeeper.diagnosis.subject import Subject
from routekeeper.dialects.contract import facts
from routekeeper.dialects.contract.faults import Fault, Severity, error_if, quoted
from routekeeper.dialects.shared import co_tenants, handover

# Brackets, dots and dollar signs alone also occur in real paths.
_PATTERN = re.compile(r"[*|\\^]|\.\+|\(\?|\$$|\[[^]]*-|\{[^}]*:")
# The errors on which Python's expressions agree with RE2 and PCRE.
_UNBALANCED = ("missing ), unterminated subpattern", "unbalanced parenthesis", "unterminated character set")
Claims = dict[tuple[object, ...], tuple[views.Ingress, views.IngressPath]]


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
    ingress, reader = subject.ingress, subject.reader
    by_host: dict[str, Claims] = {}
    for path in ingress.paths:
        if path.host not in by_host:
            by_host[path.host] = _claims(subject, path.host)
        claim = reader.claim(ingress, path)
        holder, held = by_host[path.host].get(claim or (), (ingress, path))
        if holder.key == ingress.key and (held.field == path.field or held.backend == path.backend):
            continue
        if handover.are_pair(holder, ingress):
            continue
        same = holder.namespace == ingress.namespace and held.backend == path.backend
        rival = "An earlier rule of this Ingress" if holder.key == ingress.key else str(holder.key)
        if same:
            outcome = "Both name the same backend, but only one's annotations apply."
        else:
            outcome = (
                "That one gets the traffic." if reader.oldest_wins else "Only one of them gets the traffic."
            )
        yield Fault(
            "RouteConflict",
            f"{rival} already has host {quoted(path.host)} and path {quoted(path.path)}. {outcome} "
            "Remove one, or change its host or path.",
            (*path.field, "path"),
            Severity.WARNING if same else error_if(reader.known),
            facts.Conflict(holder.key),
        )


def _claims(subject: Subject, host: str) -> Claims:
    def summarise(peers: list[views.Ingress]) -> Claims:
        claims: Claims = {}
        for ingress in peers:
            for path in ingress.paths:
                if path.host == host and (claim := subject.reader.claim(ingress, path)) is not None:
                    claims.setdefault(claim, (ingress, path))
        return claims

    return co_tenants.on_host(subject.snapshot, subject.ingress, host, "claims", summarise)
