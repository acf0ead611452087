"""Attaches fixes to findings: only those that, in a trial, clear their finding and add no error."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

from routekeeper.cluster import views
from routekeeper.cluster.overlay import Overlay
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import Key
from routekeeper.dialects import detect
from routekeeper.dialects.reading import Link
from routekeeper.repair import backends, edits, fields, policy, ports, retarget, trial, upstreams
from routekeeper.repair.proposals import Proposal
from routekeeper.rules import engine
from routekeeper.rules.findings import Finding, Fix, Severity

Proposer = Callable[[Snapshot, views.Ingress, Finding], Proposal]

_MAX_FOLLOW_UPS = 3
_MAX_NEIGHBOURS = 50


def _on_link(propose: Callable[[Snapshot, Link, Finding], Proposal]) -> Proposer:
    def proposer(snapshot: Snapshot, ingress: views.Ingress, finding: Finding) -> Proposal:
        service, port = (
            snapshot.service(ingress.namespace, finding.facts.get("service", "")),
            finding.facts.get("port"),
        )
        if service is None or port is None:
            return None
        return propose(
            snapshot, detect.serving(snapshot, ingress).reader.link(ingress, service, port), finding
        )

    return proposer


# The first with something to say is heard. Any other code is cured by the settings that its rule worked out.
_PROPOSERS: Mapping[str, tuple[Proposer, ...]] = {
    "ServiceNotFound": (retarget.backend,),
    "NoReadyEndpoints": (retarget.backend, _on_link(ports.endpoint_port_name)),
    "SelectorMatchesNothing": (retarget.backend, _on_link(ports.selector)),
    "ServicePortNotFound": (_on_link(ports.renamed_port),),
    "ExternalNamePortMissing": (_on_link(ports.external_port),),
    "TargetPortNotFound": (_on_link(ports.target_port),),
    "ServiceTypeUnsupported": (_on_link(ports.service_type), fields.settings),
    "BackendProtocolMismatch": (_on_link(upstreams.conversation),),
    "UpstreamHostNotSet": (_on_link(upstreams.conversation),),
    "UpstreamSNINotSet": (_on_link(upstreams.conversation),),
    "RemovedAPIVersion": (fields.api_version,),
    "InvalidIngress": (fields.old_spelling, fields.path_type),
    "PathNeverMatches": (fields.path_type, fields.settings),
    "ClassMissing": (fields.missing_class,),
    "ClassNotFound": (fields.missing_class,),
    "ClassConflict": (fields.conflicting_class,),
    "TLSHostMismatch": (fields.tls_host,),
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
        each(snapshot, ingress, finding) for each in _PROPOSERS.get(finding.code, (fields.settings,))
    )
    return next(filter(None, proposals), None)


def _tried(snapshot: Snapshot, ingress: views.Ingress, finding: Finding, fix: Fix) -> Proposal:
    """One fault can hide another. Where the hidden one has a fix too, the two are offered as one."""
    for _ in range(_MAX_FOLLOW_UPS + 1):
        try:
            changes = trial.outcome(snapshot, fix.edits)
        except edits.Misfit:
            return None
        after = Overlay(snapshot, changes)
        changed = after.ingress(ingress.namespace, ingress.name)
        if changed is None or all(snapshot.get(key) == view for key, view in changes.items()):
            return None
        was, now = engine.diagnose(snapshot, ingress), engine.diagnose(after, changed)
        # Manifests alone may still give the advice that a probe has settled.
        if not finding.facts.get("probed") and any(_is_same_fault(finding, each) for each in now):
            return None
        uncovered = _new_errors(was, now)
        if not uncovered:
            harm = _harm_to_others(snapshot, after, ingress, changes) or _stray_protocol(
                snapshot, after, finding, was
            )
            return f"The obvious fix is not offered: it would {harm}." if harm else fix
        more = _propose(after, changed, uncovered[0])
        if not isinstance(more, Fix):
            break
        fix = Fix(f"{fix.summary} Then: {more.summary}", fix.safe and more.safe, fix.edits + more.edits)
    return f"The obvious fix is not offered: it would lead to {uncovered[0].code}."


def _is_same_fault(one: Finding, other: Finding) -> bool:
    return (one.code, one.path, policy.subject(one)) == (other.code, other.path, policy.subject(other))


def _new_errors(was: list[Finding], now: list[Finding]) -> list[Finding]:
    """By code, as a fix moves fields and renames Services. Those that were not there before come first."""
    errors = [each for each in now if each.severity is Severity.ERROR]
    more = Counter(each.code for each in errors) - Counter(
        e.code for e in was if e.severity is Severity.ERROR
    )
    return sorted(
        (e for e in errors if e.code in more), key=lambda e: any(_is_same_fault(e, old) for old in was)
    )


def _harm_to_others(
    snapshot: Snapshot, after: Snapshot, ingress: views.Ingress, changes: Mapping[Key, views.View | None]
) -> str:
    neighbours: dict[Key, views.Ingress] = {}
    for view in changes.values():
        if isinstance(view, views.Service):
            neighbours |= {each.key: each for each in snapshot.ingresses_using(view.namespace, view.name)}
        elif isinstance(view, views.Ingress) and _claims(view) != _claims(ingress):
            neighbours |= {each.key: each for host in set(view.hosts) for each in snapshot.ingresses_on(host)}
        elif isinstance(view, views.Ingress):
            neighbours |= {each.key: each for each in _twins(snapshot, ingress)}
    neighbours.pop(ingress.key, None)
    if len(neighbours) > _MAX_NEIGHBOURS:
        return f"touch more than {_MAX_NEIGHBOURS} other Ingresses"
    for other in neighbours.values():
        if errors := _new_errors(engine.diagnose(snapshot, other), engine.diagnose(after, other)):
            return f"cause {errors[0].code} on {other.key}"
    return ""


def _twins(snapshot: Snapshot, ingress: views.Ingress) -> Iterator[views.Ingress]:
    """Two Ingresses may repeat a route, and then conflict only once their backends differ."""
    routes = {(use.host, use.path.rstrip("/")) for use in backends.uses(ingress)}
    for service in {use.service for use in backends.uses(ingress)}:
        for other in snapshot.ingresses_using(ingress.namespace, service):
            if any((use.host, use.path.rstrip("/")) in routes for use in backends.uses(other, service)):
                yield other


def _claims(ingress: views.Ingress) -> object:
    """All that other Ingresses on the same hosts can notice."""
    paths = [(path.host, path.path, path.path_type or "ImplementationSpecific") for path in ingress.paths]
    return ingress.class_name, ingress.annotations, paths


def _stray_protocol(snapshot: Snapshot, after: Snapshot, finding: Finding, known: list[Finding]) -> str:
    """No rule sees a backend that is sent TLS and does not speak it, so look for one here."""
    if finding.code != "BackendProtocolMismatch" and not finding.facts.get("probed"):
        return ""
    meant = {policy.subject(each) for each in (finding, *known) if each.code == finding.code}
    was, now = _protocols(snapshot, finding.object), _protocols(after, finding.object)
    strays = [
        link
        for link, tls in was.items()
        if now.get(link, tls) != tls and policy.port_subject(*link) not in meant
    ]
    return (
        f"also change the protocol to Service {strays[0][0]}; give this backend its own Ingress"
        if strays
        else ""
    )


def _protocols(snapshot: Snapshot, key: Key) -> dict[tuple[str, views.Port], bool]:
    ingress = snapshot.ingress(key.namespace, key.name)
    assert ingress
    reader = detect.serving(snapshot, ingress).reader
    return {
        (use.service, use.port): reader.upstream(reader.link(ingress, service, use.port)).tls
        for use in backends.uses(ingress)
        if (service := snapshot.service(key.namespace, use.service))
    }
