"""The flow at chosen points for a control loop in the caller's own process (docs/estimator.md)."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vrflow.data.flow_space import FlowSpace
from vrflow.data.layout import check_layout, read_layout
from vrflow.data.scene_file import load_scene
from vrflow.errors import InputError
from vrflow.fields import Floats, Grid, channel_at
from vrflow.pipeline.estimate import Estimate, Fault
from vrflow.pipeline.pipeline import Pipeline
from vrflow.pipeline.time_units import StampLimit
from vrflow.protocol.requests import unknown_channels
from vrflow.protocol.timeline import interpolate
from vrflow.protocol.updates import HEALTH


@dataclass(frozen=True, eq=False)
class FlowState:
    """The flow at the time `t`, in SI units. Later readings leave it as it is."""

    t: float
    probes: dict[str, Floats]  # (points,) for each field
    coefficients: Floats  # (modes,)
    error: float  # the field's mean absolute error stays below this 9 times in 10
    outside: bool
    left_out: dict[str, str]  # by channel: "dead", "stuck" or "spiking"
    faults: dict[str, Fault]  # by channel: those found, and corrected for


class Estimator:
    """Readings in and the flow out, at once, on the calling thread. For one thread at a time.

    `probes` are (x, y), or (x, y, z), in the scene's metres. The other options are those of `vrflow serve`.
    """

    def __init__(
        self,
        scene: str | Path,
        probes: ArrayLike = (),
        *,
        model: str | None = None,
        sensors: str | Path | None = None,
        device: str = "cpu",
    ) -> None:
        moved = read_layout(Path(sensors)) if sensors else None
        self._pipeline = pipeline = Pipeline(load_scene(scene), model, device, layout=moved)
        spec, self.grid = pipeline.spec, pipeline.grid
        if sensors:
            check_layout(pipeline.layout, self.grid, Path(sensors))
        self.channels = [channel.name for channel in pipeline.layout]
        self.units = {field.name: field.units for field in spec.fields}
        self.horizon = spec.timing.horizon if spec.validation.get("forecasts", True) else 0.0
        self._columns = {name: column for column, name in enumerate(self.channels)}
        self._timing, self._limit = spec.timing, StampLimit(spec.timing)
        self._probe = FlowSpace.of(spec, pipeline.basis).probe(*_in_the_fluid(probes, self.grid).T)
        self._newest = -math.inf

    def update(self, t: float, values: Any, ahead: float = 0.0) -> FlowState | None:
        """Take one reading, and give the flow `ahead` seconds after `t`, as `at` does.

        `values` has one for each of `channels`, or any of them by name. None or NaN is missing.
        """
        self._check_ahead(ahead)
        if isinstance(values, Mapping):
            if not values.keys() <= self._columns.keys():
                unknown = [name for name in values if name not in self._columns]
                raise InputError(unknown_channels(unknown, self._columns))
            values = [values.get(name) for name in self.channels]
        self.add([t], [values])
        return self.at(t + ahead)

    def add(self, t: ArrayLike, values: ArrayLike) -> None:
        """Take readings, (n,) and (n, channels), and run no model. If any is refused, none is taken."""
        try:
            times, rows = np.asarray(t, np.float64), np.asarray(values, np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"readings' times and values must be numbers: {error}") from None
        stamps, timing = times.ravel().tolist(), self._timing
        for stamp in stamps:
            if not abs(stamp) < self._limit.largest:
                finite = math.isfinite(stamp)
                raise InputError(self._limit.fault(stamp) if finite else f"a reading's time is {stamp}")
        newest = max(stamps, default=self._newest)
        if newest < self._newest - timing.history - timing.horizon:
            raise InputError(
                f"a reading at {newest:g} s is too old to use after one at {self._newest:g} s; "
                "call reset() when the clock restarts"
            )
        self._pipeline.ingest_many(times, rows)
        self._newest = max(self._newest, newest)

    def at(self, t: float) -> FlowState | None:
        """The flow at `t`, or None if no usable reading is within the horizon before it."""
        estimate, spacing = self._pipeline.estimate(), self._timing.knot_spacing
        if estimate is None or t - estimate.t > self._timing.horizon + 0.01 * spacing:
            return None
        if t == estimate.t:
            coefficients, error = estimate.coefficients[1], estimate.error[1]
        elif t >= estimate.knot_times[0]:
            coefficients = interpolate(estimate.knot_times, estimate.coefficients, t)[1]
            error = np.interp(t, estimate.knot_times, estimate.error)
        else:
            coefficients, error = self._pipeline.coefficients_at(t), math.nan
        return self._state(t, coefficients, float(error), estimate)

    def fields(self, state: FlowState) -> dict[str, Floats]:
        """Each field on `grid`. It reads the whole basis, which takes far longer."""
        return dict(zip(self.units, self._pipeline.expand(state.coefficients), strict=True))

    def reset(self) -> None:
        """Forget every reading."""
        self._pipeline.reset()
        self._newest = -math.inf

    def _check_ahead(self, ahead: float) -> None:
        if ahead > 0 and not self.horizon:
            raise InputError("this scene has no forecast, since its training data could not support one")
        self._pipeline.check_lead(ahead)

    def _state(self, t: float, coefficients: Floats, error: float, estimate: Estimate) -> FlowState:
        names, health = self.channels, estimate.health
        return FlowState(
            t,
            dict(zip(self.units, self._probe(coefficients).T, strict=True)),
            coefficients,
            error,
            estimate.outside,
            {names[c]: HEALTH[health[c]] for c in health.nonzero()[0].tolist()},
            {names[c]: fault for c, fault in estimate.faults.items()},
        )


def _in_the_fluid(probes: ArrayLike, grid: Grid) -> Floats:
    """(points, axes). A point that is elsewhere would read a plausible, wrong value."""
    try:
        points = np.asarray(probes, np.float64)
    except (TypeError, ValueError):
        points = np.empty(1)
    axes = len(grid.axes)
    if points.size and points.shape[1:] != (axes,):
        raise InputError(
            f"the probes must be a list of {'(x, y) pairs' if axes == 2 else '(x, y, z) triples'}"
        )
    points = points.reshape(-1, axes)
    check_layout(tuple(channel_at(str(i), at, "") for i, at in enumerate(points.tolist())), grid, "probes")
    return points
