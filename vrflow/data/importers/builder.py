"""Joins the parts that the readers give into the runs of one dataset."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from vrflow.data.dataset import DatasetWriter
from vrflow.data.importers.finding.inputs import Input
from vrflow.data.importers.parts import Block, Job, Part
from vrflow.data.importers.runs import OpenRun, RunSummary, run_name
from vrflow.data.importers.scales import Scaled, date_at_zero, find_scales
from vrflow.data.importers.validity import lost_values, zero_vectors
from vrflow.data.tables import typed
from vrflow.errors import InputError
from vrflow.fields import AXES, Floats, Grid, has_velocity, velocity_in


def timed(part: Part, item: Input) -> Part:
    """With the time in its file's name, if it holds none itself."""
    if part.t is not None or not part.alone or item.place.time is None:
        return part
    return replace(part, t=np.array(item.place.time[:1]), units={**part.units, "t": item.place.time[1]})


def _axis(part: Part, name: str, values: Floats) -> tuple[Floats, int]:
    """The axis ascending, and the step that makes it so."""
    steps = np.diff(values)
    if len(values) < 2 or not np.isfinite(values).all() or not ((steps > 0).all() or (steps < 0).all()):
        raise InputError(f"{part.path}: {name} must have 2 or more values, in ascending or descending order")
    step = 1 if steps[0] > 0 else -1
    return values[::step] + 0.0, step


def describe_axes(axes: Sequence[Floats]) -> tuple[str, str]:
    """Their lengths, and their ends."""
    ends = (f"{name} {line[0]:.6g} to {line[-1]:.6g} m" for name, line in zip(AXES, axes, strict=False))
    return " x ".join(str(len(line)) for line in axes), ", ".join(ends)


