"""The camera, where a grid lies in the world, and what a ray hits. No GL."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vrflow.fields import Floats
from vrflow.protocol.layers import Plane, Stream, Viewpoint

_UP = np.array([0.0, 1.0, 0.0])
_HALF_HEIGHT = math.tan(math.radians(45 / 2))
_NARROWEST = 1.4  # a narrower picture sees further up and down, so that the scene keeps its sides
_STEEPEST = math.radians(89)
_ZOOM_RANGE = 50.0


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


@dataclass
class Camera:
    """Orbits its target, and fills `rect`."""

    viewpoint: Viewpoint
    rect: Rect = Rect(0, 0, 1, 1)  # noqa: RUF009

    def __post_init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.target = np.array(self.viewpoint.target, float)
        x, y, z = self.viewpoint.eye - self.target
        self.distance = self._first_distance = math.hypot(x, y, z) or 1.0
        self._yaw, self._pitch = math.atan2(x, z), math.atan2(y, math.hypot(x, z))
        self.orbit(0, 0)

    def orbit(self, dx: float, dy: float) -> None:
        self._yaw -= dx / 200
        self._pitch = min(max(self._pitch + dy / 200, -_STEEPEST), _STEEPEST)
        level = math.cos(self._pitch)
        back = np.array([level * math.sin(self._yaw), math.sin(self._pitch), level * math.cos(self._yaw)])
        right = unit(np.cross(_UP, back))
        self.axes = np.array([right, np.cross(back, right), back])

    def pan(self, dx: float, dy: float) -> None:
        self.target = self.target + np.array([-dx, dy]) @ self.axes[:2] * self.distance / self.focal

    def zoom(self, notches: float) -> None:
        limits = self._first_distance / _ZOOM_RANGE, self._first_distance * _ZOOM_RANGE
        self.distance = float(np.clip(self.distance * 0.9**notches, *limits))

    @property
    def eye(self) -> Floats:
        return self.target + self.distance * self.axes[2]

    @property
    def focal(self) -> float:
        """Points across a metre that is a metre away."""
        return min(self.rect.height, self.rect.width / _NARROWEST) / (2 * _HALF_HEIGHT)

    @property
    def matrix(self) -> Floats:
        """(4, 4) from the world to clip space, with no far limit."""
        view = np.column_stack([self.axes, -self.axes @ self.eye])
        depth = -view[2] - [0, 0, 0, 0.04 * self.distance]
        lens = 2 * self.focal / np.array([[self.rect.width], [self.rect.height]])
        return np.vstack([lens * view[:2], depth, -view[2]])

    def ray(self, x: float, y: float) -> Floats:
        """The direction through a point of the window."""
        rect = self.rect
        return unit(
            np.array([x - rect.x - rect.width / 2, rect.y + rect.height / 2 - y, -self.focal]) @ self.axes
        )

    def project(self, position: ArrayLike) -> tuple[float, float] | None:
        """The point of the window where a point of the world is drawn; none if it is behind the eye."""
        right, up, back = self.axes @ np.subtract(position, self.eye)
        if back >= 0:
            return None
        rect, zoom = self.rect, -self.focal / back
        return rect.x + rect.width / 2 + right * zoom, rect.y + rect.height / 2 - up * zoom
