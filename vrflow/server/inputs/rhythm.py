"""When lines that carry no time were taken, going by their arrivals. All times are wall seconds."""

import math
from collections import deque

import numpy as np

from vrflow.fields import Bools, Floats

_MEMORY = 4.0
_LONGEST_HOLD = 0.025  # many USB adapters hold lines back for 16 ms
_LEAST_HOLD = 0.002  # that any link may add
_STEADY_AFTER = 24  # arrivals


class Rhythm:
    """A device that samples at a steady rate gets that rate back, however its link bunches the lines.

    No line arrives before it was taken, so the times lie along the lower hull of arrival against number.
    """

    def __init__(self, longest_step: float) -> None:
        self._longest_step = longest_step
        self._number, self._taken = 0, -math.inf  # of the newest sample
        self._channels = -1  # a bit for each that this sample has had
        self._start_afresh()

    def times(self, present: Bools, wall: float) -> Floats:
        """For lines that came at once, with the channels (lines, channels) that each has."""
        before, numbers = (
            self._number,
            np.array([self._count(row.tobytes()) for row in np.packbits(present, 1)]),
        )
        if (new := self._number - before) == 0:
            return np.full(len(numbers), self._taken if wall - self._taken < _LONGEST_HOLD else wall)
        taken = self._when(wall)
        taken = taken if taken > self._taken else wall
        step, self._taken = min((taken - self._taken) / new, self._longest_step), taken
        return taken - step * (self._number - numbers)

    def _count(self, row: bytes) -> int:
        """A device may spread a sample over several lines, so the next begins when a channel comes again."""
        channels = int.from_bytes(row)
        if channels & self._channels or not channels:
            self._number, self._channels = self._number + 1, 0
        self._channels |= channels
        return self._number

    def _start_afresh(self) -> None:
        self._hull: deque[tuple[int, float]] = deque()
        self._arrivals, self._longest_hold = 0, _LEAST_HOLD

    def _when(self, wall: float) -> float:
        """The newest sample was taken."""
        self._extend_hull(wall)
        self._arrivals += 1
        if len(self._hull) < 2:
            return wall
        hull, middle = self._hull, (max(self._hull[0][1], wall - _MEMORY) + wall) / 2
        edge = next(i for i in range(1, len(hull)) if hull[i][1] >= middle)
        (first, start), (last, end) = hull[edge - 1], hull[edge]
        held = wall - start - (self._number - first) * (end - start) / (last - first)
        steady = self._arrivals > _STEADY_AFTER
        if held > (min(2 * self._longest_hold, _LONGEST_HOLD) if steady else _LONGEST_HOLD):
            self._start_afresh()  # it has paused, has lost lines or has no rhythm
            return wall
        self._longest_hold = max(self._longest_hold, held)
        return wall - held * steady

    def _extend_hull(self, wall: float) -> None:
        hull, number = self._hull, self._number
        while len(hull) > 1:
            (n0, w0), (n1, w1) = hull[-2], hull[-1]
            if (w1 - w0) * (number - n1) < (wall - w1) * (n1 - n0):
                break
            hull.pop()
        hull.append((number, wall))
        while len(hull) > 2 and hull[1][1] < wall - _MEMORY:
            hull.popleft()
