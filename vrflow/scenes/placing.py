"""Where a grid stands in the world, and where it is seen from."""

import math

import numpy as np

from vrflow.data.flow_space import FlowSpace
from vrflow.fields import Floats, Grid
from vrflow.protocol.layers import Plane, Viewpoint
from vrflow.scenes.geometry import normal, vector

_TABLE, _CHEST = np.array([0.0, 1.05, 0.0]), np.array([0.0, 1.2, 0.0])
_ROOM = 8.0  # metres along a volume's longest side, once the user has stepped inside
_TOWARDS_EYE = np.array([-0.44, 0.53, 0.72])  # from a little upstream and above, which shows depth
_FLOOR = 0.25  # the share by which a floor slows the flow beside it, at the least
_THIN = 0.02  # a height over a width, as of an ocean or an atmosphere


def usual_tilt(model: FlowSpace) -> float:
    """In degrees. A plane lies on a sloping table. A volume has y up, unless it shows that z is."""
    grid = model.grid
    if grid.z is None:
        return 40.0
    if grid.sides[2] < _THIN * min(grid.sides[:2]):
        return 0.0
    mean = model.basis.expand(np.eye(1, model.basis.shape[0], dtype=np.float32)[0])  # the first mode
    speed = np.linalg.norm(mean[[model.names.index(name) for name in model.velocity]], axis=0)
    by_y, by_z = (_floor(speed, axis) for axis in (1, 0))
    if max(by_y, by_z) < _FLOOR:
        by_y, by_z = (_bears_a_body(grid, axis) for axis in (1, 0))
    return 0.0 if by_z > by_y else 90.0


def _floor(speed: Floats, axis: int) -> float:
    """How much slower the flow is at the axis's low end than at its high end, as a share of its fastest."""
    profile = np.moveaxis(speed, axis, 0).mean((1, 2))
    return float((profile[-1] - profile[0]) / (profile.max() or 1.0))


def _bears_a_body(grid: Grid, axis: int) -> bool:
    return bool(grid.mask.take(-1, axis).all() and not grid.mask.take(0, axis).all())


def place(grid: Grid, size: float, tilt_degrees: float) -> tuple[Plane, Viewpoint]:
    """With its longest side `size` long, and its y axis tilted up from the floor."""
    sides, centre = np.array(grid.sides), _TABLE if grid.z is None else _CHEST
    tilt = math.radians(tilt_degrees)
    cos, sin = math.cos(tilt), math.sin(tilt)
    axes = size / sides.max() * np.array([[1, 0, 0], [0, sin, -cos], [0, cos, sin]])
    plane = Plane(vector(centre - np.array(grid.middle) @ axes[: len(sides)]), *map(vector, axes))
    reach = np.abs(sides[:, None] * axes[: len(sides)]).sum(0) / 2
    if grid.z is None:
        # A camera straight above its target has no "up".
        towards_eye = normal(plane) + np.array([0, 0, 0.2 * (tilt < 0.2)])
        eye, zoom = 1.55 * size / sides.max() * max(sides[1], sides[0] / 1.7) * towards_eye, 1.0
    else:
        eye, zoom = 1.75 * float(np.linalg.norm(reach)) * _TOWARDS_EYE, max(1.0, _ROOM / size)
    stand = 0.0, 0.0, 0.3 + float(reach[2])
    return plane, Viewpoint(eye=vector(centre + eye), target=vector(centre), stand=stand, roam=1.0, zoom=zoom)
