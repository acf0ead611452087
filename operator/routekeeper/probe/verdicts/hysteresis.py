"""Turns single probe results into a state that one lost request does not change. The clock is passed in."""

from dataclasses import dataclass

from routekeeper.probe.verdicts.reachable import Judgement

FAILURES_TO_CHANGE = 3
SUCCESSES_AFTER_FLAPPING = 10
FLAPPING = (
    f"It fails on and off, so it counts as failing until {SUCCESSES_AFTER_FLAPPING} probes in a row succeed."
)

# A hop is flapping if its latest results hold this many failures, in this many separate runs.
_WINDOW, _FAILURES, _OUTAGES = 30, 6, 3


@dataclass(slots=True)
class Debounced:
    """The first result sets the state. After that, one success or three other results in a row change it.

    A hop that is flapping stays False through its successes. Otherwise each would restart the alert's hold time.
    """

    state: Judgement | None = None
    grace: float = 0.0
    """Until this age, a failure that the upstream does not explain may be a route that is still loading."""
    was_true: bool = False
    """The condition was True before this process started, so one failure does not change it."""
    is_flapping: bool = False
    _bad_in_a_row: int = 0
    _history: str = ""
    """The latest results, oldest first: `+` for a success and `-` for a failure."""

    def add(self, result: Judgement | None, age: float) -> bool:
        """Takes a result, `age` seconds after the first probe began. Returns whether the state changed."""
        if result is None:
            return False
        may_be_loading = result.holds is False and not result.explained and self.grace > 0
        if result.holds is not None and not (may_be_loading and age < self.grace):
            self._remember(result.holds)
        if self.is_flapping and result.holds is False:
            result = result._replace(message=f"{result.message} {FLAPPING}")
        if result == self.state or (self.is_flapping and result.holds):
            self._bad_in_a_row = 0
            return False
        starts_flapping = result.message.endswith(FLAPPING) and not (
            self.state and self.state.message.endswith(FLAPPING)
        )
        if not result.holds and not starts_flapping:
            self._bad_in_a_row += 1
            is_first = self.state is None and not self.was_true and not may_be_loading
            if not is_first and self._bad_in_a_row < FAILURES_TO_CHANGE:
                return False
            if may_be_loading and age < self.grace and not (self.state and self.state.holds is False):
                return False
        self.state, self._bad_in_a_row = result, 0
        return True

    def _remember(self, succeeded: bool) -> None:
        history = self._history = (self._history + ("+" if succeeded else "-"))[-_WINDOW:]
        if not succeeded:
            outages = f"+{history}".count("+-")
            self.is_flapping |= history.count("-") >= _FAILURES and outages >= _OUTAGES
        elif history.endswith("+" * SUCCESSES_AFTER_FLAPPING) and self.is_flapping:
            self.is_flapping, self._history = False, ""
