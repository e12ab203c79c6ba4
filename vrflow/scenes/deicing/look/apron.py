"""The ground that the aircraft stands on, and the airport round it."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter

from vrflow.fields import Floats
from vrflow.protocol.layers import Finish, Mesh, Scale
from vrflow.scenes.deicing.look.materials import DARK, LIVERY, Material, mesh
from vrflow.scenes.deicing.look.shapes import both_sides, box, level, revolve, sheet, tube
from vrflow.scenes.logic import Columns

APRON = "apron"
COLORMAPS = {"shadow": ["#0a0e1600", "#0a0e1690"]}

_CONCRETE = Material("#7b7c7b", Finish(gloss=0.35, grain=0.8))
_PAINT = Material("#d9ae2a", Finish(gloss=0.3, grain=1.0))
_SNOW = Material("#f0f4fa", Finish(gloss=0.0, grain=0.3))
_CLADDING = Material("#9aa4ae", Finish(gloss=0.3))
_LAMP = Material("#ffe9b8", Finish(glow=0.9))

_EDGE, _HORIZON, _SLAB = 42.0, 145.0, 5.0  # m
_PITCH = 0.75  # m between the vertices that hold the shadow
_NEAR = np.arange(-15, 15.1, _PITCH)
_AXIS = np.concatenate([[-_EDGE], _NEAR, [_EDGE]])
_MASTS = [(-34.0, 38.0), (34.0, 38.0)]


def meshes() -> list[Mesh]:
    slabs = level(_AXIS, _AXIS, 0.0)
    lines = [level((-_EDGE, _EDGE), (-0.1, 0.1), 0.01), level((-9.1, -8.9), (-2.0, 2.0), 0.012)]
    lines += both_sides([level((x, x + 2), (17.0, 17.2), 0.01) for x in range(-30, 30, 4)])
    hangars = [*box((78, 100), (0, 9), (16, 56)), *box((-20, 30), (0, 7), (62, 78))]
    doors = [sheet(77.9, np.array([[0.0], [7.0]]), np.array([z, z + 8.6])) for z in (18, 27, 36, 45)]
    windows = [sheet(np.array([x, x + 3.2]), np.array([[3.4], [5.2]]), 61.9) for x in range(-18, 27, 4)]
    floodlights = [face for x, z in _MASTS for face in box((x - 1, x + 1), (17.6, 18.2), (z - 0.3, z + 0.3))]
    return [
        mesh(APRON, _CONCRETE, [slabs], seams=[slabs[..., ::2] / _SLAB + 0.5], scale=Scale("shadow")),
        mesh("markings", _PAINT, lines),
        mesh("snowfield", _SNOW, [_snowfield()]),
        mesh("hangars", _CLADDING, both_sides(hangars)),
        mesh("masts", DARK, both_sides([tube((x, 0, z), (x, 18, z), 0.18) for x, z in _MASTS])),
        mesh("hangar-doors", LIVERY, both_sides(doors)),
        mesh("floodlights", _LAMP, both_sides(floodlights + windows)),
    ]


def ground(aircraft: Sequence[Mesh]) -> Columns:
    """The soft shadow that an overcast sky leaves under these meshes."""
    corners = np.concatenate([each.points[each.faces] for each in aircraft])[..., ::2]
    shares = np.array([(a, b, 8 - a - b) for a in range(9) for b in range(9 - a)]) / 8
    x, z = (shares @ corners).reshape(-1, 2).T
    edges = np.append(_NEAR, _NEAR[-1] + _PITCH) - _PITCH / 2
    covered = np.histogram2d(z, x, [edges, edges])[0] > 0
    shade = np.pad(gaussian_filter(covered.astype(float), 1.1)[1:-1, 1:-1], 2)
    return Columns(APRON, {"value": shade.ravel()}, {"value": 1 / 64})


def _snowfield() -> Floats:
    """A ploughed bank round the apron, and level snow from there on."""
    profile = [
        (-0.05, _EDGE - 4),
        (0.5, _EDGE - 2.5),
        (0.7, _EDGE - 1),
        (0.3, _EDGE + 3),
        (0.3, 2 * _HORIZON),
    ]
    ring = revolve(profile, (0, 0, 0), 96, (0, 1, 0))
    ring[:-1, 1:3, 1] *= np.random.default_rng(0).uniform(0.6, 1.4, (96, 2))
    ring[-1] = ring[0]
    return ring
