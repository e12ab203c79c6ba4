"""Bodies in a volume. The wind blows along x, y is up, and a wing's span lies along z."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from vrflow.config import Settings
from vrflow.fields import Floats
from vrflow.solvers.bodies.outlines import Digits, Finite, Positive, naca_section
from vrflow.solvers.bodies.surface import Indices, Surface

Point = tuple[Finite, Finite, Finite]


class Sphere(Settings, frozen=True, tag_field="shape", tag="sphere"):
    centre: Point
    diameter: Positive

    def surface(self) -> Surface:
        latitude = np.linspace(-np.pi / 2, np.pi / 2, 49)[:, None]
        rings = np.cos(latitude) * np.exp(2j * np.pi * np.arange(96) / 96)
        ball = _lofted(rings, np.sin(latitude[:, 0]))
        return Surface(np.array(self.centre) + self.diameter / 2 * ball.vertices, ball.facets)


class Wing(Settings, frozen=True, tag_field="shape", tag="wing"):
    """A four-digit section with rounded tips. `leading_edge` and `chord` are those at mid-span."""

    digits: Digits
    leading_edge: Point
    chord: Positive
    span: Positive
    angle_degrees: Finite = 0.0  # nose up, about the leading edge
    taper: Annotated[float, Meta(ge=0.05, le=2)] = 1.0  # the tips' chord as a share of `chord`
    sweep_degrees: Annotated[float, Meta(ge=-75, le=75)] = 0.0  # of the leading edge

    def surface(self) -> Surface:
        rounding = min(int(self.digits[2:]) / 200 * self.taper * self.chord, self.span / 4)
        turn = np.linspace(0, np.pi / 2, 5)
        out = np.append(0, self.span / 2 - rounding * (1 - np.sin(turn)))
        fullness = np.append(1, np.cos(turn))
        z, fullness = np.append(-out[:0:-1], out), np.append(fullness[:0:-1], fullness)
        sections = np.array([naca_section(self.digits, share) for share in fullness])
        chords = self.chord * (1 + (self.taper - 1) * np.abs(z) / (self.span / 2))
        noses = np.abs(z) * np.tan(np.radians(self.sweep_degrees))
        wing = _lofted(noses[:, None] + chords[:, None] * sections, z)
        return Surface(pitched(wing.vertices, self.angle_degrees) + self.leading_edge, wing.facets)


class Mesh(Settings, frozen=True, tag_field="shape", tag="mesh"):
    """Any triangles: stood up, scaled, turned nose up about their own origin, then moved to `position`.

    A config gives a `file`, which is read into `vertices` and `triangles` as the config loads.
    """

    vertices: bytes  # little-endian float32 (n, 3)
    triangles: bytes  # little-endian uint32 (m, 3)
    position: Point = (0.0, 0.0, 0.0)
    scale: Positive = 1.0
    angle_degrees: Finite = 0.0
    up: Literal["y", "z"] = "y"  # the file's axis that becomes y

    def __post_init__(self) -> None:
        if not self.triangles or len(self.vertices) % 12 or len(self.triangles) % 12:
            raise ValueError("the mesh is empty or cut short")
        surface = self.surface()
        if surface.facets.max() >= len(surface.vertices) or not np.isfinite(surface.vertices).all():
            raise ValueError("the mesh has a corner that is no point")

    def surface(self) -> Surface:
        vertices = np.frombuffer(self.vertices, "<f4").reshape(-1, 3).astype(np.float64)
        vertices = vertices if self.up == "y" else vertices[:, [0, 2, 1]] * [1, 1, -1]
        triangles = np.frombuffer(self.triangles, "<u4").reshape(-1, 3).astype(np.intp)
        return Surface(pitched(self.scale * vertices, self.angle_degrees) + self.position, triangles)


def packed(surface: Surface) -> tuple[bytes, bytes]:
    """A `Mesh`'s vertices and triangles."""
    return surface.vertices.astype("<f4").tobytes(), surface.facets.astype("<u4").tobytes()


def pitched(points: Floats, angle_degrees: float) -> Floats:
    """(n, 3) points, turned nose up about the z axis."""
    cos, sin = np.cos(np.radians(angle_degrees)), np.sin(np.radians(angle_degrees))
    return points @ np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def _lofted(rings: np.ndarray, z: Floats) -> Surface:
    """A skin over anticlockwise rings of x + iy. The first and the last enclose nothing, which closes it."""
    vertices = np.stack([rings.real, rings.imag, np.broadcast_to(z[:, None], rings.shape)], -1)
    here: Indices = np.arange(rings.size).reshape(rings.shape)
    ahead = np.roll(here, -1, 1)
    corners = np.array([[here[:-1], ahead[:-1], ahead[1:]], [here[:-1], ahead[1:], here[1:]]])
    return Surface(vertices.reshape(-1, 3), np.moveaxis(corners, 1, -1).reshape(-1, 3)).welded()
