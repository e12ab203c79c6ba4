"""What can be measured of a flow: its fields and, with a velocity, its speed and vorticity."""

import numpy as np
from numpy.typing import ArrayLike

from vrflow.data.flow_space import FlowSpace, Probe
from vrflow.fields import SPEED, VELOCITY, VORTICITY, Floats, has_velocity, scored_fields

Values = dict[str, Floats]  # by quantity, in SI units


class Quantities:
    """All but the speed are `linear` in the coefficients. Arrays have those along one axis, in that order."""

    def __init__(self, space: FlowSpace) -> None:
        self.space = space
        self.units = {field.name: field.units for field in space.fields}
        moving = has_velocity(space.names)
        self._velocity = [space.names.index(name) for name in VELOCITY[:2]] if moving else []
        self._curl = moving and VORTICITY not in self.units
        self._speed = moving and SPEED not in self.units
        if self._curl:
            self.units[VORTICITY] = "1/s"
        self.linear = list(self.units)
        if self._speed:
            self.units[SPEED] = self.units[VELOCITY[0]] or "m/s"
        self.usual = SPEED if moving else self.linear[0]
        self.error_units = space.fields[scored_fields(space.fields)[0]].units  # those of the error bound

    def parts(self, quantity: str) -> list[str]:
        """The linear quantities behind one."""
        return [quantity] if quantity in self.linear else list(VELOCITY[:2])

    def named(self, values: Floats, axis: int = -1) -> Values:
        """With the speed as the length of the velocity, be that a mean, a deviation or an error."""
        named = dict(zip(self.linear, np.moveaxis(values, axis, 0), strict=True))
        if self._speed:
            named[SPEED] = np.hypot(*(named[name] for name in VELOCITY[:2]))
        return named

    def probe(self, x: ArrayLike, y: ArrayLike) -> Probe:
        """As clients draw it: from the fluid's cells alone, and NaN in a body or off the grid."""
        grid = self.space.grid
        x, y = np.broadcast_arrays(np.atleast_1d(x), np.atleast_1d(y))
        cells, weights = grid.stencil(x, y)
        share = (weights * grid.mask.ravel()[cells]).sum(1)[:, None]
        left, right, bottom, top = grid.extent
        on_grid = ((left <= x) & (x <= right) & (bottom <= y) & (y <= top))[:, None]
        share = np.where(on_grid & (share >= 0.5), share, np.nan).astype(np.float32)
        plain = self.space.probe(x, y)
        modes, offsets = plain.modes / share, plain.offsets / share
        if self._curl:
            curl = (self._slope(1, x, y, along=0) - self._slope(0, x, y, along=1))[..., None]
            modes, offsets = np.concatenate([modes, curl + 0 * share], -1), np.hstack([offsets, 0 * share])
        return Probe(np.ascontiguousarray(modes, np.float32), offsets)

    def changes(self, coefficients: Floats) -> Floats:
        """(..., modes) to (..., linear, ny, nx), without the fields' offsets."""
        space = self.space
        fields = space.basis.expand(coefficients) * space.scales[:, None, None]
        if not self._curl:
            return fields
        u, v = (fields[..., index, :, :] for index in self._velocity)
        dx, dy = space.grid.spacing
        curl = np.gradient(v, dx, axis=-1) - np.gradient(u, dy, axis=-2)
        return np.concatenate([fields, curl[..., None, :, :]], -3)

    def fields(self, coefficients: Floats) -> Values:
        """(modes,) to (ny, nx) each, NaN in a body."""
        fields = self.changes(coefficients)
        fields[: len(self.space.fields)] += self.space.offsets[:, None, None]
        return self.masked(fields)

    def masked(self, fields: Floats) -> Values:
        return self.named(np.where(self.space.grid.mask, fields, np.nan), 0)

    def _slope(self, component: int, x: Floats, y: Floats, along: int) -> Floats:
        """(modes, points): a central difference, which is one-sided at the grid's edge."""
        grid = self.space.grid
        centres, step, at = (grid.x, grid.y)[along], grid.spacing[along], (x, y)[along]
        low, high = (np.clip(at + side * step, centres[0], centres[-1]) for side in (-1, 1))
        before, after = (self.space.probe(*((x, end) if along else (end, y))).modes for end in (low, high))
        return (after - before)[..., self._velocity[component]] / np.maximum(high - low, step / 2)
