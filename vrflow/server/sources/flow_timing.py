"""Telling from the flow itself how far senders are out of step, which no timestamp or round trip can show.

A reading that is stamped late differs from the estimate by its lateness times the flow's rate of change.
One that is whole periods late differs by that many times the change from one period to the next.
"""

import math
from collections import Counter, deque
from typing import NamedTuple

import numpy as np

from vrflow.fields import Floats
from vrflow.server.sources.expected import ExpectedReadings
from vrflow.server.sources.trim import Measure, Trim

_MOST_ROWS, _MOST_MESSAGES = 16, 8192  # of a message, and that wait for the estimate to reach them
# All in frame spacings.
_COMPARE_EVERY, _OLDEST, _LONGEST_PERIOD = 2.0, 8.0, 16.0
_CLOSEST_MESSAGES = 0.1
_STILL = 2.0  # a flow that changes by less than its misfit in this time shows nothing
_FINEST = 0.01
# Of how much a sender's readings swing.
_FITTING_SWING = 1.4  # times their misfit
_LIVELY_SWING = 0.25  # times their swing in training, which noise in a still flow does not reach

Measures = dict[Trim, Measure]


class _Message(NamedTuple):
    trim: Trim  # of the clock that stamped it
    offset: float  # that it was given
    t: list[float]  # scene times
    values: Floats


class FlowTiming:
    """Give it the readings of several senders as they are placed, and call `compare` once a tick."""

    def __init__(self, expected: ExpectedReadings, frame_spacing: float) -> None:
        self._expected, self._spacing = expected, frame_spacing
        self._waiting: deque[_Message] = deque(maxlen=_MOST_MESSAGES)
        self._compared = -math.inf
        self._means: Floats = np.full(1, np.nan)  # of each channel's readings in the last comparison

    def note(self, trim: Trim, t: list[float], values: Floats) -> None:
        if not 0 < t[-1] - trim.noted < _CLOSEST_MESSAGES * self._spacing:
            trim.noted = t[-1]
            self._waiting.append(_Message(trim, trim.offset, t[-_MOST_ROWS:], values[-_MOST_ROWS:]))

    def clear(self) -> None:
        self._waiting.clear()

    def compare(self, lead: Trim) -> None:
        end = self._expected.end
        if not abs(end - self._compared) >= _COMPARE_EVERY * self._spacing:
            return
        self._compared, messages = end, self._waiting
        self._waiting = deque((each for each in messages if each.t[-1] > end), _MOST_MESSAGES)
        reached = [each for each in messages if end - _OLDEST * self._spacing < each.t[-1] <= end]
        if len({each.trim for each in reached}) < 2:
            return
        period = self._expected.changing_period(_LONGEST_PERIOD * self._spacing)
        with np.errstate(all="ignore"):  # a wild reading, or none, gives its channel no weight
            shifts, periods, unfit = self._measure(reached, period)
        for trim in {each.trim for each in reached}:
            trim.astray = bool(unfit & {trim, lead})
        for trim, shift in _relative(shifts, lead).items():
            trim.take_shift(shift)
        if period:
            for trim, count in _relative(periods, lead).items():
                trim.take_periods(count, period)

    def _measure(
        self, messages: list[_Message], period: float | None
    ) -> tuple[Measures, Measures, set[Trim]]:
        """The seconds, and the periods, to add to each clock's offset for it to fit the estimate.

        Last come the clocks whose readings are too unlike it for those to be trusted.
        """
        messages.sort(key=lambda each: id(each.trim))
        counts = Counter(each.trim for each in messages for _ in each.t)
        starts = np.cumsum([0, *counts.values()])[:-1]
        moved = np.array([[each.trim.offset - each.offset] for each in messages for _ in each.t])
        t = np.array([time for each in messages for time in each.t])
        values = self._expected.in_si(np.concatenate([each.values for each in messages]))
        misfit, rate = self._expected.misfit(t, values)
        change = self._expected.misfit(t - period, values)[0] - misfit if period else np.zeros_like(misfit)
        known = np.isfinite(misfit + change) & (np.abs(moved) < _STILL * self._spacing)

        def summed(products: Floats) -> Floats:
            """(clocks, channels)."""
            return np.add.reduceat(np.where(known, products, 0.0), starts)

        # Each channel is weighed by its own misfit, so that a faulty one does not sway its sender.
        rows = summed(np.ones(1))
        weights = rows / summed(misfit**2 + (_FINEST * self._spacing * rate) ** 2)
        misfit = misfit - moved * rate
        pairs = (rate, rate), (rate, misfit), (rate, change), (change, change), (change, misfit)
        rr, rm, rc, cc, cm = (np.nansum(weights * summed(one * other), 1) for one, other in pairs)
        cc, cm = cc - rc * rc / rr, cm - rc * rm / rr  # without what a small shift explains
        # The readings must move too, since a model may expect a wake where there is none.
        swings = summed((values - self._means) ** 2)
        fitting = np.nansum(weights * swings, 1) > _FITTING_SWING**2 * rows.sum(1)
        lively = np.nansum(swings, 1) > _LIVELY_SWING**2 * rows @ self._expected.usual_variances
        moving = (fitting | lively) & (rr * (_STILL * self._spacing) ** 2 > rows.sum(1))
        self._means = np.where(rows.any(0), summed(values).sum(0) / rows.sum(0), self._means)
        shown = [(row, trim) for row, trim in enumerate(counts) if moving[row]]
        return (
            {trim: Measure(float(rm[row] / rr[row]), float(1 / rr[row])) for row, trim in shown},
            {
                trim: Measure(float(cm[row] / cc[row]), float(1 / cc[row]))
                for row, trim in shown
                if cc[row] > 0
            },
            {trim for row, trim in shown if not fitting[row]},
        )


def _relative(found: Measures, lead: Trim) -> Measures:
    """To the lead or, if its readings show nothing, to the surest clock, which then stays where it is."""
    if len(found) < 2:
        return {}
    anchor = found[lead] if lead in found else min(found.values(), key=lambda each: each.variance)
    return {
        trim: Measure(own.value - anchor.value, own.variance + anchor.variance) for trim, own in found.items()
    }
