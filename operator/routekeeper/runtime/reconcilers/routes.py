"""Reconciles ExternalRoutes: plan, write the differences, then write the status."""

import time
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from routekeeper.api import conditions
from routekeeper.cluster import kinds, views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import Json, Key
from routekeeper.diagnosis import reporting
from routekeeper.diagnosis.findings import Finding
from routekeeper.dialects import registry
from routekeeper.dialects.contract import marks
from routekeeper.dialects.contract.writing import RefusalError
from routekeeper.kube.errors import ApiError
from routekeeper.planning import changes, overlap, plan, status, switchover, verdicts, vetting
from routekeeper.planning.changes import Change
from routekeeper.runtime.probing import Probing
from routekeeper.runtime.reconcilers import route_findings, service_repairs
from routekeeper.runtime.reconcilers.findings import Publisher
from routekeeper.runtime.reconcilers.repairs import Repairer
from routekeeper.runtime.reconcilers.statuses import Statuses
from routekeeper.runtime.services import RetryError, Services

_MOST_REPLANS = 200
_STALE_TRIES = 4
_QUIET_RETRIES = 3
"""A passing error is only retried this often before it shows in the status."""
_RESTORES_IN_A_ROW, _RESTORE_PAUSE = 20, 1.0
"""Something that undoes every restore is answered once a second, not in a tight loop."""


@dataclass
class _Pass:
    """What one reconcile has learnt from the API server's answers."""

    key: Key
    refused: dict[Key, str] = field(default_factory=dict)
    undeletable: dict[Key, str] = field(default_factory=dict)
    stale: dict[Key, int] = field(default_factory=dict)
    written: list[Change] = field(default_factory=list)
    is_confirmed: bool = False
    repairable: list[Finding] = field(default_factory=list)
    waits: list[float | None] = field(default_factory=list)
    """Seconds after which the clock alone will change the outcome."""


class _NamespaceEndingError(Exception):
    pass


