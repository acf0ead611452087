"""Some controllers want one object for a whole host or route. Each rule plans its part, and they are joined here."""

from collections.abc import Collection, Iterator, Sequence

from routekeeper.cluster import kinds, loose, views
from routekeeper.cluster.views import Json
from routekeeper.dialects import registry
from routekeeper.dialects.contract import marks
from routekeeper.dialects.shared import objects
from routekeeper.planning import retain

_OF_ONE_RULE = (marks.RULE, marks.CLAIM, marks.FENCE, marks.PARTS)
_LISTS = ("routes", "upstreams")
"""The fields of a spec to which each part adds its own items."""


def is_part(generated: Json) -> bool:
    return marks.PARTS in generated["metadata"]["annotations"]


def join(parts: Sequence[Json]) -> Json:
    """Where the parts differ in anything but their lists, the first one counts."""
    annotations = {
        key: value
        for part in reversed(parts)
        for key, value in part["metadata"]["annotations"].items()
        if key not in _OF_ONE_RULE
    }
    annotations[marks.PARTS] = "\n".join(str(_describe(part)) for part in parts)
    spec = dict(parts[0]["spec"])
    if parts[0]["kind"] == kinds.INGRESS.name:
        paths: dict[str, list[Json]] = {}
        for rule in (rule for part in parts for rule in part["spec"]["rules"]):
            paths.setdefault(rule["host"], []).extend(rule["http"]["paths"])
        spec["rules"] = [{"host": host, "http": {"paths": each}} for host, each in sorted(paths.items())]
        if "tls" in spec:
            spec["tls"] = [spec["tls"][0] | {"hosts": sorted(paths)}]
    for name in _LISTS:
        if items := [item for part in parts for item in part["spec"].get(name, ())]:
            spec[name] = items
    return parts[0] | {"metadata": parts[0]["metadata"] | {"annotations": annotations}, "spec": spec}


def _describe(part: Json) -> marks.Part:
    annotations = part["metadata"]["annotations"]
    claim = marks.claim_of(annotations)
    assert claim
    sizes = tuple(len(part["spec"].get(name, ())) for name in _LISTS)
    return marks.Part(annotations[marks.RULE], marks.FENCE in annotations, sizes, claim)


def kept_parts(child: views.View, rule_names: Collection[str], hosts: Collection[str]) -> Iterator[Json]:
    """A refused rule's share of a joined object as it is, less the hosts that are gone."""
    starts = [0] * len(_LISTS)
    for part in marks.parts_of(child.annotations):
        spans = [slice(start, start + size) for start, size in zip(starts, part.sizes, strict=False)]
        starts = [span.stop for span in spans]
        claim = part.claim.on(host for host in part.claim.hosts if host in hosts)
        if part.rule not in rule_names or not claim.hosts:
            continue
        if isinstance(child, views.Ingress):
            spec = retain.ingress_spec(child, set(child.hosts).difference(claim.hosts), only=claim)
        else:
            assert isinstance(child, views.Resource)
            spec = {name: value for name, value in child.spec.items() if name not in _LISTS}
            for name, span in zip(_LISTS, spans, strict=False):
                if items := loose.items(child.spec.get(name))[span]:
                    spec[name] = items
        own = {marks.RULE: part.rule, marks.CLAIM: str(claim), marks.PARTS: ""}
        if part.is_fence:
            own[marks.FENCE] = "true"
        yield objects.manifest(
            registry.KINDS[child.kind], child.name, {**child.annotations, **own}, spec=spec
        )
