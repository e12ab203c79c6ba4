"""Where a slice lies in its grid, and how the mouse moves it. No GL."""

import math

import numpy as np

from vrflow.fields import Floats
from vrflow.protocol.layers import Slice, Stream
from vrflow.viewer.camera import Camera
from vrflow.viewer.space import Placement, unit

_END_ON = math.cos(math.radians(25))


class MovableCut:
    """`through` is a place in the grid, from 0 to 1 along each axis. A plane's cut is all of it."""

    def __init__(self, layer: Slice, stream: Stream) -> None:
        self._layer = layer
        self._extent: tuple[float, ...] = ()
        self.fit(stream)

    def fit(self, stream: Stream) -> None:
        """To the stream in view. It starts afresh in one of another extent."""
        if stream.extent == self._extent:
            return
        layer, self._extent = self._layer, stream.extent
        self.tool = layer.tool if stream.is_volume else ""
        self._grid = Placement.of(layer.plane, stream)
        low, high = np.reshape((*stream.extent, 0.0, 1.0)[:6], (3, 2)).T
        self._size, self._margin = high - low, 0.5 / np.array([stream.nx, stream.ny, stream.nz])
        normal = unit(layer.cut.normal) if stream.is_volume else np.eye(3)[2]
        self._move((layer.cut.through - low) / self._size, normal)

    def drag(self, camera: Camera, dx: float, dy: float) -> None:
        """Along its normal, by points to the right and down."""
        way = self.normal / self._size
        here, along = self._grid.at(self.through), way @ self._grid.edges
        sight, nudge = here - camera.eye, 1e-3 / np.linalg.norm(way)
        ends = camera.project(here), camera.project(here + nudge * along)
        if ends[0] is None or ends[1] is None:
            return
        if abs(facing := unit(sight) @ unit(along)) > _END_ON:
            metres = -dy * np.sign(facing) * np.linalg.norm(sight) / camera.focal / np.linalg.norm(along)
        else:
            image = np.subtract(ends[1], ends[0]) / nudge
            metres = image @ (dx, dy) / (image @ image)
        self._move(self.through + metres * way, self.normal)

    def turn(self) -> None:
        """To be square to the next axis."""
        self._move(self.through, np.eye(3)[(np.abs(self.normal).argmax() + 1) % 3])

    def _move(self, through: Floats, normal: Floats) -> None:
        self.through, self.normal = np.clip(through, self._margin, 1 - self._margin), normal
        across = unit(np.cross((0, 1, 0), normal) if abs(normal[1]) < 0.9 else np.cross(normal, (0, 0, 1)))
        sides = np.array([across, np.cross(normal, across)])
        lengths = np.abs(sides) @ self._size
        edges = sides * lengths[:, None] / self._size
        centre = 0.5 + normal / self._size * ((self.through - 0.5) * self._size @ normal)
        corner = centre - edges.sum(0) / 2
        self.aspect = float(lengths[0] / lengths[1])
        self.inputs = {"u_cut_corner": corner, "u_cut_across": edges[0], "u_cut_up": edges[1]}
        across, up = edges @ self._grid.edges
        self.rectangle = Placement(self._grid.at(corner), across, up, np.zeros(3))

    def distance(self, origin: Floats, direction: Floats) -> float | None:
        """Along a ray, to where it meets the cut within the grid."""
        corner, across, up, _ = self.rectangle
        facing = np.cross(across, up)
        distance = float((corner - origin) @ facing / (direction @ facing or 1e-300))
        inside = np.abs(self._grid.place_of(origin + distance * direction) - 0.5).max() <= 0.5 + 1e-9
        return distance if distance > 0 and inside else None
