"""What the model expects of its sensors, and what they leave it unsure of."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.interpolate import make_interp_spline

from vrflow.fields import Bools, Floats, Layout, delays, positions, scored_fields
from vrflow.instruments.excerpt import Excerpt
from vrflow.instruments.quantities import Quantities, Values
from vrflow.instruments.scatter import deviation_fields, deviations_at

_UNHELD = 0.4  # the variance of a channel's misfit that the modes cannot hold, over what they can
_LEAST_SEEN = 0.01  # of the channels' mean: one that hardly sees the modes is not trusted the more for it
_SAMPLED_CELLS = 1024


@dataclass(frozen=True, eq=False)
class SensorModel:
    """A model's regression of its readings on its coefficients, and where its errors lie."""

    weights: Floats  # (channels, modes)
    bias: Floats  # (channels,)
    variances: Floats  # (modes,) of a typical error, at any scale


@dataclass(frozen=True, eq=False)
class Comparison:
    """Readings beside what the model expects of them. Each is (n, channels)."""

    t: Floats  # that they tell of
    read: Floats  # NaN where there is none, or no estimate
    expected: Floats

    def summary(self) -> Floats:
        """(channels, 4): the last reading, the model's, their rms misfit, and the readings' own rms."""
        read = np.ma.masked_invalid(self.read)
        last = np.where(np.isfinite(self.read), np.arange(len(read))[:, None], 0).max(0)[None]
        newest = (np.take_along_axis(each, last, 0)[0] for each in (self.read, self.expected))
        misfit = ((read - self.expected) ** 2).mean(0) ** 0.5
        return np.stack([*newest, misfit.filled(np.nan), read.std(0).filled(np.nan)], 1)


@dataclass(frozen=True, eq=False)
class LikelyError:
    """For a bound of 1."""

    quantities: Quantities
    covariance: Floats  # (modes, modes)
    means: Floats  # (linear quantities,) over the fluid

    @cached_property
    def fields(self) -> Values:
        return deviation_fields(self.quantities, self.covariance)


class Sensors:
    def __init__(self, quantities: Quantities, model: SensorModel) -> None:
        self._quantities, self._model, space = quantities, model, quantities.space
        self.layout: Layout = space.layout
        self.units = [quantities.units.get(channel.quantity, "") for channel in self.layout]
        self._at_sensors = quantities.probe(*positions(self.layout, space.grid).T)
        fluid = np.random.default_rng(0).permutation(np.flatnonzero(space.grid.mask))[:_SAMPLED_CELLS]
        self._at_cells = quantities.probe(*space.grid.centres(fluid).T)

    def expected(self, coefficients: Floats) -> Floats:
        """(n, modes) to (n, channels): the estimate at each sensor, or else the regression."""
        expected = coefficients @ self._model.weights.T + self._model.bias
        for name, values in self._quantities.named(self._at_sensors(coefficients)).items():
            reads = np.array([channel.quantity == name for channel in self.layout])
            expected = np.where(reads & np.isfinite(values), values, expected)
        return expected

    def compare(self, stretch: Excerpt, t: Floats, values: Floats) -> Comparison:
        """For readings (n, channels), of which there is at least one row."""
        lateness, slack = delays(self.layout), 0.01 * stretch.spacing
        first = max(int(np.searchsorted(stretch.t, t.min() - lateness.max())) - 4, 0)
        knots, at = stretch.t[first:], t[:, None] - lateness
        cubic = make_interp_spline(knots, self.expected(stretch.coefficients[first:]), min(len(knots) - 1, 3))
        expected = np.empty_like(at)
        for late in np.unique(lateness):
            expected[:, lateness == late] = cubic(t - late)[:, lateness == late]
        within = (knots[0] - slack <= at) & (at <= knots[-1] + slack)
        return Comparison(at, np.where(within, values.astype(float), np.nan), expected)

    def likely_error(self, used: Bools) -> LikelyError:
        """What the `used` channels leave."""
        weights, prior = self._model.weights[used].astype(np.float64), self._model.variances
        seen = weights**2 @ prior
        noise = _UNHELD * (seen + _LEAST_SEEN * seen.sum() / max(len(seen), 1)) + 1e-60
        scaled = weights * np.sqrt(prior / noise[:, None])
        left = np.linalg.inv(np.eye(len(prior)) + scaled.T @ scaled) * np.sqrt(np.outer(prior, prior))
        means = deviations_at(self._at_cells, left.astype(np.float32)).mean(0)
        bound = means[scored_fields(self._quantities.space.fields)].mean()
        return LikelyError(self._quantities, (left / bound**2).astype(np.float32), means / bound)
