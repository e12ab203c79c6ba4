"""The package's own renderers and shaders, run in software from a real connection to the pixels."""

import msgpack
import numpy as np
import pytest
from scipy.interpolate import RegularGridInterpolator
from scipy.spatial.transform import Rotation

from tests.client.toy_server import ToyServer
from tests.protocol import toy
from tests.server.rig import wait_for
from tests.unity import sync
from tests.unity.driver import ANCHOR, MIRROR, floats, look, matrix
from tests.viewer.conftest import canvas, gpu, studio  # noqa: F401
from tests.viewer.studio import FLOW, TRUTH
from tests.viewer.test_layers import RED_TO_BLUE, SQUARE, WALL, X, Y, gray, hue
from vrflow.protocol import layers
from vrflow.protocol.layers import Plane, Scale, Viewpoint, indices
from vrflow.protocol.messages import Set
from vrflow.protocol.updates import (
    Clock,
    Curve,
    Curves,
    Hidden,
    Mark,
    Marks,
    Setting,
    Source,
    Sources,
    Status,
    Words,
)
from vrflow.scenes.geometry import to_world

PARTS = "colormaps", "streams", "layers", "controls", "viewpoint"
FRONT = (0, 0, -2), (0, 0, 1)  # in Unity's axes, where the viewer's tests have their camera


@pytest.fixture
def stage(studio, drawn):  # noqa: F811
    """Call it with the parts of a scene, for its server and viewer, and an app that looks from the front."""

    def stage(rig=None, anchor=None, **parts):
        shot = studio(**parts)
        app = drawn(shot.server.url, rig=rig, anchor=anchor)
        app.eye = None if rig else FRONT
        app.reach("Live")
        return shot, app

    return stage


def test_the_self_test_passes_and_can_fail(core, opengl, tmp_path):
    core.gpu = opengl
    files = [str(path) for path in sync.sessions()]
    result = core("Offline.SelfTest", files=files, refused=[])
    assert (result["passed"], result["report"].count("pictures")) == (True, 4), result

    session = msgpack.unpackb(sync.sessions()[sync.SELF_TEST / "residuals.bytes"])
    last = session["steps"][-1]
    last["fields"] = (floats(last["fields"]) + np.float32(last["tolerance"][0])).tobytes()
    (tmp_path / "wrong").write_bytes(msgpack.packb(session))
    result = core("Offline.SelfTest", files=[files[0], str(tmp_path / "wrong")], refused=[])
    assert (result["passed"], result["report"][:4]) == (False, "FAIL")
    assert "wrong: the GPU's field is off" in result["report"]
    assert not core("Offline.SelfTest", files=[], refused=[])["passed"]
    assert core("Offline.SelfTest", files=files[:1], refused=["Spray"])["report"].startswith("FAIL\nSpray: ")

    head = (1, 2, 3), look((1, 0.3, -1))
    core("Offline.ShowReport", report=result["report"], head=head)
    assert (opengl.do("render", matrix(*head), (0, 0, 0, 1)).min(2) > 200).sum() > 100
    core("Offline.HideReport")


def test_a_banner_says_when_readings_or_the_link_have_stopped(stage):
    shot, app = stage(streams=[FLOW], layers=[layers.Slice(id="wall", views=[gray("u", 0, 5)], plane=WALL)])

    def banner():
        image = app.shoot(only="Canvas")
        return (image[..., 0] - image[..., 2] > 30).sum() > 50

    shot.show_flow(4.0, 0.0)
    app.ready()
    assert not banner()
    shot.tell("publish", Status(stream="flow", stale=True))
    app.until(lambda now: "no readings" in now.status)
    assert banner()
    shot.unplug()
    app.reach("Reconnecting")
    assert banner()
    assert app.color_at(app.shoot(), np.array([0.3, 0.2, 0]))[0] == pytest.approx(0.45 * 204, abs=2)


def test_a_headset_shows_the_servers_conditions_beside_the_user(stage):
    shot, app = stage(rig="headset", streams=[FLOW])
    app.senses["head"] = (0, 1.6, 0), look((1.0, -0.8, 0.55))

    def says(*words):
        """How many pixels are green, and how many white."""
        app.until(lambda now: now.conditions == list(words))
        image = app.shoot(only="Canvas")
        return (image[..., 1] - image[..., 0] > 60).sum(), (image.min(2) > 180).sum()

    shot.tell("publish", Clock(wall=0.0, scene=0.0, rate=1e-6))
    shot.tell("publish_fields", "flow", 0.0, np.zeros((2, FLOW.ny, FLOW.nx)), 0.04)
    shot.tell("publish", Status(stream="flow"))
    figures = "Error < 0.04 m/s (90%)", "Time scale 1e-06"
    green, white = says("Live", *figures)
    assert green > 10 and white > 30
    shot.tell("publish", Clock(wall=0.0, scene=0.0, rate=1e-6, paused=True))
    green, more_white = says("Paused", *figures)
    assert (green, app.now.status) == (0, "") and more_white > white


