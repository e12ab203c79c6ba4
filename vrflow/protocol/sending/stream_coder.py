"""One stream on the server: its knots, quantised within the bound, and the textures made from its fields."""

from dataclasses import dataclass, field

import numpy as np

from vrflow.codec import knots
from vrflow.codec.basis import Basis
from vrflow.codec.bounds import knot_step, texture_bounds, to_texture
from vrflow.codec.integers import Ints
from vrflow.codec.residual import resample, resample_fluid
from vrflow.codec.texture import encode_texture
from vrflow.errors import InputError
from vrflow.fields import Bools, Floats
from vrflow.protocol.layers import Stream, floats
from vrflow.protocol.sending.published import PublishedKnots
from vrflow.protocol.timeline import interpolate
from vrflow.protocol.updates import MAX_KNOTS, Texture

_LONE_SPACING = 1 / 16  # of the true one, so that no client draws a cubic from one lone knot to the next


@dataclass(frozen=True, eq=False)
class Forecast:
    """Knots that all hold the bound. Asked for the same part twice, it gives the same object."""

    stream: str
    times: Floats
    spacing: float
    coefficients: Floats  # (knots, modes), as the pipeline gave them
    error: Floats | None
    step: float
    integers: Ints
    _parts: dict[tuple[int, int, float], PublishedKnots] = field(default_factory=dict)

    def count_until(self, t: float) -> int:
        """How many are used by pictures up to that time. A cubic leans on four, two of them after it."""
        return int(min(max((t - float(self.times[0])) / self.spacing + 3, 4), len(self.times)))

    def until(self, t: float) -> PublishedKnots:
        return self._part(0, self.count_until(t), self.spacing)

    def lone(self, t: float) -> PublishedKnots:
        """The last at or before that time, or else the first."""
        knot = max(int(self.times.searchsorted(t, "right")) - 1, 0)
        return self._part(knot, knot + 1, _LONE_SPACING * self.spacing)

    def _part(self, first: int, stop: int, spacing: float) -> PublishedKnots:
        if (key := (first, stop, spacing)) not in self._parts:
            start, error = (
                float(self.times[first]),
                b"" if self.error is None else floats(self.error[first:stop]),
            )
            self._parts[key] = PublishedKnots(
                self.stream, start, spacing, error, self.step, self.integers[first:stop]
            )
        return self._parts[key]


@dataclass(frozen=True, eq=False)
class Snapshot:
    t: float
    fields: Floats  # (fields, *shape) in SI units
    mask: Bools | None
    error: float | None
    forecast: Forecast | None  # the one that a residual is taken against


class StreamCoder:
    """It changes no state, so the slow methods, which make textures, may run on any thread.

    If the basis is a lighter copy of the model's, a knot c has sqrt(c @ loss @ c) added to its error.
    """

    def __init__(self, stream: Stream, basis: Basis | None, loss: Floats | None = None) -> None:
        self.stream, self.basis, self._loss = stream, basis, loss
        self._bounds = texture_bounds(stream.fields, stream.bound)
        self._step = knot_step(basis, stream.fields, stream.bound) if basis else 0.0

    def forecast(
        self, times: Floats, coefficients: Floats, error: Floats | None, spacing: float | None
    ) -> Forecast:
        count = len(times)
        if coefficients.shape != (count, self.stream.modes) or not (self.basis and 0 < count <= MAX_KNOTS):
            raise InputError(
                f"the stream {self.stream.name} takes 1 to {MAX_KNOTS} knots of {self.stream.modes} modes, "
                f"not {coefficients.shape} at {count} times"
            )
        spacing = float(times[-1] - times[0]) / (count - 1) if count > 1 else spacing
        if not spacing or not np.abs(times - times[0] - spacing * np.arange(count)).max() <= 0.01 * spacing:
            raise InputError(
                f"the knots of {self.stream.name} need evenly rising times, or one and a spacing"
            )
        integers = knots.quantise(coefficients, self._step, bytes(count))
        if error is not None and self._loss is not None:
            error = error + np.sqrt(np.abs(np.vecdot(coefficients @ self._loss, coefficients)))
        return Forecast(self.stream.name, times, spacing, coefficients.copy(), error, self._step, integers)

    def texture(self, snapshot: Snapshot, plain: bool) -> Texture:
        """The whole snapshot or, unless `plain`, what its forecast's knots leave of it."""
        target = to_texture(snapshot.fields, self.stream.fields)
        mask = snapshot.mask
        if self.stream.is_volume and target.shape[1:] != self.stream.shape:  # only a plane may be finer
            known = np.logical_and(np.isfinite(target).all(0), True if mask is None else mask)
            target, mask = resample_fluid(target, known, self.stream.shape)
        if mask is None:
            fluid = self.basis.mask if self.basis else np.ones(target.shape[1:], bool)
            mask = resample(fluid.astype(np.float32), target.shape[1:]) >= 0.5
        base = None
        if self.basis and snapshot.forecast and not plain:
            sent = (snapshot.forecast.integers * self._step).astype(np.float32)
            _, coefficients = interpolate(snapshot.forecast.times, sent, snapshot.t)
            base = resample(self.basis.expand(coefficients), target.shape)
        data = encode_texture(target, self._bounds, mask & np.isfinite(target).all(0), base)
        return Texture(stream=self.stream.name, t=snapshot.t, error=snapshot.error, data=data)

    def expanded(self, forecast: Forecast, t: float) -> Texture:
        """The forecast at `t` as a plain texture."""
        assert self.basis is not None
        t, coefficients = interpolate(forecast.times, forecast.coefficients, t)
        error = None if forecast.error is None else float(np.interp(t, forecast.times, forecast.error))
        data = encode_texture(self.basis.expand(coefficients), self._bounds, self.basis.mask)
        return Texture(stream=self.stream.name, t=t, error=error, data=data)
