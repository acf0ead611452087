"""Which of an Ingress's findings bear on one of its rules."""

import dataclasses

from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import FieldPath, Ingress, Key
from routekeeper.diagnosis import engine
from routekeeper.diagnosis.findings import Finding, Severity
from routekeeper.dialects.contract.matching import Entry

UNSERVED = ("ClassMissing", "ClassNotFound")


class Faults:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._found: dict[Key, list[Finding]] = {}

    def of_ingress(self, ingress: Ingress) -> list[Finding]:
        if ingress.key not in self._found:
            # The ignore annotation silences a report. It does not mend the route.
            kept = {
                key: value for key, value in ingress.annotations.items() if key != engine.IGNORE_ANNOTATION
            }
            self._found[ingress.key] = engine.diagnose(
                self._snapshot, dataclasses.replace(ingress, annotations=kept)
            )
        return self._found[ingress.key]

    def of_entry(self, entry: Entry) -> list[Finding]:
        return [
            each for each in self.of_ingress(entry.ingress) if _drops_ingress(each) or _concerns(each, entry)
        ]

    def dropping_ingress(self, ingress: Ingress) -> Finding | None:
        return next(filter(_drops_ingress, self.of_ingress(ingress)), None)

    def dropping(self, entry: Entry) -> Finding | None:
        """The fault for which the controller leaves this rule out, so that another may answer."""
        errors = (each for each in self.of_entry(entry) if each.severity is Severity.ERROR)
        return next((each for each in errors if each.drops or each.code in UNSERVED), None)


def _drops_ingress(finding: Finding) -> bool:
    is_error = finding.severity is Severity.ERROR
    return is_error and (finding.code in UNSERVED or finding.drops == "ingress")


def _concerns(finding: Finding, entry: Entry) -> bool:
    fields = finding.backend.fields if finding.backend else (finding.path,)
    return any(_covers(field, entry) for field in fields)


def _covers(field: FieldPath, entry: Entry) -> bool:
    if field[:2] in (("spec", "defaultBackend"), ("spec", "backend")):
        return entry.rule is None
    if field[:2] != ("spec", "rules"):
        return True
    shared = len(entry.field) if field[3:5] == ("http", "paths") else 3
    return field[:shared] == entry.field[: min(shared, len(field))]
