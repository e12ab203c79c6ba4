"""A mesh, or a plane through it, as a grid, on which whatever the mesh leaves out is a body."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pyvista as pv

from vrflow.data.importers.gridding.points import Lattice, Points
from vrflow.data.importers.gridding.regrid import asked_plane, check_size, sampled_region
from vrflow.data.importers.meshes.sampling import Data, MeshSampler, is_field
from vrflow.data.importers.parts import Job
from vrflow.errors import InputError
from vrflow.fields import Floats

Axes = tuple[Floats, ...]
_CELLS_MEASURED = 1000


class Resampler:
    """Keeps the grid that it chose for the first snapshot."""

    def __init__(self) -> None:
        self._sampler: MeshSampler | None = None

    def __call__(self, mesh: Any, path: Path, job: Job) -> tuple[Axes, str, Data]:
        """The grid's axes, the mesh's axes that they lie along, and every array."""
        if not mesh.n_cells or mesh.get_cell(mesh.n_cells - 1).dimension == 0:
            return _from_points(mesh, path, job)
        if self._sampler is None:
            cut = _plane(mesh, path, job)
            self._along = along = "".join(axis for axis in "xyz" if axis not in cut)
            if not (job.options.spacing or job.options.region) and (own := _own_grid(mesh, along, path)):
                return own[0], along, own[1]
            self._axes = _choose_grid(path, mesh, cut, along, job)
            lines = dict(zip(along, self._axes, strict=True)) | {a: np.array([at]) for a, at in cut.items()}
            self._sampler = MeshSampler(pv.RectilinearGrid(*(lines[axis] for axis in "xyz")))
        return self._axes, self._along, self._sampler(mesh)


def _from_points(mesh: Any, path: Path, job: Job) -> tuple[Axes, str, Data]:
    points = job.keep(Points)
    points.place(dict(zip("xyz", np.array(mesh.points).T, strict=True)), path, job)
    data = {}
    for name, values in mesh.point_data.items():
        if is_field(name, values):
            (grid,) = points.arrange(
                {name: np.array(values, np.float32).reshape(len(values), -1).T}, job
            ).values()
            data[name] = grid.reshape(len(grid), -1).T.reshape(-1, *values.shape[1:])
    return points.axes, points.along, data


def single_mesh(mesh: Any) -> Any:
    """The blocks of the highest dimension as one mesh, which leaves boundary patches out."""
    if not isinstance(mesh, pv.MultiBlock | pv.PartitionedDataSet):
        return mesh
    blocks = [
        block for block in map(single_mesh, filter(lambda block: block is not None, mesh)) if block.n_points
    ]
    if len(blocks) < 2:
        return blocks[0] if blocks else pv.PolyData()
    blocks = [block for block in blocks if block.n_cells]
    top = max((block.get_cell(0).dimension for block in blocks), default=0)
    blocks = [block for block in blocks if block.get_cell(0).dimension == top]
    return blocks[0] if len(blocks) == 1 else pv.MultiBlock(blocks).combine()


def _plane(mesh: Any, path: Path, job: Job) -> dict[str, float]:
    """The axis across the plane, with where the plane lies on it. It is empty for a volume."""
    low, high = np.reshape(mesh.bounds, (3, 2)).T
    if asked := asked_plane(job):
        normal, level = "xyz".index(asked[0]), asked[1]
        if not low[normal] <= level <= high[normal]:
            raise InputError(
                f"{path}: --plane {job.options.plane} misses the mesh, at {low[normal]:g} to {high[normal]:g}"
            )
        return {asked[0]: level}
    middle, slack = (low + high) / 2, 1e-6 * (high - low).max()
    if _is_grid(mesh):  # whose points would have to be made first
        thin = np.array(mesh.dimensions) <= 2
    else:
        # Flat, or one cell thick, as OpenFOAM has 2-D cases.
        thin = np.minimum(mesh.points - low, high - mesh.points).max(0) <= slack
        if not thin.any():  # its wedges are one cell thick too, but their faces are not parallel
            thin = np.abs(_cell_bounds(_some_cells(mesh)).mean(2) - middle).max(0) <= slack
    flat = np.flatnonzero(high - low <= slack).tolist() or np.flatnonzero(thin).tolist()
    return {"xyz"[axis]: float(middle[axis]) for axis in flat[-1:]}


def _is_grid(mesh: Any) -> bool:
    turned = isinstance(mesh, pv.ImageData) and not np.allclose(mesh.direction_matrix, np.eye(3))
    return isinstance(mesh, pv.ImageData | pv.RectilinearGrid) and not turned


def _own_grid(mesh: Any, along: str, path: Path) -> tuple[Axes, Data] | None:
    """Where the values can be taken untouched."""
    axes = ["xyz".index(axis) for axis in along]
    found = _as_stored(mesh, axes) if _is_grid(mesh) else _as_lattice(mesh, axes)
    if found and len(axes) == 3:
        check_size(list(map(len, found[0])), path, "pass a --spacing, a --region or a --plane")
    return found


def _as_stored(mesh: Any, axes: list[int]) -> tuple[Axes, Data] | None:
    """Of a grid whose values all lie on its points, or all in its cells."""
    grid = mesh.cast_to_rectilinear_grid() if isinstance(mesh, pv.ImageData) else mesh
    lines = tuple(np.array((grid.x, grid.y, grid.z)[axis], np.float64) for axis in axes)
    across = mesh.n_points // math.prod(map(len, lines))
    if across == 1 and set(mesh.cell_data) <= set(mesh.point_data):
        return lines, {name: np.asarray(mesh.point_data[name]) for name in mesh.point_data}
    if across <= 2 and set(mesh.point_data) <= set(mesh.cell_data):
        centres = tuple((line[1:] + line[:-1]) / 2 for line in lines)
        return centres, {name: np.asarray(mesh.cell_data[name]) for name in mesh.cell_data}
    return None


def _as_lattice(mesh: Any, axes: list[int]) -> tuple[Axes, Data] | None:
    """Of a mesh whose values lie on its points, and those on an even grid with no hole."""
    if any(is_field(name, mesh.cell_data[name]) for name in set(mesh.cell_data) - set(mesh.point_data)):
        return None
    lattice = Lattice([np.array(mesh.points[:, axis], np.float64) for axis in axes])
    if lattice.size != mesh.n_points or len(np.unique(lattice.cells)) < mesh.n_points:
        return None
    steps = [np.diff(line) for line in lattice.lines]
    if not all(len(each) and np.allclose(each, each.mean(), 1e-3, 0) for each in steps):
        return None
    whole, one_cell = (math.prod(measure(each) for each in steps) for measure in (np.sum, np.mean))
    if _sizes(mesh, len(axes)).sum() < whole - one_cell / 4:
        return None
    order = np.argsort(lattice.cells)
    return lattice.lines, {name: np.asarray(values)[order] for name, values in mesh.point_data.items()}


def _sizes(mesh: Any, axes: int) -> Floats:
    """The cells' areas or volumes."""
    measured = mesh.compute_cell_sizes(length=False, area=axes == 2, volume=axes == 3)
    return np.abs(measured.cell_data["Area" if axes == 2 else "Volume"])


