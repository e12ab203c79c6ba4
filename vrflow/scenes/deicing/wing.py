"""The left wing and its engine, from which the rest of the aircraft is laid out."""

import math

from vrflow.fields import Floats

ROOT_Z, SPAN = 1.55, 9.0
ROOT_HEIGHT, ROOT_CHORD, TIP_CHORD = 2.3, 3.3, 1.4
SWEEP, DIHEDRAL = math.tan(math.radians(17)), math.tan(math.radians(4))

ENGINE_RADIUS, ENGINE_LENGTH = 0.68, 2.5
INLET = (-0.95, 1.5, 4.1)  # the centre of the inlet's face


def station(z: float | Floats) -> tuple:
    """The leading edge's x and y, and the chord, at `z`."""
    out = z - ROOT_Z
    return out * SWEEP, ROOT_HEIGHT + out * DIHEDRAL, ROOT_CHORD + (TIP_CHORD - ROOT_CHORD) * out / SPAN
