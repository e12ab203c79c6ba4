"""Windsocks: two on poles beside the aircraft, and a small one on each basket."""

import math
from itertools import pairwise

import numpy as np

from vrflow.protocol.layers import Finish, Mesh, Vector
from vrflow.protocol.updates import Mount
from vrflow.scenes.deicing.look.materials import METAL, Material, mesh
from vrflow.scenes.deicing.look.shapes import revolve, tube
from vrflow.scenes.deicing.look.truck import BASKET, RAIL_HEIGHT, Truck

_LARGE, _SMALL = "sock", "basket-sock"
_TOPS = ((9.0, 5.5, 15.0), (9.0, 5.5, -15.0))
_ON_BASKET = (1.0, RAIL_HEIGHT + 0.5, -0.72)  # ahead and to the left, in sight of a rider who looks down
# It reaches over the rider's shoulder, so as not to cross their view of the wing.
_STAFF = ((-0.44, RAIL_HEIGHT, -0.44), (-0.44, 2.2, -0.44), (1.0, 2.2, -0.72), _ON_BASKET)
_FULL_WIND = 7.7  # m/s, the 15 knots at which an airfield's sock stands straight out
_ORANGE = Material("#ff5a1f", Finish(gloss=0.1, glow=0.35))
_WHITE = Material("#f4f4f0", Finish(gloss=0.1, glow=0.35))


def meshes() -> list[Mesh]:
    found = [
        mesh("sock-poles", METAL, [tube((x, 0, z), (x, y, z), 0.05) for x, y, z in _TOPS]),
        mesh("sock-staff", METAL, [tube(*ends, 0.005) for ends in pairwise(_STAFF)], mount=BASKET),
    ]
    for mount, length in ((_LARGE, 3.0), (_SMALL, 0.18)):
        profile = length * np.linspace((0, 0.14), (1, 0.06), 6)
        stripes = [revolve(ends, (0, 0, 0), 12) for ends in pairwise(profile)]
        found.append(mesh(f"{mount}-orange", _ORANGE, stripes[::2], mount=mount))
        found.append(mesh(f"{mount}-white", _WHITE, stripes[1::2], mount=mount))
    return found


def mounts(trucks: list[Truck], wind: Vector, t: float) -> list[Mount]:
    """A sock points where the wind blows to, and hangs the lower the weaker it is."""
    fill = min(math.hypot(wind[0], wind[2]) / _FULL_WIND, 1.0)
    yaw = round(math.atan2(-wind[2], wind[0]) + 0.08 * fill * math.sin(5.1 * t), 2)
    pitch = round(-1.4 * (1 - fill) ** 1.5 + 0.04 * fill * math.sin(7.3 * t), 2)
    places = [(_LARGE, top) for top in _TOPS] + [(_SMALL, _staff_top(truck)) for truck in trucks]
    return [Mount(name=name, position=place, yaw=yaw, pitch=pitch) for name, place in places]


def _staff_top(truck: Truck) -> Vector:
    (x, y, z), (ahead, up, right) = truck.basket, _ON_BASKET
    cos, sin = math.cos(truck.facing), math.sin(truck.facing)
    return x + cos * ahead + sin * right, y + up, z + cos * right - sin * ahead
