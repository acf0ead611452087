"""Applies one fix after another to a Snapshot of its own, until none is left. This is what `fix` shows."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from routekeeper.cluster import views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import Json, Key
from routekeeper.repair import edits, policy, propose, trial
from routekeeper.rules.findings import Finding, Severity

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
        plan, keys = Plan(), list(keys)
        try:
            faulty = [key for key in keys if self._mend(plan, key)]
            # A fix to a Service may have mended, or uncovered, something for an Ingress that came earlier.
            for key in faulty:
                self._mend(plan, key)
            for key in faulty:
                plan.left += propose.with_fixes(self.snapshot, self._findings(key))
            plan.steps += (
                self._step(plan, f, held) for f in plan.left if self._wanted(f) and (held := self._hold(f))
            )
        finally:
            self._store(self._originals)
            self._originals = {}
        return plan

    def _mend(self, plan: Plan, key: Key) -> bool:
        """Whether any finding is left. Each is tried once, so fixes that undo each other cannot loop."""
        tried: set[object] = set()
        findings = self._findings(key)
        while finding := next((each for each in findings if _identity(each) not in tried), None):
            tried.add(_identity(finding))
            finding = propose.with_fix(self.snapshot, finding)
            if finding.fix and self._wanted(finding) and not self._hold(finding):
                try:
                    step = self._step(plan, finding)
                except edits.Misfit:
                    continue
                plan.steps.append(step)
                plan.bodies |= step.after
                changes = trial.outcome(self.snapshot, finding.fix.edits)
                for changed in changes:
                    self._originals.setdefault(changed, self.snapshot.get(changed))
                self._store(changes)
                findings = self._findings(key)
        return bool(findings)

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
