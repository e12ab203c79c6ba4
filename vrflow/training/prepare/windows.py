"""Batches of sensor windows, spoiled in the ways that real readings are."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from vrflow.data.scene_file import Timing
from vrflow.fields import Floats, Layout, sensor_of_channel
from vrflow.pipeline.ring import LONGEST_WAIT, ReadingRing
from vrflow.training.prepare.probes import Log, usual_step
from vrflow.training.prepare.reduction import Series
from vrflow.training.prepare.textures import known_mean

_USUAL_LOSS = 0.7  # the most, as a share of the sensors
_FEW_LEFT, _FEW_LEFT_SHARE = 3, 0.12  # so many sensors or fewer are left, in this share of the losses
_LARGEST_NOISE = 0.25  # of each reading
_LARGEST_HISS = 0.7  # noise that is added whatever the reading, as a share of the spread
_SNAPSHOT_SHARE = 0.75
_MOST_TRACED = 400  # readings


def channel_spread(readings: Tensor) -> Tensor:
    """The standard deviation of each column's known values."""
    return known_mean((readings - known_mean(readings)).square_()).sqrt()


def _buffered(series: Series, timing: Timing, logs: Sequence[Log]) -> Floats:
    """What the ring buffer holds at each row: all of it from `logs`, and with none its memory alone."""
    ring, t = ReadingRing(timing, series.readings.shape[1]), series.t.numpy()
    kept = len(timing.ages) if logs else timing.memory
    windows = np.empty((len(t), kept, series.readings.shape[1]), np.float32)
    for index, rows in enumerate(series.segments() if kept else ()):
        log: Log = logs[index] if logs else (t[rows], series.readings[rows].cpu().numpy())
        windows[rows] = ring.windows_at(*log, t[rows])[:, :kept]
    return windows


def _noise_mix(timing: Timing, step: float) -> Floats:
    """(rows, rows): turns independent noise into that of windows of readings `step` apart."""
    coarser = max(1, timing.history / step / _MOST_TRACED)
    count = math.ceil(timing.history / step / coarser) + 2
    t = step * coarser * np.arange(count)
    shares = np.nan_to_num(ReadingRing(timing, count).windows_at(t, np.eye(count), t[-1:])[0])
    shares[: timing.memory] /= coarser**0.5
    energies, axes = np.linalg.eigh(shares @ shares.T)
    return axes * np.sqrt(energies.clip(0))


