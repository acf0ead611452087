"""Reconciles Ingresses that are not ours: judge, write the IngressReport, then consider a repair."""

from datetime import UTC, datetime
from typing import NamedTuple

from routekeeper.api import conditions
from routekeeper.cluster import kinds, views
from routekeeper.cluster.snapshot import Coverage, Snapshot
from routekeeper.cluster.views import Json, Key
from routekeeper.diagnosis import engine, reporting
from routekeeper.diagnosis.findings import Finding
from routekeeper.dialects import detect
from routekeeper.kube.errors import ApiError
from routekeeper.repair import memory, propose
from routekeeper.runtime.probing import Probing
from routekeeper.runtime.reconcilers.findings import Publisher
from routekeeper.runtime.reconcilers.repairs import Repairer
from routekeeper.runtime.reconcilers.statuses import Statuses
from routekeeper.runtime.services import RetryError, Services

_STALE_TRIES = 4


class _Judgement(NamedTuple):
    ingress: views.Ingress
    report: views.Resource | None
    findings: list[Finding]
    """As they are this instant. The status may hold some back."""
    before: Json
    status: Json
    """Every field that this reconciler owns, with None for those that should be absent."""
    awaits_probes: bool
    sees_reports: bool


class ReportReconciler:
    def __init__(self, services: Services, probing: Probing) -> None:
        self._services, self._probing = services, probing
        self._publisher = Publisher(services)
        self._repairer = Repairer(services)
        self._statuses = Statuses(services)

    async def reconcile(self, key: Key) -> float | None:
        for _ in range(_STALE_TRIES):
            judged = await self._services.passes.run(key, lambda snapshot: self._judge(snapshot, key))
            try:
                if judged is None:
                    await self._forget(key)
                    return None
                if judged.awaits_probes:
                    self._publisher.count(key, reporting.entries_in(judged.before))
                    self._services.metrics.set_conditions(key, judged.before["conditions"])
                    return None
                self._publisher.count(key, judged.status["findings"] or [])
                self._services.metrics.set_conditions(key, judged.status["conditions"])
                if judged.sees_reports:
                    await self._write(judged)
            except ApiError as error:
                if "NamespaceTerminating" in error.causes:
                    return None
                if not error.is_stale:
                    raise
                await self._services.writer.refresh(_report_key(key), key)
            else:
                return await self._repairer.consider(judged.ingress, judged.findings)
        raise RetryError("the report keeps changing")

    def _judge(self, snapshot: Snapshot, key: Key) -> _Judgement | None:
        ingress = snapshot.ingress(key.namespace, key.name)
        if ingress is None or ingress.deleting or ingress.route_owner:
            return None
        report = snapshot.resource(kinds.INGRESS_REPORT, key.namespace, key.name)
        before = report.status if report and not _is_leftover(report, ingress) else {}
        on_loop = self._services.passes.on_loop
        findings = engine.diagnose(snapshot, ingress)
        is_judged = before.get("ingressGeneration") == ingress.generation
        probed = on_loop(self._probing.of_foreign)(ingress, findings, before if is_judged else {})
        findings = propose.with_fixes(snapshot, probed.findings)

        earlier = reporting.entries_in(before) if is_judged else None
        reported = on_loop(self._publisher.steady)(key, reporting.entries(findings), earlier)
        verdicts = [reporting.readiness(reported), *probed.verdicts]
        serving = detect.serving(snapshot, ingress)
        generation = report.generation if report and before else 1
        status = {
            "conditions": conditions.stamp(verdicts, before, generation, datetime.now(UTC)),
            "ingressGeneration": ingress.generation,
            "reason": next((each for each in verdicts if each.holds is False), verdicts[0]).reason,
            "ingressClassName": serving.class_name,
            "controller": serving.controller.dialect.name if serving.controller else None,
            "findings": reported or None,
            "backends": memory.remember(snapshot, ingress, before) or None,
        }
        sees_reports = snapshot.coverage(kinds.INGRESS_REPORT, key.namespace) is Coverage.FULL
        return _Judgement(ingress, report, findings, before, status, probed.is_catching_up, sees_reports)

    async def _write(self, judged: _Judgement) -> None:
        ingress, writer = judged.ingress, self._services.writer
        report: views.View | None = judged.report
        if report and _is_leftover(report, ingress):
            await writer.delete(report, ingress.key)
            report = None
        if report is None:
            report = await writer.create(_manifest(ingress), ingress.key)
        elif not report.owners:  # Restored from a backup. What it remembers is still of use.
            report = await writer.patch(
                report, {"metadata": {"ownerReferences": [_owner(ingress)]}}, ingress.key
            )
        if any(judged.before.get(name) != value for name, value in judged.status.items()):
            assert isinstance(report, views.Resource)
            if not await self._statuses.write(ingress, report, {"status": judged.status}):
                return
            self._publisher.announce(
                ingress, reporting.entries_in(judged.before), judged.status["findings"] or []
            )
            self._probing.announce(ingress, judged.before, judged.status)

    async def _forget(self, key: Key) -> None:
        """The garbage collector removes the report of an Ingress that is gone, but not of one that became ours."""
        self._publisher.forget(key)
        self._repairer.forget(key)
        self._statuses.forget(key)
        self._probing.forget(key)
        snapshot = self._services.cache.snapshot
        ingress, report = snapshot.get(key), snapshot.get(_report_key(key))
        if ingress and report and ingress.route_owner:
            await self._services.writer.delete(report, key)


def _report_key(key: Key) -> Key:
    return key._replace(kind=kinds.INGRESS_REPORT.name)


def _is_leftover(report: views.View, ingress: views.Ingress) -> bool:
    """It belongs to an earlier Ingress of this name."""
    return bool(report.owners) and all(owner.uid != ingress.uid for owner in report.owners)


def _owner(ingress: views.Ingress) -> Json:
    return {
        "apiVersion": kinds.INGRESS.api_version,
        "kind": ingress.kind,
        "name": ingress.name,
        "uid": ingress.uid,
        "controller": True,
    }


def _manifest(ingress: views.Ingress) -> Json:
    return {
        "apiVersion": kinds.INGRESS_REPORT.api_version,
        "kind": kinds.INGRESS_REPORT.name,
        "metadata": {
            "name": ingress.name,
            "namespace": ingress.namespace,
            "ownerReferences": [_owner(ingress)],
        },
    }
