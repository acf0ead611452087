"""Turns single probe results into a state that one lost request does not change. The clock is passed in."""

from dataclasses import dataclass

from routekeeper.probe.verdicts.reachable import Judgement

FAILURES_TO_CHANGE = 3


@dataclass(slots=True)
class Debounced:
    """The first result sets the state. After that, one success or three other results in a row change it."""

    state: Judgement | None = None
    grace: float = 0.0
    """Until this age, a failure that the upstream does not explain may be a route that is still loading."""
    was_true: bool = False
    """The condition was True before this process started, so one failure does not change it."""
    _bad_in_a_row: int = 0

    def add(self, result: Judgement | None, age: float) -> bool:
        """Takes a result, `age` seconds after the first probe began. Returns whether the state changed."""
        if result is None:
            return False
        if result == self.state:
            self._bad_in_a_row = 0
            return False
        if not result.holds:
            self._bad_in_a_row += 1
            may_be_loading = result.holds is False and not result.explained and self.grace > 0
            is_first = self.state is None and not self.was_true and not may_be_loading
            if not is_first and self._bad_in_a_row < FAILURES_TO_CHANGE:
                return False
            if may_be_loading and age < self.grace and not (self.state and self.state.holds is False):
                return False
        self.state, self._bad_in_a_row = result, 0
        return True
