"""The grid that --plane, --region and --spacing ask for, and values on a file's own grid carried to it."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vrflow.data.importers.names import HEIGHTS, LEVELS
from vrflow.data.importers.parts import Block, Job
from vrflow.data.importers.validity import blank_lost
from vrflow.errors import InputError
from vrflow.fields import Floats

DEFAULT_CELLS = {2: 1 << 17, 3: 1 << 19}  # at most, by the number of axes
MAX_CELLS = 1 << 25

Indices = NDArray[np.intp]


def asked_plane(job: Job) -> tuple[str, float] | None:
    """The axis and the level of --plane."""
    if not (plane := job.use("plane")):
        return None
    if not (found := re.fullmatch(r"(\w+)\s*=\s*([-+]?\.?\d+\.?\d*(?:e[-+]?\d+)?)", plane.lower())):
        raise InputError(f"--plane {plane} must look like z=0.05")
    if found[1] not in ("x", "y", *HEIGHTS, *LEVELS):
        raise InputError(f"--plane {plane} must name x, y or z")
    return found[1] if found[1] in ("x", "y") else "z", float(found[2])


def own_level(levels: Floats, level: float, job: Job, path: Path) -> float | None:
    """The one among `levels` that --plane means, or None if it passes between them."""
    nearest = float(levels[np.abs(levels - level).argmin()])
    if abs(nearest - level) <= 1e-5 * (np.ptp(levels) + abs(level)):
        return nearest
    if not levels.min() < level < levels.max():
        raise InputError(
            f"{path}: --plane {job.options.plane} misses the data, at {levels.min():g} to {levels.max():g}"
        )
    return None


def asked_spacing(along: str, job: Job) -> Floats | None:
    """--spacing for the file's axes `along`."""
    if job.use("spacing") is None:
        return None
    given = np.array(job.options.steps)
    if len(given) == 2 < len(along):
        raise InputError("--spacing needs DX,DY,DZ for a volume, or one size for all three")
    return given[_places(along)] if len(given) == 3 else np.resize(given, len(along))


def asked_region(bounds: Floats, along: str, job: Job, path: Path) -> Floats:
    """(axes, 2): --region, or else the data's `bounds`. In a volume, four numbers leave z whole."""
    given, edges = np.reshape(job.use("region") or (), (-1, 2)), np.array(bounds, np.float64)
    edges[: len(given)] = given[_places(along)] if len(given) == 3 else given
    if (edges[:, 1] <= edges[:, 0]).any():
        raise InputError(
            f"{path}: the region to take is empty; pass --region X0,X1,Y0,Y1, each pair ascending"
        )
    if (edges[:, 0] >= bounds[:, 1]).any() or (edges[:, 1] <= bounds[:, 0]).any():
        spans = ",".join(f"{edge:g}" for edge in bounds.ravel())
        raise InputError(f"{path}: --region misses the data, which spans {spans} in the file's own unit")
    return edges


def _places(along: str) -> list[int]:
    return ["xyz".index(axis) for axis in along]


def sampled_region(
    bounds: Floats, typical: Floats | float, along: str, job: Job, path: Path
) -> tuple[Floats, Indices]:
    """The (axes, 2) edges to resample within, and the steps along each. `typical` has a cell's sides."""
    edges = asked_region(bounds, along, job, path)
    lengths, spacing = np.ptp(edges, axis=1), asked_spacing(along, job)
    if spacing is None:
        spacing = (
            np.resize(typical, len(along)) if np.all(typical) else np.full(len(along), 1e-9 * lengths.max())
        )
        spacing = spacing * max(
            1, ((lengths / spacing).prod() / DEFAULT_CELLS[len(along)]) ** (1 / len(along))
        )
    elif (spacing > lengths).any():
        sides = " by ".join(f"{length:g}" for length in lengths)
        raise InputError(f"{path}: --spacing is wider than the data, which is {sides} in the file's own unit")
    counts = np.maximum(2, np.round(lengths / spacing))
    check_size(counts.tolist(), path, "pass a wider --spacing or a smaller --region")
    job.note("resampled on a grid; --spacing and --region choose another")
    return edges, counts.astype(np.intp)


def even_lines(edges: Floats, steps: Indices) -> tuple[Floats, ...]:
    return tuple(np.linspace(low, high, count + 1) for (low, high), count in zip(edges, steps, strict=True))