def test_the_expansion_of_many_modes_matches_numpy_and_survives_a_device_reset(drawn):
    grid = toy.make_grid(45, 46)  # its basis goes up in more than one picture
    basis = toy.make_basis(grid, 301)
    with ToyServer(basis=basis) as server:
        app = drawn(server.url, role="viewer")
        app.call("App.Show", layers=False)
        for _ in range(2):
            texels = app.gpu.texels(app.ready().velocity)
            coefficients = floats(app.call("App.Stream", name="flow")["coefficients"])
            expected = 2.0 * basis.expand(coefficients)
            np.testing.assert_array_equal(texels[..., 3], grid.mask)
            np.testing.assert_allclose(np.moveaxis(texels[..., :2], 2, 0), expected, rtol=2**-11, atol=1e-5)
            # Within the codec's bound of the flow that the server was given, too.
            app.until(
                lambda now: (
                    now.velocity
                    and np.abs(app.gpu.texels(now.velocity).T[:2] - toy.fields_at(now.t, basis).mT).max()
                    < 0.016
                )
            )
            app.call("App.LoseTargets")


def test_a_grid_too_large_for_the_device_is_said_to_be(drawn):
    with ToyServer(basis=toy.make_basis(toy.make_grid(40, 300))) as server:
        now = drawn(server.url, largest=256).until(lambda now: "limit of 256" in now.status)
    assert "300 x 40 cells" in now.status


def test_tracers_follow_the_flow_as_numpy_has_it(stage):
    tracers = layers.Tracers(id="tracers", stream="flow", plane=WALL, count=700, life=1.0)
    shot, app = stage(streams=[FLOW], layers=[tracers])
    u, v = 3 + np.sin(40 * Y) + 5 * X, np.cos(30 * X) - 8 * Y
    states = []
    for t in (0.0, 0.001):
        shot.show_flow(u, v, t=t)
        app.until(lambda now, t=t: now.velocity is not None and now.t == t)
        states.append(app.gpu.last_filled("Carry").reshape(-1, 4)[:700] * (0.22, 0.13, 1, 1))
    flow = RegularGridInterpolator((toy.GRID.x, toy.GRID.y), np.stack([u.T, v.T], 2), bounds_error=False)
    start = states[0][:, :2]
    expected = start + 0.001 * flow(start + 0.0005 * flow(start))
    free = np.isfinite(expected[:, 0]) & (np.hypot(*(start - (0.06, 0.05)).T) > 0.04)
    free &= (states[0][:, 3] >= 0) & (states[0][:, 3] < 0.99)
    assert free.sum() > 400
    # The codec's bound on the velocity, for the step's duration.
    np.testing.assert_allclose(states[1][free, :2], expected[free], rtol=0, atol=0.016 * 0.001)
    assert (app.shoot(only="Streaks").max(2) > 60).sum() > 300


def test_a_field_of_no_symmetry_lands_and_points_as_in_the_viewer(stage):
    axes = 5 * Rotation.from_euler("xyz", (-25, 20, 15), degrees=True).as_matrix().T
    plane = Plane((-0.45, -0.4, 0.3), tuple(axes[0]), tuple(axes[1]))
    shot, app = stage(
        rig="mouse",
        anchor=ANCHOR,
        viewpoint=Viewpoint((0.3, 0.4, 2.0), (0.0, 0.0, 0.0), background="#000000"),
        streams=[FLOW],
        layers=[layers.Slice(id="field", views=[gray("u", 0.0, 6.0)], plane=plane)],
    )
    u, v = 0.5 + 8 * X + 20 * Y + 60 * X * Y, 2 - 25 * X + 5 * Y
    shot.show_flow(u, v)
    shot.shoot()
    app.ready()
    app.click("Hide (wheel)")
    app.senses["cursor"] = (2, 2)
    image, texels = app.shoot(), app.gpu.texels(app.now.velocity)
    places = []
    for row, column in [(1, 1), (11, 2), (2, 19), (10, 20), (8, 12)]:
        a, b, flow = X[row, column], Y[row, column], (u[row, column], v[row, column])
        point = to_world(plane, (a, b))
        assert abs(shot.color_at(point)[0] - 255 * flow[0] / 6) < 4
        assert abs(app.color_at(image, point)[0] - 255 * flow[0] / 6) < 4

        world = ANCHOR @ (*point * MIRROR, 1)
        places.append([shot.place(point), app.gpu.pixel(app.camera, world[:3])[::-1]])
        along = to_world(plane, (a + flow[0], b + flow[1])) - point
        motion = 0.02 * ANCHOR[:3, :3] @ (along * MIRROR)  # the scene plays at a fiftieth
        sample = app.call("App.Sample", at=world[:3])
        np.testing.assert_allclose(sample["velocity"], (*flow, 0), atol=0.016)
        np.testing.assert_allclose(sample["motion"], motion, atol=0.005)
        # The way that a user's own shader goes: the two global matrices and the texture.
        uv = world @ np.reshape(app.now.to_uv, (4, 4))
        texel = texels[int(uv[1] * 13), int(uv[0] * 22)]
        np.testing.assert_allclose(
            ((*texel[:2], 0, 0) @ np.reshape(app.now.to_world, (4, 4)))[:3], motion, atol=0.005
        )
    # Neither picture is the other's mirror image: on the screen they differ by a shift and a zoom alone.
    viewer, unity = (np.array(side) - np.mean(side, 0) for side in zip(*places, strict=True))
    np.testing.assert_allclose(unity, viewer * unity.std() / viewer.std(), atol=1.5)
    assert app.call("App.Sample", at=app.in_world(to_world(plane, (0.06, 0.05)))) is None