class DatasetBuilder:
    def __init__(self, first: Part, job: Job) -> None:
        self._first, self._job, self._options = first, job, job.options
        scales = find_scales(first, job)
        self.grid = Grid.of(self._axes(first, scales)[0])
        self.units = {name: found.unit for name, found in scales.fields.items()}
        self._velocity = velocity_in(self.units) if has_velocity(self.units) else []
        self.runs: list[RunSummary] = []
        self.formats: dict[str, None] = {}
        self.missing = {name: np.zeros(self.grid.shape, np.int32) for name in self.units}
        self.ranges = dict.fromkeys(self.units, (np.inf, -np.inf))
        self._still = np.ones(self.grid.shape, bool)
        self._run: OpenRun | None = None
        self._blank = 0  # snapshots with no value at all

    def _axes(self, part: Part, scales: Scaled) -> tuple[list[Floats], tuple[slice, ...]]:
        """Ascending, with the index that makes a block so."""
        axes, flips = [], list[slice]()
        for name, values in zip(AXES, scales.axes, strict=False):
            ascending, step = _axis(part, name, -values if name == "y" and self._options.flip_y else values)
            axes.append(ascending)
            flips.insert(0, slice(None, None, step))
            if values[0] > values[-1]:
                self._job.note(f"{name} descends in the file, and was put in ascending order")
        return axes, (slice(None), *flips)

    def add(self, part: Part, item: Input, writer: DatasetWriter, advance: Callable[[float], None]) -> None:
        scales = find_scales(part, self._job)
        axes, flips = self._axes(part, scales)
        self._check_match(part, scales, axes)
        self.formats[part.format] = None
        if self._run is None or not self._run.takes(part, item, scales.t):
            self._run = self._next_run(part, item, writer)
        t, output = self._run.add(part, item, scales.t), self._run.output
        start = 0
        for block in part.blocks:
            rows = slice(start, start := start + len(block[part.fields[0]]))
            fields = self._cleaned(part, block, scales, flips)
            output.append(t[rows], fields, {name: values[rows] for name, values in part.inputs.items()})
            advance(part.share * (rows.stop - rows.start) / part.count)

    def _check_match(self, part: Part, scales: Scaled, axes: list[Floats]) -> None:
        first, grid = self._first.path, self.grid
        if tuple(map(len, axes[::-1])) != grid.shape or any(
            np.abs(own - known).max() > 0.01 * np.diff(known).min()
            for own, known in zip(axes, grid.axes, strict=True)
        ):
            own_grid, known_grid = (" points over ".join(describe_axes(each)) for each in (axes, grid.axes))
            raise InputError(f"{part.path} has {own_grid}, but {first} {known_grid}")
        if set(part.fields) != set(self.units):
            shared = ",".join(name for name in self.units if name in part.fields)
            raise InputError(
                f"{part.path} has the fields {', '.join(part.fields)}, but {first} {', '.join(self.units)}; "
                f"choose, as in --fields {typed(shared)}"
            )
        for name, found in scales.fields.items():
            if found.unit != self.units[name]:
                raise InputError(
                    f"{part.path} has {name} in {found.unit!r}, but {first} in {self.units[name]!r}"
                )

    def _next_run(self, part: Part, item: Input, writer: DatasetWriter) -> OpenRun:
        if self._run:
            self.runs.append(self._run.close())
        name = stem = run_name(part, item)
        while any(run.name == name for run in self.runs):
            name = f"{stem}_{len(self.runs) + 1}" if name == stem else f"{name}_"
        return OpenRun(name, writer.add_run(name, part.split), self._job)

    def _cleaned(self, part: Part, block: Block, scales: Scaled, flips: tuple[slice, ...]) -> Block:
        """In SI units with ascending axes, and NaN for whatever is not a value."""
        job, options = self._job, self._options
        if part.fluid is not None and not part.fluid.all():
            for values in block.values():
                values[:, ~part.fluid] = np.nan
        block = {name: values[flips] for name, values in block.items()}
        lost = {
            name: gaps
            for name, values in block.items()
            if (gaps := lost_values(name, values, job)) is not None
        }
        if vectors := {name: block[name] for name in self._velocity}:
            reasons = [lost[name] for name in vectors if name in lost]  # a gap in one component loses all
            if (zero := zero_vectors(vectors, part.zero_is_missing, job)) is not None:
                self._still[:] = False
                reasons += [zero] * bool(zero.any())
            for values in vectors.values() if self._still.any() else ():
                self._still[self._still] = ~values[:, self._still].any(0)
            if reasons:
                lost |= dict.fromkeys(vectors, np.asarray(np.logical_or.reduce(reasons)))
        if lost.keys() == block.keys():
            self._blank += np.all([gaps.reshape(len(gaps), -1).all(1) for gaps in lost.values()], 0).sum()
        for name, values in block.items():
            if name in lost:
                np.copyto(values, np.nan, where=lost[name])
                self.missing[name] += lost[name].sum(0)
            gain, offset, _ = scales.fields[name]
            gain *= -1 if name == "v" and options.flip_y else 1
            if (gain, offset) != (1, 0):
                values *= gain
                values += offset
            low, high = self.ranges[name]
            self.ranges[name] = (
                float(np.fmin.reduce(values, axis=None, initial=low)),
                float(np.fmax.reduce(values, axis=None, initial=high)),
            )
        return block

    def finish(self, writer: DatasetWriter) -> None:
        """Mask the cells in which some field never had a value."""
        assert self._run
        self.runs.append(self._run.close())
        total = sum(run.snapshots for run in self.runs)
        for name, missing in self.missing.items():
            self.grid.mask[missing == total] = False
            if not self.grid.mask.any():
                wanted = f"{', '.join(self._velocity)} together" if name in self._velocity else name
                raise InputError(f"{self._first.path}: no cell has a valid value of {wanted}")
        writer.set_mask(self.grid.mask)
        if origin := date_at_zero(self._job):
            writer.set_origin(origin)
        if self._blank:
            self._job.note(f"snapshots with no valid value, which stay as missing: {self._blank}")
        if self._velocity and total > 1 and (count := self._still.sum()):
            self._job.note(f"cells that never move: {count}; if they are bodies, pass --zero-is-missing")
