"""The solver's inner loops, for two axes and for three.

The velocity is (axes, size) and the pressure (size,), in float32: each a grid with PAD more cells on every
side, flattened. An entry holds the pressure at a cell's centre, and each component on the cell's low face.
`strides` and `spacing` are tuples with x first. Their length is part of a kernel's type, so it costs nothing.
`rows` holds the index of the first cell of each row of the grid itself.
"""

from typing import Any

import numpy as np
from numba import njit

from vrflow.fields import Floats

PAD = 2
Strides = tuple[int, ...]
Spacing = tuple[float, ...]
_Cells = tuple[int, int]  # the first, and how many
_Rates = tuple[float, float]  # of carrying and of spreading

# Not "nnan" or "ninf": infinite friction marks the body, and a blow-up must stay visible.
_OPTIONS: Any = {"nogil": True, "error_model": "numpy", "fastmath": {"contract", "reassoc", "arcp", "nsz"}}
_compiled, _inlined = njit(cache=True, **_OPTIONS), njit(inline="always", **_OPTIONS)
_f: Any = np.float32
# Unsigned indices spare the check for negative ones, which would stop a loop from vectorising.
_u: Any = np.uint64
_STRETCH = 8192  # cells that every component is done for in turn, while they are in the cache


@_compiled
def _flux(speed: float, far_back: float, back: float, front: float, far_front: float) -> float:
    """24 times the third-order upwind flux between `back` and `front`; `speed` is a sum of two faces."""
    centred = _f(7) * (back + front) - (far_back + far_front)
    return speed * centred + abs(speed) * (far_front - far_back - _f(3) * (front - back))


@_inlined
def _transport(q: Floats, carrier: Floats, k: int, own: int, step: int, rates: _Rates) -> float:
    """What the component `q` gains at `k` along one axis, whose stride is `step` and velocity `carrier`."""
    here, back, front = q[k], q[k - step], q[k + step]
    leaving, entering = carrier[k + step] + carrier[k + step - own], carrier[k] + carrier[k - own]
    carried = _flux(leaving, back, here, front, q[k + step + step])
    carried -= _flux(entering, q[k - step - step], back, here, front)
    # A stage is not quite free of divergence. Left in the fluxes, that would halve the stable step.
    carried -= _f(12) * here * (leaving - entering)
    return rates[1] * (back + front - here - here) - rates[0] * carried


@_compiled
def _rates(spacing: float, viscosity: float, dt: float) -> _Rates:
    return _f(dt / (24 * spacing)), _f(dt * viscosity / spacing**2)


@_compiled
def momentum(
    out: Floats,
    start: Floats,
    latest: Floats,
    p: Floats,
    strides: Strides,
    spacing: Spacing,
    viscosity: float,
    dt: float,
    first: int,
    last: int,
) -> None:
    """`out = start + dt * acceleration` of the velocity `latest`, from the index `first` up to `last`.

    It runs over whole rows, and leaves rubbish in the padding for `ends` and `sides` to replace.
    """
    axes = len(strides)
    for begin in range(first, last, _STRETCH):
        cells = _u(begin), min(_STRETCH, last - begin)
        for own in range(axes):
            result, q, step = out[own], latest[own], _u(strides[own])
            rates = _rates(spacing[own], viscosity, dt)
            _along(result, start[own], q, p, cells, step, rates, _f(dt / spacing[own]))
            for other in range(axes):
                if other != own:
                    rates = _rates(spacing[other], viscosity, dt)
                    _across(result, q, latest[other], cells, step, _u(strides[other]), rates)


# One loop for each axis: one for them all reads so many places that the compiler would not vectorise it.
@_compiled
def _along(
    out: Floats, start: Floats, q: Floats, p: Floats, cells: _Cells, own: int, rates: _Rates, push: float
) -> None:
    for offset in range(cells[1]):
        k = cells[0] + _u(offset)
        out[k] = start[k] + (_transport(q, q, k, own, own, rates) - push * (p[k] - p[k - own]))


@_compiled
def _across(
    out: Floats, q: Floats, carrier: Floats, cells: _Cells, own: int, step: int, rates: _Rates
) -> None:
    for offset in range(cells[1]):
        k = cells[0] + _u(offset)
        out[k] += _transport(q, carrier, k, own, step, rates)


@_compiled
def brake(component: Floats, faces: np.ndarray, friction: Floats, dt: float) -> float:
    """Apply the body's friction (1/s) implicitly at the indices `faces`; return the velocity removed."""
    removed = 0.0
    for n in range(len(faces)):
        before = component[faces[n]]
        component[faces[n]] = before / (1 + dt * friction[n])
        removed += before - component[faces[n]]
    return removed


@_compiled
def ends(
    new: Floats, old: Floats, rows: np.ndarray, nx: int, profile: Floats, wind: Spacing, courant: float
) -> None:
    """Set the inlet and the outlet, which carries `old` out by `courant` cells and passes all the inflow."""
    u, surplus = new[0], 0.0
    for axis in range(len(wind)):
        q, before = new[axis], old[axis]
        for k in rows:
            q[k + nx] = before[k + nx] - courant * (before[k + nx] - before[k + nx - 1])
            if axis:
                q[k - 1], q[k - 2] = 2 * wind[axis] - q[k], 2 * wind[axis] - q[k + 1]
                q[k + nx + 1] = q[k + nx]
    for row, k in enumerate(rows):
        u[k - 2] = u[k - 1] = u[k] = wind[0] * profile[row]
        surplus += u[k] - u[k + nx]
    for k in rows:
        u[k + nx] += surplus / len(rows)
        u[k + nx + 1] = u[k + nx]


