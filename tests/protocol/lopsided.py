"""A small volume with no symmetry, on which every client shows that it puts a flow in the same place.

A wind blows past one eddy and a block. The field `dye` marks the eddy's core.

    serving(source="live", logic=lopsided.Lopsided)     # a real server with its page
    ToyServer(readings=False), then `publish`           # or any broadcast that has BASIS
"""

import numpy as np

from vrflow.codec.basis import decode_basis, encode_bricks
from vrflow.fields import Field, Grid
from vrflow.protocol import layers
from vrflow.protocol.layers import Cut, Plane, Scale, View, Viewpoint
from vrflow.protocol.messages import Scene
from vrflow.protocol.sending.broadcast import describe_stream
from vrflow.protocol.updates import Status
from vrflow.scenes.logic import Coefficients, Logic, OwnStream

NAME = "volume"
EXTENT = (-0.03, 0.19, 0.02, 0.176, 0.1, 0.25)
FIELDS = [
    Field("u", "m/s", 0.5, 2.0, -4.0, 6.0),
    Field("v", "m/s", 0.0, 2.0, -4.0, 4.0),
    Field("w", "m/s", 0.0, 2.0, -4.0, 4.0),
    Field("dye", "", 0.0, 1.0, -1.0, 2.0),
]
# In the grid's metres and axes.
WIND = np.array([1.0, 0.3, -0.2])
CORE, RADIUS = np.array([0.115, 0.11, 0.1675]), 0.035  # the centre of a cell
SPIN = np.array([160.0, 40.0, -80.0])  # the vorticity at the core
PLANE = Plane((0.8, 0.6, -0.2), (0.0, 0.0, -4.0), (-2.4, 3.2, 0.0), (3.2, 2.4, 0.0))
AXES = np.array([PLANE.x, PLANE.y, PLANE.z])
CORE_IN_WORLD, WIND_IN_WORLD = PLANE.origin + CORE @ AXES, WIND @ AXES
STEADY = np.array([1.0, 0, 0, 0, 0, 0], "f4")  # the other modes are ripples, for the golden files


def _grid():
    mask = np.ones((10, 13, 22), bool)
    mask[6:9, 1:4, 2:4] = False
    return Grid.spanning(EXTENT, mask)


def fields_at(points):
    """(4, ...) at (..., 3) in the grid's metres."""
    dye = np.exp(-(((points - CORE) / RADIUS) ** 2).sum(-1, keepdims=True))
    return np.moveaxis(np.concatenate([WIND + np.cross(SPIN / 2, points - CORE) * dye, dye], -1), -1, 0)


def _basis(grid):
    points = grid.centres(np.arange(grid.mask.size).reshape(grid.shape))
    steady = [(values - f.offset) / f.scale for values, f in zip(fields_at(points), FIELDS, strict=True)]
    waves = np.random.default_rng(0).uniform(-30, 40, (len(STEADY) - 1, len(FIELDS), 3))
    modes = np.concatenate([[steady], 0.3 * np.sin(np.einsum("mfa,zyxa->mfzyx", waves, points))])
    return decode_basis(encode_bricks(modes * grid.mask, np.ones(len(modes)), grid.mask, 1e-3))


GRID = _grid()
BASIS = _basis(GRID)
STREAM = describe_stream(NAME, FIELDS, GRID, BASIS)

COLORMAPS = {"red": ["#000000", "#ff0000"], "green": ["#0000ff", "#00ff00"]}
VIEWPOINT = Viewpoint(eye=(1.1, 1.4, 1.2), target=(1.1, 1.3, -0.5), background="#000000")
_VIEWS = {"dye": (0.0, 1.0), "vorticity": (0.0, 160.0), "speed": (0.0, 2.0), "w": (-1.0, 1.0)}
# Red at the core, in the first two views.
CUT = layers.Slice(
    id="cut",
    views=[View(label=q, stream=NAME, quantity=q, scale=Scale("red", *ends)) for q, ends in _VIEWS.items()],
    plane=PLANE,
    cut=Cut(tuple(CORE.tolist()), (0.8, 0.0, 0.6)),
    tool="knife",
)
# A ball round the core. It is green, and would be blue if it turned the other way.
VORTICES = layers.Vortices(
    id="vortices", stream=NAME, plane=PLANE, level=20.0, facets=1024, scale=Scale("green", -20.0, 20.0)
)
# All start at the eddy.
TRACERS = layers.Tracers(
    id="tracers",
    stream=NAME,
    plane=PLANE,
    count=200,
    life=0.03,
    gather=1.0,
    level=60.0,
    trail=0.01,
    size=0.01,
)
# It leaves the tip along WIND_IN_WORLD.
SMOKE = layers.Tracers(id="smoke", stream=NAME, plane=PLANE, count=300, life=0.1, size=0.02, tool="wand")
LAYERS = [CUT, VORTICES, TRACERS, SMOKE]
TOOLS = [layers.Pointer(id="wand", surfaces=["cut"]), layers.Pointer(id="knife")]


def make_scene(shown=LAYERS):
    parts = {"viewpoint": VIEWPOINT, "colormaps": COLORMAPS, "streams": [STREAM], "controls": TOOLS}
    return Scene(title="Lopsided", layers=list(shown), **parts)


def publish(broadcast, shown=LAYERS):
    """The steady flow, for the first 100 scene seconds."""
    broadcast.bases[BASIS.hash] = BASIS
    broadcast.describe(make_scene(shown))
    broadcast.publish_knots(NAME, np.array([0.0, 100.0]), np.tile(STEADY, (2, 1)))
    broadcast.publish(Status(stream=NAME))


class Lopsided(Logic):
    """A subclass may show fewer layers."""

    shown = LAYERS

    def __init__(self, setup):
        super().__init__(setup)
        self.viewpoint, self.colormaps = VIEWPOINT, COLORMAPS
        self.layers, self.controls = list(self.shown), list(TOOLS)
        self.streams = {NAME: OwnStream(GRID, FIELDS, BASIS)}
        self.show(Coefficients(NAME, np.tile(STEADY, (2, 1)), 1e4))
