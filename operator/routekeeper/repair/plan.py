"""Applies one fix after another to a Snapshot of its own, until none is left. This is what `fix` shows."""

import contextlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from routekeeper.cluster import views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import Json, Key
from routekeeper.diagnosis.findings import Finding, Severity
from routekeeper.repair import edits, policy, propose, simulation, trial

Diagnose = Callable[[Snapshot, views.Ingress], list[Finding]]


@dataclass(frozen=True)
class Step:
    finding: Finding
    before: Mapping[Key, Json | None]
    after: Mapping[Key, Json | None]
    held: str = ""
    """Why it cannot be applied from here, if it cannot."""


@dataclass
class Plan:
    steps: list[Step] = field(default_factory=list)
    left: list[Finding] = field(default_factory=list)
    """What remains once the steps that are not held are applied."""
    bodies: dict[Key, Json | None] = field(default_factory=dict)
    """The objects that those steps change, as they end up."""


@dataclass
class Planner:
    snapshot: Snapshot
    diagnose: Diagnose
    raw: Callable[[Key], Json | None]
    hold: Callable[[views.Ingress, Finding], str]
    unsafe: bool
    _originals: dict[Key, views.View | None] = field(default_factory=dict)

    def plan(self, keys: Iterable[Key]) -> Plan:
        """The Snapshot is as it was when this returns."""
        plan = Plan()
        tried: dict[Key, set[object]] = {key: set() for key in keys}
        faulty: set[Key] = set()
        try:
            active = set(tried)
            while active:
                active = self._round(plan, {key: tried[key] for key in sorted(active)}, faulty) & tried.keys()
            for key in sorted(faulty):
                plan.left += propose.with_fixes(self.snapshot, self._findings(key))
            plan.steps += (
                self._step(plan, f, held) for f in plan.left if self._wanted(f) and (held := self._hold(f))
            )
        finally:
            self._store(self._originals)
            self._originals = {}
        return plan

    def _round(self, plan: Plan, tried: Mapping[Key, set[object]], faulty: set[Key]) -> set[Key]:
        """Takes one fix for each Ingress, if they cannot affect each other. Returns who to look at again.

        The Snapshot changes only at the end, so that its indexes are built once a round and not once a fix.
        """
        changes: dict[Key, views.View | None] = {}
        reserved: set[Key] = set()
        again: set[Key] = set()
        for key in tried:
            if key in reserved:
                continue
            findings = self._findings(key)
            faulty.update([key] if findings else [])
            step = self._next_step(plan, findings, tried[key])
            if step is None or step.finding.fix is None:
                continue
            outcome = simulation.outcome(self.snapshot, step.finding.fix.edits)
            others = trial.neighbours(self.snapshot, self._ingress(key), outcome) or ()
            affected = {key, *outcome, *(each.key for each in others)}
            again.add(key)
            if reserved.isdisjoint(affected):
                tried[key].add(_identity(step.finding))
                plan.steps.append(step)
                plan.bodies |= step.after
                changes |= outcome
                reserved |= affected
        for key in changes:
            self._originals.setdefault(key, self.snapshot.get(key))
        self._store(changes)
        return again | reserved

    def _next_step(self, plan: Plan, findings: list[Finding], tried: set[object]) -> Step | None:
        """Each finding is tried once, so fixes that undo each other cannot loop."""
        for untried in (each for each in findings if _identity(each) not in tried):
            finding = propose.with_fix(self.snapshot, untried)
            if self._wanted(finding) and not self._hold(finding):
                with contextlib.suppress(edits.ShapeError):
                    return self._step(plan, finding)
            tried.add(_identity(finding))
        return None

    def _findings(self, key: Key) -> list[Finding]:
        found = self.diagnose(self.snapshot, self._ingress(key))
        return [finding for finding in found if finding.severity is not Severity.INFO]

    def _ingress(self, key: Key) -> views.Ingress:
        ingress = self.snapshot.ingress(key.namespace, key.name)
        assert ingress
        return ingress

    def _wanted(self, finding: Finding) -> bool:
        return finding.fix is not None and (finding.fix.safe or self.unsafe)

    def _hold(self, finding: Finding) -> str:
        return self.hold(self._ingress(finding.object), finding)

    def _step(self, plan: Plan, finding: Finding, held: str = "") -> Step:
        assert finding.fix
        grouped = edits.by_target(finding.fix.edits)
        before = {key: plan.bodies[key] if key in plan.bodies else self.raw(key) for key in grouped}
        return Step(
            finding, before, {key: edits.apply(before[key], own) for key, own in grouped.items()}, held
        )

    def _store(self, changes: Mapping[Key, views.View | None]) -> None:
        for key, view in changes.items():
            if view:
                self.snapshot.put(view)
            else:
                self.snapshot.remove(key)


def _identity(finding: Finding) -> object:
    return policy.fault(finding), finding.path