@_compiled
def sides(velocity: Floats, strides: Strides, wind: Spacing, slip: float) -> None:
    """Mirror the flow into the padding. `slip` is 1 for free-stream sides and -1 for no-slip walls."""
    size = velocity.shape[1]
    for axis in range(1, len(strides)):
        step, length = strides[axis], strides[axis + 1] if axis + 1 < len(strides) else size
        for component in range(len(strides)):
            q, through = velocity[component], wind[axis]
            for low in range(PAD * step, size, length):
                high = low + length - 2 * PAD * step
                if component == axis:
                    _mirror(q, low, low, step, 0.0, through)
                    _mirror(q, high, high, step, 0.0, through)
                    _mirror(q, low - step, low + step, step, -slip, (1 + slip) * through)
                    _mirror(q, high + step, high - step, step, -slip, (1 + slip) * through)
                    _mirror(q, low - 2 * step, low - step, step, 1.0, 0.0)
                else:
                    for n in range(PAD):
                        _mirror(q, low - (n + 1) * step, low + n * step, step, slip, 0.0)
                        _mirror(q, high + n * step, high - (n + 1) * step, step, slip, 0.0)


@_compiled
def _mirror(q: Floats, to: int, source: int, count: int, factor: float, offset: float) -> None:
    for n in range(count):
        q[_u(to + n)] = _f(offset) + _f(factor) * q[_u(source + n)]


@_compiled
def divergence(out: Floats, velocity: Floats, rows: np.ndarray, strides: Strides, spacing: Spacing) -> None:
    """Fill (rows, nx)."""
    u, v, w = velocity[0], velocity[1], velocity[-1]
    per_dx, per_dy, per_dz = _f(1 / spacing[0]), _f(1 / spacing[1]), _f(1 / spacing[-1])
    for row in range(len(rows)):
        for i in range(out.shape[1]):
            k = _u(rows[row] + i)
            total = (u[k + _u(1)] - u[k]) * per_dx + (v[k + _u(strides[1])] - v[k]) * per_dy
            if len(strides) == 3:
                total += (w[k + _u(strides[-1])] - w[k]) * per_dz
            out[row, i] = total


@_compiled
def solve_columns(values: Floats, pivots: Floats, coupling: float, first: int, last: int) -> None:
    """Solve a tridiagonal system down each of those columns, in place, given the inverse pivots."""
    off = _f(coupling)
    values[0, first:last] *= pivots[0, first:last]
    for j in range(1, len(values)):
        row, before, pivot = values[j, first:last], values[j - 1, first:last], pivots[j, first:last]
        for i in range(last - first):
            row[i] = (row[i] - off * before[i]) * pivot[i]
    for j in range(len(values) - 2, -1, -1):
        row, after, pivot = values[j, first:last], values[j + 1, first:last], pivots[j, first:last]
        for i in range(last - first):
            row[i] -= off * pivot[i] * after[i]


@_compiled
def correct(
    velocity: Floats,
    pressure: Floats,
    potential: Floats,
    rows: np.ndarray,
    before: np.ndarray,
    spacing: Spacing,
    dt: float,
    first: int,
    last: int,
) -> None:
    """In those rows, take the gradient of (rows, nx) `potential` off the faces, and add it to the pressure.

    `before[n]` gives each row's neighbour along axis n + 1, or the row itself at the side.
    """
    nx, u, per_dx, per_dt = potential.shape[1], velocity[0], _f(1 / spacing[0]), _f(1 / dt)
    for row in range(first, last):
        k = rows[row]
        for i in range(nx - 1):
            u[_u(k + i + 1)] -= (potential[row, i + 1] - potential[row, i]) * per_dx
        for i in range(nx):
            pressure[_u(k + i)] += potential[row, i] * per_dt
        for axis in range(1, len(spacing)):
            other, per_step = _u(before[axis - 1, row]), _f(1 / spacing[axis])
            for i in range(nx):
                velocity[axis, _u(k + i)] -= (potential[row, i] - potential[other, i]) * per_step


@_compiled
def fastest_crossing(velocity: Floats, spacing: Spacing) -> float:
    """The largest |u|/dx + |v|/dy + |w|/dz, in cells per second; NaN if any value is."""
    u, v, w = velocity[0], velocity[1], velocity[-1]
    per_dx, per_dy, per_dz = _f(1 / spacing[0]), _f(1 / spacing[1]), _f(1 / spacing[-1])
    # Positive floats sort as their bits do, with NaN last, and an integer maximum vectorises.
    largest = np.int32(0)
    for k in range(len(u)):
        crossing = abs(u[k]) * per_dx + abs(v[k]) * per_dy
        if len(spacing) == 3:
            crossing += abs(w[k]) * per_dz
        largest = max(largest, _f(crossing).view(np.int32))
    return np.int32(largest).view(_f).item()


@_compiled
def centre(out: Floats, velocity: Floats, rows: np.ndarray, strides: Strides) -> None:
    """Fill (axes or more, rows, nx) with the velocity at the cells' centres."""
    for axis in range(len(strides)):
        q, step = velocity[axis], _u(strides[axis])
        for row in range(len(rows)):
            for i in range(out.shape[2]):
                k = _u(rows[row] + i)
                out[axis, row, i] = _f(0.5) * (q[k] + q[k + step])
