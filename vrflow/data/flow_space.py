"""The flows that a basis spans, and reading them at points from their coefficients alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from vrflow.codec.basis import Basis
from vrflow.data.scene_file import ModelSpec
from vrflow.fields import Field, Floats, Grid, Layout, velocity_of


@dataclass(frozen=True, eq=False)
class FlowSpace:
    grid: Grid
    fields: list[Field]
    layout: Layout
    basis: Basis

    @classmethod
    def of(cls, spec: ModelSpec, basis: Basis, layout: Layout | None = None) -> "FlowSpace":
        return cls(spec.grid(basis.mask), spec.fields, layout or spec.layout, basis)

    @cached_property
    def names(self) -> list[str]:
        return [field.name for field in self.fields]

    @cached_property
    def offsets(self) -> Floats:
        return np.array([field.offset for field in self.fields], np.float32)

    @cached_property
    def scales(self) -> Floats:
        return np.array([field.scale for field in self.fields], np.float32)

    @cached_property
    def velocity(self) -> list[str]:
        return velocity_of(self.fields)

    def expand(self, coefficients: Floats) -> Floats:
        """(..., modes) to (..., fields, *shape) in SI units, with 0 outside the fluid."""
        values = self.basis.expand(coefficients)
        values *= self.by_field(self.scales)
        return values + self.by_field(self.offsets) * self.grid.mask if self.offsets.any() else values

    def by_field(self, numbers: Floats) -> Floats:
        """One for each field, shaped to go with (..., fields, *shape)."""
        return numbers.reshape(-1, *[1] * len(self.grid.axes))

    def probe(self, *coordinates: ArrayLike) -> "Probe":
        """Points, axis by axis, in the grid's own metres and clamped to it. Keep it if they stay."""
        cells, weights = self.grid.stencil(*map(np.atleast_1d, coordinates))
        weights = (weights * self.grid.mask.ravel()[cells]).astype(np.float32)
        at_points = np.einsum("mfpc,pc->mpf", self.basis.at(cells), weights) * self.scales
        return Probe(at_points, weights.sum(1)[:, None] * self.offsets)


@dataclass(frozen=True, eq=False)
class Probe:
    modes: Floats  # (modes, points, fields) in SI units
    offsets: Floats  # (points, fields)

    def __call__(self, coefficients: Floats) -> Floats:
        """(..., modes) to (..., points, fields)."""
        values = coefficients @ self.modes.reshape(len(self.modes), -1)
        return values.reshape(*coefficients.shape[:-1], *self.offsets.shape) + self.offsets
