"""Lists of points as a grid: in any order, in a plane or a volume, on a lattice or scattered."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from vrflow.data.importers.gridding.regrid import (
    Indices,
    Regrid,
    asked_plane,
    even_lines,
    own_level,
    sampled_region,
)
from vrflow.data.importers.gridding.scattered import Scattered
from vrflow.data.importers.parts import Block, Job
from vrflow.data.importers.validity import blank_lost
from vrflow.errors import InputError
from vrflow.fields import Floats

_FLAT = 1e-4  # of the longest side
_SPARSEST = 4  # places of a lattice to each point, beyond which the points count as scattered


def grid_lines(positions: Floats) -> tuple[Floats, Indices]:
    """The distinct positions, taking those that differ by rounding as one, and each point's index."""
    distinct, index = np.unique(positions, return_inverse=True)
    steps = np.diff(distinct, prepend=-np.inf)
    starts = steps > 1e-3 * np.quantile(steps[1:], 0.9) if len(distinct) > 1 else np.ones(1, bool)
    return distinct[starts], (np.cumsum(starts, dtype=np.intp) - 1)[index]


class Lattice:
    """The lines on which points lie, given axis by axis, and each point's cell among them."""

    def __init__(self, coordinates: Sequence[Floats]) -> None:
        self.lines, self.indices = zip(*map(grid_lines, coordinates), strict=True)
        self.shape = tuple(map(len, self.lines[::-1]))
        self.size, self.cells = math.prod(self.shape), self.indices[-1]
        for index, length in zip(self.indices[-2::-1], self.shape[1:], strict=True):
            if self.size >= 1 << 62:  # millions of scattered points, whose cells need only be distinct
                self.cells = np.unique(self.cells, return_inverse=True)[1]
            self.cells = self.cells * length + index


class Points:
    """Keeps what it made of the last list, which the files of a series share, and the grid that it chose."""

    axes: tuple[Floats, ...]
    along: str  # the file's axes that those are

    def __init__(self) -> None:
        self._positions: dict[str, Floats] = {}
        self.scattered, self.count = False, 0

    def place(self, positions: Mapping[str, Floats], path: Path, job: Job) -> None:
        """`positions` has x, y and perhaps z."""
        known, self._path = self._positions, path
        if known.keys() == positions.keys() and all(np.array_equal(known[a], positions[a]) for a in known):
            return
        self._positions = {axis: values.copy() for axis, values in positions.items()}
        if not (finite := np.isfinite(list(positions.values())).all(0)).all():
            raise InputError(f"{path}: point {finite.argmin() + 1} has no position")
        self.count = finite.size
        self._chosen, filled = _section(positions, path, job)
        self._points = np.stack([positions[axis][self._chosen] for axis in filled], 1, dtype=np.float64)
        lattice = Lattice(list(self._points.T))
        _, distinct, same = np.unique(lattice.cells, return_index=True, return_inverse=True)
        self._first_alike = distinct[same] if len(distinct) < len(same) else None
        # In a plane, triangles also carry a lattice to another grid, since they bridge its missing points.
        regridded = len(filled) == 2 and (job.options.spacing or job.options.region)
        if self.scattered or regridded or lattice.size > _SPARSEST * len(distinct):
            self._interpolate(distinct, filled, job)
        else:
            _refuse_cut_scan(lattice, path)
            self._cells, self._shape = lattice.cells, lattice.shape
            self._regrid = Regrid(lattice.lines, job, path)
            self.axes, self.along = self._regrid.axes, self._regrid.along if len(filled) == 3 else filled

    @property
    def stacked(self) -> bool:
        """Whether some points share their place."""
        return self._first_alike is not None

    def arrange(self, block: Block, job: Job, zero_is_missing: bool = False) -> Block:
        """Each field from (snapshots, points) to (snapshots, *shape), with NaN where there is no point."""
        block = {name: values[:, self._chosen] for name, values in block.items()}
        for values in block.values() if self.stacked else ():
            # The pieces of a mesh share their edges' points.
            slack = 1e-4 * np.nanmax(np.abs(values), initial=0)
            if (differs := (np.abs(values - values[:, self._first_alike]) > slack).any(0)).any():
                raise self._several(int(differs.argmax()))
        if self.scattered:
            blank_lost(block, job)
        arranged = {}
        for name, values in block.items():
            grid = np.full((len(values), math.prod(self._shape)), np.nan, np.float32)
            if self.scattered:
                values = (values[:, self._corners] * self._weights).sum(2)
            grid[:, self._cells] = values
            arranged[name] = grid.reshape(len(values), *self._shape)
        if self.scattered:
            return arranged
        return self._regrid(self._regrid.narrowed(arranged), job, zero_is_missing)

    def _several(self, point: int) -> InputError:
        place = ", ".join(f"{each:g}" for each in self._points[point])
        across = [axis for axis in self._positions if axis not in self.along and not self._chosen_plane]
        faces = "".join(
            f"take one face, as in --plane {a}={self._positions[a][point]:.7g}, or " for a in across
        )
        return InputError(
            f"{self._path} has several values at ({place}); {faces}name what tells them apart, "
            "as in --variable t=NAME, --variable z=NAME or --variable run=NAME"
        )

    @property
    def _chosen_plane(self) -> bool:
        return not isinstance(self._chosen, slice)

    def _interpolate(self, distinct: Indices, filled: str, job: Job) -> None:
        points = self._points[distinct]
        mesh, cut = Scattered(points, self._path), asked_plane(job) if len(filled) == 3 else None
        if not self.scattered:
            self.along = filled.replace(cut[0], "") if cut else filled
            bounds = np.stack([points.min(0), points.max(0)], 1)[[filled.index(a) for a in self.along]]
            self.axes = even_lines(*sampled_region(bounds, mesh.typical, self.along, job, self._path))
            self.scattered, self._shape = True, tuple(map(len, self.axes[::-1]))
        lines = list(self.axes)
        if cut:
            lines.insert(filled.index(cut[0]), np.array([cut[1]]))
        if len(lines) != len(filled):
            raise InputError(f"{self._path} and the files before it must all hold planes, or all volumes")
        self._cells, corners, weights = mesh.weights(lines, job)
        self._corners, self._weights = distinct[corners], weights.astype(np.float32)


