"""Runs every rule over one Ingress.

Each Finding's `object` is the Ingress and its `path` a field of the Ingress. A rule that lacks the objects it
needs reports `NotChecked`.
"""

from routekeeper.cluster import kinds, views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.diagnosis.catalogue import CATALOGUE
from routekeeper.diagnosis.findings import Finding, Severity
from routekeeper.diagnosis.rules import certificates, paths
from routekeeper.diagnosis.rules.backends import services
from routekeeper.diagnosis.rules.ingress import annotations, notes, schema
from routekeeper.diagnosis.subject import Subject, gather
from routekeeper.dialects.contract import marks
from routekeeper.dialects.contract.faults import Fault
from routekeeper.dialects.contract.vocabulary import split_list

IGNORE_ANNOTATION = f"{kinds.GROUP}/ignore"
NOT_CHECKED = "NotChecked"

_FAMILIES = (schema, services, annotations, paths, certificates, notes)
_NOT_UP_TO_A_ROUTE = ("NoReadyEndpoints", "RouteConflict")
_RANKS = {severity: rank for rank, severity in enumerate(Severity)}
_SYMPTOMS_OF_DROPS = {
    "path": "404, or the answer of a shorter path on the host.",
    "ingress": "404 on every path, or the routes as they were before the change.",
}
_SYMPTOM_BEHIND_FENCES = "404, or 502 where a fence keeps the path from a shorter external rule."


def diagnose(snapshot: Snapshot, ingress: views.Ingress) -> list[Finding]:
    """Errors first. Codes in the Ingress's ignore annotation are left out."""
    ignored = ignored_codes(ingress)
    if "*" in ignored or marks.FENCE in ingress.annotations:
        return []
    subject = gather(snapshot, ingress)
    faults = [subject.serving.verdict] if subject.serving.verdict else []
    for family in _FAMILIES:
        faults.extend(family.faults(subject))
    faults.extend(subject.reader.ingress_faults(ingress))
    findings: dict[tuple[str, str], Finding] = {}
    for fault in _by_cause(faults):
        if fault.code.lower() not in ignored:
            findings.setdefault((fault.code, fault.message), _finding(subject, fault))
    ranked = sorted(findings.values(), key=lambda finding: _RANKS[finding.severity])
    if marks.RULE in ingress.annotations:  # A route chose its annotations, so advice on them is out of place.
        return [each for each in ranked if each.severity is Severity.ERROR or each.code in _NOT_UP_TO_A_ROUTE]
    return ranked


def ignored_codes(ingress: views.Ingress) -> set[str]:
    """In lower case; "*" stands for all."""
    return {code.lower() for code in split_list(ingress.annotations.get(IGNORE_ANNOTATION))}


def _by_cause(faults: list[Fault]) -> list[Fault]:
    """A wrong annotation that explains a protocol mismatch is the cause, and is reported in its place."""
    mismatches = [fault for fault in faults if fault.code == "BackendProtocolMismatch"]
    if not mismatches:
        return faults
    about_keys = [fault for fault in faults if fault.annotation]
    explained = {place for fault in about_keys for place in _places(fault)}
    needed = {place: fault for fault in mismatches for place in _places(fault)}
    kept = []
    for fault in faults:
        effect = next((needed[place] for place in _places(fault) if place in needed), None)
        if effect and fault.annotation:
            symptom = CATALOGUE[effect.code].symptom
            kept.append(fault._replace(severity=Severity.ERROR, symptom=symptom))
        elif fault.code != "BackendProtocolMismatch" or explained.isdisjoint(_places(fault)):
            kept.append(fault)
    return kept


def _places(fault: Fault) -> list[tuple[views.Key, str, str]]:
    """The values that the fault's remedy sets, whatever their prefix and letter case."""
    return [
        (setting.target, setting.key.rpartition("/")[2].lower(), setting.value.lower())
        for setting in fault.settings
        if setting.value
    ]


def _finding(subject: Subject, fault: Fault) -> Finding:
    entry = CATALOGUE[fault.code]
    severity = fault.severity or entry.severity
    drops = fault.drops or subject.reader.drops(fault.code)
    is_fenced = drops and marks.RULE in subject.ingress.annotations
    dropped = _SYMPTOM_BEHIND_FENCES if is_fenced else _SYMPTOMS_OF_DROPS.get(drops or "")
    return Finding(
        fault.code,
        severity,
        subject.ingress.key,
        fault.message,
        fault.path,
        fault.symptom or dropped or entry.symptom,
        fault.facts,
        drops if severity is Severity.ERROR else None,
        fault.settings,
        fault.backend,
    )
