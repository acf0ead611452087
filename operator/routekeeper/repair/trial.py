"""What a fix would break: the checks of its trial."""

from collections import Counter
from collections.abc import Mapping

from routekeeper.cluster import kinds, views
from routekeeper.cluster.overlay import Overlay
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import Key, Term
from routekeeper.diagnosis import engine
from routekeeper.diagnosis.findings import Finding, Severity
from routekeeper.dialects import detect
from routekeeper.repair import policy
from routekeeper.repair.proposers import backends, rancher

MAX_NEIGHBOURS = 50
Changes = Mapping[Key, views.View | None]


def neighbours(snapshot: Snapshot, ingress: views.Ingress, changes: Changes) -> list[views.Ingress] | None:
    """The other Ingresses that could notice the changes. None if there are too many to try."""
    terms: list[Term] = [
        ("backend", key.namespace, key.name) for key in changes if key.kind == kinds.SERVICE.name
    ]
    changed = changes.get(ingress.key)
    if isinstance(changed, views.Ingress) and _claims(changed) != _claims(ingress):
        terms += [_host_term(host) for host in set(changed.hosts)]
    if any(snapshot.count_under(term) > MAX_NEIGHBOURS for term in terms):
        return None
    found = [each for term in terms for each in snapshot.filed_under(term)]
    # Two Ingresses may repeat a route, and then conflict only once their backends differ.
    found += [
        each for path in ingress.paths if changed for each in _on_path(snapshot, path)[: MAX_NEIGHBOURS + 2]
    ]
    others = {each.key: each for each in found if isinstance(each, views.Ingress) and each.key != ingress.key}
    return [others[key] for key in sorted(others)] if len(others) <= MAX_NEIGHBOURS else None


def overlay(
    snapshot: Snapshot, ingress: views.Ingress, changes: Changes, others: list[views.Ingress]
) -> Overlay:
    """On a crowded host it shows only the neighbours, or every trial there would go over the whole crowd."""
    crowded = [host for host in set(ingress.hosts) if snapshot.count_under(_host_term(host)) > MAX_NEIGHBOURS]
    shown = {
        _host_term(host): [each for each in (ingress, *others) if host in each.hosts] for host in crowded
    }
    return Overlay(snapshot, changes, shown)


def _host_term(host: str) -> Term:
    return ("host", kinds.INGRESS.name, host)


def _on_path(snapshot: Snapshot, path: views.IngressPath) -> list[views.Ingress]:
    def by_path() -> dict[str, list[views.Ingress]]:
        index: dict[str, list[views.Ingress]] = {}
        for ingress in snapshot.ingresses_on(path.host):
            for text in {each.path.rstrip("/") for each in ingress.paths if each.host == path.host}:
                index.setdefault(text, []).append(ingress)
        return index

    if snapshot.count_under(_host_term(path.host)) < 2:
        return []
    return snapshot.memo(("ingresses-by-path", path.host), by_path).get(path.path.rstrip("/"), [])


def _claims(ingress: views.Ingress) -> object:
    """All that Ingresses on other paths of the same hosts can notice."""
    paths = [(path.host, path.path, path.path_type or "ImplementationSpecific") for path in ingress.paths]
    read = {key: value for key, value in ingress.annotations.items() if key != rancher.STATE}
    return ingress.class_name, read, paths


def is_same_fault(one: Finding, other: Finding) -> bool:
    return (one.code, one.path, policy.subject(one)) == (other.code, other.path, policy.subject(other))


def new_errors(was: list[Finding], now: list[Finding]) -> list[Finding]:
    """Counted by code, as a fix moves fields and renames Services. The truly new come first."""
    old, errors = ([each for each in found if each.severity is Severity.ERROR] for found in (was, now))
    more = Counter(each.code for each in errors) - Counter(each.code for each in old)
    suspects = [each for each in errors if each.code in more]
    return sorted(suspects, key=lambda suspect: any(is_same_fault(suspect, each) for each in old))


def to_others(snapshot: Snapshot, after: Snapshot, others: list[views.Ingress]) -> str:
    for other in others:
        if errors := new_errors(engine.diagnose(snapshot, other), engine.diagnose(after, other)):
            return f"cause {errors[0].code} on {other.key}"
    return ""


def stray_protocol(snapshot: Snapshot, after: Snapshot, finding: Finding, known: list[Finding]) -> str:
    """No rule sees a backend that is sent TLS and does not speak it, so look for one here."""
    if finding.code != "BackendProtocolMismatch" and not finding.is_probed:
        return ""
    meant = {policy.subject(each) for each in (finding, *known) if each.code == finding.code}
    was, now = _protocols(snapshot, finding.object), _protocols(after, finding.object)
    for (service, port), tls in was.items():
        if now.get((service, port), tls) != tls and policy.port_subject(service, port) not in meant:
            return f"also change the protocol to Service {service}; give this backend its own Ingress"
    return ""


def _protocols(snapshot: Snapshot, key: Key) -> dict[tuple[str, views.Port], bool]:
    ingress = snapshot.ingress(key.namespace, key.name)
    assert ingress
    reader = detect.serving(snapshot, ingress).reader
    return {
        (use.service, use.port): reader.upstream(reader.link(ingress, service, use.port)).tls
        for use in backends.uses(ingress)
        if (service := snapshot.service(key.namespace, use.service))
    }
