"""The flow between slow snapshots, from a faster log, so that a model can learn at the log's own rate.

A smoother learns each snapshot from the readings before and after it. Seeing both sides, it knows more
than any served model can, so its estimates at the log's other times are fit to learn from.
"""

import itertools
from collections.abc import Sequence

import numpy as np
import torch
from scipy.interpolate import CubicSpline
from scipy.signal import welch
from torch import Tensor

from vrflow.data.scene_file import Timing
from vrflow.fields import Floats
from vrflow.pipeline.ring import ReadingRing
from vrflow.training.prepare.probes import Log, usual_step
from vrflow.training.prepare.reduction import Series
from vrflow.training.prepare.textures import known_mean

_ROWS_A_PERIOD, _SPANS_A_PERIOD = 24, 6
_FEWEST_FOR_A_CUBIC = 4  # snapshots to a period
_MOST_ROWS = 60_000
_MOST_INPUTS, _MOST_SPANS = 2048, 48
_MOST_TUNED, _MOST_KNOWN = 500, 3000  # snapshots; the cost grows as their cube
_TAPERS = (1.5, 3, 6, 12)  # in spans
_REACHES = (0.35, 0.7, 1.4, 2.8, 11)  # of the kernel, in typical distances; the last is nearly linear
_PENALTIES = 10.0 ** np.arange(-7, 1.1, 0.5)
_BLOCK = 2048
_MOST_SAMPLES = 1 << 17


