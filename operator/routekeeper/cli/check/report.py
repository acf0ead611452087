"""What `check` found, and where in the files. Each output format is a view of this."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from routekeeper.cli.sources import Loaded
from routekeeper.cluster import kinds
from routekeeper.cluster.views import Json
from routekeeper.diagnosis import survey
from routekeeper.diagnosis.findings import Finding, Severity
from routekeeper.manifests.model import Document


class Located(NamedTuple):
    finding: Finding
    document: Document | None

    @property
    def file(self) -> str | None:
        return self.document.source.name if self.document else None

    @property
    def line(self) -> int | None:
        """Finding a line parses the document again, so ask only for findings that are printed."""
        return self.document.line(self.finding.path) if self.document else None

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file or ""


@dataclass(frozen=True)
class Report:
    loaded: Loaded
    findings: list[Located]
    """Sorted by object, and within an object the most severe first."""
    kinds: Counter[str]
    """How many routes of each kind were judged."""

    def to_json(self) -> Json:
        return {
            "findings": [
                each.finding.to_json() | ({"file": each.file, "line": each.line} if each.file else {})
                for each in self.findings
            ],
            "problems": [
                {"file": each.file, "line": each.line, "message": each.cause, "skipped": each.skipped}
                for each in self.loaded.problems
            ],
            "unreadable": self.loaded.unreadable,
            "checked": {
                "ingresses": self.kinds[kinds.INGRESS.name],
                "externalRoutes": self.kinds[kinds.EXTERNAL_ROUTE.name],
                "kinds": dict(self.kinds),
            },
        }


def build(loaded: Loaded, of_routes: list[Finding], ignored: Collection[str]) -> Report:
    snapshot = loaded.snapshot
    found = survey.survey(snapshot, loaded.scope, of_routes)
    findings = [finding for finding in found.findings if finding.code not in ignored]
    if any(finding.severity is not Severity.INFO for finding in findings):
        from routekeeper.repair import propose

        findings = propose.with_fixes(snapshot, findings)
    located = [Located(finding, loaded.documents.get(finding.object)) for finding in findings]
    return Report(loaded, located, found.kinds)
