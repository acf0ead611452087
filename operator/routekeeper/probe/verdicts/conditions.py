"""The states of an object's Checks, as its conditions Reachable, Serving and Healthy."""

from collections.abc import Mapping, Sequence

from routekeeper.api.conditions import Verdict, by_type
from routekeeper.cluster import loose
from routekeeper.cluster.views import Json
from routekeeper.probe.targets.checks import NotProbed
from routekeeper.probe.verdicts.reachable import Judgement

REACHABLE, SERVING, HEALTHY = TYPES = ("Reachable", "Serving", "Healthy")
PENDING = "ProbePending"
PROBES_OFF = NotProbed("ProbeDisabled", "The operator runs with --no-probe.")

State = tuple[str, Judgement | None]
"""A Check's label, and its state, which is None until there is a result."""

_MOST_SHOWN = 3
_WHEN_TRUE = {
    REACHABLE: "Each upstream answers a direct request.",
    SERVING: "Requests through the controller get the backend's answer.",
}
_WHEN_PENDING = {
    REACHABLE: "The first probe has not finished.",
    SERVING: "No answer through the controller yet; it may still be loading the route.",
}
_NO_UPSTREAM = Verdict(
    REACHABLE, None, "NothingToProbe", "Backends inside the cluster are not probed directly."
)


def not_probed(not_probed: NotProbed) -> list[Verdict]:
    return [Verdict(type_, None, *not_probed) for type_ in TYPES]


def stated(status: Json, generation: int | None = None) -> dict[str, Verdict]:
    """The probes' conditions in a status: all of them, or those about that generation."""
    return {
        type_: Verdict(
            type_,
            {"True": True, "False": False}.get(loose.text(entry.get("status"))),
            loose.text(entry.get("reason")),
            loose.text(entry.get("message")),
        )
        for type_, entry in by_type(status).items()
        if type_ in TYPES and generation in (None, entry.get("observedGeneration"))
    }


def change_to_announce(old_status: Json, new_status: Json) -> Verdict | None:
    """Returns the condition Healthy if it deserves an Event, because a fault has appeared, changed or cleared."""
    before, after = stated(old_status).get(HEALTHY), stated(new_status).get(HEALTHY)
    if after is None or after.holds is None or (before and before.reason == after.reason):
        return None
    return after if not after.holds or (before and before.holds is False) else None


def summarise(
    reachable: Sequence[State], serving: Sequence[State], held: Mapping[str, Verdict]
) -> list[Verdict]:
    """Combines the Checks' states. The earlier conditions in `held` stand until every Check has a result."""
    direct = _combine(REACHABLE, reachable, held.get(REACHABLE)) if reachable else _NO_UPSTREAM
    through = _combine(SERVING, serving, held.get(SERVING))
    return [direct, through, _healthy(direct, through)]


def _combine(type_: str, states: Sequence[State], held: Verdict | None) -> Verdict:
    known = [(label, state) for label, state in states if state]
    failing = [(label, state) for label, state in known if state.holds is False]
    if len(known) < len(states):
        if held and (held.holds is False or not failing):
            return held
        if not failing:
            return Verdict(type_, None, PENDING, _WHEN_PENDING[type_])
    if shown := failing or [(label, state) for label, state in known if state.holds is None]:
        first = shown[0][1]
        return Verdict(type_, first.holds, first.reason, _message(shown))
    return Verdict(type_, True, type_, _WHEN_TRUE[type_])


def _message(shown: Sequence[tuple[str, Judgement]]) -> str:
    labels: dict[str, str] = {}
    for label, state in shown:
        labels.setdefault(state.message, label)
    lines = [f"{label}: {message}" if label else sentence(message) for message, label in labels.items()]
    more = len(lines) - _MOST_SHOWN
    return " ".join(lines[:_MOST_SHOWN]) + (f" And {more} more." if more > 0 else "")


def sentence(message: str) -> str:
    """Capitalises a word, but not a host name or a URL."""
    return message[0].upper() + message[1:] if message.partition(" ")[0].isalpha() else message


def _healthy(direct: Verdict, through: Verdict) -> Verdict:
    for verdict in (direct, through):
        if verdict.holds is False:
            return verdict._replace(type=HEALTHY)
    if through.holds:
        return Verdict(HEALTHY, True, HEALTHY, through.message)
    if direct.holds:
        return Verdict(HEALTHY, True, HEALTHY, "The upstreams answer, but Serving is not proved.")
    return (through if direct.reason == "NothingToProbe" else direct)._replace(type=HEALTHY)
