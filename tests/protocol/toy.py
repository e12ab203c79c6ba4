"""A small scene with one of everything, whose flow is known exactly at any time."""

import numpy as np

from vrflow.codec.basis import blob_hash, decode_basis, encode_basis
from vrflow.fields import Channel, Field, Grid
from vrflow.protocol import layers as kinds
from vrflow.protocol.layers import Panel, Plane, Scale, View, floats, indices
from vrflow.protocol.messages import Scene
from vrflow.protocol.sending.broadcast import Broadcast, describe_stream
from vrflow.protocol.updates import Status

RATE = 90.0
SPACING = 0.001
LEADS = np.arange(-1, 21) * SPACING
FIELDS = [Field("u", "m/s", 0.0, 2.0, -6.0, 10.0), Field("v", "m/s", 0.0, 2.0, -8.0, 8.0)]
HEAT = Field("heat", "K", 280.0, 10.0, 260.0, 300.0)
CHANNELS = [
    Channel("p1_u", 0.01, 0.02, "u"),
    Channel("p1_v", 0.01, 0.02, "v"),
    Channel("p2", 0.1, 0.03, "speed"),
]


DEBRIEF = b"<p>Passed" * 20000
DEBRIEF_BLOB = kinds.Blob(blob_hash(DEBRIEF), len(DEBRIEF))


def make_grid(ny=13, nx=22):
    x, y = (np.arange(nx) + 0.5) * 0.22 / nx, (np.arange(ny) + 0.5) * 0.13 / ny
    return Grid(x, y, np.hypot(x - 0.06, y[:, None] - 0.05) > 0.02)


def make_basis(grid, modes=7, seed=0):
    """Waves with no symmetry, so that a flipped or transposed picture shows."""
    kx, ky, phase = np.random.default_rng(seed).uniform(-40, 60, (3, modes, 2, 1, 1))
    waves = 1.4 * np.sin(kx * grid.x + ky * grid.y[:, None] + phase)
    return decode_basis(encode_basis(waves, np.full(modes, 0.02), grid.mask))


GRID = make_grid()
BASIS = make_basis(GRID)


def coefficients_at(t, modes=7):
    order = np.arange(modes)
    return (
        np.cos(2 * np.pi * (12 + 2 * (order % 7)) * np.asarray(t)[..., None] + order) / (2 + order)
    ).astype("f4")


def fields_at(t, basis=BASIS):
    return 2.0 * basis.expand(coefficients_at(t, basis.shape[0]))


def make_scene(grid=GRID, basis=BASIS):
    plane = Plane((-0.5, 1.0, 0.3), (5.0, 0.0, 0.0), (0.0, 0.0, -5.0))
    speed = Scale("viridis", 0.0, 4.0, "Speed", "m/s")
    views = [
        View(label="Speed", stream="flow", quantity="speed", scale=speed),
        View(label="Error", stream="flow", quantity="u", minus="truth", scale=Scale("coolwarm", -1.0, 1.0)),
    ]
    heat = View(label="Heat", stream="closeup", quantity="heat", scale=Scale("inferno", 260.0, 300.0))
    corners = floats([[0, 0, 0], [1, 0, 0], [1, 0, -1], [0, 0.2, -1]])
    return Scene(
        title="Toy \u00e9 <b>",
        colormaps={"ice": ["#80c0ff40", "#ffffffff"]},
        streams=[
            describe_stream("flow", FIELDS, grid, basis, channels=CHANNELS),
            describe_stream("truth", FIELDS, grid, basis, optional=True),
            describe_stream("closeup", [HEAT], make_grid(6, 9)),
        ],
        layers=[
            kinds.Slice(id="field", views=views, plane=plane),
            kinds.Slice(id="closeup", views=[heat], panel=Panel("bottom-right")),
            kinds.Tracers(id="smoke", stream="flow", plane=plane, tool="wand"),
            kinds.Mesh(id="skin", vertices=corners, triangles=indices([[0, 1, 2], [0, 2, 3]]), scale=speed),
            kinds.Mesh(
                id="basket",
                vertices=corners,
                triangles=indices([[0, 1, 2]]),
                finish=kinds.Finish(metal=1.0),
                seams=floats(np.arange(8)),
                mount="basket",
            ),
            kinds.Motion(id="motion"),
            kinds.Sky(id="sky"),
            kinds.Particles(id="drops", scale=Scale("ice")),
            kinds.Emitter(id="spray", tool="wand", stream="flow", plane=plane, drag=2.0),
            kinds.Markers(id="sensors"),
            kinds.Text(id="score", label="Score", clock=True),
            kinds.Plot(id="probe", x_label="s", y_label="m/s"),
            kinds.Table(id="people", columns=["Name", "Score"], roles=("instructor",)),
        ],
        controls=[
            kinds.Slider(id="inflow", label="Inflow", low=0.5, high=5.1, units="m/s"),
            kinds.Number(id="answer", low=0.0, high=100.0),
            kinds.Choice(id="spread", options=["cone", "jet"]),
            kinds.Button(id="reset", roles=("instructor",)),
            kinds.Pointer(id="wand", surfaces=["field"]),
        ],
    )


def make_broadcast(grid=GRID, basis=BASIS):
    return Broadcast(make_scene(grid, basis), [basis], RATE)


def publish_forecast(broadcast, t, stream="flow"):
    modes = broadcast.scene.streams[0].modes
    broadcast.publish_knots(stream, t + LEADS, coefficients_at(t + LEADS, modes), 0.01 + LEADS + SPACING)
    broadcast.publish(Status(stream=stream, health=bytes([0, 0, 2])))


def run_jobs(broadcast, now):
    for job in broadcast.jobs(now):
        job()
    for job in broadcast.jobs(now):
        job()
