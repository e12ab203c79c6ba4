"""Whether a wake has settled, and its mean flow once it has. Positions are in the grid's own metres."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vrflow.errors import InputError
from vrflow.fields import Floats
from vrflow.scenes.lesson.history import History
from vrflow.scenes.sampling import Flow, FlowSpace, Probe
from vrflow.solvers.settings import InflowSettings

U, V, W = range(3)
_STEADY = 0.04  # the most that the quarters of the watched time may differ in their mean wind, as a share
_STEADY_DEGREES = 1.0
_SHEDDING = 0.05  # the least swing of v behind the body, as a share of the wind
_INLET_POINTS = 200


@dataclass(frozen=True, eq=False)
class Survey:
    speed: float
    angle_degrees: float
    frequency: float
    mean: Floats  # coefficients, over whole shedding periods


class Wake:
    """`length` is the body's, and `street` a point that its vortices pass."""

    lengths_watched: float  # how far the wind travels in about three shedding periods

    def __init__(
        self, model: FlowSpace, inflow: InflowSettings, length: float, street: Sequence[float]
    ) -> None:
        self.model, self.length, self.winds = model, length, (inflow.low, inflow.high)
        self._turns = bool(inflow.max_angle_degrees)
        interval = length / inflow.high / 4
        capacity = math.ceil(1.25 * self.lengths_watched * length / inflow.low / interval)
        self.history = History(model.basis.shape[0], interval, capacity)
        first = np.arange(0, model.grid.mask.size, len(model.grid.x))
        inlet = model.probe(*model.grid.centres(first[:: math.ceil(len(first) / _INLET_POINTS)]).T)
        self._inlet = Probe(inlet.modes.mean(1, keepdims=True), inlet.offsets.mean(0, keepdims=True))
        self._street = model.probe(*street)

    def follow(self, flow: Flow | None) -> None:
        """Call on every tick, with None while the flow is stale."""
        self.history.follow(flow)

    def speed(self) -> float:
        """The wind now, as the last few estimates have it."""
        return float(self.history.read(self._inlet, 8)[:, 0, U].mean())

    def samples_watched(self) -> int:
        duration = self.lengths_watched * self.length / max(self.speed(), 0.8 * self.winds[0])
        return min(round(duration / self.history.interval), self.history.capacity)

    def survey(self) -> Survey:
        """Raises an `InputError` that tells the trainee what to wait for."""
        if not len(self.history):
            raise InputError(
                "The readings have stopped, so nothing can be marked. Answer when they are back."
            )
        count = self.samples_watched()
        winds, sideways = self.history.read(self._inlet, count)[:, 0, [U, V]].T
        angles = np.degrees(np.arctan2(sideways, winds)) * self._turns
        if len(winds) < count or _spread(winds) > _STEADY * winds.mean() or _spread(angles) > _STEADY_DEGREES:
            raise InputError("The wake has not settled. Hold the wind for three sheddings, then answer.")
        sway = self.history.read(self._street, count)[:, 0, V]
        rises = _rising_crossings(sway - sway.mean(), _SHEDDING * winds.mean())
        if len(rises) < 2:
            raise InputError("The wake is not shedding. Turn the wind up.")
        period = float(np.diff(rises).mean())
        span = period * (count // period)
        mean = self.history.mean(np.clip(span - np.arange(count)[::-1], 0, 1) / span)
        return Survey(float(winds.mean()), float(angles.mean()), 1 / (period * self.history.interval), mean)


def first_rise(values: Floats, positions: Floats) -> float | None:
    """Where they rise through zero after their deepest dip, so that a ripple by a wall does not mislead."""
    start = int(values.argmin())
    rises = _rising_crossings(values[start:], 0.0)
    if not rises:
        return None
    return float(np.interp(start + rises[0], np.arange(len(positions)), positions))


def _spread(winds: Floats) -> float:
    """Between the means of the quarters: single samples jitter at a low wind, or with few sensors."""
    return float(np.ptp(winds[len(winds) % 4 :].reshape(4, -1).mean(1)))


def _rising_crossings(signal: Floats, margin: float) -> list[float]:
    """The fractional indices at which `signal` rises through zero, each after a dip below `-margin`."""
    rises, armed = [], False
    values = signal.tolist()
    for index, value in enumerate(values):
        if armed and value >= 0:
            rises.append(index - value / (value - values[index - 1]))
        armed = value < 0 and (armed or value < -margin)
    return rises