def test_views_show_vorticity_and_the_error_and_subscribe_only_meanwhile(stage):
    views = [gray("speed", 0.0, 10.0), gray("vorticity", 0.0, 40.0), gray("u", 0.0, 2.0, minus="truth")]
    field = layers.Slice(id="field", label="View", views=views, plane=WALL)
    shot, app = stage(rig="mouse", streams=[FLOW, TRUTH], layers=[field])
    shot.show_flow(4 - 10 * Y, 20 * X)
    shot.client.close()  # the viewer would subscribe too
    point, watched = to_world(WALL, (0.155, 0.095)), lambda: shot.server.broadcast.watched("truth")
    app.see(lambda color: abs(color(*point)[0] - 25.5 * np.hypot(3.05, 3.1)) < 3)
    app.click("View")
    app.see(lambda color: abs(color(*point)[0] - 255 * 30 / 40) < 12)
    assert not watched()
    app.click("View")
    app.until(lambda _: watched())
    shot.tell(
        "publish_fields", "truth", 0.0, np.stack([3.5 - 10 * Y, 0 * X]).astype("f4"), mask=toy.GRID.mask
    )
    app.see(lambda color: abs(color(*point)[0] - 0.45 * 255 * 0.5 / 2) < 4)  # dim, as the truth is stale
    shot.tell("publish", Status(stream="truth"))
    app.see(lambda color: abs(color(*point)[0] - 255 * 0.5 / 2) < 4)
    app.click("View")
    app.until(lambda _: not watched())


def test_the_server_hears_of_the_chosen_view_and_replaces_it_as_in_the_viewer(stage):
    views = [gray("u", 0.0, 10.0), gray("v", 0.0, 10.0)]
    field = layers.Slice(id="field", label="View", views=views, plane=WALL)
    chooser = layers.Choice(id="chosen", label="Unseen", options=["u", "v"], layer="field")
    shot, app = stage(rig="mouse", streams=[FLOW], layers=[field], controls=[chooser])
    shot.show_flow(2.0, 3.0)
    shot.tell("publish", Setting(control="chosen", value="u"))
    app.click("View")
    shot.type("v")
    wait_for(lambda: app.step() and shot.shoot().any() and len(shot.server.requests) == 2)
    assert shot.server.requests == [Set(control="chosen", value="v")] * 2
    assert not app.locate("Unseen") and "Unseen" not in shot.written
    point = to_world(WALL, (0.155, 0.095))
    for replaced, level in (([views[0], gray("u", 0.0, 2.5)], 0.8), ([], 0.3)):
        shot.tell("publish", Setting(control="chosen", value="v", views=replaced))
        app.see(lambda color, level=level: abs(color(*point)[0] - 255 * level) < 3)
        shot.shoot_until(lambda level=level: abs(shot.color_at(point)[0] - 255 * level) < 3)


def test_meshes_and_particles_take_their_values_and_can_be_hidden(stage):
    scale = Scale("two", 0.0, 1.0)
    skin = layers.Mesh(id="skin", vertices=SQUARE, triangles=indices([0, 1, 2, 0, 2, 3]), scale=scale)
    shot, app = stage(colormaps=RED_TO_BLUE, layers=[skin, layers.Particles(id="drops", scale=scale)])
    app.see(lambda color: color(0, 0, 0).min() > 100)
    shot.show_columns("skin", value=[0, 0, 1, 1])
    app.see(lambda color: hue(color(0, -0.25, 0)) + hue(color(0, 0.25, 0)) == "rb")
    # More than one row of the table, with the visible ones last. The third moves for at most 0.25 s.
    columns = {"x": [-0.6, 0.6, 0.6, -0.6], "y": [0.4, 0.4, -0.4, -0.4], "z": [0, 0.3, 0, 0]}
    columns |= {
        "size": [0.1, 0.1, 0.1, 0],
        "value": [0, 1, 0, 1],
        "vx": [0, 0, 1, 0],
        "vy": [0] * 4,
        "vz": [0] * 4,
    }
    shot.show_columns("drops", **{name: [0] * 1500 + values for name, values in columns.items()})
    spots = (
        (-0.6, 0.4, 0),
        (0.6, 0.4, 0.3),
        (0.85, -0.4, 0),
        (-0.6, -0.4, 0),
        (-0.6, 0.46, 0),
        (-0.6, 0.44, 0),
    )
    app.see(lambda color: "".join(hue(color(*spot)) for spot in spots) == "rbr--r")
    shot.tell("publish", Hidden(layers=["skin", "drops"]))
    app.call("App.HideNotices")
    app.until(lambda _: not app.shoot().any())


