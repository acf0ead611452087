"""One record per finding code. It feeds `routekeeper rules`, SARIF and docs/findings.md."""

from typing import NamedTuple

from routekeeper.dialects.faults import Severity


class Entry(NamedTuple):
    code: str
    severity: Severity
    """The usual one. A rule lowers it where it cannot be sure, and raises it where traffic is broken."""
    title: str
    explanation: str
    symptom: str
    """What a client sees."""
    advice: str
    bad: str
    """YAML with only the fields that matter. The tests lay it over a healthy set of objects."""
    good: str
