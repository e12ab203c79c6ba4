"""The world that a flow is set in: where it is seen from, its solid things and its spray."""

import numpy as np
from numpy.typing import NDArray

from vrflow.protocol.layers.values import (
    BaseLayer,
    Color,
    PackedTriples,
    Plane,
    Population,
    Record,
    Scale,
    Vector,
)


class Viewpoint(Record, frozen=True):
    eye: Vector = (0.0, 1.6, 2.0)  # the camera of a flat screen
    target: Vector = (0.0, 1.0, 0.0)
    stand: Vector = (0.0, 0.0, 1.0)  # the user's feet in VR, facing the target
    roam: float = 0.0  # how far from there the user may travel
    background: Color = "#0e1420"


class Mesh(BaseLayer, frozen=True, kw_only=True):
    """Triangles. With a scale, `Arrays` brings the column "value", one for each vertex."""

    vertices: PackedTriples  # float32 x, y, z
    triangles: PackedTriples  # uint32 triples, anticlockwise from outside
    color: Color = "#b0b8c0"
    scale: Scale | None = None

    def __post_init__(self) -> None:
        if len(self.vertices) % 12 or len(self.triangles) % 12:
            raise ValueError("a mesh's vertices and triangles take 12 bytes each")
        if self.triangles and self.faces.max() >= len(self.points):
            raise ValueError(f"a triangle names vertex {self.faces.max()} of {len(self.points)}")

    @property
    def points(self) -> NDArray[np.float32]:
        return np.frombuffer(self.vertices, "<f4").reshape(-1, 3)

    @property
    def faces(self) -> NDArray[np.uint32]:
        return np.frombuffer(self.triangles, "<u4").reshape(-1, 3)


class Particles(BaseLayer, frozen=True, kw_only=True):
    """Spheres from `Arrays`, with columns x, y, z and any of size, value, vx, vy, vz."""

    size: float = 0.01
    color: Color = "#ffffff"
    scale: Scale | None = None


class Emitter(BaseLayer, frozen=True, kw_only=True):
    """Spray that the client animates from `Sources`, in wall time."""

    tool: str = ""  # the pointer that the client's own source follows
    rate: Population = 2000  # drops a second from each source, at full trigger
    life: float = 1.0
    size: float = 0.01
    color: Color = "#ffffffb0"
    drag: float = 0.0  # 1/s
    gravity: Vector = (0.0, -9.81, 0.0)
    stream: str = ""  # the air's velocity, the same all along the plane's normal
    plane: Plane = Plane()


class Markers(BaseLayer, frozen=True, kw_only=True):
    """Labelled dots and arrows from `Marks`."""


SceneryLayer = Mesh | Particles | Emitter | Markers