def check_size(counts: Sequence[float], path: Path, advice: str) -> None:
    if (cells := math.prod(counts)) > MAX_CELLS:
        sides = " x ".join(f"{count:.7g}" for count in counts)
        raise InputError(
            f"{path}: {sides} makes {cells:,.0f} cells, past the limit of {MAX_CELLS:,}; {advice}"
        )


class Regrid:
    """From the `lines` of a file's x, y and perhaps z. With none of the options, it changes nothing."""

    def __init__(self, lines: Sequence[Floats], job: Job, path: Path, cut_only: bool = False) -> None:
        own = dict(zip("xyz", lines, strict=False))
        wanted, self.along = dict(own), "".join(own)  # the file's axes that become the dataset's
        if len(own) == 3 and (asked := asked_plane(job)):
            across, level = asked
            if (exact := own_level(own[across], level, job, path)) is None:
                job.note(f"--plane {job.options.plane} is interpolated between two of the file's planes")
            wanted[across] = np.array([level if exact is None else exact])
            self.along = self.along.replace(across, "")
        if not cut_only and (job.options.region or job.options.spacing):
            wanted |= _chosen({axis: own[axis] for axis in self.along}, job, path)
        self.axes = tuple(wanted[axis] for axis in self.along)
        self.window: dict[str, slice] = {}  # what is needed of each of the file's axes
        self._mixes: list[tuple[int, Indices, Indices, Floats]] = []
        for number, (axis, line) in enumerate(own.items()):
            at = np.arange(len(line), dtype=np.float64)
            if wanted[axis] is not line:
                order = line.argsort()
                at = np.interp(wanted[axis], line[order], order).round(6)
            lower, upper = np.floor(at).astype(np.intp), np.ceil(at).astype(np.intp)
            self.window[axis] = slice(first := int(lower.min()), int(upper.max()) + 1)
            if not np.array_equal(at, np.arange(first, first + len(at))):
                share = (at - lower).astype(np.float32).reshape(-1, *[1] * number)
                self._mixes.append((-1 - number, lower - first, upper - first, share))
        if len(own) == 3:
            sides = [part.stop - part.start for part in self.window.values()]
            check_size(sides, path, "take a part of it with --region, or a --plane")

    def narrowed(self, block: Block, done: Sequence[str] = ()) -> Block:
        """(snapshots, *shape) within the window, which a reader may have `done` along some axes."""
        within = [slice(None) if axis in done else part for axis, part in reversed(self.window.items())]
        return {name: values[:, *within] for name, values in block.items()}

    def __call__(self, block: Block, job: Job, zero_is_missing: bool = False) -> Block:
        """A block that is narrowed to the window, on `axes`."""
        if self._mixes:
            blank_lost(block, job, zero_is_missing)
        for axis, lower, upper, share in self._mixes:
            block = {
                n: v.take(lower, axis) * (1 - share) + v.take(upper, axis) * share for n, v in block.items()
            }
        return {name: values.reshape(-1, *map(len, self.axes[::-1])) for name, values in block.items()}


def _chosen(own: dict[str, Floats], job: Job, path: Path) -> dict[str, Floats]:
    """The file's own lines within the region, or even ones if --spacing is not theirs."""
    bounds, along = np.array([(line.min(), line.max()) for line in own.values()]), "".join(own)
    edges = asked_region(bounds, along, job, path).clip(bounds[:, :1], bounds[:, 1:])
    spacing, steps = asked_spacing(along, job), [abs(line[1] - line[0]) for line in own.values()]
    if spacing is not None and not np.allclose(spacing, steps, 1e-4, 0):
        sampled_region(bounds, 0.0, along, job, path)  # for its refusals
        counts = np.maximum(1, np.round(np.ptp(edges, axis=1) / spacing)).astype(int)
        return dict(zip(own, even_lines(edges, counts), strict=True))
    chosen = {}
    for (axis, line), (low, high), step in zip(own.items(), edges, steps, strict=True):
        inside = (low - 1e-3 * step <= line) & (line <= high + 1e-3 * step)
        if inside.sum() < 2:
            raise InputError(f"{path}: --region holds fewer than 2 of the file's values of {axis}")
        chosen[axis] = line if inside.all() else line[inside]
    return chosen
