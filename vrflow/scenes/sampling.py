"""Reading the estimated flow at points, without expanding the grid."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from vrflow.data.flow_space import FlowSpace, Probe
from vrflow.fields import Floats
from vrflow.pipeline.estimate import Estimate
from vrflow.protocol.timeline import interpolate

_CELLS_PER_POINT = 100  # past a point for so many cells, scattered reads cost more than one expansion


@dataclass(frozen=True, eq=False)
class Flow:
    """The estimate at one instant, as clients draw it. Values are SI, and zero inside a body."""

    model: FlowSpace
    estimate: Estimate
    scene_time: float

    @cached_property
    def coefficients(self) -> Floats:
        return interpolate(self.estimate.knot_times, self.estimate.coefficients, self.scene_time)[1]

    @cached_property
    def fields(self) -> Floats:
        """(fields, *shape). It reads the whole basis, so prefer `read` on a large grid."""
        return self.model.expand(self.coefficients)

    def read(self, probe: Probe) -> Floats:
        """(points, fields)."""
        return probe(self.coefficients)

    def sample(self, *coordinates: ArrayLike) -> Floats:
        """(points, fields) at points in the grid's own metres: x, y and, in a volume, z."""
        along, grid = [np.atleast_1d(each) for each in coordinates], self.model.grid
        if len(along[0]) * _CELLS_PER_POINT < grid.mask.size and "fields" not in self.__dict__:
            return self.read(self.model.probe(*along))
        cells, weights = grid.stencil(*along)
        return np.einsum("fpc,pc->pf", self.fields.reshape(len(self.fields), -1)[:, cells], weights)

    def velocity(self, *coordinates: ArrayLike) -> Floats:
        """(points, components): u, v and, where the flow has it, w."""
        return self.sample(*coordinates)[:, [self.model.names.index(name) for name in self.model.velocity]]
