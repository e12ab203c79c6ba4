"""How far a basket or a boom is from the aircraft."""

import math

import numpy as np
from numba import njit

from vrflow.scenes.deicing.aircraft import shape

_THICKNESS = 0.085, 0.07  # chords of a section above and below its leading edge
_PLANFORMS = np.array([(part.root, part.tip) for part in (shape.LEFT_WING, shape.LEFT_TAILPLANE)])
_FIN = np.array([shape.FIN.root, shape.FIN.tip])
_FIN_HALF_THICKNESS = shape.FIN_HALF_THICKNESS
_EDGES = np.linspace(shape.NOSE_X, shape.TAIL_X, 47)
# The fuselage as a row of short rods, and the engine.
_HEIGHTS, _RADII = shape.fuselage((_EDGES[:-1] + _EDGES[1:]) / 2)
_RODS = np.vstack([np.stack([_EDGES[:-1], _EDGES[1:], _HEIGHTS, 0 * _RADII, _RADII], 1), shape.NACELLE])


@njit(cache=True)
def gap(x: float, z: float, low: float, high: float, radius: float) -> float:
    """The metres between the aircraft and an upright cylinder. It is 0 where they touch."""
    z, least = abs(z), math.inf
    for root, tip in _PLANFORMS:
        out = min(max((z - root[2]) / (tip[2] - root[2]), 0.0), 1.0)
        front, y, station, chord = _between(root, tip, out)
        beside = math.hypot(_outside(x, x, front, front + chord), z - station) - radius
        above = _outside(low, high, y - _THICKNESS[1] * chord, y + _THICKNESS[0] * chord)
        least = min(least, math.hypot(max(beside, 0.0), above))
    for front, back, y, axis, thickness in _RODS:
        across = math.hypot(max(abs(z - axis) - radius, 0.0), _outside(low, high, y, y)) - thickness
        least = min(least, math.hypot(max(across, 0.0), _outside(x - radius, x + radius, front, back)))
    up = min(max((low - _FIN[0, 1]) / (_FIN[1, 1] - _FIN[0, 1]), 0.0), 1.0)
    front, _, _, chord = _between(_FIN[0], _FIN[1], up)
    beside = math.hypot(_outside(x, x, front, front + chord), max(z - _FIN_HALF_THICKNESS, 0.0)) - radius
    return min(least, math.hypot(max(beside, 0.0), _outside(low, high, _FIN[0, 1], _FIN[1, 1])))


@njit(cache=True)
def _between(root: np.ndarray, tip: np.ndarray, share: float) -> np.ndarray:
    return root + share * (tip - root)


@njit(cache=True)
def _outside(low: float, high: float, start: float, end: float) -> float:
    """The distance between two stretches of a line."""
    return max(start - high, low - end, 0.0)
