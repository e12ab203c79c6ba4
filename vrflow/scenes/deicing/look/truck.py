"""A de-icing truck: a lorry, a telescopic boom and an open basket, each on a mount of its own."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from vrflow.fields import Floats
from vrflow.protocol.layers import Mesh, Vector
from vrflow.protocol.updates import Mount
from vrflow.scenes.deicing.look.materials import DARK, METAL, WHITE, YELLOW, mesh
from vrflow.scenes.deicing.look.shapes import both_sides, box, prism, revolve, tube, wheel

LORRY, BOOM, BASKET = "lorry", "boom", "basket"
PIVOT_HEIGHT = 2.6  # m, of the boom's foot
BASKET_RADIUS = 0.55
RAIL_HEIGHT = 1.0


class Truck(NamedTuple):
    """Angles are yaws: 0 is along x, and a quarter turn along -z."""

    rider: str  # a client's id, or empty
    base: tuple[float, float]  # x and z, under the boom's foot
    heading: float
    basket: Vector  # the middle of its floor
    facing: float


def meshes() -> list[Mesh]:
    cab = prism([(2.0, 0.6), (3.7, 0.6), (3.4, 2.45), (2.0, 2.45)], -1.1, 1.1)
    glass = [
        *prism([(2.5, 1.55), (3.56, 1.55), (3.44, 2.3), (2.5, 2.3)], -1.0, 1.0),
        *prism([(2.4, 1.55), (3.4, 1.55), (3.3, 2.3), (2.4, 2.3)], -1.11, 1.11),
    ]
    tank = revolve([(-3.2, 0), (-3.15, 0.6), (-2.9, 0.9), (-0.9, 0.9), (-0.7, 0.6)], (0, 1.6, 0), 20)
    turret = revolve([(2.0, 0.45), (2.75, 0.35), (2.85, 0)], (0, 0, 0), 12, (0, 1, 0))
    wheels = both_sides([wheel((x, 0.5, 1.0), 0.5, 0.36) for x in (-2.3, -1.2, 2.7)])
    frame = box((-3.3, 3.8), (0.45, 0.8), (-0.95, 0.95))
    # A mount stretches the boom to its length.
    stages = [
        face
        for (start, end), half in zip(pairwise((0, 0.4, 0.72, 1)), (0.17, 0.135, 0.1), strict=True)
        for face in box((start, end), (-half, half), (-half, half))
    ]
    return [
        mesh("lorry", WHITE, [*cab, *box((-0.7, 1.9), (0.8, 2.05), (-1.1, 1.1))], mount=LORRY),
        mesh("lorry-tank", METAL, [tank, turret], mount=LORRY),
        mesh("lorry-chassis", DARK, [*frame, *wheels, *glass], mount=LORRY),
        mesh("boom", YELLOW, stages, mount=BOOM),
        mesh("basket", YELLOW, _basket(), mount=BASKET),
    ]


def mounts(truck: Truck) -> list[Mount]:
    pivot = (truck.base[0], PIVOT_HEIGHT, truck.base[1])
    x, y, z = np.subtract(truck.basket, pivot).tolist()
    y -= 0.15  # it carries the basket from below
    return [
        Mount(name=LORRY, position=(pivot[0], 0.0, pivot[2]), yaw=truck.heading),
        Mount(
            name=BOOM,
            position=pivot,
            yaw=math.atan2(-z, x),
            pitch=math.atan2(y, math.hypot(x, z)),
            stretch=max(math.hypot(x, y, z), 0.1),
        ),
        Mount(name=BASKET, position=truck.basket, yaw=truck.facing, rider=truck.rider),
    ]


def _basket() -> list[Floats]:
    half = BASKET_RADIUS * 0.8
    corners = [(half, half), (half, -half), (-half, -half), (-half, half)]
    posts = [tube((x, 0, z), (x, RAIL_HEIGHT, z), 0.02) for x, z in corners]
    rails = [
        tube((a[0], height, a[1]), (b[0], height, b[1]), 0.02)
        for a, b in pairwise([*corners, corners[0]])
        for height in (0.5 * RAIL_HEIGHT, RAIL_HEIGHT)
    ]
    return [*box((-half, half), (-0.2, 0.0), (-half, half)), *posts, *rails]
