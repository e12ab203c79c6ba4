"""Where a grid lies in the world, and what a ray hits. No GL."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vrflow.fields import Floats
from vrflow.protocol.layers import Plane, Stream


class Rect(NamedTuple):
    """In points from the window's top left corner."""

    x: float
    y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    def holds(self, x: float, y: float) -> bool:
        return self.x <= x < self.right and self.y <= y < self.bottom

    def inset(self, by: float) -> "Rect":
        return Rect(self.x + by, self.y + by, self.width - 2 * by, self.height - 2 * by)


def unit(vectors: ArrayLike) -> Floats:
    return np.asarray(vectors) / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)


def normals_of(points: Floats, faces: np.ndarray) -> Floats:
    """Averaged over the triangles that share each vertex, by their areas."""
    corners, normals = points[faces], np.zeros_like(points)
    facing = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    np.add.at(normals, faces, facing[:, None])
    return unit(normals)


class Placement(NamedTuple):
    """A stream's grid in the world: its lowest corner and its whole edges. A plane's `deep` is 0."""

    corner: Floats
    across: Floats
    up: Floats
    deep: Floats

    @classmethod
    def of(cls, plane: Plane, stream: Stream) -> "Placement":
        return _placement(plane, stream.extent)

    @property
    def inputs(self) -> dict[str, Floats]:
        return {"u_corner": self.corner, "u_across": self.across, "u_up": self.up, "u_deep": self.deep}

    @property
    def edges(self) -> Floats:
        return np.array(self[1:])

    def at(self, place: Floats) -> Floats:
        """The point of the world at a place, which runs from 0 to 1 along each edge."""
        return self.corner + place @ self.edges

    def place_of(self, position: Floats) -> Floats:
        """The inverse of `at`. Every point is projected onto a plane."""
        edges = self.edges
        squares = (edges**2).sum(1)
        return np.divide(edges @ (position - self.corner), squares, np.full(3, 0.5), where=squares > 0)


@lru_cache(256)
def _placement(plane: Plane, extent: tuple[float, ...]) -> Placement:
    low, high = np.reshape((*extent, 0.0, 0.0)[:6], (3, 2)).T
    axes = np.array([plane.x, plane.y, plane.z])
    return Placement(plane.origin + low @ axes, *((high - low)[:, None] * axes))


class Surface:
    """Triangles (n, 3, 3), held so that a ray takes only products of a matrix and a vector."""

    def __init__(self, triangles: Floats) -> None:
        corner, first, second = triangles[:, 0], *(triangles[:, 1:] - triangles[:, :1]).swapaxes(0, 1)
        frames = np.stack([first, second, np.cross(first, second)], 2).astype(float)
        real = np.linalg.det(frames) > 1e-24
        inverses = np.linalg.inv(frames[real])
        self._rows = inverses.reshape(-1, 3)
        self._corners = (inverses @ corner[real, :, None])[..., 0]

    def distance(self, origin: Floats, direction: Floats) -> float | None:
        """To the nearest hit, from either side."""
        start = (self._rows @ origin).reshape(-1, 3) - self._corners
        way = (self._rows @ direction).reshape(-1, 3)
        with np.errstate(divide="ignore", invalid="ignore"):
            distance = -start[:, 2] / way[:, 2]
            a, b = (start[:, :2] + distance[:, None] * way[:, :2]).T
            hits = distance[(distance > 0) & (a >= -1e-9) & (b >= -1e-9) & (a + b <= 1 + 1e-9)]
        return float(hits.min()) if len(hits) else None
