"""A rig's readings, and the windows that the pipeline makes of them round its snapshots."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vrflow.data.dataset import Dataset, Run
from vrflow.data.logs import read_log
from vrflow.data.logs.order import stretches
from vrflow.data.logs.virtual import VirtualSensors
from vrflow.data.scene_file import LONGEST_GAP, Timing
from vrflow.errors import InputError
from vrflow.fields import Floats, Layout, conversions, delays, positions, stamped_late
from vrflow.pipeline.estimate import Fault, Health
from vrflow.pipeline.pipeline import Pipeline
from vrflow.pipeline.ring import LONGEST_WAIT

Indices = NDArray[np.intp]

_STRETCH_STEP = 1.5  # knot spacings between the windows that a forecast learns from
_HABITUAL = 0.3  # a channel that is blamed more often than this is how the rig reads, not a fault


@dataclass(frozen=True, eq=False)
class Log:
    t: Floats  # ascending
    values: Floats  # (n, channels) as reported
    delays: Floats  # the distinct ones among its channels

    @classmethod
    def read(cls, path: Path, run: Run, layout: Layout, timing: Timing) -> "Log":
        parts = stretches(read_log(path, layout), timing.window, np.inf)
        logs = [
            cls(t[kept], values[kept], np.unique(delays(layout)))
            for t, values in parts
            if (kept := np.isfinite(values).any(1)).any()
        ]
        if not logs:
            raise InputError(f"{path} holds no readings")
        fitting = [log for log in logs if log.reaches(run.t, timing).any()]
        if len(fitting) > 1:
            raise InputError(
                f"the clock of {path} restarts, so it passes the times of the run {run.name} more than once; "
                "cut the log to the part that was recorded with that run"
            )
        if not fitting:
            raise InputError(
                f"{path} runs from {logs[0].t[0]:g} to {logs[-1].t[-1]:g} s, and has no readings at the "
                f"snapshots, from {run.t[0]:g} to {run.t[-1]:g} s; both must be on one clock"
            )
        return fitting[0]

    @classmethod
    def sample(cls, dataset: Dataset, run: Run, layout: Layout) -> "Log":
        """A sensor outside the dataset's grid, or under its mask, reads nothing."""
        sensors, grid = VirtualSensors(dataset, layout, "pass --log with what it recorded"), dataset.grid
        points = positions(layout, grid)
        cells, weights = grid.stencil(*points.T)
        seen = grid.holds(points) & ((grid.mask.ravel()[cells] * weights).sum(1) > 0.5)
        if not seen.any():
            raise InputError(f"{dataset.path} covers none of the sensors; pass --log with what they recorded")
        gain, offset = conversions(layout)
        readings = np.concatenate([sensors(block) for _, block in run.blocks()])
        reported = np.where(seen, (readings - offset) / gain, np.nan)
        return cls(*stamped_late(run.t, reported, layout), np.unique(delays(layout)))

    def reaches(self, times: Floats, timing: Timing) -> NDArray[np.bool_]:
        return bridged(self.t, times + self.delays[0], timing)


def bridged(grid: Floats, times: Floats, timing: Timing) -> NDArray[np.bool_]:
    """Which `times` are on `grid`, or in a gap of it that is short enough to interpolate."""
    padded = np.concatenate([[-np.inf], grid, [np.inf]])
    after = np.searchsorted(padded, times)
    behind, ahead = times - padded[after - 1], padded[after] - times
    on_grid = np.minimum(behind, ahead) <= 0.01 * timing.knot_spacing
    return on_grid | (behind + ahead <= LONGEST_GAP * timing.frame_spacing)


