"""What can be measured of a flow: its fields and, with a velocity, its speed and vorticity."""

from collections.abc import Callable
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from vrflow.data.flow_space import FlowSpace, Probe
from vrflow.errors import InputError
from vrflow.fields import AXES, SPEED, VELOCITY, VORTICITY, Floats, has_velocity, scored_fields

Values = dict[str, Floats]  # by quantity, in SI units


def spin_about(axis: int) -> str:
    """The name of a component of a volume's vorticity."""
    return f"{VORTICITY}_{AXES[axis]}"


class Quantities:
    """Those that are `linear` in the coefficients lie along one axis of an array, in that order.

    The rest are the lengths of vectors: the speed, and a volume's vorticity.
    """

    def __init__(self, space: FlowSpace) -> None:
        self.space = space
        self.units = {field.name: field.units for field in space.fields}
        moving = has_velocity(space.names)
        self._velocity = [space.names.index(name) for name in space.velocity] if moving else []
        spins = {VORTICITY: 2} if space.grid.z is None else {spin_about(axis): axis for axis in range(3)}
        self._spins = spins if moving and not self.units.keys() & {VORTICITY, *spins} else {}
        self.units |= dict.fromkeys(self._spins, "1/s")
        self.linear = list(self.units)
        self.vectors: dict[str, list[str]] = {}
        if len(self._spins) > 1:
            self.vectors[VORTICITY], self.units[VORTICITY] = list(self._spins), "1/s"
        if moving and SPEED not in self.units:
            self.vectors[SPEED], self.units[SPEED] = space.velocity, self.units[VELOCITY[0]] or "m/s"
        self.usual = SPEED if moving else self.linear[0]
        self.error_units = space.fields[scored_fields(space.fields)[0]].units  # those of the error bound

    def parts(self, quantity: str) -> list[str]:
        """The linear quantities behind one."""
        return self.vectors.get(quantity, [quantity])

    def named(self, values: Floats, axis: int = -1) -> Values:
        """With the length of each vector, be that a mean, a deviation or an error."""
        named = dict(zip(self.linear, np.moveaxis(values, axis, 0), strict=True))
        for name, parts in self.vectors.items():
            named[name] = reduce(np.hypot, (named[part] for part in parts))
        return named

    def points(self, *coordinates: ArrayLike | None) -> Floats:
        """(points, axes) from x, y and a volume's z, each a number or a list."""
        given, axes = [each for each in coordinates if each is not None], len(self.space.grid.axes)
        if len(given) != axes:
            kind = "a volume, so a point needs a z" if axes == 3 else "a plane, so a point has no z"
            raise InputError(f"this flow is {kind}")
        return np.stack(np.broadcast_arrays(*map(np.atleast_1d, given)), 1, dtype=np.float64)

    def probe(self, *coordinates: ArrayLike | None) -> Probe:
        """As clients draw it: from the fluid's cells alone, and NaN in a body or off the grid."""
        grid, points = self.space.grid, self.points(*coordinates)
        cells, weights = grid.stencil(*points.T)
        share = (weights * grid.mask.ravel()[cells]).sum(1)
        share = np.where(grid.holds(points) & (share >= 0.5), share, np.nan).astype(np.float32)[:, None]
        plain = self.space.probe(*points.T)
        modes, offsets = plain.modes / share, plain.offsets / share
        if self._spins:
            slopes = [self._slopes(points, axis) for axis in range(len(grid.axes))]
            spins = self._curl(lambda field, axis: slopes[axis][..., field])
            modes = np.concatenate([modes, np.stack(spins, -1) + 0 * share], -1)
            offsets = np.hstack([offsets, *[0 * share] * len(spins)])
        return Probe(np.ascontiguousarray(modes, np.float32), offsets)

    def changes(self, coefficients: Floats) -> Floats:
        """(n, modes) to (n, linear, *shape), without the fields' offsets."""
        space, steps = self.space, self.space.grid.spacing
        fields = space.basis.expand(coefficients)
        fields *= space.by_field(space.scales)
        spins = self._curl(lambda field, axis: np.gradient(fields[:, field], steps[axis], axis=-1 - axis))
        return np.concatenate([fields, *(spin[:, None] for spin in spins)], 1)

    def fields(self, coefficients: Floats) -> Values:
        """(modes,) to the grid's shape each, NaN in a body."""
        fields = self.changes(coefficients[None])[0]
        fields[: len(self.space.fields)] += self.space.by_field(self.space.offsets)
        return self.masked(fields)

    def masked(self, fields: Floats) -> Values:
        return self.named(np.where(self.space.grid.mask, fields, np.nan), 0)

    def _curl(self, slope: Callable[[int, int], Floats]) -> list[Floats]:
        """From the `slope` of a field along an axis. A volume that lacks w is taken to have none."""

        def term(component: int, axis: int) -> Floats | float:
            return slope(self._velocity[component], axis) if component < len(self._velocity) else 0.0

        turns = (((about + 1) % 3, (about + 2) % 3) for about in self._spins.values())
        return [np.subtract(term(second, first), term(first, second)) for first, second in turns]

    def _slopes(self, points: Floats, axis: int) -> Floats:
        """(modes, points, fields): a central difference, which is one-sided at the grid's edge."""
        grid = self.space.grid
        centres, step, along = grid.axes[axis], grid.spacing[axis], np.arange(len(grid.axes)) == axis
        low, high = (np.clip(points[:, [axis]] + side * step, centres[0], centres[-1]) for side in (-1, 1))
        before, after = (self.space.probe(*np.where(along, end, points).T).modes for end in (low, high))
        return (after - before) / np.maximum(high - low, step / 2)
