"""The world that a flow is set in: where it is seen from, its solid things, its sky and its spray."""

from typing import Annotated

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from vrflow.protocol.layers.values import (
    BaseLayer,
    Color,
    PackedFloats,
    PackedTriples,
    Plane,
    Population,
    Record,
    Scale,
    Vector,
)

Share = Annotated[float, Meta(ge=0, le=1)]
# The columns that cover a mesh with a finish, each from 0 to 1, in the order that the shader takes them.
COATS = ("frost", "snow", "rime", "glaze", "wet", "gel")


class Viewpoint(Record, frozen=True):
    eye: Vector = (0.0, 1.6, 2.0)  # the camera of a flat screen
    target: Vector = (0.0, 1.0, 0.0)
    stand: Vector = (0.0, 0.0, 1.0)  # the user's feet in VR, facing the target
    roam: float = 0.0  # how far from there the user may travel
    background: Color = "#0e1420"
    zoom: float = 1.0  # the most that a headset's user may enlarge the world
    inside: Vector | None = None  # where the head is once they step inside; by default the target


class Finish(Record, frozen=True, kw_only=True):
    """What a surface is made of, as the sky and the lamp show it."""

    metal: Share = 0.0
    gloss: Share = 0.5
    grain: Share = 0.0  # stains and grit, as of concrete
    glow: Share = 0.0  # 1 shows its colour in any light
    wet: Color = "#ff7a1a"  # the dyes of the two fluid coats
    gel: Color = "#35d04a"


class Mesh(BaseLayer, frozen=True, kw_only=True):
    """Triangles. `Arrays` may bring "value" for the scale and, with a finish, any of the COATS."""

    vertices: PackedTriples  # float32 x, y, z
    triangles: PackedTriples  # uint32 triples, anticlockwise from outside
    color: Color = "#b0b8c0"
    scale: Scale | None = None
    finish: Finish | None = None  # with none, it is lit as a diagram is
    seams: PackedFloats = b""  # two for each vertex, or none: a joint runs where either is a whole number
    mount: str = ""  # it is drawn on each mount of this name; with none, where its vertices are

    def __post_init__(self) -> None:
        if len(self.vertices) % 12 or len(self.triangles) % 12:
            raise ValueError("a mesh's vertices and triangles take 12 bytes each")
        if self.seams and len(self.seams) != 8 * len(self.points):
            raise ValueError("a mesh's seams take 8 bytes for each vertex")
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

    tool: str = ""  # the pointer that the client's own source follows, and that is drawn at the others
    rate: Population = 2000  # drops a second from each source, at full trigger
    life: float = 1.0
    size: float = 0.01
    growth: float = 0.0  # m/s by which a drop widens. Above 0 it is a soft puff that fades, as steam does.
    color: Color = "#ffffffb0"
    drag: float = 0.0  # 1/s
    gravity: Vector = (0.0, -9.81, 0.0)
    stream: str = ""  # the air's velocity, the same all along the plane's normal
    plane: Plane = Plane()


class Markers(BaseLayer, frozen=True, kw_only=True):
    """Labelled dots and arrows from `Marks`."""


class Motion(BaseLayer, frozen=True, kw_only=True):
    """Carries meshes, a lamp and users on `Mounts`. A scene has one at most."""


class Sky(BaseLayer, frozen=True, kw_only=True):
    """The sky, its light, its fog and what falls from it, from `Outdoors`. A scene has one at most."""


SceneryLayer = Mesh | Particles | Emitter | Markers | Motion | Sky