def cubic(grid: Floats, times: Floats) -> tuple[Indices, Floats]:
    """Indices and weights, both (..., 4), of the cubic through the nearest four of `grid`."""
    count = min(4, len(grid))
    four = (np.searchsorted(grid, times) - 2).clip(0, len(grid) - count)[..., None] + np.arange(count)
    near, same = grid[four], np.eye(count, dtype=bool)
    ratios = (times[..., None] - near)[..., None, :] / (near[..., :, None] - near[..., None, :] + same)
    return four, np.where(same, 1, ratios).prod(-1).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Trace:
    """Windows (n, rows, channels) in SI units, by the times at which they end."""

    ends: Floats
    windows: Floats

    def at(self, times: Floats, timing: Timing) -> Floats:
        """The windows that would end at `times`, NaN where there is none near."""
        four, weights = cubic(self.ends, times)
        windows = np.einsum("nf,nfrc->nrc", weights, self.windows[four])
        # Beside a gap the cubic is wild or missing, and only the two neighbours count.
        windows[np.abs(weights).sum(1) > 2] = np.nan
        place = np.interp(times, self.ends, np.arange(len(self.ends)))
        whole = np.abs(self.ends[place.round().astype(int)] - times) <= 0.01 * timing.knot_spacing
        place = np.where(whole, place.round(), place)
        before, after = self.windows[np.floor(place).astype(int)], self.windows[np.ceil(place).astype(int)]
        line = before + (place % 1).astype(np.float32)[:, None, None] * (after - before)
        windows = np.where(np.isnan(windows), line, windows)
        windows[~bridged(self.ends, times, timing)] = np.nan
        return windows


def rows_to_estimate(log: Log, snapshots: Floats, stretched: Floats, timing: Timing) -> Indices:
    """Those round each snapshot and a horizon before it, and a horizon either way of each of `stretched`."""
    times = np.unique(log.t)
    instants = (np.concatenate([snapshots, snapshots - timing.horizon])[:, None] + log.delays).ravel()
    # A window ends before the newest reading where senders are out of step.
    waited = instants + LONGEST_WAIT * timing.frame_spacing
    step = _STRETCH_STEP * timing.knot_spacing
    reach = np.arange(-timing.horizon, timing.horizon, step)
    spread = (
        np.round((stretched[:, None] + log.delays[0] + reach - times[0]) / step).ravel() - 0.01
    ) * step + times[0]
    near = np.searchsorted(times, instants)[:, None] + np.arange(-2, 2)
    places = np.concatenate([near.ravel(), np.searchsorted(times, np.concatenate([waited, spread]))])
    return np.searchsorted(log.t, times[np.unique(places.clip(0, len(times) - 1))], "right") - 1


@dataclass(frozen=True, eq=False)
class Replay:
    """What the pipeline made of one log."""

    trace: Trace
    served: Floats  # (snapshots, modes), NaN where it had no estimate
    faults: dict[int, Fault]  # by channel, those that it found in much of the log


def replay(
    pipeline: Pipeline, log: Log, rows: Indices, snapshots: Floats, advance: Callable[[float], None]
) -> Replay:
    """Feeds every reading, as a server would, and estimates at `rows`."""
    pipeline.reset()
    found, fed, done, timing = {}, 0, 0, pipeline.spec.timing
    served, faults = np.full((len(snapshots), pipeline.basis.shape[0]), np.nan), defaultdict(list)
    for row in rows.tolist():
        pipeline.ingest_many(log.t[fed : row + 1], log.values[fed : row + 1])
        fed = row + 1
        if estimate := pipeline.estimate():
            end, window = pipeline.read_window()
            found[end] = window, estimate.health
            for channel, fault in estimate.faults.items():
                faults[channel].append(fault)
            while done < len(snapshots) and snapshots[done] <= estimate.t + 0.01 * timing.knot_spacing:
                if snapshots[done] >= estimate.t - timing.window:
                    served[done] = pipeline.coefficients_at(snapshots[done])
                done += 1
        advance(1)
    lasting = {channel: seen[-1] for channel, seen in faults.items() if len(seen) > _HABITUAL * len(rows)}
    return Replay(_sound(found, (len(timing.ages), len(pipeline.layout))), served, lasting)


def _sound(found: dict[float, tuple[Floats, NDArray[np.uint8]]], shape: tuple[int, int]) -> Trace:
    """Windows by their ends, each with its channels' health, less their passing faults."""
    if not found:
        return Trace(np.empty(0), np.empty((0, *shape), np.float32))
    ends = np.array(sorted(found))
    windows, health = map(np.array, zip(*(found[end] for end in ends), strict=True))
    blamed = health > Health.DEAD
    # A scene that does not fit the rig blames sound channels too, but those are not frozen.
    frozen = (windows[:, -1] == windows[:, -2]) & blamed
    faulty = frozen | (blamed & (blamed.mean(0) < _HABITUAL))
    return Trace(ends, np.where(faulty[:, None], np.nan, windows))