def period_of(log: Log) -> float:
    """Of the typical motion that stands above the log's noise, in seconds."""
    (t, values), step = log, usual_step(log)
    step *= 1 + len(t) // (8 * _MOST_SAMPLES)
    even = t[0] + step * np.arange(min(_MOST_SAMPLES, int((t[-1] - t[0]) / step) + 1))
    total = np.zeros(1)
    for column in values.T[:: 1 + values.shape[1] // 64]:
        known = np.isfinite(column)
        frequency, power = welch(np.interp(even, t[known], column[known]), 1 / step, nperseg=len(even) // 4)
        total = total + power / (power.sum() or 1)
    # Weighted by frequency, so that slow drift does not count.
    above = np.cumsum((total - 3 * np.median(total)).clip(0) * frequency)
    return float(1 / frequency[max(2, int(np.searchsorted(above, above[-1] / 2)))])


class Smoother:
    """Kernel regression. Leaving each snapshot out in turn chooses its settings, mode by mode."""

    def __init__(self, series: Series, logs: Sequence[Log], period: float) -> None:
        """`logs` has one for each segment of `series`."""
        span = max(usual_step(logs[0]), period / _SPANS_A_PERIOD)
        spans = int(np.clip(_MOST_INPUTS // series.readings.shape[1], 4, _MOST_SPANS))
        self._timing = Timing(1, 2 * span, span, span, 0, spans, span)
        stride = 1 + len(series.t) // _MOST_KNOWN
        segments = list(zip(series.segments(), logs, strict=True))
        inputs = torch.cat([self._around(log, series.t[rows][::stride].numpy()) for rows, log in segments])
        targets = torch.cat([series.coefficients[rows][::stride] for rows, _ in segments]).double().cpu()
        self._centre, self._level = known_mean(inputs.flatten(0, 1)), targets.mean(0)
        self._spread = known_mean((inputs - self._centre).square().flatten(0, 1)).sqrt()
        targets, few = targets - self._level, slice(None, None, 1 + len(inputs) // _MOST_TUNED)
        offsets = (torch.arange(spans) - (spans - 1) / 2)[:, None]
        tapers = [torch.exp(-0.5 * (offsets / width) ** 2) for width in _TAPERS]
        self._taper = min(tapers, key=lambda taper: self._fit(inputs[few], targets[few], taper))
        self.error = self._fit(inputs, targets, self._taper)  # root-mean-square, on a snapshot left out

    def _around(self, log: Log, times: Floats) -> Tensor:
        ring = ReadingRing(self._timing, log[1].shape[1])
        return torch.from_numpy(ring.windows_at(*log, times + self._timing.history / 2)[:, :-1])

    def _points(self, inputs: Tensor, taper: Tensor) -> Tensor:
        return ((inputs - self._centre) / self._spread * taper).nan_to_num(0, 0, 0).flatten(1).double()

    def _fit(self, inputs: Tensor, targets: Tensor, taper: Tensor) -> float:
        self._known = self._points(inputs, taper)
        squares = torch.cdist(self._known, self._known).square()
        self._typical = float(squares.mean()) or 1.0
        least = targets.square().mean(0)
        self._weights = targets.new_zeros(len(_REACHES), *targets.shape)
        for index, kernel in enumerate(self._kernels(squares)):
            energies, axes = torch.linalg.eigh(kernel)
            turned = axes.T @ targets
            for penalty in _PENALTIES:
                weights = axes @ (turned / (energies + penalty)[:, None])
                missed = (weights / (axes.square() @ (1 / (energies + penalty)))[:, None]).square().mean(0)
                better, least = missed < least, torch.minimum(missed, least)
                self._weights[..., better] = 0
                self._weights[index][:, better] = weights[:, better]
        return float(least.sum().sqrt())

    def _kernels(self, squares: Tensor) -> list[Tensor]:
        return [torch.exp(-squares / (self._typical * reach**2)) for reach in _REACHES]

    def __call__(self, log: Log, times: Floats) -> tuple[Tensor, Tensor]:
        """The coefficients at `times`, and the share of the readings around each that were there."""
        found, present = [], []
        for block in np.array_split(times, 1 + len(times) // _BLOCK):
            inputs = self._around(log, block)
            kernels = self._kernels(torch.cdist(self._points(inputs, self._taper), self._known).square())
            found.append(self._level + sum(map(torch.matmul, kernels, self._weights)))
            present.append((inputs.isfinite() * self._taper).sum((1, 2)))
        return torch.cat(found).float(), torch.cat(present) / torch.cat(present).max()


class Filler:
    """Adds rows between a series's snapshots: from the smoother or, where they are close, by a cubic."""

    def __init__(self, training: Series, logs: Sequence[Log], step: float, period: float) -> None:
        self._step, self._smoother = step, Smoother(training, logs, period)
        self._cubic_error = _cubic_error(training, period)

    @classmethod
    def for_series(cls, training: Series, logs: Sequence[Log]) -> "Filler | None":
        """None where the log is hardly faster than the snapshots, or they are close enough as they are."""
        longest = max(logs, key=lambda log: len(log[0]))
        apart = float(torch.cat([training.t[rows].diff() for rows in training.segments()]).median())
        if (step := usual_step(longest)) > apart / 1.5 or len(longest[0]) < 64:
            return None
        period = period_of(longest)
        step *= max(
            1, round(period / _ROWS_A_PERIOD / step), np.ceil(apart * len(training.t) / _MOST_ROWS / step)
        )
        return cls(training, logs, step, period) if step <= apart / 1.5 else None

    def __call__(self, series: Series, logs: Sequence[Log]) -> Series:
        parts = [self._segment(series, rows, log) for rows, log in zip(series.segments(), logs, strict=True)]
        t, segment, coefficients, truncation, readings, measured = map(torch.cat, zip(*parts, strict=True))
        return Series(t, segment, coefficients, truncation, readings, series.extremes, measured)

    def _segment(self, series: Series, rows: slice, log: Log) -> list[Tensor]:
        """Each gap is cut evenly, so that the snapshots are among the rows."""
        shots, known = series.t[rows].numpy(), series.coefficients[rows]
        cuts = [
            np.linspace(a, b, max(1, round((b - a) / self._step)) + 1)[:-1]
            for a, b in itertools.pairwise(shots)
        ]
        t = np.concatenate([*cuts, shots[-1:]])
        measured = torch.from_numpy(np.isin(t, shots))
        found, present = self._smoother(log, t)
        if self._cubic_error < self._smoother.error and len(shots) > 3:
            found = torch.from_numpy(CubicSpline(shots, known.cpu().numpy())(t)).float()
        found = found.to(known)
        truncation = known.new_full((len(t),), min(self._cubic_error, self._smoother.error))
        truncation = truncation.hypot(series.truncation[rows].mean())
        now = ReadingRing(Timing(1, 2 * self._step, self._step, self._step, 0), log[1].shape[1])
        readings = torch.from_numpy(now.windows_at(*log, t)[:, 0]).to(known)
        for filled, true in (
            (found, known),
            (truncation, series.truncation[rows]),
            (readings, series.readings[rows]),
        ):
            filled[measured] = true
        kept = measured | (present > 0.8)
        columns = torch.from_numpy(t), series.segment[rows.start].expand(len(t)), found, truncation, readings
        return [column[kept] for column in (*columns, measured)]


def _cubic_error(series: Series, period: float) -> float:
    """Of a cubic through the snapshots, from that through every other one. Infinite unless that is good.

    Snapshots about a `period` apart lie on a smooth curve too, but the flow between them does not.
    """
    misses = []
    for rows in series.segments():
        t, known = series.t[rows].numpy(), series.coefficients[rows].cpu().numpy()
        if len(t) > 8 and np.median(np.diff(t)) < period / _FEWEST_FOR_A_CUBIC:
            misses.append(CubicSpline(t[::2], known[::2])(t[1:-1:2]) - known[1:-1:2])
    error = float(np.sqrt(np.square(np.concatenate(misses)).sum(1).mean())) if misses else np.inf
    return error / 4 if error < 0.3 * float(series.coefficients.std(0).norm()) else np.inf
