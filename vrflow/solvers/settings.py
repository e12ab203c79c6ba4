"""The `[flow]` table of a config: everything that the solver needs, in SI units."""

import math
from typing import Annotated, Literal

import msgspec
import numpy as np

from vrflow.config import Settings
from vrflow.fields import VELOCITY, Grid
from vrflow.solvers.bodies import Body, Positive
from vrflow.solvers.bodies.fit import check_fit
from vrflow.solvers.bodies.walls import inside

MAX_ANGLE_DEGREES = 45.0
MAX_CELLS = 2**27  # which take about 10 GB

Cells = Annotated[int, msgspec.Meta(ge=16, le=4096)]
MaxAngle = Annotated[float, msgspec.Meta(ge=0, le=MAX_ANGLE_DEGREES)]
_PER_AXIS = msgspec.Meta(min_length=2, max_length=3)


class InflowSettings(Settings, frozen=True):
    """The wind control: its default and range, and how fast the wind follows it in scene time."""

    speed: Positive
    low: Positive
    high: Positive
    acceleration: Positive  # m/s2, at most
    smoothing: Positive  # s, the lag that rounds the corners of a ramp
    turn_rate_degrees: Positive = 30.0  # per second, at most
    profile: Literal["uniform", "parabolic"] = "uniform"
    shear: Annotated[float, msgspec.Meta(gt=-1, lt=1)] = 0.0  # the share by which the far side's is faster
    max_angle_degrees: MaxAngle = 0.0  # how far a control may turn the wind either way

    def __post_init__(self) -> None:
        if not self.low <= self.speed <= self.high:
            raise ValueError(f"speed {self.speed} is not between low {self.low} and high {self.high}")


class FlowSettings(Settings, frozen=True):
    """A channel from the origin to `size`, along two axes or three, with the wind coming in at x = 0."""

    size: Annotated[tuple[Positive, ...], _PER_AXIS]
    cells: Annotated[tuple[Cells, ...], _PER_AXIS]
    viscosity: Positive  # kinematic, m2/s
    body: Body
    inflow: InflowSettings
    sides: Literal["no-slip", "free-stream"] = "no-slip"
    density: Positive = 1.0  # kg/m3; it scales pressure and force only

    def __post_init__(self) -> None:
        if len(self.size) != len(self.cells):
            raise ValueError(f"size has {len(self.size)} numbers, but cells has {len(self.cells)}")
        if (count := math.prod(self.cells)) > MAX_CELLS:
            raise ValueError(f"the grid has {count:,} cells, past the limit of {MAX_CELLS:,}")
        if self.inflow.max_angle_degrees and self.sides != "free-stream":
            raise ValueError('inflow.max_angle_degrees needs sides = "free-stream"')
        check_fit(self.body, self.size, self.spacing)

    @property
    def spacing(self) -> tuple[float, ...]:
        return tuple(length / count for length, count in zip(self.size, self.cells, strict=True))

    @property
    def velocity(self) -> list[str]:
        return list(VELOCITY[: len(self.cells)])

    def grid(self) -> Grid:
        axes = [(np.arange(count) + 0.5) * step for count, step in zip(self.cells, self.spacing, strict=True)]
        return Grid.of(axes, ~inside(self.body.surface(), axes))
