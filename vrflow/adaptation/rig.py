"""Gathering a rig's snapshots, and the windows that go with them, on one clock."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vrflow.adaptation.readings import Log, Replay, Trace, replay, rows_to_estimate
from vrflow.adaptation.snapshots import Regridder
from vrflow.data.dataset import Dataset
from vrflow.data.scene_file import ModelSpec, Timing
from vrflow.errors import InputError
from vrflow.fields import Bools, Floats, Grid, Layout, conversions, scored_fields
from vrflow.pipeline.estimate import Fault
from vrflow.pipeline.pipeline import Pipeline
from vrflow.progress import progress

FEWEST_SNAPSHOTS = 5
_MOST_VALUES = 48 << 20  # of all the snapshots that are held
_STRETCHES = 16  # of the log, each two horizons long, from which the forecast is learned
_LEAST_MEASURED = 0.25  # of a typical snapshot's values, for one to be of use
_MOST_UNSEEN = 0.25  # of the channels: the model was trained to lose as many with little change


@dataclass(frozen=True, eq=False)
class Rig:
    """Times are on a clock that has the runs one after another, far apart."""

    t: Floats
    textures: Floats  # (snapshots, fields, *shape), NaN where unknown
    trace: Trace
    hidden: Bools  # (rows, channels) of a window, which the snapshots' windows lack
    served: Floats  # (snapshots, modes) by the scene as it was, with its live corrections; NaN for none
    faults: dict[int, Fault]  # by channel

    def windows_at(self, times: Floats, timing: Timing) -> tuple[Floats, Bools]:
        """The windows, and which of them are as full as the snapshots' are."""
        windows = np.where(self.hidden, np.nan, self.trace.at(times, timing))
        return windows, np.all(_filled_rows(windows) | self.hidden.all(1), axis=1)


class RigReader:
    """Making one checks the dataset and the logs. `read` is the long work."""

    def __init__(
        self, dataset: Dataset, logs: Sequence[Path], spec: ModelSpec, grid: Grid, layout: Layout, most: int
    ) -> None:
        self._regrid, self._spec = Regridder(dataset, spec.fields, grid), spec
        self._path, self._sampled, timing = dataset.path, not logs, spec.timing
        if logs and len(logs) != len(dataset.runs):
            names = ", ".join(run.name for run in dataset.runs)
            raise InputError(f"{dataset.path} needs one --log for each of its runs, in this order: {names}")
        runs = [run for run in dataset.runs if run.split != "test"]
        self._check_count(
            sum(len(run.t) for run in runs), 'outside the runs marked "test"' * (runs != dataset.runs)
        )
        paths = dict(zip(dataset.runs, logs, strict=False))
        self._logs = {
            run: Log.read(paths[run], run, layout, timing) if logs else Log.sample(dataset, run, layout)
            for run in runs
        }
        usable = [
            (run, int(row)) for run in runs for row in np.flatnonzero(self._logs[run].reaches(run.t, timing))
        ]
        self._check_count(len(usable), "at times when there are readings")
        most = min(most, max(20, _MOST_VALUES // (len(spec.fields) * grid.mask.size)))
        self._chosen = [usable[index] for index in _some(len(usable), most)]
        self._served: Floats | None = None
        gain, offset = conversions(layout)
        self.readings = np.concatenate([log.values * gain + offset for log in self._logs.values()])

    def _check_count(self, count: int, which: str) -> None:
        if count < FEWEST_SNAPSHOTS:
            snapshots = f"{count} snapshot{'s' * (count != 1)} {which}".rstrip()
            raise InputError(f"{self._path} has {snapshots}, but adapting needs at least {FEWEST_SNAPSHOTS}")

    def read(self, pipeline: Pipeline) -> Rig:
        """The first `pipeline` that is given is the scene as it was."""
        timing = self._spec.timing
        textures = np.array([self._regrid(run, row) for run, row in self._chosen])
        measured = (
            np.isfinite(textures[:, scored_fields(self._spec.fields)]).reshape(len(textures), -1).sum(1)
        )
        sound = measured > _LEAST_MEASURED * np.quantile(measured, 0.75)
        self._check_count(int(sound.sum()), "with values in the scene's fluid")
        t, played = self._replay(pipeline)
        trace, self._served = played.trace, played.served if self._served is None else self._served
        windows = (
            trace.at(t, timing) if len(trace.ends) else np.full((len(t), *trace.windows.shape[1:]), np.nan)
        )
        # Serving must see no more than the fit did, so rows that most of the snapshots lack are hidden.
        filled = _filled_rows(windows) & sound[:, None]
        for first in (0, timing.memory, len(timing.ages) - 1):
            if (kept := filled[:, first:].all(1)).sum() >= max(FEWEST_SNAPSHOTS, filled[:, -1].sum() / 2):
                break
        self._check_count(int(kept.sum()), "with usable readings")
        unseen = np.isnan(windows[kept, -1]).all(0)
        hidden = (np.arange(len(timing.ages)) < first)[:, None] | unseen & (
            self._sampled and unseen.mean() > _MOST_UNSEEN
        )
        return Rig(t[kept], textures[kept], trace, hidden, self._served[kept], played.faults)

    def _replay(self, pipeline: Pipeline) -> tuple[Floats, Replay]:
        timing, clock = self._spec.timing, 0.0
        stretched = [self._chosen[index] for index in _some(len(self._chosen), _STRETCHES)]
        plans, t, ends, parts = [], [], [], []
        for run, log in self._logs.items():
            wanted, longer = (
                run.t[[row for r, row in some if r is run]] for some in (self._chosen, stretched)
            )
            if len(wanted):
                plans.append((log, wanted, rows_to_estimate(log, wanted, longer, timing)))
        with progress("Reading the rig", sum(len(rows) for *_, rows in plans)) as advance:
            for log, wanted, rows in plans:
                parts.append(replay(pipeline, log, rows, wanted, advance))
                t.append(wanted + (clock - log.t[0]))
                ends.append(parts[-1].trace.ends + (clock - log.t[0]))
                clock += float(np.ptp(log.t)) + 4 * (timing.horizon + timing.frames * timing.frame_spacing)
        trace = Trace(np.concatenate(ends), np.concatenate([part.trace.windows for part in parts]))
        # A fault of some runs only is left for the pipeline to find as it serves.
        faults = {
            c: fault for c, fault in parts[-1].faults.items() if all(c in part.faults for part in parts)
        }
        return np.concatenate(t), Replay(trace, np.concatenate([part.served for part in parts]), faults)


def _some(count: int, most: int) -> np.ndarray:
    """One from each equal part, at random: a fixed step could pick the same phase of a wake each time."""
    random = np.random.default_rng(0)
    return np.array([random.choice(part) for part in np.array_split(np.arange(count), min(count, most))])


def _filled_rows(windows: Floats) -> Bools:
    """(n, rows): those with over half as many readings as the newest frame has at its fullest."""
    counts = np.isfinite(windows).sum(2)
    return counts > np.quantile(counts[:, -1], 0.75) / 2
