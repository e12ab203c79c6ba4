"""A mesh's fields at the points of a grid. While the mesh stays as it is, they are not sought again."""

import re
from array import array
from typing import Any

import numpy as np
import pyvista as pv
from scipy import sparse
from vtkmodules.vtkCommonCore import reference

Data = dict[str, np.ndarray]  # arrays with a row for each cell of the grid
_BOOKKEEPING = re.compile(r"vtk(?!ValidPointMask)|(cell|point|patch)_?id$", re.IGNORECASE)
_HIDDEN = "vtkGhostType"
_POINTS_AT_ONCE = 1 << 16


def is_field(name: str, values: np.ndarray) -> bool:
    return values.dtype.kind in "fiub" and not _BOOKKEEPING.match(name)


class MeshSampler:
    """At the points of `grid`, a rectilinear one."""

    def __init__(self, grid: Any) -> None:
        self._grid = grid
        self._geometry: list[np.ndarray] = []
        self._weights: sparse.csr_array | None = None

    def __call__(self, mesh: Any) -> Data:
        """The fields, NaN outside the mesh.

        Interpolating cell values through the mesh's points smooths them. What each cell lost is given back,
        as far as its own value, so that the result is exact at cell centres and has no new extremes.
        """
        in_cells = {name: np.asarray(each) for name, each in mesh.cell_data.items() if is_field(name, each)}
        at_points = dict(mesh.point_data)
        if lacking := in_cells.keys() - at_points.keys():
            averaged = mesh.cell_data_to_point_data().point_data
            at_points |= {name: averaged[name] for name in lacking}
        bare = mesh.copy(deep=False)
        bare.clear_data()
        bare.point_data.update({name: each for name, each in at_points.items() if is_field(name, each)})
        smoothed = bare.point_data_to_cell_data().cell_data if in_cells else {}
        data = {}
        for name, values in self._interpolated(bare, mesh).items():
            if name in in_cells:
                own = in_cells[name][self._cells]
                ends = np.fmin(values, own), np.fmax(values, own)
                values = np.clip(values + own - smoothed[name][self._cells], *ends)
            data[name] = np.full((self._grid.n_points, *values.shape[1:]), np.nan, np.float32)
            data[name][self._inside] = values
        return data

    def _interpolated(self, bare: Any, mesh: Any) -> Data:
        """The point arrays of `bare`, a copy of `mesh`, at those of the grid's points that are inside."""
        arrays, geometry = {name: np.asarray(each) for name, each in bare.point_data.items()}, _geometry(mesh)
        if len(geometry) == len(self._geometry) and all(map(np.array_equal, geometry, self._geometry)):
            if self._weights is None:
                self._weights = self._find_weights(mesh)
            found = {name: self._weights @ each for name, each in arrays.items()}
            # VTK keeps a flag whole, too.
            return {
                name: each if arrays[name].dtype.kind == "f" else each.round() for name, each in found.items()
            }
        self._geometry, self._weights = [np.array(each) for each in geometry], None
        for own, given in ((bare.point_data, mesh.point_data), (bare.cell_data, mesh.cell_data)):
            own.update({name: given[name] for name in given if name == _HIDDEN})
        bare.cell_data["vtk cell"] = np.arange(mesh.n_cells)
        found = self._grid.sample(bare, tolerance=1e-6 * mesh.length, locator="static_cell", mark_blank=False)
        self._inside = np.flatnonzero(found["vtkValidPointMask"])
        self._cells = np.asarray(found["vtk cell"])[self._inside]
        return {name: np.asarray(found[name], np.float64)[self._inside] for name in arrays}

    def _find_weights(self, mesh: Any) -> sparse.csr_array:
        """(points inside, the mesh's points). It takes as long as a few snapshots do without it."""
        places = self._grid.points[self._inside]
        corners, weights, ends = array("i"), array("d"), array("q", [0])
        nearest, part, within, distance = [0.0] * 3, reference(0), [0.0] * 3, reference(0.0)
        # VTK gives the weights of only one point at a time.
        for first in range(0, len(places), _POINTS_AT_ONCE):
            some = slice(first, first + _POINTS_AT_ONCE)
            for number, place in zip(self._cells[some].tolist(), places[some].tolist(), strict=True):
                cell = mesh.GetCell(number)
                shares = [0.0] * cell.GetNumberOfPoints()
                cell.EvaluatePosition(place, nearest, part, within, distance, shares)
                if not any(shares):  # a voxel gives none for a point that rounding puts beyond its face
                    cell.EvaluateLocation(part, within, nearest, shares)
                corners.extend(map(cell.GetPointId, range(len(shares))))
                weights.extend(shares)
                ends.append(len(weights))
        return sparse.csr_array((weights, corners, ends), (len(places), mesh.n_points))


def _geometry(mesh: Any) -> list[np.ndarray]:
    """What must stay the same for the cells and weights to hold."""
    hidden = [data[_HIDDEN] for data in (mesh.point_data, mesh.cell_data) if _HIDDEN in data]
    if isinstance(mesh, pv.UnstructuredGrid):
        return [mesh.points, mesh.cell_connectivity, *hidden]
    if isinstance(mesh, pv.RectilinearGrid):  # whose points would have to be made first
        return [mesh.x, mesh.y, mesh.z, *hidden]
    if isinstance(mesh, pv.ImageData):
        return [np.array(mesh.extent), mesh.index_to_physical_matrix, *hidden]
    return [mesh.points, mesh.faces if isinstance(mesh, pv.PolyData) else np.array(mesh.dimensions), *hidden]