class Windows:
    """Draws from a series on its own device, with fixed shapes and no read-back."""

    def __init__(
        self,
        series: Series,
        timing: Timing,
        layout: Layout,
        lead_ins: Sequence[int] = (),
        logs: Sequence[Log] = (),
    ) -> None:
        """With `lead_ins`, only each segment's later snapshots are scored. With `logs`, one for each segment,
        the windows are those that the ring buffer makes of them; without, the rows are the readings."""
        self.series, self.device = series, series.readings.device
        segments, measured = series.segments(), series.measured.numpy()
        scored = [s.start + np.flatnonzero(measured[s])[n:] for s, n in zip(segments, lead_ins, strict=False)]
        self.scored = self._tensor(np.concatenate(scored) if lead_ins else np.arange(len(measured)))
        self._buffered = self._tensor(_buffered(series, timing, logs))
        self._logged, self._memory = bool(logs), timing.memory
        self._ages = self._tensor(timing.ages / (timing.ages.max() or 1))[:, None]  # the oldest is exactly 1
        steps = torch.cat([series.t[rows].diff() for rows in segments])
        step = usual_step(logs[0]) if logs else float(steps.median().nan_to_num(timing.frame_spacing))
        self._rows_a_span = timing.memory_spacing / step
        self._noise_mix = self._tensor(_noise_mix(timing, step))
        self.noise_sizes = self._noise_mix.norm(dim=1)  # (rows,) what is left of a reading's noise
        lags, bounds, times = [], [], []
        frame_lags = np.arange(timing.frames - 1, -1, -1) * timing.frame_spacing
        wait = LONGEST_WAIT * timing.frame_spacing
        for rows in series.segments():
            t = series.t[rows].numpy() - float(series.t[rows.start])
            index, slack = np.arange(len(t)), 1e-6 * timing.frame_spacing
            lags.append(index[:, None] - np.interp(t[:, None] - frame_lags + slack, t, index, left=-1e6))
            reach = (-timing.window - slack, wait + slack, timing.horizon + wait + slack)
            first, near, far = (np.searchsorted(t, t + offset) for offset in reach)
            bounds.append(rows.start + np.stack([0 * index, first, near - 1, far - 1], 1))
            times.append(t / timing.window)
        self._lags = self._tensor(np.concatenate(lags).round(4)).float().clamp(min=0)  # in rows
        self._start, self._first, self._near, self._far = self._tensor(np.concatenate(bounds)).T
        self._times = self._tensor(np.concatenate(times))
        self._sensor = self._tensor(sensor_of_channel(layout))
        self._sensors = int(self._sensor.max()) + 1
        self._coarsest = max(1, int(self._lags[self._lags[:, -2] < 1e5, -2].median().nan_to_num(1)))
        self._spread = channel_spread(series.readings).nan_to_num()
        # Like sensors have like noise, however quiet the place of one is.
        alike = self._tensor(np.equal.outer(*[[channel.quantity for channel in layout]] * 2)).float()
        self._hiss = alike @ self._spread / alike.sum(1)
        # Rows where the flow changes quickly are harder, and are drawn more often.
        change = series.coefficients.diff(dim=0, prepend=series.coefficients[:1]).norm(dim=1)
        sample = change[:: 1 + (len(change) >> 24)]  # the most that `quantile` takes
        weights = change.clamp(max=float(sample.quantile(0.95))) + 0.3 * change.mean()
        self._snapshots = self._tensor(np.flatnonzero(measured))
        self._cumulative = (weights.double().cumsum(0) / weights.double().sum()).float()

    def __len__(self) -> int:
        return len(self._times)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def _random(self, *shape: int) -> Tensor:
        return torch.rand(shape, device=self.device)

    def draw_rows(self, count: int) -> Tensor:
        return torch.searchsorted(self._cumulative, self._random(count)).clamp(max=len(self) - 1)

    def draw_mostly_snapshots(self, count: int) -> Tensor:
        """As `draw_rows`, but fewer of the rows that were only estimated between snapshots."""
        if len(self._snapshots) == len(self):
            return self.draw_rows(count)
        chosen = torch.randint(len(self._snapshots), (int(_SNAPSHOT_SHARE * count),), device=self.device)
        return torch.cat([self._snapshots[chosen], self.draw_rows(count - len(chosen))])

    def spread_rows(self, count: int) -> Tensor:
        return self.scored[torch.linspace(0, len(self.scored) - 1, count).round().long()]

    def rows_in_window(self, rows: Tensor, count: int) -> Tensor:
        return self._between(self._first[rows], self._near[rows], count)

    def rows_ahead(self, rows: Tensor, count: int) -> Tensor:
        return self._between(torch.minimum(rows + 1, self._far[rows]), self._far[rows], count)

    def _between(self, low: Tensor, high: Tensor, count: int) -> Tensor:
        """(n, count) rows from `low` to `high`, one from each equal part."""
        shares = (self._random(len(low), count) + torch.arange(count, device=self.device)) / count
        return torch.minimum(low[:, None] + (shares * (high - low + 1)[:, None]).long(), high[:, None])

    def times(self, rows: Tensor, targets: Tensor) -> Tensor:
        """How many windows each of `targets` (n, count) lies after its row."""
        return (self._times[targets] - self._times[rows, None]).float()

    def clean(self, rows: Tensor, strides: Tensor | int = 1) -> Tensor:
        """(n, rows, channels) as the ring buffer gives it when every `strides`-th row is read.

        A log is always read at its own rate.
        """
        if self._logged:
            return self._buffered[rows]
        position = self._lags[rows] / strides
        later, earlier = (rows[:, None] - (p * strides).long() for p in (position.floor(), position.ceil()))
        readings = self.series.readings
        window = readings[later.clamp(min=0)].lerp(
            readings[earlier.clamp(min=0)], position.frac().unsqueeze(-1)
        )
        window = window.masked_fill((earlier < self._start[rows, None]).unsqueeze(-1), math.nan)
        return torch.cat([self._remembered(rows, strides), window], 1) if self._memory else window

    def _remembered(self, rows: Tensor, strides: Tensor | int) -> Tensor:
        """Lines between sparser readings cut the corners, in proportion to the curvature."""
        memory = self._buffered[rows]
        if isinstance(strides, int):
            return memory
        bend = memory.diff(2, 1).nan_to_num()
        bend = torch.cat([bend[:, :1], bend, bend[:, -1:]], 1)
        return memory + bend * ((strides**2 - 1) / (12 * self._rows_a_span**2)).unsqueeze(-1)

    def noise_like(self, window: Tensor) -> Tensor:
        """What noise of size 1 on every reading becomes in windows."""
        white = torch.randn_like(window)
        return (self._noise_mix @ white).float() if self._memory else white

    def with_losses(self, rows: Tensor) -> Tensor:
        return self.clean(rows).masked_fill(self._lost(len(rows))[..., self._sensor], math.nan)

    def _lost(self, n: int) -> Tensor:
        """(n, 1, sensors). One is always left, since nothing is served without any."""
        luck = self._random(n, 1, self._sensors)
        few = 1 - _FEW_LEFT / self._sensors * self._random(n, 1, 1)
        share = _USUAL_LOSS * self._random(n, 1, 1)
        share = torch.where(self._random(n, 1, 1) < _FEW_LEFT_SHARE, few, share)
        return luck < torch.minimum(share, luck.amax(-1, keepdim=True))

    def with_noise(self, rows: Tensor) -> Tensor:
        window = self.clean(rows)
        noise = _LARGEST_NOISE * window.abs()
        noise = torch.where(self._random(len(rows), 1, 1) < 0.5, noise, _LARGEST_HISS * self._hiss)
        return window + noise * self._random(len(rows), 1, 1) * self.noise_like(window)

    def spoiled(self, rows: Tensor) -> Tensor:
        """Each fault strikes a share of the windows, so that about a third of them stay clean."""
        n = len(rows)

        def sometimes(chance: float, largest: float = 1.0) -> Tensor:
            return (self._random(n, 1, 1) < chance) * (largest * self._random(n, 1, 1))

        strides = (
            1 + (sometimes(0.45) ** 2 * self._coarsest + 0.999).long().clamp(max=self._coarsest - 1)[:, 0]
        )
        window = self.clean(rows, strides)
        frames = window.shape[1]
        noise = sometimes(0.2, _LARGEST_NOISE) * window.abs() + sometimes(0.25, _LARGEST_HISS) * self._hiss
        if self._sensors > 2:  # with fewer, no network could tell which one is wrong
            window = self._break_one_sensor(window, sometimes(0.1) > 0)
        window = torch.addcmul(window, noise, self.noise_like(window))
        lost = self._lost(n) & (sometimes(0.33) > 0)
        gaps = self._random(n, frames, self._sensors) < sometimes(0.05, 0.4)
        skipped = self._random(n, frames, 1) < sometimes(0.04)
        skipped[:, -1] = False
        skipped |= self._ages > 1 - sometimes(0.08)  # the readings have just begun
        single = self._random(n, 1, len(self._sensor)) < sometimes(0.08, 0.2)
        return window.masked_fill((lost | gaps | skipped)[..., self._sensor] | single, math.nan)

    def _break_one_sensor(self, window: Tensor, strike: Tensor) -> Tensor:
        """From some frame on, one sensor sticks or throws spikes."""
        n, frames, _ = window.shape
        chosen = strike & (self._sensor == (self._random(n, 1, 1) * self._sensors).long())
        onset = (self._random(n, 1, 1) * frames).long()
        since = self._ages <= self._ages[onset[..., 0]]
        held = window.gather(1, (onset - 1).clamp(min=0).expand(-1, 1, window.shape[2]))
        spikes = 6 * self._random(n, 1, 1) * self._spread.amax() * torch.randn_like(window)
        spiking = window + spikes.clamp(-30 * self._spread, 30 * self._spread) * (
            self._random(n, frames, 1) < 0.6
        )
        return torch.where(chosen & since, torch.where(self._random(n, 1, 1) < 0.5, held, spiking), window)