class RouteReconciler:
    def __init__(self, services: Services, probing: Probing, repairer: Repairer) -> None:
        self._services, self._probing, self._repairer = services, probing, repairer
        self._publisher = Publisher(services)
        self._statuses = Statuses(services)
        self._offered: dict[str, dict[Key, float]] = {}
        """By namespace, until when each Secret or ConfigMap is taken to exist."""
        self._restores: dict[Key, tuple[int, float]] = {}

    async def reconcile(self, key: Key) -> float | None:
        restores, last_at = self._restores.get(key, (0, 0.0))
        if restores >= _RESTORES_IN_A_ROW and (pause := last_at + _RESTORE_PAUSE - time.monotonic()) > 0:
            return pause
        work = _Pass(key)
        try:
            for _ in range(_MOST_REPLANS):
                planned = await self._services.passes.run(key, lambda snapshot: self._plan(work, snapshot))
                if planned is None:
                    for part in (self._probing, self._publisher, self._repairer, self._statuses):
                        part.forget(key)
                    self._restores.pop(key, None)
                    # Its namespace may be going too, and come back without the Secret that its routes share.
                    self._offered.pop(key.namespace, None)
                    return None
                if await self._write_children(work, planned) and await self._write_status(work, planned):
                    break
            else:
                raise RetryError("the route or its children keep changing")
        except (vetting.LookUpPendingError, _NamespaceEndingError):
            return None
        # Writing the status has made a new view of the route.
        if (view := self._services.cache.snapshot.get(key)) and view.generation == planned.view.generation:
            work.waits.append(await self._repairer.consider(view, work.repairable))
        if failures := work.refused | work.undeletable:
            raise RetryError("; ".join(failures.values()))
        return min((wait for wait in work.waits if wait is not None), default=None)

    def _plan(self, work: _Pass, snapshot: Snapshot) -> plan.Plan | None:
        services = self._services
        view = snapshot.resource(kinds.EXTERNAL_ROUTE, work.key.namespace, work.key.name)
        if view is None or view.deleting:
            return None
        resolver = services.resolver
        in_dns = services.passes.on_loop(
            resolver.look_up_closely if view.spec.get("parentRefs") else resolver.look_up
        )
        look_up = services.passes.on_loop(self._probing.with_dead_addresses)(view, snapshot, in_dns)
        planned = plan.plan_route(view, snapshot, services.config.routes, look_up, work.refused)
        vetter = vetting.Vetter(snapshot, services.config.routes.policy, look_up)
        planned, wait = switchover.hold_old_form(planned, snapshot, vetter.denies, datetime.now(UTC))
        planned, overlapping = overlap.hold(planned, snapshot, vetter.denies, datetime.now(UTC))
        work.waits = [wait, overlapping]
        return planned

    async def _write_children(self, work: _Pass, planned: plan.Plan) -> bool:
        """False if an answer outdated the plan."""
        found = await self._services.passes.run(
            work.key, lambda snapshot: changes.changes(planned, snapshot), extend=True
        )
        due = [each for each in found if self._is_due(work, each)]
        if _is_restoring(planned.view, due) and not work.is_confirmed:
            # Children also vanish because their route was deleted, and that news may still be on its way.
            work.is_confirmed = True
            await self._services.writer.refresh(work.key, work.key)
            return False
        for change in due:
            try:
                await self._write(work, change)
            except ApiError as error:
                await self._learn_from(work, change, error)
                return False
        # Whether a move is complete depends on what was just written.
        return not (planned.old_form and any(each.action != "offer" for each in due))

    def _is_due(self, work: _Pass, change: Change) -> bool:
        if change.key in (work.undeletable if change.action == "delete" else work.refused):
            return False
        if change.action != "offer":
            return True
        cache, key = self._services.cache, change.key
        if cache.snapshot.proves_absence(registry.KINDS[key.kind], key.namespace):
            return cache.snapshot.get(key) is None
        return self._offered.get(key.namespace, {}).get(key, 0.0) <= time.monotonic()

    async def _write(self, work: _Pass, change: Change) -> None:
        writer = self._services.writer
        if change.action == "offer":
            await self._offer(work, change)
            return
        if change.live is None:
            assert change.manifest
            await writer.create(change.manifest, work.key)
        elif change.patch is None:
            await writer.delete(change.live, work.key)
        elif await writer.patch(change.live, change.patch, work.key) == change.live:
            raise ApiError(422, "an admission webhook undoes the change")
        work.written.append(change)

    async def _offer(self, work: _Pass, change: Change) -> None:
        assert change.manifest
        try:
            await self._services.writer.create(change.manifest, work.key)
        except ApiError as error:
            # A 409 can also be a Conflict, as when two requests race for one quota. Then nothing was stored.
            if error.reason != "AlreadyExists":
                raise
        now, offered = time.monotonic(), self._offered.setdefault(change.key.namespace, {})
        if len(offered) % 64 == 63:
            for key in [key for key, until in offered.items() if until <= now]:
                del offered[key]
        # Half a period, so that it is due again at the next resync.
        offered[change.key] = now + self._services.config.resync / 2

    async def _learn_from(self, work: _Pass, change: Change, error: ApiError) -> None:
        if "NamespaceTerminating" in error.causes:
            raise _NamespaceEndingError
        if error.is_passing and self._services.queue.failures(work.key) < _QUIET_RETRIES:
            raise error
        work.stale[change.key] = tries = work.stale.get(change.key, 0) + 1
        # A JSON patch that no longer fits the object is answered with 422, before versions are compared.
        may_be_stale = error.is_stale or (change.patch is not None and error.status == 422 and tries == 1)
        if may_be_stale and tries <= _STALE_TRIES:
            if change.action != "offer":
                await self._services.writer.refresh(change.key, work.key)
        else:
            (work.undeletable if change.action == "delete" else work.refused)[change.key] = str(error)

    async def _write_status(self, work: _Pass, planned: plan.Plan) -> bool:
        services, view = self._services, planned.view
        reported = "".join(str(problem) for rule in planned.rules for problem in rule.problems)
        unreported = [
            RefusalError("ApplyFailed", f"cannot {verb} {key.kind} {key.name}: {why}")
            for verb, failures in (("write", work.refused), ("delete", work.undeletable))
            for key, why in failures.items()
            if why not in reported
        ]

        def judge(snapshot: Snapshot) -> tuple[list[Finding], Json]:
            written = replace(planned, problems=[*planned.problems, *unreported])
            judged, findings = route_findings.judge(written, snapshot)
            judged, wait = verdicts.add(judged, snapshot, datetime.now(UTC))
            work.waits.append(wait)
            probed = self._probing.of_route(judged, snapshot, findings)
            own = service_repairs.judge(snapshot, view)
            work.repairable = own.findings
            return own.listed_with(findings), status.build(
                judged, snapshot, datetime.now(UTC), probed
            ) | own.status

        findings, wanted = await services.passes.run(work.key, judge, extend=True)
        is_judged = view.status.get("observedGeneration") == view.generation
        before = reporting.entries_in(view.status)
        if listed := self._publisher.steady(
            work.key, reporting.entries(findings), before if is_judged else None
        ):
            wanted["findings"] = listed
        is_stored = wanted == view.status
        if not is_stored:
            try:
                is_stored = await self._statuses.write(
                    view, view, [{"op": "add", "path": "/status", "value": wanted}]
                )
            except ApiError as error:
                work.stale[work.key] = tries = work.stale.get(work.key, 0) + 1
                if not error.is_stale or tries > _STALE_TRIES:
                    raise
                await services.writer.refresh(work.key, work.key)
                return False
        services.metrics.set_conditions(work.key, wanted["conditions"])
        self._publisher.count(work.key, listed)
        if is_stored:
            self._publisher.announce(view, before, listed)
            self._announce(work, view, wanted)
        return True

    def _announce(self, work: _Pass, view: views.Resource, wanted: Json) -> None:
        events = self._services.events
        self._probing.announce(view, view.status, wanted)
        before, after = conditions.by_type(view.status).get("Ready", {}), conditions.by_type(wanted)["Ready"]
        if (before.get("reason"), before.get("message")) != (after["reason"], after["message"]):
            if after["status"] != "Unknown":
                events.emit(view, after["reason"], after["message"], warning=after["status"] != "True")
        elif _is_restoring(view, work.written):
            names = ", ".join(dict.fromkeys(f"{each.key.kind} {each.key.name}" for each in work.written))
            if not all(map(_follows_dns, work.written)):
                events.emit(view, "ChildrenUpdated", f"Brought back in line with the spec: {names}.")
            count, last_at = self._restores.get(work.key, (0, 0.0))
            now = time.monotonic()
            self._restores[work.key] = (count + 1 if now - last_at < 2 * _RESTORE_PAUSE else 1, now)


def _follows_dns(change: Change) -> bool:
    return (
        change.action == "update"
        and change.live is not None
        and marks.ADDRESSES_OF in change.live.annotations
    )


def _is_restoring(view: views.Resource, due: list[Change]) -> bool:
    """Writes although the spec has been dealt with."""
    return view.status.get("observedGeneration") == view.generation and any(
        each.action != "offer" for each in due
    )