def _some_cells(mesh: Any) -> Any:
    chosen = np.random.default_rng(0).choice(mesh.n_cells, min(mesh.n_cells, _CELLS_MEASURED), replace=False)
    return mesh.extract_cells(chosen)


def _cell_bounds(mesh: Any) -> Floats:
    """(cells, 3, 2)"""
    return np.reshape([cell.bounds for cell in mesh.cell], (-1, 3, 2))


def _choose_grid(path: Path, mesh: Any, cut: dict[str, float], along: str, job: Job) -> Axes:
    bounds = np.reshape(mesh.bounds, (3, 2))[["xyz".index(axis) for axis in along]]
    typical = _typical_square(mesh, cut, job) if cut else _typical_box(mesh, path)
    edges, counts = sampled_region(bounds, typical, along, job, path)
    return tuple(
        low + (np.arange(n) + 0.5) * (high - low) / n for (low, high), n in zip(edges, counts, strict=True)
    )


def _typical_square(mesh: Any, cut: dict[str, float], job: Job) -> float:
    """The side of a square as large as the median cell in the plane."""
    if job.options.spacing:
        return 0.0
    ((normal, level),) = cut.items()
    across = np.arange(3) == "xyz".index(normal)
    flat = np.ptp(np.reshape(mesh.bounds, (3, 2))[across]) <= 1e-6 * mesh.length
    areas = _sizes(mesh if flat else mesh.slice(normal, origin=np.where(across, level, mesh.center)), 2)
    return float(np.median(areas[areas > 0])) ** 0.5 if areas.any() else 0.0


def _typical_box(mesh: Any, path: Path) -> Floats:
    """The sides of a box with the median cell's volume and proportions, since cells are often long."""
    cells = _some_cells(mesh)
    if not (solid := (volumes := _sizes(cells, 3)) > 0).any():
        raise InputError(
            f"{path} holds a curved or slanted surface; export a plane of x, y or z, or the volume"
        )
    sides = np.median(np.ptp(_cell_bounds(cells)[solid], axis=2), axis=0)
    return sides * np.cbrt(np.median(volumes[solid]) / sides.prod())
