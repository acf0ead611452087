"""The DestinationRules and ServiceEntries that bear on a destination's host."""

from collections.abc import Iterator
from typing import cast

from routekeeper.cluster import loose, views
from routekeeper.cluster.kinds import Kind
from routekeeper.cluster.snapshot import Index, Snapshot
from routekeeper.cluster.views import Json, Term
from routekeeper.dialects.controllers.istio import DESTINATION_RULE, SERVICE_ENTRY
from routekeeper.routing import hosts


def full_name(host: str, namespace: str) -> str:
    """Istio completes only a name without any dot."""
    return host if "." in host or host == "*" else f"{host}.{namespace}.svc.cluster.local"


def _terms(view: views.View) -> Iterator[Term]:
    spec = cast(views.Resource, view).spec
    for host in (*loose.texts(spec.get("hosts")), *loose.texts([spec.get("host")])):
        yield ("mesh-host", view.kind, full_name(host, view.namespace))


_BY_HOST = Index(frozenset({DESTINATION_RULE.name, SERVICE_ENTRY.name}), _terms)


def covering(snapshot: Snapshot, kind: Kind, host: str) -> list[views.Resource]:
    """The most specific first, from whichever namespace."""
    names = (host, *hosts.wildcards_over(host, spans_labels=True), "*")
    found = [each for name in names for each in snapshot.filed_by(_BY_HOST, ("mesh-host", kind.name, name))]
    return cast(list[views.Resource], found)


def subsets(rules: list[views.Resource]) -> dict[str, Json]:
    listed = (raw for rule in reversed(rules) for raw in loose.mappings(rule.spec.get("subsets")))
    return {loose.text(raw.get("name")): raw for raw in listed}


def tls_settings(rules: list[views.Resource], subset: str, port: int) -> Json:
    """Those of the subset come before the rule's own, and those of a port before the general ones."""
    for holder in (subsets(rules).get(subset, {}), *(rule.spec for rule in rules)):
        policy = loose.dig(holder, "trafficPolicy")
        by_port = loose.mappings(policy.get("portLevelSettings"))
        for each in (*(raw for raw in by_port if loose.dig(raw, "port").get("number") == port), policy):
            if tls := loose.dig(each, "tls"):
                return tls
    return {}
