"""Which parts make one run, and the times of its snapshots."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from vrflow.data.dataset import RunWriter
from vrflow.data.importers.finding.inputs import Input
from vrflow.data.importers.parts import Job, Part
from vrflow.errors import InputError
from vrflow.fields import Floats


@dataclass
class RunSummary:
    name: str
    snapshots: int
    first: float
    last: float
    least_step: float
    greatest_step: float


def run_name(part: Part, item: Input) -> str:
    own = item.place.series or item.place.folder.resolve().name
    return part.run or (own if part.alone else part.path.stem) or "run"


class OpenRun:
    """Takes parts as they come, and puts their snapshots in the order of the files' own times at the end."""

    def __init__(self, name: str, output: RunWriter, job: Job) -> None:
        self.name, self.output, self._job = name, output, job
        self._paths: list[Path] = []
        self._stated: list[Floats | None] = []
        self._written: list[Floats] = []
        self._next, self._latest, self._longest = 0.0, -np.inf, 0.0  # a step of --dt; a time; a step in time

    def takes(self, part: Part, item: Input, stated: Floats | None) -> bool:
        previous, before = self._previous
        if self._job.use("join"):
            return True
        if item is before:
            return part.run == previous.run
        t = stated if self._job.options.dt is None else None
        goes_on = t is not None and t[0] > self._latest
        if part.run is not None or previous.run is not None:
            return part.run == previous.run and part.count == 1 and goes_on
        if item.place.folder != before.place.folder:
            return False
        if part.alone and previous.alone:
            if item.place.series != before.place.series and not goes_on:
                self._job.note(
                    "each series of names is a run of its own; a pattern such as *.L.vec takes one"
                )
            return item.place.series == before.place.series or goes_on
        if t is None:
            self._job.note("each file is a run of its own; --join makes one run of all")
        return t is not None and 0 < t[0] - self._latest <= 2 * max(self._longest, np.diff(t).max(initial=0))

    def add(self, part: Part, item: Input, stated: Floats | None) -> Floats:
        """The times to write the part's snapshots under."""
        t = stated if self._job.options.dt is None else self._counted(part, item)
        assert t is not None
        if not (ascending := (np.diff(t, prepend=-np.inf) > 0) & np.isfinite(t)).all():
            row = int(ascending.argmin())
            before = t[row - 1] if row else -np.inf
            raise InputError(
                f"{part.path}: the time {t[row]:.9g} s follows {before:.9g} s; times must ascend"
            )
        steps = np.diff(t, prepend=self._latest if self._written else t[0])
        self._latest, self._longest = max(self._latest, t[-1]), max(self._longest, steps.max())
        self._previous = part, item
        self._paths.append(part.path)
        self._stated.append(stated)
        self._written.append(t)
        return t

    def _counted(self, part: Part, item: Input) -> Floats:
        if part.t is not None:
            self._job.note("--dt replaces the times in the files")
        if self._written and part.count == 1:
            previous, before = self._previous
            steps, gaps = item.place.steps if part.alone else part.steps, self._job.use("gaps")
            if steps != 1 and gaps is None:
                where = f"in {part.path}" if item is before else f"from {previous.path} to {part.path.name}"
                raise InputError(
                    f"the numbers jump {where}; pass --gaps keep if snapshots are missing there, "
                    "or --gaps close if they are evenly spaced"
                )
            self._next += (steps - 1) * (gaps == "keep")
        self._next += part.count
        return (self._next - part.count + np.arange(part.count)) * self._job.use("dt")

    def close(self) -> RunSummary:
        t, order = np.concatenate(self._written), self._order()
        if order is not None:
            self._job.note("the snapshots were put in the order of their own times, not of their names")
            t = np.sort(t)
            self.output.reorder(order, t)
        steps = np.diff(t)
        return RunSummary(self.name, len(t), t[0], t[-1], steps.min(initial=np.inf), steps.max(initial=0))

    def _order(self) -> np.ndarray | None:
        """None if the snapshots stay as they are."""
        stated = [t for t in self._stated if t is not None]
        if len(stated) < len(self._stated):
            return None
        parts = sorted(range(len(stated)), key=lambda part: stated[part][0])
        for earlier, later in pairwise(parts):
            if not stated[earlier][-1] < stated[later][0]:
                if self._job.options.dt is not None:
                    return None
                raise InputError(
                    f"{self._paths[later]}: the time {stated[later][0]:.9g} s follows "
                    f"{stated[earlier][-1]:.9g} s of {self._paths[earlier].name}; "
                    "times must ascend, or else pass --dt SECONDS"
                )
        if parts == sorted(parts):
            return None
        starts = np.cumsum([0, *map(len, stated)])
        return np.concatenate([np.arange(starts[part], starts[part + 1]) for part in parts])
