"""Going between a grid and the world, and making a mesh of a body."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from vrflow.fields import Floats, Grid
from vrflow.protocol.layers import Plane, Vector
from vrflow.solvers.bodies.surface import Indices, Surface

_SMOOTHINGS, _MOST_SMOOTHED = 3, 0.3  # the second in cells, so that a thin part stays


def vector(values: ArrayLike) -> Vector:
    x, y, z = np.asarray(values, float).tolist()
    return x, y, z


def normal(plane: Plane) -> Floats:
    across = np.cross(plane.x, plane.y)
    return across / np.linalg.norm(across)


def to_world(plane: Plane, points: ArrayLike, height: ArrayLike = 0.0) -> Floats:
    """(..., 2 or 3) in the grid's metres to (..., 3), and then `height` world metres along the normal."""
    return plane.origin + along_world(plane, points) + np.multiply.outer(height, normal(plane))


def along_world(plane: Plane, vectors: ArrayLike) -> Floats:
    """As `to_world`, for a difference of points."""
    vectors = np.asarray(vectors)
    return vectors @ np.array([plane.x, plane.y, plane.z][: vectors.shape[-1]])


def to_grid(plane: Plane, positions: ArrayLike, axes: int = 2) -> Floats:
    """(..., 3) in the world to (..., axes) in the grid's metres. With two axes, it is projected."""
    along = np.array([plane.x, plane.y, plane.z][:axes])
    return (np.asarray(positions) - plane.origin) @ along.T / (along**2).sum(1)


def solid_skin(grid: Grid) -> Surface:
    """The faces between a volume's masked cells and its fluid, with their steps smoothed."""
    quads = []
    for axis, unit in enumerate(np.eye(3, dtype=np.intp)):
        change = np.diff(grid.mask.T.astype(np.int8), axis=axis)
        a, b = np.roll(unit, 1), np.roll(unit, 2)
        for sign in (1, -1):
            quads.append(np.argwhere(change == sign)[:, None] + unit + np.array([0 * a, a, a + b, b][::sign]))
    corners, quad = np.unique(np.concatenate(quads).reshape(-1, 3), axis=0, return_inverse=True)
    quad, points = quad.reshape(-1, 4), corners.astype(np.float64)
    for _ in range(_SMOOTHINGS):
        middles = np.repeat(points[quad].mean(1), 4, 0)
        sums = np.stack([np.bincount(quad.ravel(), each) for each in middles.T], 1)
        means = sums / np.bincount(quad.ravel())[:, None]
        points = np.clip(means, corners - _MOST_SMOOTHED, corners + _MOST_SMOOTHED)
    return Surface(grid.extent[::2] + points * grid.spacing, quad[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))


def solid_outlines(grid: Grid) -> list[Floats]:
    """A rectangle for each run of masked cells along a row."""
    left, right, bottom, top = grid.extent
    x, y = np.linspace(left, right, len(grid.x) + 1), np.linspace(bottom, top, len(grid.y) + 1)
    rows, columns = np.nonzero(np.diff(~grid.mask, axis=1, prepend=False, append=False))
    return [
        np.array([(x[start], y[row]), (x[end], y[row]), (x[end], y[row + 1]), (x[start], y[row + 1])])
        for row, start, end in zip(rows[::2], columns[::2], columns[1::2], strict=True)
    ]


def prism(plane: Plane, outlines: list[Floats], height: float) -> tuple[Floats, Indices]:
    """Vertices (n, 3) and triangles (m, 3) of closed outlines, raised off the plane and capped."""
    outlines = [_anticlockwise(outline) for outline in outlines]
    starts = np.concatenate(outlines)
    following = np.arange(1, len(starts) + 1)
    lengths = np.array([len(outline) for outline in outlines])
    following[lengths.cumsum() - 1] -= lengths
    here, count, cap = np.arange(len(starts)), len(starts), _trapezoids(starts, starts[following])
    walls = np.stack([here, following, following + count, here + count], 1)
    quads = np.concatenate([walls, 2 * count + np.arange(len(cap)).reshape(-1, 4)])
    vertices = [to_world(plane, starts), to_world(plane, starts, height), to_world(plane, cap, height)]
    return np.concatenate(vertices), quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def _anticlockwise(outline: Floats) -> Floats:
    (x, y), (next_x, next_y) = outline.T, np.roll(outline, -1, 0).T
    return outline if (x * next_y - next_x * y).sum() > 0 else outline[::-1]


def _trapezoids(starts: Floats, ends: Floats) -> Floats:
    """The inside of the edges, cut level with each vertex: four corners after one another, (4 n, 2)."""
    levels, corners = np.unique(starts[:, 1]), []
    for low, high in pairwise(levels):
        crossing = (starts[:, 1] <= low) != (ends[:, 1] <= low)
        (x0, y0), (x1, y1) = starts[crossing].T, ends[crossing].T
        x = x0 + (np.array([[low], [high]]) - y0) / (y1 - y0) * (x1 - x0)
        below, above = x[:, np.argsort(x.sum(0))]
        across = np.stack([below[::2], below[1::2], above[1::2], above[::2]], 1)
        corners.append(np.stack(np.broadcast_arrays(across, [low, low, high, high]), -1).reshape(-1, 2))
    return np.concatenate(corners)
