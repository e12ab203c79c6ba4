"""Spray in flight: parcels leave the nozzle, are dragged by the wind, cool, and land somewhere."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numba import njit

from vrflow.fields import Floats, Grid
from vrflow.scenes.deicing.aircraft import shape
from vrflow.scenes.deicing.aircraft.skin import Section

PARCELS = 24  # from one nozzle in one step
GRAVITY = 9.81
NONE = -1

LANDING = np.dtype(
    [
        ("part", np.intp),  # the index in PARTS of the upper surface that it landed on, or NONE
        ("zone", np.intp),  # the index in NO_SPRAY, or NONE
        *((name, float) for name in ("x", "y", "z", "seconds", "distance")),
        ("warmth", float),  # the share left of its heat above the air's
        # The rest hold only on a part.
        ("out", float),
        ("aft", float),
        ("force", float),  # near 1 for a close jet at 45 degrees
        ("push_out", float),  # the direction in which it runs along the skin
        ("push_aft", float),
    ]
)

_STRIDE = 0.04  # m of flight between two looks at the aircraft
_LONGEST_FLIGHT = 2.0  # s
_TURNS = 89  # steps before a nozzle's pattern repeats
_FULL_SPEED, _HALF_FORCE_SPREAD = 16.0, 0.15  # m/s, and the m of a stream's radius that halve its force

# The left half of the aircraft, as plain arrays.
_PLANFORMS = np.array([(part.root, part.tip) for part in (shape.LEFT_WING, shape.LEFT_TAILPLANE)])
_TAIL_FROM_X = 7.0
_FIN = np.array([shape.FIN.root, shape.FIN.tip])
_FIN_HALF_THICKNESS, _DUCT_RADIUS, _FAN_X = shape.FIN_HALF_THICKNESS, shape.DUCT_RADIUS, shape.FAN_X
_NOSE_X, _FUSELAGE_STEP = shape.NOSE_X, 0.05
_FUSELAGE = np.array(shape.fuselage(np.arange(shape.NOSE_X, shape.TAIL_X, _FUSELAGE_STEP)))
_SOLIDS = np.array([shape.NACELLE, *shape.WHEELS])
_ZONES = np.array([rod for _, rod in shape.NO_SPRAY])
_FIRST_WHEEL = len(_ZONES) - len(shape.WHEELS)  # mist always drifts onto them, so only a direct stream counts


class Pattern(NamedTuple):
    half_angle: float  # radians
    speed: float  # m/s at the nozzle
    drag_time: float  # s in which a parcel takes on the wind's velocity
    cooling_time: float  # s in which it takes on the air's temperature


PATTERNS = {
    "Cone": Pattern(math.radians(15), 11.0, 0.3, 0.7),
    "Medium": Pattern(math.radians(8), 14.0, 0.6, 1.5),
    "Jet": Pattern(math.radians(3), 16.0, 1.2, 3.0),
}


class Air:
    """The wind as the spray feels it: the section's flow, scaled to each station, and a span wind."""

    def __init__(self, section: Section, grid: Grid) -> None:
        spacing = np.array([grid.x[1] - grid.x[0], grid.y[1] - grid.y[0]])
        # The leading edge in cells, and cells to a chord.
        origin = (np.array(section.naca.leading_edge) - [grid.x[0], grid.y[0]]) / spacing
        self._mapping = np.concatenate([origin, section.naca.chord / spacing])
        self._profile = section.profile
        self.velocity: Floats = np.zeros((2, *grid.shape), np.float32)
        self.span_wind = 0.0

    def carry(self, position: Floats, direction: Floats, pattern: Pattern, step: int) -> np.ndarray:
        """A LANDING for each of one step's parcels. `direction` has length 1; `step` turns the pattern."""
        landings = np.zeros(PARCELS, LANDING)
        flow = self.velocity, self._mapping, float(self.span_wind)
        _fly(position, launches(direction, pattern, step), tuple(pattern), *flow, self._profile, landings)
        return landings


def position_of(landings: np.ndarray) -> Floats:
    return np.stack([landings[axis] for axis in "xyz"], 1)


def launches(direction: Floats, pattern: Pattern, step: int) -> Floats:
    """(PARCELS, 3) velocities."""
    x, y, z = direction.tolist()
    level = math.hypot(x, z)
    east, north = (z / level, -x / level) if level > 1e-6 else (1.0, 0.0)
    frame = ((x, y, z), (east, 0.0, north), (y * north, z * east - x * north, -y * east))
    return _spirals(pattern)[step % _TURNS] @ frame


@cache
def _spirals(pattern: Pattern) -> Floats:
    """(turns, parcels, 3) velocities about the x axis: sunflower spirals, each shifted from the last."""
    turn, parcel = np.ogrid[:_TURNS, :PARCELS]
    tilt = pattern.half_angle * np.sqrt((parcel + turn * 0.7548776662 % 1) / PARCELS)
    angle = parcel * 2.3999632297 + turn * 3.5803892418
    return pattern.speed * np.stack(
        [np.cos(tilt), np.sin(tilt) * np.cos(angle), np.sin(tilt) * np.sin(angle)], -1
    )


