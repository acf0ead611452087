"""Probe results as findings: they confirm or dismiss what the manifests could only suggest."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

from routekeeper.cluster import views
from routekeeper.diagnosis.engine import ignored_codes
from routekeeper.diagnosis.findings import Finding, Severity
from routekeeper.dialects.contract.facts import ProbeResult
from routekeeper.dialects.contract.faults import BackendUse
from routekeeper.probe.targets.checks import Need, Target
from routekeeper.probe.targets.foreign_checks import EntryCheck
from routekeeper.probe.verdicts.reachable import Judgement

_CODES = {
    Need.TLS: "BackendProtocolMismatch",
    Need.PLAIN: "BackendProtocolMismatch",
    Need.SNI: "UpstreamSNINotSet",
    Need.HOST: "UpstreamHostNotSet",
}
_SYMPTOMS = {"RedirectsToHTTPS": "A redirect loop.", "UnexpectedStatus": "The upstream's own error page."}


class Probed(NamedTuple):
    entry_check: EntryCheck
    reachable: Judgement | None
    serving: Judgement | None


def apply_results(view: views.View, findings: Sequence[Finding], results: Sequence[Probed]) -> list[Finding]:
    """Returns the findings, errors first, with what was proved of a backend in place of what was suspected."""
    by_backend: dict[tuple[object, object], list[Probed]] = {}
    for result in results:
        if link := result.entry_check.link:
            by_backend.setdefault((link.service.name, link.port), []).append(result)
    ignored = ignored_codes(view)
    proved = [
        finding
        for group in by_backend.values()
        for finding in _proved(group)
        if not ignored & {"*", finding.code.lower()}
    ]
    replaced = {(each.code, _backend(each)) for each in proved}
    kept = [
        _confirmed(finding, group)
        for finding in findings
        for group in [by_backend.get(_backend(finding), [])]
        if (finding.code, _backend(finding)) not in replaced and not _dismissed(finding, group)
    ]
    return sorted([*proved, *kept], key=lambda each: each.severity is not Severity.ERROR)


def _backend(finding: Finding) -> tuple[object, object]:
    return (finding.backend.service, finding.backend.port) if finding.backend else (None, None)


def _proved(group: Sequence[Probed]) -> list[Finding]:
    failing = next((each for each in group if each.reachable and each.reachable.correction), None)
    if failing is None:
        return []
    link, target, judgement = failing.entry_check.link, failing.entry_check.check.target, failing.reachable
    assert link
    assert isinstance(target, Target)
    assert judgement
    assert judgement.correction
    correction = judgement.correction
    facts = ProbeResult(
        tuple(need.value for need in correction.needs), correction.port, target.name, correction.verified
    )
    fields = tuple(each.entry_check.link.field for each in group if each.entry_check.link)
    backend = BackendUse(link.service.name, link.port, fields)
    # One finding, for the fault that a request meets first. Its message and facts list every change.
    symptom = _SYMPTOMS.get(judgement.reason, "An error from the controller or the upstream.")
    message = f"A probe shows that {judgement.message}"
    return [
        Finding(
            _CODES[correction.needs[0]],
            Severity.ERROR,
            link.view.key,
            message,
            link.field,
            symptom,
            facts,
            backend=backend,
        )
    ]


def _dismissed(finding: Finding, group: Sequence[Probed]) -> bool:
    """A finding is dropped only when every path to its backend was seen to work unchanged."""
    if finding.code == "ExternalNameUnsupported" and finding.severity is Severity.WARNING:
        return bool(group) and all(each.serving and each.serving.holds for each in group)
    states = [each.reachable for each in group]
    if not states or finding.code not in _CODES.values():
        return False
    if finding.code == _CODES[Need.TLS]:
        # The finding was inferred from the port's number and name, and a real answer outranks both.
        return all(state and Need.HOST in state.not_needed for state in states)
    need = Need.HOST if finding.code == _CODES[Need.HOST] else Need.SNI
    return all(state and need in state.not_needed for state in states)


def _confirmed(finding: Finding, group: Sequence[Probed]) -> Finding:
    """A warning that depends on the controller's unseen flags becomes an error once a probe finds no route."""
    unrouted = any(each.serving and each.serving.reason == "NotRouted" for each in group)
    if finding.code != "ExternalNameUnsupported" or finding.severity is Severity.ERROR or not unrouted:
        return finding
    message = f"{finding.message} A probe got the controller's own 404."
    return dataclasses.replace(finding, severity=Severity.ERROR, message=message)