def _section(positions: Mapping[str, Floats], path: Path, job: Job) -> tuple[Indices | slice, str]:
    """Which points are needed, and the axes that they fill."""
    every = slice(None)
    if "z" not in positions:
        return every, "xy"
    if asked := asked_plane(job):
        levels = positions[asked[0]]
        level = own_level(levels, asked[1], job, path)
        layered = _SPARSEST * len(grid_lines(levels)[0]) <= len(levels)
        if level is None or not layered:
            return every, "xyz"
        return np.flatnonzero(np.abs(levels - level) <= 1e-6 * np.ptp(levels)), "xyz".replace(asked[0], "")
    longest = max(map(np.ptp, positions.values()))
    for axis in "zyx":
        if np.ptp(positions[axis]) <= _FLAT * longest:
            return every, "xyz".replace(axis, "")
    # A sheet of light is never quite level.
    sheet, count = Lattice([positions["x"], positions["y"]]), len(positions["z"])
    if sheet.size <= _SPARSEST * count and len(np.unique(sheet.cells)) == count:
        return every, "xy"
    # One cell thick, as OpenFOAM has 2-D cases, if both faces agree.
    thin = next((axis for axis in "zyx" if len(grid_lines(positions[axis])[0]) == 2), "")
    return every, "xyz".replace(thin, "")


def _refuse_cut_scan(lattice: Lattice, path: Path) -> None:
    """A masked export leaves out points anywhere, and a cut one only at the end of its scan."""
    count = len(lattice.cells)
    if not lattice.size > count > 1:
        return
    *inner, slowest = sorted(lattice.indices, key=lambda index: -np.count_nonzero(np.diff(index)))
    layer = lattice.size // (slowest.max() + 1)
    if count > max(layer, lattice.size - layer) and all((i[layer:] == i[:-layer]).all() for i in inner):
        shape = " x ".join(map(str, lattice.shape[::-1]))
        raise InputError(f"{path} is cut short: it has {count} points of {shape}")
