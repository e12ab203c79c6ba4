"""One clock's offset from scene time: what its messages suggest, and what the flow adds to that."""

import math
import statistics
from collections import deque
from typing import NamedTuple

_DRIFT = 2e-4  # the most between two quartz clocks
_COUNTS, _UNSETTLED = 8, 4  # of periods: those that decide a jump, and those that are passed over after one
_SIGNIFICANT = 4.0  # standard deviations


class Measure(NamedTuple):
    value: float
    variance: float


class Trim:
    """All times are scene seconds."""

    def __init__(self, offset: float) -> None:
        self.offset = self._guess = offset
        self.doubt = math.inf  # the standard deviation of what the flow has shown
        self.astray = False  # its readings or the lead's are far from the estimate
        self.periods_out: bool | None = None  # by whole ones, which a flow that repeats exactly cannot show
        self.noted = -math.inf  # the time of the last reading that was kept to compare with the flow
        self._limit = 0.0
        self._counts: deque[Measure] = deque(maxlen=_UNSETTLED + _COUNTS)

    @property
    def size(self) -> float:
        return self.offset - self._guess

    def follow(self, guess: float, limit: float, passed: float, sure: float) -> None:
        """While its doubt is under `sure`, the flow holds the offset, so a jittery guess moves nothing."""
        self.doubt += _DRIFT * passed
        size = self.offset - guess if self.doubt < sure else self.size
        self._guess, self._limit = guess, limit
        self._resize(size)

    def take_shift(self, shift: Measure) -> None:
        """One step of a Kalman filter. A shift that noise cannot explain shows that it was too sure.

        Half a period out, the flow shows almost no shift, which must not pass for being in step.
        """
        unexplained = shift.value**2 - _SIGNIFICANT**2 * shift.variance
        prior = math.inf if self.astray else max(self.doubt**2, unexplained)
        gain = 1 / (1 + shift.variance / prior)
        self.doubt = math.sqrt(gain * shift.variance)
        self._resize(self.size + gain * shift.value)

    def take_periods(self, count: Measure, period: float) -> None:
        """Jump by a period once the last few counts agree on it."""
        if self.astray:
            self._counts.clear()
        self._counts.append(count)
        if len(self._counts) < _UNSETTLED + _COUNTS:
            return
        counts = list(self._counts)[_UNSETTLED:]
        usual = statistics.median(each.value for each in counts)
        spread = sum(1 / each.variance for each in counts) ** -0.5
        if abs(usual) + _SIGNIFICANT * spread < 0.25:
            self.periods_out = False
        elif abs(usual) > max(0.5, _SIGNIFICANT * spread) and all(usual * each.value > 0 for each in counts):
            self.periods_out = True
            self._counts.clear()
            if abs(size := self.size + math.copysign(period, usual)) <= self._limit:
                self._resize(size)

    def _resize(self, wanted: float) -> None:
        size = min(max(wanted, -self._limit), self._limit)
        self.offset, self.doubt = self._guess + size, max(self.doubt, abs(wanted - size))
