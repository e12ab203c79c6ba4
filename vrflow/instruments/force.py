"""The force on a body, from the pressure and the shear on the faces of its masked cells."""

import math

import numpy as np
from scipy import ndimage

from vrflow.data.flow_space import FlowSpace, Probe
from vrflow.fields import Bools, Field, Grid

_PRESSURE_NAMES = ("p", "pressure")
_FACES_AT_ONCE = 4096


def pressure_of(space: FlowSpace) -> Field | None:
    """The field that pushes on a body. None if the flow lacks either."""
    pressure = next((field for field in space.fields if field.name.lower() in _PRESSURE_NAMES), None)
    return pressure if pressure and _bodies(space.grid.mask).any() else None


def force_units(pressure: Field, grid: Grid) -> str:
    """On a plane, for each metre of span."""
    if pressure.units == "Pa":
        return "N/m" if grid.z is None else "N"
    return f"{pressure.units or 'pressure'} \N{MIDDLE DOT} m" + "\N{SUPERSCRIPT TWO}" * (grid.z is not None)


def force_probe(space: FlowSpace, pressure: Field, viscosity: float = 0.0) -> Probe:
    """One point that reads the force along each axis. `viscosity` is dynamic: the pressure's units times s.

    The fluid's cell beside each face gives its pressure, and slides past a wall half a cell away.
    Along an axis on whose end a body stands, the force would depend on the pressure's zero, and is NaN.
    """
    mask, spacing = space.grid.mask, space.grid.spacing
    bodies, axes = _bodies(mask), len(spacing)
    modes, velocity = np.zeros((space.basis.shape[0], axes)), [space.names.index(c) for c in space.velocity]
    for normal in range(axes):
        area = math.prod(spacing) / spacing[normal]
        for side in (1, -1):
            beyond = ndimage.shift(bodies, -side * (np.arange(axes)[::-1] == normal), order=0)
            on_faces = _summed(space, np.flatnonzero(mask & beyond)) * area
            modes[:, normal] += side * on_faces[:, space.fields.index(pressure)]
            for tangent, field in enumerate(velocity[:axes] if len(velocity) > 1 else ()):
                if tangent != normal:
                    modes[:, tangent] += viscosity * on_faces[:, field] / (spacing[normal] / 2)
    offsets = [np.nan if _ends(bodies, axis).any() else 0.0 for axis in reversed(range(axes))]
    return Probe(modes[:, None].astype(np.float32), np.array([offsets], np.float32))


def _summed(space: FlowSpace, cells: np.ndarray) -> np.ndarray:
    """(modes, fields) over those cells, in SI units."""
    pieces = np.array_split(cells, 1 + len(cells) // _FACES_AT_ONCE)
    return np.sum([space.basis.at(piece).sum(-1, dtype=np.float64) for piece in pieces], 0) * space.scales


def _ends(cells: np.ndarray, axis: int) -> np.ndarray:
    return cells.take([0, -1], axis)


def _bodies(mask: Bools) -> Bools:
    """Masked cells with fluid all round. In a volume they may reach the ends of one axis, as a post does."""
    parts, count = ndimage.label(~mask)
    reached = sum(np.isin(np.arange(count + 1), _ends(parts, axis)) for axis in range(mask.ndim))
    return ~mask & (np.asarray(reached) <= mask.ndim - 2)[parts]
