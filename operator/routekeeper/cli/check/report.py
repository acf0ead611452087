"""What `check` found, and where in the files. Each output format is a view of this."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property

from routekeeper.cli.inputs import skipped
from routekeeper.cli.inputs.doubts import Doubts
from routekeeper.cli.sources import Input, Loaded
from routekeeper.cluster import kinds
from routekeeper.cluster.views import Json, Key
from routekeeper.diagnosis import engine, survey
from routekeeper.diagnosis.findings import Finding, Severity
from routekeeper.manifests.model import Document, Place


@dataclass
class Located:
    finding: Finding
    document: Document | None
    environments: list[str] = field(default_factory=list)

    @cached_property
    def place(self) -> Place | None:
        return self.document.place(self.finding.path) if self.document else None

    def to_json(self) -> Json:
        where = {**self.place._asdict(), "environments": self.environments} if self.place else {}
        return self.finding.to_json() | where


@dataclass
class Report:
    input: Input
    findings: list[Located]
    """Sorted by object, and within an object the most severe first."""
    counts: Counter[str]
    """How many routes of each kind were judged. One that is in several environments counts once."""
    unknown_classes: list[str]
    """The classes whose controller is not known, so that its own rules were not applied."""
    accepted: int = 0
    """How many more findings there are, which the baseline has."""

    @property
    def unreadable(self) -> dict[str, str]:
        return self.input.environments[0].unreadable

    def to_json(self) -> Json:
        return {
            "findings": [each.to_json() for each in self.findings],
            "problems": self.input.problems_json(),
            "skipped": skipped.to_json(self.input.skipped),
            "unreadable": self.unreadable,
            "environments": [each.name for each in self.input.environments if each.name],
            "unknownClasses": self.unknown_classes,
            "inBaseline": self.accepted,
            "checked": {
                "ingresses": self.counts[kinds.INGRESS.name],
                "externalRoutes": self.counts[kinds.EXTERNAL_ROUTE.name],
                "kinds": dict(sorted(self.counts.items())),
            },
        }


def build(given: Input, of_routes: Callable[[Loaded], list[Finding]], ignored: Collection[str]) -> Report:
    """`of_routes` judges the ExternalRoutes of an environment."""
    found: dict[tuple[Key, str, Severity, str], list[Located]] = {}
    judged: set[Key] = set()
    unknown: set[str] = set()
    for loaded in given.each("Checking environment"):
        surveyed = survey.survey(loaded.snapshot, loaded.scope, of_routes(loaded))
        views, idle = loaded.diagnosed(), {view.key for view in surveyed.passed_over}
        judged.update(view.key for view in views if view.key not in idle)
        given.name_omissions(loaded, surveyed.passed_over)
        unknown.update(surveyed.unknown_classes)
        for finding in _findings(loaded, surveyed.findings, ignored):
            located = Located(finding, loaded.documents.get(finding.object))
            alike = found.setdefault((finding.object, finding.code, finding.severity, finding.message), [])
            same = next((each for each in alike if _is_same(each, located)), None)
            if same is None:
                alike.append(same := located)
            if loaded.name and loaded.name not in same.environments:
                same.environments.append(loaded.name)
    findings = [each for alike in found.values() for each in alike]
    if len(given.environments) > 1:
        findings.sort(key=lambda each: (each.finding.object, list(Severity).index(each.finding.severity)))
    return Report(given, findings, Counter(key.kind for key in judged), sorted(unknown))


def _findings(loaded: Loaded, findings: list[Finding], ignored: Collection[str]) -> list[Finding]:
    snapshot = loaded.snapshot
    findings = [finding for finding in findings if finding.code not in ignored]
    if any(finding.severity is not Severity.INFO for finding in findings):
        from routekeeper.repair import propose

        findings = propose.with_fixes(snapshot, findings)
    return Doubts(loaded, engine.diagnose).weigh(findings)


def _is_same(one: Located, other: Located) -> bool:
    """Whether two findings with the same words come from the same line, as those of a shared base do."""
    if one.document is other.document:
        return one.finding.path == other.finding.path
    return one.place == other.place
