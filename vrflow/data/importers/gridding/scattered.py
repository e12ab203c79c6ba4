"""Interpolating between points that lie on no grid, over their triangles or tetrahedra."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from vrflow.data.importers.parts import Job
from vrflow.errors import InputError
from vrflow.fields import Bools, Floats

MAX_POINTS = 1_000_000  # in a volume, where their tetrahedra take over 2 kB a point
_WIDE, _DEEP = 1.5, 1.5  # a hole's simplices, and its distance from any point, in the points' own spacing
_BEHIND = 8  # the nearest points to one, among which some lie off its wall
_FLAT = 1e-4  # of the longest side
_SHAKE = 1e-5  # of the distance to the nearest point


class Scattered:
    """Of `points` (n, axes), which are distinct."""

    def __init__(self, points: Floats, path: Path) -> None:
        from scipy.spatial import Delaunay, KDTree, QhullError

        self._centre, axes = points.mean(0), points.shape[1]
        points = points - self._centre
        self._tree = KDTree(points)
        if axes == 3:
            _check_volume(points, path)
            # A mesh's nodes share planes and spheres, and a search that meets a flat tetrahedron tries all.
            nearest = self._tree.query(points, 2)[0][:, 1:]
            points = points + _SHAKE * nearest * np.random.default_rng(0).uniform(-1, 1, points.shape)
        try:
            self._mesh = mesh = Delaunay(points)
        except QhullError:
            raise InputError(f"{path}: its points lie on a line, or are too few to fill a space") from None
        self._edges = points[mesh.simplices[:, 1:]] - points[mesh.simplices[:, :1]]
        self._boxes = np.abs(np.linalg.det(self._edges))  # of the parallelograms that the edges span
        self.typical = float(np.median(self._boxes)) ** (1 / axes)  # the side of a cell

    def weights(self, lines: Sequence[Floats], job: Job) -> tuple[np.ndarray, np.ndarray, Floats]:
        """For the grid of x, y and perhaps z: the flat cells that have a value, their points and weights."""
        mesh = self._mesh
        targets = np.stack(np.meshgrid(*lines[::-1], indexing="ij")[::-1], -1).reshape(-1, len(lines))
        targets -= self._centre
        if mesh.ndim == 3:  # so that those on the outer faces stay inside the shaken points
            targets *= 1 - 2 * _SHAKE
        found, holes = mesh.find_simplex(targets, tol=1e-6), self._holes()
        cells = np.flatnonzero((found >= 0) & ~holes[found])
        if holes[found[found >= 0]].any():
            job.note("wide gaps between the points are masked as bodies")
        transform = mesh.transform[found[cells]]
        shares = np.einsum("nij,nj->ni", transform[:, :-1], targets[cells] - transform[:, -1])
        return cells, mesh.simplices[found[cells]], np.column_stack([shares, 1 - shares.sum(1)])

    def _holes(self) -> Bools:
        """The simplices that span a body or a bay: wide ones, joined round a place far from any point."""
        from scipy import ndimage, sparse

        mesh, edges = self._mesh, self._edges
        starts, ends = mesh.vertex_neighbor_vertices
        owners = np.repeat(np.arange(mesh.npoints), np.diff(starts))
        lengths = np.linalg.norm(mesh.points[owners] - mesh.points[ends], axis=1)
        spacing = ndimage.median(lengths, owners, np.arange(mesh.npoints))
        if mesh.ndim == 3:  # half the edges of a point on a wall cross the body, so those behind it tell
            spacing = spacing[self._tree.query(mesh.points, min(_BEHIND, mesh.npoints))[1]].min(1)
        spacing = np.median(spacing[mesh.simplices], axis=1)
        # Cramer's rule gives the centre of each one's circle or sphere, times the size of its box.
        squares = (edges**2).sum(2, keepdims=True) / 2
        centres = [
            np.linalg.det(np.where(column, squares, edges)) for column in np.eye(mesh.ndim, dtype=bool)
        ]
        wide = np.linalg.norm(centres, axis=0) > self._boxes * _WIDE * spacing
        deep = wide.copy()
        deep[wide] = self._tree.query(mesh.points[mesh.simplices[wide]].mean(1))[0] > _DEEP * spacing[wide]
        own, side = np.nonzero(wide[:, None] & wide[mesh.neighbors] & (mesh.neighbors >= 0))
        links = sparse.coo_array((np.ones(len(own)), (own, mesh.neighbors[own, side])), (len(wide),) * 2)
        _, labels = sparse.csgraph.connected_components(links)
        return np.isin(labels, labels[deep])


def _check_volume(points: Floats, path: Path) -> None:
    if len(points) > MAX_POINTS:
        raise InputError(
            f"{path} has {len(points):,} scattered points in a volume, past the limit of {MAX_POINTS:,}; "
            "export its mesh, or its values on a grid"
        )
    spreads = np.linalg.eigvalsh(points.T @ points)
    if spreads[0] <= _FLAT**2 * spreads[-1]:
        raise InputError(
            f"{path}: its points lie in a slanted plane; export a plane of x, y or z, or a volume"
        )