@njit(cache=True)
def _fly(
    nozzle: Floats,
    velocities: Floats,
    pattern: tuple[float, ...],
    wind: Floats,
    mapping: Floats,
    span_wind: float,
    profile: Floats,
    landings: np.ndarray,
) -> None:
    half_angle, _, drag_time, cooling_time = pattern
    for parcel, landing in enumerate(landings):
        (x, y, z), (u, v, w) = nozzle, velocities[parcel]
        t, side, entry, landing.part, landing.zone = 0.0, 0, 0, NONE, NONE
        while t < _LONGEST_FLIGHT and y > 0:
            tail = int(x > _TAIL_FROM_X)
            root, tip = _PLANFORMS[tail, 0], _PLANFORMS[tail, 1]
            out = (abs(z) - root[2]) / (tip[2] - root[2])
            nearest = min(max(out, 0.0), 1.0)
            chord = root[3] + nearest * (tip[3] - root[3])
            along = (x - root[0] - nearest * (tip[0] - root[0])) / chord
            up = (y - root[1] - nearest * (tip[1] - root[1])) / chord
            was, side = side, 0
            if 0 <= along <= 1 and out <= 1:
                entry = round(along * (profile.shape[1] - 1))
                side = 1 if up > profile[0, entry] else -1 if up < profile[1, entry] else 0
                # The thin trailing edge can be crossed within one stride.
                if side == 0 or side == -was:
                    if out >= 0 and (was == 1 or (was == 0 and along < 0.03) or along < 0.01):
                        landing.part, landing.out, landing.aft = 2 * tail + (z < 0), out, profile[2, entry]
                    break
            if _is_solid(x, y, abs(z)):
                landing.zone = _rod_at(_ZONES, x, y, abs(z))
                if landing.zone >= _FIRST_WHEEL and t > drag_time:
                    landing.zone = NONE
                break
            column = min(max(round(mapping[0] + along * mapping[2]), 0), wind.shape[2] - 1)
            row = min(max(round(mapping[1] + up * mapping[3]), 0), wind.shape[1] - 1)
            dt = _STRIDE / max(math.sqrt(u * u + v * v + w * w), 2.0)
            drag = dt / drag_time
            u += drag * (wind[0, row, column] - u)
            v += drag * (wind[1, row, column] - v) - GRAVITY * dt
            w += drag * (span_wind - w)
            x, y, z, t = x + u * dt, y + v * dt, z + w * dt, t + dt
        landing.x, landing.y, landing.z, landing.seconds = x, y, z, t
        landing.distance = math.sqrt((x - nozzle[0]) ** 2 + (y - nozzle[1]) ** 2 + (z - nozzle[2]) ** 2)
        landing.warmth = math.exp(-t / cooling_time)

        # A stream must both bite into the snow and drive it along, so one square to the skin does little.
        cos, sin = math.cos(profile[3, entry]), math.sin(profile[3, entry])
        into, aft = abs(u * sin - v * cos), u * cos + v * sin
        sliding, spread = math.hypot(aft, w) + 1e-9, landing.distance * half_angle / _HALF_FORCE_SPREAD
        landing.force = into * (2 * sliding + 0.1 * into) / _FULL_SPEED**2 / (1 + spread**2)
        landing.push_aft, landing.push_out = aft / sliding, (w if z > 0 else -w) / sliding


@njit(cache=True)
def _is_solid(x: float, y: float, z: float) -> bool:
    """Whether a point on the left is in the fuselage, the fin, the engine or a wheel."""
    station = round((x - _NOSE_X) / _FUSELAGE_STEP)
    if (
        0 <= station < _FUSELAGE.shape[1]
        and (y - _FUSELAGE[0, station]) ** 2 + z**2 < _FUSELAGE[1, station] ** 2
    ):
        return True
    if z < _FIN_HALF_THICKNESS and _FIN[0, 1] < y < _FIN[1, 1]:
        up = (y - _FIN[0, 1]) / (_FIN[1, 1] - _FIN[0, 1])
        return (
            0 < x - _FIN[0, 0] - up * (_FIN[1, 0] - _FIN[0, 0]) < _FIN[0, 3] + up * (_FIN[1, 3] - _FIN[0, 3])
        )
    in_duct = x < _FAN_X and (y - _SOLIDS[0, 2]) ** 2 + (z - _SOLIDS[0, 3]) ** 2 < _DUCT_RADIUS**2
    return not in_duct and _rod_at(_SOLIDS, x, y, z) != NONE


@njit(cache=True)
def _rod_at(rods: Floats, x: float, y: float, z: float) -> int:
    for index in range(len(rods)):
        beside = (y - rods[index, 2]) ** 2 + (z - rods[index, 3]) ** 2
        if rods[index, 0] <= x <= rods[index, 1] and beside < rods[index, 4] ** 2:
            return index
    return NONE
