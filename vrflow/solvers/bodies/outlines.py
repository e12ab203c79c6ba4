"""Bodies on a plane, each a closed outline in metres."""

from typing import Annotated

import msgspec
import numpy as np

from vrflow.config import Settings
from vrflow.fields import Floats
from vrflow.solvers.bodies.surface import Surface

Positive = Annotated[float, msgspec.Meta(gt=0, le=1e12)]
Finite = Annotated[float, msgspec.Meta(ge=-1e12, le=1e12)]
Point = tuple[Finite, Finite]
Digits = Annotated[str, msgspec.Meta(pattern=r"^\d\d(0[1-9]|[1-9]\d)$")]


class Section(Settings, frozen=True, tag_field="shape"):
    def outline(self) -> Floats:
        raise NotImplementedError

    def surface(self) -> Surface:
        points = self.outline()
        starts = np.arange(len(points))
        return Surface(points, np.stack([starts, np.roll(starts, -1)], 1))


class Circle(Section, frozen=True, tag="circle"):
    centre: Point
    diameter: Positive

    def outline(self) -> Floats:
        angle = np.linspace(0, 2 * np.pi, 360, endpoint=False)
        return np.array(self.centre) + self.diameter / 2 * np.stack([np.cos(angle), np.sin(angle)], 1)


class Naca(Section, frozen=True, tag="naca"):
    """A four-digit section, turned nose up about its leading edge by `angle_degrees`."""

    digits: Digits
    leading_edge: Point
    chord: Positive
    angle_degrees: Finite = 0.0

    def outline(self) -> Floats:
        """From the trailing edge along the upper side to the nose, and back along the lower side."""
        return _placed(naca_section(self.digits), self.chord, self.angle_degrees, self.leading_edge)


class Outline(Section, frozen=True, tag="outline"):
    """Any polygon: scaled, turned nose up about its own origin, then moved to `position`.

    A config gives either `points` or a `file`, which is read into `points` as the config loads.
    """

    points: Annotated[tuple[Point, ...], msgspec.Meta(min_length=3, max_length=5000)]
    position: Point = (0.0, 0.0)
    scale: Positive = 1.0
    angle_degrees: Finite = 0.0

    def __post_init__(self) -> None:
        start = np.array(self.points) @ [1, 1j]
        edge = np.roll(start, -1) - start
        slack = 1e-9 * np.abs(edge).max()

        def straddles(a: np.ndarray, along_a: np.ndarray, b: np.ndarray, along_b: np.ndarray) -> np.ndarray:
            near, far = (((end - a) * along_a.conj()).imag for end in (b, b + along_b))
            return (near * far < 0) & (np.minimum(abs(near), abs(far)) > slack * abs(along_a))

        for n in range(len(start)):
            pair = start[n], edge[n], start[n:], edge[n:]
            if (crossed := straddles(*pair) & straddles(*pair[2:], *pair[:2])).any():
                raise ValueError(
                    f"the outline crosses itself after points {n + 1} and {n + 1 + crossed.argmax()}; "
                    "list the points in order, once round the body"
                )

    def outline(self) -> Floats:
        return _placed(np.array(self.points) @ [1, 1j], self.scale, self.angle_degrees, self.position)


def naca_section(digits: str, fullness: float = 1.0) -> np.ndarray:
    """x + iy at unit chord, with that share of its thickness: from the tail over the top, and back below."""
    camber, crest = int(digits[0]) / 100, int(digits[1]) / 10
    x = (1 - np.cos(np.linspace(0, np.pi, 101))) / 2
    shape = 0.2969 * np.sqrt(x) + np.polyval([-0.1036, 0.2843, -0.3516, -0.1260, 0], x)
    reach = np.where(x < crest, crest, 1 - crest)
    mean_line = x + 1j * camber * (1 - ((x - crest) / reach) ** 2) * (crest > 0)
    slope = -2 * camber * (x - crest) / reach**2 * (crest > 0)
    half = 5 * int(digits[2:]) / 100 * fullness * shape * 1j * np.exp(1j * np.arctan(slope))
    return np.concatenate([(mean_line + half)[::-1], (mean_line - half)[1:-1]])


def _placed(points: np.ndarray, scale: float, angle_degrees: float, position: Point) -> Floats:
    placed = points * scale * np.exp(-1j * np.radians(angle_degrees)) + complex(*position)
    return np.stack([placed.real, placed.imag], 1)