def test_a_sphere_is_lit_as_in_the_viewer_though_unitys_world_is_mirrored(stage):
    shot, app = stage(layers=[layers.Particles(id="drops", size=0.5, color="#c0c0c0")])
    shot.show_columns("drops", x=[0], y=[0], z=[0])
    shot.shoot()
    spots = [(-0.17, 0, 0), (0.17, 0, 0), (0, 0.17, 0), (0, -0.17, 0)]
    left, right, top, bottom = expected = [shot.color_at(spot)[0] for spot in spots]
    assert left > right + 15 and top > bottom + 15
    app.see(lambda color: [color(*spot)[0] for spot in spots] == pytest.approx(expected, abs=6))


def test_spray_falls_and_drifts_as_physics_has_it_and_ones_own_follows_the_hand(stage):
    emitter = layers.Emitter(
        id="spray", tool="gun", rate=8000, life=0.4, size=0.03, color="#00ff00", drag=3.0
    )
    shot, app = stage(layers=[emitter], controls=[layers.Pointer(id="gun", shape="nozzle")])
    jet = {"direction": (1.0, 0.0, 0.0), "trigger": 1.0, "angle": 0.0, "speed": 3.0}
    other, own = (
        Source(client="c2", position=(-0.9, 0.6, 0), **jet),
        Source(client="c1", position=(0, -0.6, 0), reach=0.3, **jet),
    )
    shot.show(Sources(layer="spray", sources=[other, own], wind=(1.0, 0.0, 0.0)))

    def flown(start, t):
        terminal = np.array([1, -9.81 / 3, 0])
        return start + terminal * t + ((3, 0, 0) - terminal) * (1 - np.exp(-3 * t)) / 3

    app.hold = "gun", (0.3, 0.6, 0), (1, 0, 0), 1.0
    wet = [flown(other.position, 0.1), flown(other.position, 0.36), flown((0.3, 0.6, 0), 0.08)]
    dry = [flown(other.position, 0.47), flown((0.3, 0.6, 0), 0.2), flown(own.position, 0.05), (0, 0.6, 0)]
    app.see(lambda color: "".join(hue(color(*spot)) for spot in wet + dry) == "ggg----")
    app.hold = None
    app.see(lambda color: "".join(hue(color(*spot)) for spot in wet) == "gg-")


def test_every_kind_of_layer_is_drawn_for_each_eye(stage):
    shot, app = stage(
        rig="headset", readings=True, **{part: getattr(toy.make_scene(), part) for part in PARTS}
    )
    shot.show(
        Marks(layer="sensors", marks=[Mark(position=(0, 1.3, 0), size=0.05, label="p1", arrow=(0.2, 0, 0))])
    )
    shot.show(Words(layer="score", text="<b>42</b> points " * 9))
    curve = Curve(label="u", y=layers.floats([0, 1, np.nan, 0.5, -1]))
    shot.show(Curves(layer="probe", x_range=(0, 1), y_range=(-1, 1), curves=[curve]))
    jet = Source(position=(0, 1.8, 0), direction=(1, 0, 0), trigger=1, angle=0.2, speed=2)
    shot.show(Sources(layer="spray", sources=[jet]))
    shot.show_columns("drops", x=[0.3], y=[1.5], z=[0], size=[0.1], value=[1])
    app.ready()
    app.click("Hide (B)")
    app.aim((-0.3, 1, 0), start=(-0.3, 1.2, 0))
    app.pull(True)
    for shader in ("Slice", "Streaks", "Mesh", "Particles", "Spray", "Marks", "Canvas"):

        def middles(_, shader=shader):
            app.step()
            lens = {"degrees": 110, "apart": 0.2, "only": shader}
            images = [app.gpu.do("render", app.camera, (0, 0, 0, 1), eye=eye, **lens) for eye in (0, 1)]
            columns = [np.nonzero(image.any(2))[1] for image in images]
            return all(map(len, columns)) and columns[0].mean() - columns[1].mean() > 8

        app.until(middles)
