"""What looking for a fix gives."""

from collections.abc import Iterable

from routekeeper.diagnosis.findings import Edit, Fix

Proposal = Fix | str | None
"""A fix, a sentence that says why there is none, or nothing to say."""

_LISTED = 5


def safe_unless(summary: str, doubt: str, edits: Iterable[Edit]) -> Fix:
    return unsafe(summary, doubt, edits) if doubt else Fix(f"{summary}.", True, tuple(edits))


def unsafe(summary: str, doubt: str, edits: Iterable[Edit]) -> Fix:
    return Fix(f"{summary}. Unsafe: {doubt}.", False, tuple(edits))


def listed(names: Iterable[str]) -> str:
    every = list(names)
    return ", ".join(every[:_LISTED]) + (f" and {len(every) - _LISTED} more" if len(every) > _LISTED else "")
