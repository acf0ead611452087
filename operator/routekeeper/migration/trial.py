"""Plans the imported routes as the operator would during the handover, so that a refusal shows beforehand."""

import dataclasses
from collections.abc import Iterator

from routekeeper.cluster import kinds, parse, views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.dialects import registry
from routekeeper.dialects.contract import marks
from routekeeper.dialects.contract.importing import Level, Note
from routekeeper.migration.model import Draft, Move
from routekeeper.planning import guarding, offline, plan, status


def add_refusals(moves: list[Move], snapshot: Snapshot, settings: plan.Settings) -> None:
    drafts = [(move, draft) for move in moves for draft in move.drafts if draft.entries[0].dialect]
    trial = _copy(snapshot, [draft for _, draft in drafts])
    for move in moves:
        for key, added in move.consent.items():
            if ingress := trial.get(key):
                trial.put(dataclasses.replace(ingress, annotations={**ingress.annotations, **added}))
    routes = [(move, _as_view(draft, snapshot)) for move, draft in drafts]
    for _, view in routes:
        trial.put(view)
    for move, view in routes:
        planned = offline.plan_route(view, trial, settings)
        problems = (problem for rule in planned.rules for problem in rule.problems)
        if lost := next((each for each in problems if isinstance(each, guarding.GuardLostError)), None):
            move.notes += [
                Note(Level.UNGUARDED, view.key, f"it would go without {name}", name)
                for name in lost.names
                if name not in move.lost_guards
            ]
            continue
        for problem in status.problems(planned):
            # What is missing today is missing for the route too, and has its own note.
            level = Level.DIFFERS if problem.reason.endswith("NotFound") else Level.BLOCKER
            if problem.reason != "ServiceNotFound":
                move.notes.append(
                    Note(level, view.key, f"it would not be Ready: {problem.reason}: {problem}")
                )


def _class_of(draft: Draft) -> str:
    first = draft.entries[0]
    assert first.dialect
    return first.class_name or (*first.dialect.class_names, first.dialect.name)[0]


def _as_view(draft: Draft, snapshot: Snapshot) -> views.Resource:
    body = draft.manifest | {"spec": draft.manifest["spec"] | {"ingressClassName": _class_of(draft)}}
    view = parse.parse(kinds.EXTERNAL_ROUTE, body)
    assert isinstance(view, views.Resource)
    earlier = snapshot.get(view.key)
    return dataclasses.replace(view, uid=earlier.uid) if earlier else view


def _copy(snapshot: Snapshot, drafts: list[Draft]) -> Snapshot:
    dialects: dict[str | None, str] = {
        _class_of(draft): dialect.name for draft in drafts if (dialect := draft.entries[0].dialect)
    }
    copy = Snapshot(_kept(snapshot), live=snapshot.live, controllers={**snapshot.controllers, **dialects})
    for namespace in {None, *(draft.entries[0].ingress.namespace for draft in drafts)}:
        for kind in registry.KINDS.values():
            if kind not in registry.CONTROLLER_KINDS:  # The operator's rights to those are not the user's.
                copy.set_coverage(kind, snapshot.coverage(kind, namespace), namespace)
    return copy


def _kept(snapshot: Snapshot) -> Iterator[views.View]:
    """The snapshot's objects, less any that `render` printed: once applied, those are the route's children."""
    for kind in registry.KINDS.values():
        for view in snapshot.all(kind):
            if snapshot.live or view.route_owner or marks.ROUTE_LABEL not in view.labels:
                yield view
