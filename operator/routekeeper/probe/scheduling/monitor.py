"""Keeps probing the Checks of each object, and says when its conditions may have changed."""

import copy
import random
import time
from collections.abc import Callable, Mapping, Sequence

from routekeeper.api.conditions import Verdict
from routekeeper.cluster.views import Key
from routekeeper.probe.model import Outcome
from routekeeper.probe.prober import Prober, Round
from routekeeper.probe.scheduling.schedule import Job, Schedule
from routekeeper.probe.targets.checks import Check, Excuse, Target, Visit
from routekeeper.probe.verdicts import conditions
from routekeeper.probe.verdicts.hysteresis import FAILURES_TO_CHANGE, Steady
from routekeeper.probe.verdicts.reachable import Judgement

_FIRST_RETRY = 0.5
_JUST_NOW = 1.0


class Watch:
    """One Check of one object."""

    __slots__ = (
        "born",
        "check",
        "ended",
        "expiries",
        "job",
        "last",
        "reachable",
        "rounds",
        "serving",
        "spread",
    )

    def __init__(self, check: Check, grace: float) -> None:
        self.check = check
        self.born = self.ended = 0.0
        self.rounds = 0
        self.spread = 0.8
        self.reachable = Steady(_excused(check.target))
        self.serving = Steady(_excused(check.visit), grace)
        self.last: Round | None = None
        self.expiries: tuple[float | None, float | None] = (None, None)
        """Of the last certificates seen on each hop. One failed probe must not restart an alert's clock."""
        self.job: Job | None = None

    def pause(self, age: float) -> float:
        """Seconds from the start of the last round to the next."""
        interval, serving = self.check.interval, self.serving
        is_early = age < serving.doubt_until or self.rounds < FAILURES_TO_CHANGE
        is_unproved = serving.state is None or (serving.state.holds is None and age < serving.doubt_until)
        if isinstance(self.check.visit, Visit) and is_early and is_unproved and not serving.presumed_good:
            # The controller is probably loading the route. Look again soon, and once when the grace ends.
            left = serving.doubt_until - age
            return min(interval, max(_FIRST_RETRY, min(age / 2, left)))
        # Checks that began together drift apart at once.
        spread, self.spread = self.spread, 0.1
        return interval * random.uniform(1 - spread, 1.0)


class Subject:
    __slots__ = ("inherited", "uid", "watches")

    def __init__(self, uid: str, inherited: bool) -> None:
        self.uid = uid
        self.inherited = inherited
        """Its status was written by an earlier process, for these same Checks."""
        self.watches: dict[Check, Watch] = {}

    @property
    def is_catching_up(self) -> bool:
        return self.inherited and any(each.job and not each.rounds for each in self.watches.values())

    def verdicts(self, previous: Mapping[str, Verdict]) -> list[Verdict]:
        watches = self.watches.values()
        held = {name: each for name, each in previous.items() if self.inherited or each.holds is not None}
        return conditions.summarise(
            [(each.check.label, each.reachable.state) for each in watches if each.check.target],
            [(each.check.label, each.serving.state) for each in watches],
            held,
        )


class Monitor:
    def __init__(
        self,
        prober: Prober,
        schedule: Schedule,
        grace: float,
        on_change: Callable[[Key], None],
        on_round: Callable[[Key, Subject, Round], None],
    ) -> None:
        self._prober, self._schedule, self._grace = prober, schedule, grace
        self._on_change, self._on_round = on_change, on_round
        self.subjects: dict[Key, Subject] = {}

    def want(self, key: Key, uid: str, checks: Sequence[Check], previous: Mapping[str, Verdict]) -> Subject:
        """Starts the Checks that are new and stops those that are gone.

        `previous` has the conditions in the object's status, if they are about its present spec.
        """
        subject = self.subjects.get(key)
        if subject and subject.uid != uid:
            self.forget(key)
            subject = None
        if subject is None:
            subject = self.subjects[key] = Subject(uid, inherited=bool(previous))
        elif list(subject.watches) == list(dict.fromkeys(checks)):
            return subject
        else:
            subject.inherited = False
        old = subject.watches
        subject.watches = {
            check: old.pop(check) if check in old else self._start(key, subject, check, previous)
            for check in dict.fromkeys(checks)
        }
        # News of the controller, such as its address, takes nothing from what is known of the upstream.
        known = {each.check.target: each.reachable for each in old.values()}
        for watch in subject.watches.values():
            if watch.reachable.state is None and (steady := known.get(watch.check.target)):
                watch.reachable = copy.copy(steady)
        self._stop(old)
        return subject

    def forget(self, key: Key) -> bool:
        """Whether it was being probed."""
        if subject := self.subjects.pop(key, None):
            self._stop(subject.watches)
        return subject is not None

    def sweep(self) -> None:
        intervals = (check.interval for each in self.subjects.values() for check in each.watches)
        self._prober.sweep(max(intervals, default=0.0))

    def close(self) -> None:
        self._schedule.close()
        self._prober.close()

    def _stop(self, watches: Mapping[Check, Watch]) -> None:
        for watch in watches.values():
            if watch.job:
                self._schedule.remove(watch.job)
                self._prober.plan(watch.check, -1)
                watch.job = None

    def _start(self, key: Key, subject: Subject, check: Check, previous: Mapping[str, Verdict]) -> Watch:
        watch = Watch(check, self._grace)
        if subject.inherited:
            self._inherit(watch, previous)
        if isinstance(check.target, Target) or isinstance(check.visit, Visit):
            self._prober.plan(check, 1)
            watch.job = self._schedule.add(lambda: self._round(key, subject, watch))
        return watch

    def _inherit(self, watch: Watch, previous: Mapping[str, Verdict]) -> None:
        """A restart is no new spec: what was True gets its three chances, and what was False no grace."""
        direct, through = previous.get(conditions.REACHABLE), previous.get(conditions.SERVING)
        watch.reachable.presumed_good = bool(direct and direct.holds)
        if through and through.holds is not None and isinstance(watch.check.visit, Visit):
            watch.serving.presumed_good, watch.serving.doubt_until = through.holds, 0.0
            self._prober.presume_reached(watch.check.visit)

    async def _round(self, key: Key, subject: Subject, watch: Watch) -> float:
        started = time.monotonic()
        watch.born = watch.born or started
        since = max(watch.ended, started - (watch.check.interval if watch.rounds else _JUST_NOW))
        result = await self._prober.probe(watch.check, since)
        watch.ended, watch.last = time.monotonic(), result
        watch.rounds += 1
        watch.expiries = _expiry(result.direct, watch.expiries[0]), _expiry(result.through, watch.expiries[1])
        age = started - watch.born
        changes = [watch.reachable.add(result.reachable, age), watch.serving.add(result.serving, age)]
        if watch.job:
            self._on_round(key, subject, result)
            if any(changes) or (subject.inherited and watch.rounds == 1):
                self._on_change(key)
        return watch.pause(age)


def _expiry(outcome: Outcome | None, known: float | None) -> float | None:
    return outcome.certificate.expires if outcome and outcome.certificate else known


def _excused(request: Target | Visit | Excuse | None) -> Judgement | None:
    return Judgement(None, request.reason, request.message) if isinstance(request, Excuse) else None
