"""From single results to a state that does not flap. The clock is passed in."""

from dataclasses import dataclass

from routekeeper.probe.verdicts.reachable import Judgement

FAILURES_TO_CHANGE = 3


@dataclass(slots=True)
class Steady:
    """The first result sets the state. After that, one success or three other results in a row change it."""

    state: Judgement | None = None
    doubt_until: float = 0.0
    """Until this age, a failure that the upstream does not explain may be a route that is still loading."""
    presumed_good: bool = False
    """It was True before this process started, so the first result is not the first."""
    _dissent: int = 0

    def add(self, result: Judgement | None, age: float) -> bool:
        """Whether the state changed."""
        if result is None:
            return False
        if result == self.state:
            self._dissent = 0
            return False
        if not result.holds:
            self._dissent += 1
            doubtful = result.holds is False and not result.explained and self.doubt_until > 0
            is_first = self.state is None and not self.presumed_good and not doubtful
            if not is_first and self._dissent < FAILURES_TO_CHANGE:
                return False
            if doubtful and age < self.doubt_until and not (self.state and self.state.holds is False):
                return False
        self.state, self._dissent = result, 0
        return True
