"""Fixes that rest on the operator's probes. `fix` takes them from the route's report."""

import itertools
from collections.abc import Iterator

from routekeeper.cluster import loose, views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import FieldPath, Json, Key
from routekeeper.diagnosis import reporting, reports
from routekeeper.diagnosis.findings import Edit, Finding, Fix, Severity
from routekeeper.dialects.contract import facts
from routekeeper.dialects.contract.faults import BackendUse
from routekeeper.repair import edits
from routekeeper.repair.proposers import backends


def findings(snapshot: Snapshot, route: views.View) -> Iterator[Finding]:
    """Others can write a report, so a patch counts only if it keeps to the route and its own Services."""
    for entry in reporting.entries_in(reports.current_status(snapshot, route)):
        path, fix = _path(entry.get("field")), loose.dig(entry, "fix")
        use = next(
            (use for use in backends.uses(route) if path[: len(use.backend.field)] == use.backend.field),
            None,
        )
        if not (
            use
            and use.port
            and fix
            and entry.get("code") in reporting.PROBED_CODES
            and entry.get("severity") == Severity.ERROR
        ):
            continue
        targets = {str(key): key for key in (route.key, Key("Service", route.namespace, use.service))}
        steps = [_edit(step, targets) for step in loose.mappings(fix.get("patch"))]
        if steps and all(steps):
            yield Finding(
                entry["code"],
                Severity.ERROR,
                route.key,
                loose.text(entry.get("message")),
                path,
                facts=facts.ProbeResult(),
                backend=BackendUse(use.service, use.port, (use.backend.field,)),
                fix=Fix(loose.text(fix.get("summary")), fix.get("safe") is True, tuple(filter(None, steps))),
            )


def _edit(step: Json, targets: dict[str, Key]) -> Edit | None:
    target, path = targets.get(loose.text(step.get("object"))), _path(step.get("path"))
    is_routing = path[:2] in (
        edits.ANNOTATIONS,
        ("spec", "rules"),
        ("spec", "routes"),
        ("spec", "ports"),
        backends.DEFAULT,
    )
    if target is None or not is_routing:
        return None
    return Edit(target, "remove" if step.get("op") == "remove" else "add", path, step.get("value"))


def _path(pointer: object) -> FieldPath:
    steps = [step.replace("~1", "/").replace("~0", "~") for step in loose.text(pointer).split("/")]
    return tuple(
        int(step) if above != "annotations" and step.isdecimal() and len(step) < 9 else step
        for above, step in itertools.pairwise(steps)
    )
