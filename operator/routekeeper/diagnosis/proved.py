"""Adds what the operator has proved of a route, which no manifest shows, to the findings of the commands."""

from dataclasses import replace
from datetime import UTC, datetime

from routekeeper.api import conditions
from routekeeper.cluster import kinds, loose, views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import json_pointer
from routekeeper.diagnosis import engine, reporting, reports
from routekeeper.diagnosis.catalogue.repairs import UNHEALTHY
from routekeeper.diagnosis.findings import Finding, Severity

_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))


def added_to(findings: list[Finding], snapshot: Snapshot, view: views.View) -> list[Finding]:
    """Where the route is `Healthy=False`, the warning that the operator confirmed becomes an error, or one is added."""
    status = reports.current_status(snapshot, view) if snapshot.live else {}
    healthy = conditions.by_type(status).get("Healthy", {})
    reason = loose.text(healthy.get("reason"))
    if healthy.get("status") != "False" or _is_seen_here(reason, findings, snapshot, view):
        return findings
    since = f"The operator has found it unhealthy{_duration(loose.text(healthy.get('lastTransitionTime')))}."
    errors = {
        (identity.code, identity.field): loose.text(entry.get("message"))
        for entry in reporting.entries_in(status)
        if (identity := reporting.identity(entry)).severity == Severity.ERROR
    }
    confirmed, others = [], []
    for each in findings:
        if each.severity is Severity.WARNING and (said := errors.get((each.code, json_pointer(each.path)))):
            confirmed.append(replace(each, severity=Severity.ERROR, message=f"{said} {since}"))
        else:
            others.append(each)
    known = {each.code for each in (*confirmed, *others) if each.severity is Severity.ERROR}
    for (code, _), said in errors.items():
        if code in reporting.PROBED_CODES and code not in known:
            others = [each for each in others if each.code != code]
            confirmed.append(
                Finding(code, Severity.ERROR, view.key, f"{said} {since}", (), UNHEALTHY.symptom)
            )
    if not confirmed and not engine.ignored_codes(view) & {"*", UNHEALTHY.code.lower()}:
        message = f"{reason}: {loose.text(healthy.get('message'))} {since}"
        confirmed.append(Finding(UNHEALTHY.code, Severity.ERROR, view.key, message, (), UNHEALTHY.symptom))
    return [*confirmed, *others]


def _is_seen_here(reason: str, findings: list[Finding], snapshot: Snapshot, view: views.View) -> bool:
    """Endpoints that were read just now outrank a status, and an error is not reported twice."""
    if reason in reporting.ENDPOINT_CODES and snapshot.proves_absence(kinds.ENDPOINT_SLICE, view.namespace):
        return all(each.code not in reporting.ENDPOINT_CODES for each in findings) or any(
            each.code in reporting.ENDPOINT_CODES and each.severity is Severity.ERROR for each in findings
        )
    return any(each.code == reason and each.severity is Severity.ERROR for each in findings)


def _duration(since: str) -> str:
    try:
        seconds = max(1, (datetime.now(UTC) - datetime.fromisoformat(since)).total_seconds())
    except (TypeError, ValueError):
        return ""
    count, unit = next((int(seconds // length), name) for name, length in _UNITS if seconds >= length)
    return f" for {count} {unit}{'s' * (count > 1)}, since {since}"
