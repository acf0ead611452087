"""The hops of a request that an Ingress rule takes, each with the findings that belong to it."""

from routekeeper.cluster import kinds
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import Key
from routekeeper.diagnosis.findings import Finding, Severity
from routekeeper.dialects import detect
from routekeeper.dialects.contract import marks, matching
from routekeeper.dialects.contract.matching import Entry, Redirect, Share, Standing
from routekeeper.explain import backend_hops, route_hops
from routekeeper.explain.choosing import Contest
from routekeeper.explain.faults import Faults
from routekeeper.explain.misses import rule_text
from routekeeper.explain.model import Explanation, Hop, State, Target

# Where a finding is shown: the first of these hops that the request has. Other codes belong to the rule.
_HOPS_BY_CODE_START = (
    (("Class",), ("class",)),
    (("Service", "ExternalName"), ("service",)),
    (("NoReadyEndpoints", "Selector", "TargetPort"), ("endpoints", "service")),
    (("Upstream", "BackendProtocol"), ("upstream", "endpoints", "service")),
)
_BACKEND_KINDS = ("service", "endpoints", "upstream")


def target_of(snapshot: Snapshot, entry: Entry) -> Target | None:
    backend = entry.backend
    if marks.FENCE in entry.ingress.annotations:
        return None
    if not backend.service or not detect.serving(snapshot, entry.ingress).reader.is_service(backend):
        return None
    return Target(entry.ingress.namespace, backend.service, backend.port)


def explain(snapshot: Snapshot, contest: Contest, shown: Standing, faults: Faults) -> Explanation:
    entry, matcher = shown.entry, contest.matcher
    found = _hops(snapshot, contest, shown, faults)
    if not contest.served or matcher.refusal(entry) or matcher.rule_redirect(entry):
        return Explanation(found, entry=entry)
    rule = next(hop for hop in reversed(found) if hop.kind == "rule")
    taker, others = entry, [tie.entry for tie in contest.ties]
    for share in contest.shares:
        # A split is made between working backends: if either fails, the rule's own decides the answer.
        onward = _share_hops(snapshot, share, faults) if share.is_whole else []
        if onward and all(hop.state is not State.FAILED for hop in (*found, *onward)):
            found = [*(hop for hop in found if hop.kind not in _BACKEND_KINDS), *onward]
            taker = share.entry
            others += [entry] if share.has_exceptions else []
        else:
            others.append(share.entry)
            rule.state = State.FAILED if rule.state is State.FAILED else State.UNKNOWN
            rule.notes.append(f"{_titled(share.entry).title} may take the request instead ({share.why}).")
    backend = target_of(snapshot, taker)
    rivals = [each for each in targets_of(snapshot, others) if each != backend]
    return Explanation(found, backend=backend, rivals=rivals, entry=taker)


def targets_of(snapshot: Snapshot, entries: list[Entry]) -> list[Target]:
    return list(dict.fromkeys(target for each in entries if (target := target_of(snapshot, each))))


def host_redirect_hops(snapshot: Snapshot, redirect: Redirect) -> list[Hop]:
    serving = detect.serving(snapshot, redirect.ingress)
    return [_class_hop(snapshot, serving), _controller_hop(serving), _redirect_hop(redirect)]


def _redirect_hop(redirect: Redirect) -> Hop:
    ingress = redirect.ingress
    title = f"Redirect ({redirect.status}) to {redirect.location}"
    hop = Hop("redirect", f"{title}; the client asks again" if redirect.onward else title, object=ingress.key)
    hop.notes.append(f"{redirect.key} on Ingress {ingress.namespace}/{ingress.name} asks for it.")
    if redirect.doubt:
        hop.state = State.UNKNOWN
        hop.notes.append(redirect.doubt)
    return hop


def _share_hops(snapshot: Snapshot, share: Share, faults: Faults) -> list[Hop]:
    rule = _titled(share.entry)
    rule.notes.append(f"It takes the request, as {share.why}.")
    serving = detect.serving(snapshot, share.entry.ingress)
    found = [rule, *_backend_hops(snapshot, serving, share.entry, is_share=True)]
    for finding in faults.of_entry(share.entry):
        if finding.severity is not Severity.INFO:
            (_hop_for(finding, found) or rule).add(finding)
    return found


