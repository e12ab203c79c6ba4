"""What the sensors should have read, going by the knots that the server keeps."""

from typing import TYPE_CHECKING

import numpy as np

from vrflow.fields import Floats, conversions, delays
from vrflow.scenes.drawn import mode_spreads
from vrflow.scenes.kept import Kept

if TYPE_CHECKING:
    from vrflow.pipeline.pipeline import Pipeline

# How far the flow is from itself a period before, as shares of the furthest that it gets in between.
_LEAST_CHANGE, _MOST_CHANGE = 0.02, 0.5


class ExpectedReadings:
    def __init__(self, pipeline: "Pipeline", kept: Kept) -> None:
        self._kept, layout = kept, pipeline.layout
        self._weights, self._bias = pipeline.sensitivity.weights, pipeline.reading_bias
        (self._gain, self._offset), self._delays = conversions(layout), delays(layout)
        self.usual_variances = self._weights**2 @ mode_spreads(pipeline.sensitivity) ** 2  # of each channel

    @property
    def end(self) -> float:
        """The scene time of the newest estimate, or NaN."""
        return self._kept.end

    def in_si(self, values: Floats) -> Floats:
        return values * self._gain + self._offset

    def misfit(self, t: Floats, values: Floats) -> tuple[Floats, Floats]:
        """For rows in SI units: their misfit or NaN, and the rate at which the flow changes them."""
        taken, spacing = t[:, None] - self._delays, self._kept.spacing
        knots = self._kept.around(float(taken.min()), float(taken.max()), len(self._kept))
        expected = knots.coefficients @ self._weights.T + self._bias
        place = (taken - knots.t[0]) / spacing
        last, channels = len(expected) - 1, np.arange(values.shape[1])
        before = place.clip(0, last).astype(np.intp)
        start = expected[before, channels]
        change = expected[np.minimum(before + 1, last), channels] - start
        misfit = values - start - (place - before) * change
        return np.where((place >= 0) & (place < last), misfit, np.nan), change / spacing

    def changing_period(self, longest: float) -> float | None:
        """The flow's period, if it nearly repeats and yet one period can be told from the last."""
        knots = self._kept.knots(self.end - longest)
        apart = knots.coefficients[::-1] - knots.coefficients[-1]
        squares = np.einsum("km,km->k", apart, apart)
        before, at, after = squares[:-2], squares[1:-1], squares[2:]
        furthest = np.maximum.accumulate(before)
        for dip in np.flatnonzero((at < before) & (at <= after) & (at < _MOST_CHANGE**2 * furthest))[:1]:
            slope, bend = (before[dip] - after[dip]) / 2, before[dip] - 2 * at[dip] + after[dip]
            if at[dip] - slope**2 / (2 * bend) > _LEAST_CHANGE**2 * furthest[dip]:  # at a parabola's foot
                return float(knots.t[-1] - knots.t[-2 - dip] + self._kept.spacing * slope / bend)
        return None
