"""The writes that take a route's children from what exists to what is planned, in a safe order."""

import dataclasses
from collections.abc import Iterator
from typing import Literal, NamedTuple

from routekeeper.cluster import kinds, parse, views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import Json, Key, json_pointer
from routekeeper.dialects import detect, registry
from routekeeper.dialects.contract import marks, writing
from routekeeper.dialects.controllers.gateway import parents
from routekeeper.planning import annotations
from routekeeper.planning.plan import OFFERED_KINDS, Plan, key_of

# Set by the API server or by controllers, or derived.
_NOT_COMPARED = {field.name for field in dataclasses.fields(views.View)} | {
    "addresses",
    "cluster_ips",
    "managers",
    "service",
    "status",
}


class Change(NamedTuple):
    action: Literal["offer", "create", "update", "delete"]
    key: Key
    manifest: Json | None = None
    live: views.View | None = None
    """The version that an update or deletion is conditional on."""
    patch: list[Json] | None = None


def changes(plan: Plan, snapshot: Snapshot) -> list[Change]:
    """Longer paths come first and pruning last, so that no request meets a shorter rule on the way."""
    if plan.route is None:
        return []
    result: list[Change] = []
    wanted = {child.key for rule in plan.rules for child in rule.kept} | {
        child.key for child in plan.old_form
    }
    for manifest in plan.objects:
        key = key_of(manifest)
        wanted.add(key)
        if key.kind in OFFERED_KINDS:
            result.append(Change("offer", key, manifest))
        else:
            result += _converge(key, manifest, snapshot.get(key))
    unwanted = [
        child
        for child in snapshot.children_of(plan.view)
        if child.key not in wanted and child.kind not in OFFERED_KINDS and not child.deleting
    ]
    result += [Change("delete", child.key, live=child) for child in sorted(unwanted, key=_pruning_order)]
    return _leave_old_class_first(plan, result)


def _pruning_order(child: views.View) -> tuple[bool, int, bool]:
    """Routing objects before what they use, shorter paths before longer ones, addresses before their TLS."""
    claim = marks.claim_of(child.annotations)
    is_entry = claim is not None or marks.PARTS in child.annotations
    return (not is_entry, len(claim.path) if claim else 0, child.kind != kinds.ENDPOINT_SLICE.name)


def _leave_old_class_first(plan: Plan, ordered: list[Change]) -> list[Change]:
    """Moving the longer paths to a new class would leave the old controller with only the shorter ones."""
    if not plan.site or len(plan.rules) < 2:
        return ordered
    rules = [each.rule for each in plan.rules]
    covering = {
        rule.name
        for rule in rules
        if rule.upstream
        and any(rule.covers(other, host) for other in rules if other is not rule for host in other.hosts)
    }
    early, rest = [], []
    for change in ordered:
        live = change.live
        claim = (
            marks.claim_of(live.annotations)
            if live and live.annotations.get(marks.RULE) in covering
            else None
        )
        if live and claim and _leaves(claim.class_name, plan.site.class_name):
            early.append(Change("delete", change.key, live=live))
            if change.manifest:
                rest.append(Change("create", change.key, change.manifest))
        else:
            rest.append(change)
    return early + rest


def _leaves(old: str, new: str) -> bool:
    """Adding a Gateway leaves none."""
    before = parents.unspell(old)
    return not parents.include_all(parents.unspell(new), before) if before else old != new


def _converge(key: Key, manifest: Json, live: views.View | None) -> list[Change]:
    if live is None:
        return [Change("create", key, manifest)]
    desired = parse.parse(registry.KINDS[key.kind], manifest)
    if _must_replace(live, desired):
        return [Change("delete", key, live=live), Change("create", key, manifest)]
    patch = list(_metadata_patch(live, desired))
    if _content(live) != _content(desired):
        fields = [name for name in manifest if name not in ("apiVersion", "kind", "metadata")]
        patch += [{"op": "add", "path": f"/{name}", "value": manifest[name]} for name in fields]
    return [Change("update", key, manifest, live, patch)] if patch else []


def _content(view: views.View) -> list[object]:
    return [getattr(view, name) for name in view.__dataclass_fields__ if name not in _NOT_COMPARED]


def _must_replace(live: views.View, desired: views.View) -> bool:
    if isinstance(live, views.Service) and isinstance(desired, views.Service):
        # The endpoints that a selector once gathered would outlive it.
        return live.headless != desired.headless or bool(live.selector and not live.external_name)
    if isinstance(live, views.EndpointSet) and isinstance(desired, views.EndpointSet):
        return live.address_type != desired.address_type
    return False


def _metadata_patch(live: views.View, desired: views.View) -> Iterator[Json]:
    for section, have, want in (
        ("labels", live.labels, desired.labels),
        ("annotations", live.annotations, desired.annotations),
    ):
        if want and not have:
            yield {"op": "add", "path": f"/metadata/{section}", "value": dict(want)}
            continue
        for key, value in want.items():
            if have.get(key) != value:
                yield {"op": "add", "path": json_pointer(("metadata", section, key)), "value": value}
    for key in live.annotations:
        if key not in desired.annotations and _is_ours_to_remove(key, live, desired):
            yield {"op": "remove", "path": json_pointer(("metadata", "annotations", key))}


def _is_ours_to_remove(key: str, live: views.View, desired: views.View) -> bool:
    """Other tools' notes on a child stay. Anything that steers traffic, or that routekeeper wrote, goes."""
    if key in marks.ALL or key == detect.CLASS_ANNOTATION:
        return True
    if key in live.annotations.get(marks.PASSED_ON, "").split(","):
        return True
    if key.startswith(annotations.ONCE_PER_HOSTS) and live.kind != kinds.SERVICE.name:
        return True
    names = {view.annotations.get(marks.DIALECT, "") for view in (live, desired)}
    if marks.DIALECT in desired.annotations and marks.DIALECT not in live.annotations:
        names = set(registry.DIALECTS)  # Someone removed the mark, so any of them may have written it.
    dialects = [registry.DIALECTS[name] for name in names if name in registry.DIALECTS]
    return any(writing.writer_for(dialect).governs(key) for dialect in dialects)
