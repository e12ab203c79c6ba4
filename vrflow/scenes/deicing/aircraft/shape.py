"""The whole aircraft's dimensions. Spray collides with exactly these, so the meshes follow them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vrflow.fields import Floats
from vrflow.scenes.deicing.wing import ENGINE_LENGTH, ENGINE_RADIUS, INLET, ROOT_Z, SPAN, station


class Part(NamedTuple):
    """A tapered aerofoil. Each end is the leading edge's x, y and z, and the chord."""

    name: str
    root: tuple[float, float, float, float]
    tip: tuple[float, float, float, float]

    @property
    def span(self) -> float:
        return abs(self.tip[2] - self.root[2])

    @property
    def side(self) -> int:
        """1 on the left, and -1 on the right."""
        return 1 if self.tip[2] > 0 else -1

    def station(self, out: ArrayLike) -> Floats:
        """(4, ...) as at the ends, for `out` from 0 at the root to 1 at the tip."""
        share = np.asarray(out, float)
        return np.array([a + share * (b - a) for a, b in zip(self.root, self.tip, strict=True)])

    def mirrored(self) -> "Part":
        root, tip = ((x, y, -z, chord) for x, y, z, chord in (self.root, self.tip))
        return Part(self.name.replace("left", "right"), root, tip)


class Rod(NamedTuple):
    """A cylinder along x, on the left. The right side has its mirror image."""

    front: float
    back: float
    y: float
    z: float
    radius: float


def _wing_end(z: float) -> tuple[float, float, float, float]:
    x, y, chord = station(z)
    return x, y, z, chord


LEFT_WING = Part("left wing", _wing_end(ROOT_Z), _wing_end(ROOT_Z + SPAN))
LEFT_TAILPLANE = Part("left tailplane", (9.8, 3.58, 1.15, 1.95), (11.3, 3.9, 4.4, 0.9))
# Those that are treated. A fairing joins each root to the fuselage.
PARTS = (LEFT_WING, LEFT_WING.mirrored(), LEFT_TAILPLANE, LEFT_TAILPLANE.mirrored())
FIN = Part("fin", (7.4, 3.9, 0.0, 3.6), (11.0, 8.2, 0.0, 1.5))
FIN_HALF_THICKNESS = 0.1

NOSE_X, TAIL_X = -10.4, 12.5
FUSELAGE_HEIGHT, FUSELAGE_RADIUS = 2.85, 1.5
WINDOW_HEIGHT, WINDOWS_X = 3.4, np.arange(-5.8, 6.3, 0.6)  # each is 0.26 m wide and 0.36 m high

DUCT_RADIUS, FAN_X = 0.76 * ENGINE_RADIUS, INLET[0] + 0.19 * ENGINE_LENGTH
NACELLE = Rod(INLET[0], INLET[0] + 0.9 * ENGINE_LENGTH, *INLET[1:], ENGINE_RADIUS)
WHEELS = (Rod(1.82, 2.78, 0.48, 2.2, 0.48), Rod(-7.54, -6.86, 0.34, 0.0, 0.4))

# Spray counts against a zone where it strikes the aircraft inside it.
NO_SPRAY = (
    ("engine inlet", Rod(INLET[0] - 0.1, FAN_X + 0.1, *INLET[1:], 0.86 * ENGINE_RADIUS)),
    ("cabin windows", Rod(WINDOWS_X[0] - 0.13, WINDOWS_X[-1] + 0.13, WINDOW_HEIGHT, 1.39, 0.2)),
    ("flight deck windows", Rod(-9.7, -8.6, 3.55, 0.45, 0.6)),
    ("probes", Rod(-8.5, -7.9, 2.35, 1.33, 0.3)),
    ("static ports", Rod(-2.9, -2.3, 2.35, 1.41, 0.3)),
    ("APU inlet", Rod(8.5, 9.2, 3.85, 0.88, 0.3)),
    *(("wheels and brakes", wheel) for wheel in WHEELS),
)


def fuselage(x: ArrayLike) -> tuple[Floats, Floats]:
    """The height of its axis, and its radius."""
    nose = ((-7 - np.asarray(x, float)) / (-7 - NOSE_X)).clip(0, 1)
    tail = ((np.asarray(x, float) - 6.5) / (TAIL_X - 6.5)).clip(0, 1) ** 1.6
    return (
        FUSELAGE_HEIGHT - 0.45 * nose**2 + 0.85 * tail,
        FUSELAGE_RADIUS * np.sqrt(1 - nose**2) * (1 - 0.88 * tail),
    )
