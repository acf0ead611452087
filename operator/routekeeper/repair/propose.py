"""Attaches fixes to findings: only those that, in a trial, clear their finding and add no error."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from routekeeper.cluster import views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.diagnosis import engine
from routekeeper.diagnosis.findings import Finding, Fix, Severity
from routekeeper.dialects import detect
from routekeeper.dialects.contract.reading import Link
from routekeeper.repair import edits, policy, simulation, trial
from routekeeper.repair.proposers import ingress_fields, ports, retarget, upstreams
from routekeeper.repair.proposers.proposal import Proposal

Proposer = Callable[[Snapshot, views.Ingress, Finding], Proposal]

_MAX_FOLLOW_UPS = 3


def _on_link(propose: Callable[[Snapshot, Link, Finding], Proposal]) -> Proposer:
    def proposer(snapshot: Snapshot, ingress: views.Ingress, finding: Finding) -> Proposal:
        backend = finding.backend
        service = backend and snapshot.service(ingress.namespace, backend.service)
        if not backend or not service:
            return None
        reader = detect.serving(snapshot, ingress).reader
        return propose(snapshot, reader.link(ingress, service, backend.port), finding)

    return proposer


# The first with something to say is heard. Any other code is cured by the settings that its rule worked out.
_PROPOSERS: Mapping[str, tuple[Proposer, ...]] = {
    "ServiceNotFound": (retarget.backend,),
    "NoReadyEndpoints": (retarget.backend, _on_link(ports.endpoint_port_name)),
    "SelectorMatchesNothing": (retarget.backend, _on_link(ports.selector)),
    "ServicePortNotFound": (_on_link(ports.renamed_port),),
    "ExternalNamePortMissing": (_on_link(ports.external_port),),
    "TargetPortNotFound": (_on_link(ports.target_port),),
    "ServiceTypeUnsupported": (_on_link(ports.service_type), ingress_fields.settings),
    "BackendProtocolMismatch": (_on_link(upstreams.conversation),),
    "UpstreamHostNotSet": (_on_link(upstreams.conversation),),
    "UpstreamSNINotSet": (_on_link(upstreams.conversation),),
    "RemovedAPIVersion": (ingress_fields.api_version,),
    "InvalidIngress": (ingress_fields.old_spelling, ingress_fields.path_type),
    "PathNeverMatches": (ingress_fields.path_type, ingress_fields.settings),
    "ClassMissing": (ingress_fields.missing_class,),
    "ClassNotFound": (ingress_fields.missing_class,),
    "ClassConflict": (ingress_fields.conflicting_class,),
    "TLSHostMismatch": (ingress_fields.tls_host,),
}


def with_fixes(snapshot: Snapshot, findings: Iterable[Finding]) -> list[Finding]:
    """Each finding with its fix, or with why there is none; and a warning for each repair that was reverted."""
    result = []
    for finding in findings:
        result.append(with_fix(snapshot, finding))
        if reverted := policy.reverted(snapshot, finding):
            result += [] if reverted in result else [reverted]
    return result


def with_fix(snapshot: Snapshot, finding: Finding) -> Finding:
    """A fix that the finding already has is tried like any other."""
    if finding.severity is Severity.INFO:
        return finding
    ingress = snapshot.get(finding.object)
    # What an ExternalRoute generated is mended by changing the route.
    if not isinstance(ingress, views.Ingress) or ingress.route_owner:
        return finding
    proposal, finding = finding.fix or _propose(snapshot, ingress, finding), replace(finding, fix=None)
    if isinstance(proposal, Fix):
        proposal = _tried(snapshot, ingress, finding, proposal)
    if isinstance(proposal, Fix):
        finding = replace(finding, fix=proposal)
        proposal = policy.remark(snapshot, ingress, finding)
    return replace(finding, message=f"{finding.message} {proposal}") if proposal else finding


def _propose(snapshot: Snapshot, ingress: views.Ingress, finding: Finding) -> Proposal:
    proposals = (
        each(snapshot, ingress, finding) for each in _PROPOSERS.get(finding.code, (ingress_fields.settings,))
    )
    return next(filter(None, proposals), None)


def _tried(snapshot: Snapshot, ingress: views.Ingress, finding: Finding, fix: Fix) -> Proposal:
    """One fault can hide another. Where the hidden one has a fix too, the two are offered as one."""
    was = engine.diagnose(snapshot, ingress)
    for _ in range(_MAX_FOLLOW_UPS + 1):
        try:
            changes = simulation.outcome(snapshot, fix.edits)
        except edits.ShapeError:
            return None
        changed = changes.get(ingress.key, ingress)
        if not isinstance(changed, views.Ingress) or all(snapshot.get(k) == v for k, v in changes.items()):
            return None
        others = trial.neighbours(snapshot, ingress, changes)
        if others is None:
            return _withheld(f"touch more than {trial.MAX_NEIGHBOURS} other Ingresses")
        after = trial.overlay(snapshot, ingress, changes, others)
        now = engine.diagnose(after, changed)
        # Manifests alone may still give the advice that a probe has settled.
        if not finding.is_probed and any(trial.is_same_fault(finding, each) for each in now):
            return None
        uncovered = trial.new_errors(was, now)
        if not uncovered:
            damage = trial.to_others(snapshot, after, others) or trial.stray_protocol(
                snapshot, after, finding, was
            )
            return _withheld(damage) if damage else fix
        more = _propose(after, changed, uncovered[0])
        if not isinstance(more, Fix):
            break
        fix = Fix(f"{fix.summary} Then: {more.summary}", fix.safe and more.safe, fix.edits + more.edits)
    return _withheld(f"lead to {uncovered[0].code}")


def _withheld(consequence: str) -> str:
    return f"The obvious fix is not offered: it would {consequence}."
