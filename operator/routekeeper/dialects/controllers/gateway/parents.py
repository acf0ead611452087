"""What `parentRefs` name: Gateways, and the listeners among theirs that a route attaches to."""

import re
from collections.abc import Iterable
from typing import NamedTuple, cast

from routekeeper.cluster import kinds, loose, selectors, views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import Json, Key
from routekeeper.dialects.contract.route_spec import ParentRef
from routekeeper.dialects.controllers.gateway import GATEWAY, GROUP
from routekeeper.routing import hosts
from routekeeper.routing.sources import gateway_api

HTTP, HTTPS, PASSTHROUGH = "HTTP", "HTTPS", "TLS passthrough"
_SPELT = re.compile(r"([^/,]+)/([^/:,]+)(?:/([^:,]+))?(?::([0-9]{1,5}))?")


class Listener(NamedTuple):
    ref: ParentRef
    """Names this listener alone."""
    protocol: str
    port: int | None
    hostname: str
    certificates: tuple[Key, ...]
    is_open: bool
    """It allows routes from the namespace that was asked about, as far as can be seen."""

    def takes(self, host: str) -> bool:
        return any(
            hosts.covers(*pair, spans_labels=True) for pair in ((self.hostname, host), (host, self.hostname))
        )


def wildcards_over(host: str) -> list[str]:
    """On a Gateway, `*` stands for any number of labels."""
    return hosts.wildcards_over(host, spans_labels=True)


def protocols_for(*, passthrough: bool) -> tuple[str, ...]:
    return (PASSTHROUGH,) if passthrough else (HTTP, HTTPS)


def spell(refs: Iterable[ParentRef]) -> str:
    """What stands for the class in a claim. No class name has a slash."""
    return ",".join(
        sorted(
            f"{ref.namespace}/{ref.name}"
            + (f"/{ref.section_name}" if ref.section_name else "")
            + (f":{ref.port}" if ref.port else "")
            for ref in set(refs)
        )
    )


def unspell(place: str) -> list[ParentRef]:
    """Empty for the name of a class."""
    return [
        ParentRef(namespace, name, section or None, int(port) if port else None)
        for namespace, name, section, port in _SPELT.findall(place)
    ]


def to_json(ref: ParentRef) -> Json:
    """With the defaults that the CRD would fill in, so that what was written equals what is read."""
    fields = {"namespace": ref.namespace, "name": ref.name, "sectionName": ref.section_name, "port": ref.port}
    return {"group": GROUP, "kind": GATEWAY.name} | {name: value for name, value in fields.items() if value}


def refs_of(spec: Json, namespace: str) -> list[ParentRef]:
    return [
        ref for raw in loose.mappings(spec.get("parentRefs")) if (ref := gateway_api.parent(raw, namespace))
    ]


def holder_of(snapshot: Snapshot, ref: ParentRef) -> views.Resource | None:
    """The Gateway or ListenerSet that the reference names."""
    return cast("views.Resource | None", snapshot.get(ref.key))


def extended_by(listener_set: views.Resource) -> ParentRef:
    raw = loose.dig(listener_set.spec, "parentRef")
    namespace = loose.text(raw.get("namespace")) or listener_set.namespace
    return ParentRef(namespace, loose.text(raw.get("name")), None, None)


def root_of(snapshot: Snapshot, ref: ParentRef) -> ParentRef:
    """The whole Gateway behind the reference. A ListenerSet that is not in sight stands for itself."""
    listener_set = None if ref.kind == GATEWAY.name else holder_of(snapshot, ref)
    return (
        extended_by(listener_set)
        if listener_set
        else ParentRef(ref.namespace, ref.name, None, None, ref.kind)
    )


def gateway_of(snapshot: Snapshot, ref: ParentRef) -> views.Resource | None:
    return holder_of(snapshot, root_of(snapshot, ref))


def title(ref: ParentRef) -> str:
    return f"{ref.kind} {ref.namespace}/{ref.name}"


def addresses(snapshot: Snapshot, refs: Iterable[ParentRef]) -> list[str]:
    gateways = filter(None, (gateway_of(snapshot, ref) for ref in refs))
    entries = (entry for gateway in gateways for entry in loose.mappings(gateway.status.get("addresses")))
    return sorted({value for entry in entries if (value := loose.text(entry.get("value")))})


def listeners(snapshot: Snapshot, ref: ParentRef, namespace: str) -> list[Listener] | None:
    """Those that the reference selects, for a route in that namespace. None if the Gateway is not in sight."""
    holder = holder_of(snapshot, ref)
    if holder is None:
        return None
    return [
        read_listener(holder, raw, allows(snapshot, holder.namespace, allowed, namespace) is not False)
        for raw in loose.mappings(holder.spec.get("listeners"))
        if ref.section_name in (None, raw.get("name")) and ref.port in (None, raw.get("port"))
        for allowed in [loose.dig(raw, "allowedRoutes", "namespaces")]
    ]


def attachments(
    snapshot: Snapshot, refs: Iterable[ParentRef], namespace: str, host: str, protocols: Iterable[str]
) -> set[ParentRef]:
    """Where a route serves a host: each listener, or the reference itself if its Gateway is not in sight."""
    found, protocols = set(), tuple(protocols)
    for ref in refs:
        selected = listeners(snapshot, ref, namespace)
        if selected is None:
            found.add(ref)
        else:
            usable = (each for each in selected if each.is_open and each.protocol in protocols)
            found.update(each.ref for each in usable if each.takes(host))
    return found


def includes(wider: ParentRef, narrower: ParentRef) -> bool:
    return (
        wider.key == narrower.key
        and wider.section_name in (None, narrower.section_name)
        and wider.port in (None, narrower.port)
    )


def include_all(wider: Iterable[ParentRef], narrower: Iterable[ParentRef]) -> bool:
    wider = list(wider)
    return all(any(includes(one, other) for one in wider) for other in narrower)


def overlap(ours: Iterable[ParentRef], theirs: Iterable[ParentRef]) -> bool:
    theirs = list(theirs)
    return any(includes(one, other) or includes(other, one) for one in ours for other in theirs)


def read_listener(gateway: views.Resource, raw: Json, is_open: bool = True) -> Listener:
    tls, protocol = loose.mapping(raw.get("tls")), loose.text(raw.get("protocol"))
    return Listener(
        ParentRef(gateway.namespace, gateway.name, loose.text(raw.get("name")), None, gateway.kind),
        PASSTHROUGH if (protocol, tls.get("mode")) == ("TLS", "Passthrough") else protocol,
        loose.number(raw.get("port")),
        loose.text(raw.get("hostname")),
        tuple(
            Key(
                loose.text(each.get("kind")) or kinds.SECRET.name,
                loose.text(each.get("namespace")) or gateway.namespace,
                loose.text(each.get("name")),
            )
            for each in loose.mappings(tls.get("certificateRefs"))
        ),
        is_open,
    )


def allows(snapshot: Snapshot, home: str, allowed: Json, namespace: str) -> bool | None:
    """Whether an object in `home` that allows these namespaces allows that one. None if its labels are unseen."""
    source = allowed.get("from", "Same")
    if source != "Selector":
        return source == "All" or (source == "Same" and namespace == home)
    selector = allowed.get("selector")
    return isinstance(selector, dict) and selectors.selects_namespace(snapshot, selector, namespace)