def _hops(snapshot: Snapshot, contest: Contest, shown: Standing, faults: Faults) -> list[Hop]:
    entry, ingress = shown.entry, shown.entry.ingress
    serving = detect.serving(snapshot, ingress)
    found = [_class_hop(snapshot, serving), _controller_hop(serving)]
    # A fence only says, once more, that the route's own rule fails.
    if contest.served and contest.dropped and marks.FENCE not in ingress.annotations:
        found.append(_dropped_hop(contest.dropped.entry, faults))
    found += route_hops.owner_hops(ingress)
    rule = _rule_hop(contest, shown)
    found.append(rule)
    if refusal := contest.matcher.refusal(entry):
        rule.state = State.FAILED
        rule.notes.append(refusal)
        return found
    is_plain = contest.matcher.request.scheme == "http"
    if is_plain and (status := contest.matcher.redirect(entry)):
        found.append(Hop("redirect", f"Redirect ({status}) to HTTPS; the client asks again"))
        is_plain = False
        matcher = contest.matcher
        again = matching.matcher(
            matcher.controller, matcher.ingresses, matcher.request._replace(scheme="https")
        )
        if why := again.set_aside(entry) or again.scheme_miss(entry):
            found[-1].state = State.FAILED
            found[-1].notes.append(f"The rule does not take that request: {why}.")
    if redirect := contest.matcher.rule_redirect(entry):
        found.append(_redirect_hop(redirect))
    elif marks.FENCE not in ingress.annotations:
        found += _backend_hops(snapshot, serving, entry)
    for finding in faults.of_entry(entry):
        if finding.severity is not Severity.INFO and not (is_plain and finding.path[:2] == ("spec", "tls")):
            (_hop_for(finding, found) or rule).add(finding)
    return found


def _hop_for(finding: Finding, found: list[Hop]) -> Hop | None:
    wanted = next((names for starts, names in _HOPS_BY_CODE_START if finding.code.startswith(starts)), ())
    return next((hop for name in wanted for hop in found if hop.kind == name), None)


def _class_hop(snapshot: Snapshot, serving: detect.Serving) -> Hop:
    if not (name := serving.class_name):
        return Hop("class", "No class")
    hop = Hop("class", f"Class {name}", object=Key(kinds.INGRESS_CLASS.name, "", name))
    is_seen = snapshot.ingress_class(name) or snapshot.proves_absence(kinds.INGRESS_CLASS)
    if serving.reader.needs_class_object and not is_seen:
        hop.state = State.UNKNOWN
        hop.notes.append(backend_hops.unseen(snapshot, kinds.INGRESS_CLASS, None))
    return hop


def _controller_hop(serving: detect.Serving) -> Hop:
    if not (controller := serving.controller):
        note = "Matching follows the Ingress specification. --controller says which one it is."
        return Hop("controller", "Controller not recognised", State.UNKNOWN, [note])
    version = f" {'.'.join(map(str, controller.version))}" if controller.version else ""
    return Hop("controller", f"Controller {controller.dialect.title}{version}")


def _titled(entry: Entry) -> Hop:
    title = f"Ingress {entry.ingress.namespace}/{entry.ingress.name}: {rule_text(entry)}"
    return Hop("rule", title, object=entry.ingress.key, path=entry.field)


def _dropped_hop(entry: Entry, faults: Faults) -> Hop:
    hop = _titled(entry)
    hop.notes.append("It fits best, but the controller leaves it out: the request falls through.")
    if fault := faults.dropping(entry):
        hop.add(fault)
    return hop


def _rule_hop(contest: Contest, shown: Standing) -> Hop:
    hop = _titled(shown.entry)
    if why := shown.fit.why:
        hop.notes.append(f"It matches because {why}.")
    if not contest.served:
        hop.notes.append("The controller leaves this rule out, so the request gets its default answer.")
    if marks.FENCE in shown.entry.ingress.annotations:
        hop.state = State.FAILED
        hop.notes.append("It stands in for a rule that cannot be served, and answers an error on purpose.")
    if doubt := contest.matcher.doubt(shown.entry):
        hop.state = State.UNKNOWN
        hop.notes.append(doubt)
    for tie in contest.ties:
        hop.state = State.UNKNOWN
        hop.notes.append(f"{_titled(tie.entry).title} may take the request instead.")
    return hop


def _backend_hops(
    snapshot: Snapshot, serving: detect.Serving, entry: Entry, is_share: bool = False
) -> list[Hop]:
    target, backend, reader = target_of(snapshot, entry), entry.backend, serving.reader
    if target is None:
        name = backend.resource or backend.service or "nothing"
        return [
            Hop("service", f"Backend {name}", State.UNKNOWN, ["It is no Service, so it is not followed."])
        ]
    found = [backend_hops.service_hop(snapshot, target)]
    service = snapshot.service(target.namespace, target.service)
    if service is None or target.port is None:
        return found
    link = reader.link(entry.ingress, service, target.port, (*entry.field, "backend"))
    upstream = reader.upstream(link)
    if link.external:
        found.append(backend_hops.upstream_hop(link.external_name, upstream))
    elif link.entry and (is_share or reader.needs_backends(entry.ingress)):
        hop = backend_hops.endpoints_hop(snapshot, service, link.entry, reader)
        if upstream.tls or upstream.host or upstream.passthrough:
            hop.notes.append(backend_hops.how_it_is_dialled(upstream))
        found.append(hop)
    return found
