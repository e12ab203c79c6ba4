"""Where a grid stands in the world, and where it is seen from."""

import math

import numpy as np

from vrflow.fields import Grid
from vrflow.protocol.layers import Plane, Viewpoint
from vrflow.scenes.geometry import normal, vector

_TABLE, _CHEST = np.array([0.0, 1.05, 0.0]), np.array([0.0, 1.2, 0.0])
_ROOM = 8.0  # metres along a volume's longest side, once the user has stepped inside
_TOWARDS_EYE = np.array([-0.44, 0.53, 0.72])  # from a little upstream and above, which shows depth


def place(grid: Grid, size: float, tilt_degrees: float | None) -> tuple[Plane, Viewpoint]:
    """With its longest side `size` long, and its y axis tilted up from the floor."""
    sides, centre = np.array(grid.sides), _TABLE if grid.z is None else _CHEST
    tilt = math.radians((40 if grid.z is None else 90) if tilt_degrees is None else tilt_degrees)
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
