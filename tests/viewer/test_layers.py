"""Each kind of layer, from a real server to the pixels."""

import numpy as np
import pytest
from msgspec.structs import replace

from tests.protocol import toy
from tests.server.rig import wait_for
from tests.viewer.studio import FLOW, TRUTH, read
from vrflow.protocol import layers
from vrflow.protocol.layers import Panel, Plane, Scale, View, floats, indices
from vrflow.protocol.updates import Curve, Curves, Hidden, Mark, Marks, Source, Sources, Status, Words
from vrflow.scenes.geometry import to_world
from vrflow.viewer.space import Placement

X, Y = np.meshgrid(toy.GRID.x, toy.GRID.y)
WALL = Plane((-0.55, -0.325, 0.0), (5.0, 0.0, 0.0), (0.0, 5.0, 0.0))
SQUARE = floats([(-0.3, -0.3, 0), (0.3, -0.3, 0), (0.3, 0.3, 0), (-0.3, 0.3, 0)])
RED_TO_BLUE = {"two": ["#ff0000", "#0000ff"]}


def gray(quantity, low, high, stream="flow", label="", minus=""):
    return View(
        label=label or quantity, stream=stream, quantity=quantity, scale=Scale("gray", low, high), minus=minus
    )


def hue(color):
    return "rgb"[color.argmax()] if np.ptp(color) > 60 else "-"


def test_a_grid_lands_where_the_plane_puts_it():
    plane = Plane((-0.5, 1.0, 0.3), (5.0, 0.0, 0.0), (0.0, 3.0, -4.0))
    placement = Placement.of(plane, replace(FLOW, extent=(0.2, 0.3, 0.03, 0.04)))
    np.testing.assert_allclose(placement[:3], [(0.5, 1.09, 0.18), (0.5, 0, 0), (0, 0.03, -0.04)], atol=1e-12)


def test_a_field_of_no_symmetry_is_the_right_way_up_on_the_plane_and_in_a_panel(studio):
    view = gray("u", 0.0, 5.0)
    slices = [
        layers.Slice(id="wall", views=[view], plane=WALL),
        layers.Slice(id="card", views=[view], panel=Panel("top-left", width=0.2)),
    ]
    shot = studio(streams=[FLOW], layers=slices)
    shot.show_flow(np.where((X > 0.15) & (Y > 0.09), 5.0, np.where((X < 0.03) & (Y > 0.09), 2.5, 1.0)), 0.0)
    image, stage, card = shot.shoot(), shot.viewer.camera.rect, shot.seen.images[0].inset(4)
    # The screen's own quarters, with no use of the camera: white at top right, mid grey at top left.
    x, y = int(stage.x + stage.width / 2), int(stage.height / 2)
    corners = [image[y + up, x + across, 0] for up in (-55, 55) for across in (-105, 105)]
    np.testing.assert_allclose(corners, (128, 255, 51, 51), atol=2)
    corners = [image[int(y), int(x), 0] for y in (card.y, card.bottom) for x in (card.x, card.right)]
    np.testing.assert_allclose(corners, (128, 255, 51, 51), atol=2)
    assert shot.color_at(to_world(WALL, (0.06, 0.05))).tolist() == [0, 0, 0]  # masked


def test_each_view_lies_at_its_own_streams_extent(studio):
    beside = replace(FLOW, name="beside", extent=(0.22, 0.3, 0.0, 0.13))
    views = [gray("u", 0.0, 1.0), gray("u", 0.0, 1.0, "beside", "Beside")]
    shot = studio(streams=[FLOW, beside], layers=[layers.Slice(id="wall", views=views, plane=WALL)])
    shot.show_flow(1.0, 0.0, "beside")
    shot.click("Beside")
    assert [shot.color_at(to_world(WALL, (x, 0.11)))[0] for x in (0.2, 0.28)] == [0, 255]


def test_the_picture_of_a_modal_stream_is_the_python_clients_field(studio):
    wall, close = (
        layers.Slice(id="wall", views=[gray("speed", 0.0, 4.0)], plane=WALL),
        layers.Viewpoint((0.0, 0.0, 1.1), (0.0, 0.0, 0.0)),
    )
    shot = studio(readings=True, streams=toy.make_scene().streams, layers=[wall], viewpoint=close)
    wait_for(shot.client.sample)
    shot.shoot()
    frame = shot.viewer.state.frame("flow")
    speed, inner = np.hypot(*frame.fields.values()), frame.mask
    drawn = [shot.color_at(to_world(WALL, (x, y)))[0] for x, y in zip(X[inner], Y[inner], strict=True)]
    np.testing.assert_allclose(drawn, 255 * np.minimum(speed[inner] / 4, 1), atol=5)


def test_vorticity_truth_and_error(studio):
    views = [
        gray("speed", 0.0, 10.0),
        gray("vorticity", 0.0, 40.0),
        gray("speed", 0.0, 10.0, "truth", "Truth"),
        gray("speed", 0.0, 2.0, label="Error", minus="truth"),
    ]
    shot = studio(streams=[FLOW, TRUTH], layers=[layers.Slice(id="wall", views=views, plane=WALL)])
    shot.show_flow(-10 * Y, 20 * X)
    shot.show_flow(-10 * Y + 0.3, 10 * X + 1.9, "truth")  # at x = 0.15 they differ by (0.3, 0.4)
    shot.shoot()
    shot.click("vorticity")
    assert shot.color_at(to_world(WALL, (0.15, 0.1)))[0] == pytest.approx(255 * 30 / 40, abs=8)
    cards = shot.seen.images
    truth, error = (
        shot.image[int(card.bottom - 12), int(card.x + card.width * 15 / 22), 0] for card in cards
    )
    assert truth == pytest.approx(255 * 20 / 40, abs=8)  # it follows the chosen quantity
    assert error == pytest.approx(255 * 0.5 / 2, abs=3)
    assert shot.server.broadcast.watched("truth")
    shot.click("Side by side")
    wait_for(lambda: not shot.server.broadcast.watched("truth"))


@pytest.mark.parametrize(
    "truth_times", [np.arange(-20, -10), np.arange(-20, 230, 20)], ids=["late", "sparse"]
)
def test_the_error_is_the_estimates_and_not_the_truths_own(studio, truth_times):
    views = [gray("speed", 0.0, 4.0), gray("speed", 0.0, 0.2, label="Error", minus="truth")]
    shot = studio(streams=toy.make_scene().streams, layers=[layers.Slice(id="wall", views=views, plane=WALL)])
    now = shot.client.clock.scene_time(shot.client.wall())
    for stream, knots in (("flow", np.arange(-20, 230)), ("truth", truth_times)):
        times = now + 0.001 * knots
        shot.tell("publish_knots", stream, times, toy.coefficients_at(times))
    shot.shoot_until(lambda: shot.viewer.complete)
    if truth_times[-1] > 0:
        shot.tell("publish_fields", "truth", now, toy.fields_at(now))
        wait_for(lambda: shot.client.sample("truth").texture)

    def interpolation_would_mislead():
        flow, truth = (frame.fields["u"] for frame in shot.viewer.state.frames.values())
        return np.abs(flow - truth).max() > 0.2

    shot.shoot_until(interpolation_would_mislead)
    x, y, width, height = map(int, shot.seen.images[0].inset(2))
    assert shot.image[y : y + height, x + width // 2 : x + width].max() < 255 * 0.03 / 0.2


def test_a_mesh_takes_its_values_and_hides_what_is_behind_it(studio):
    mesh = layers.Mesh(
        id="skin",
        vertices=SQUARE,
        triangles=indices([0, 1, 2, 0, 2, 3]),
        color="#00ff00",
        scale=Scale("two", 0, 9, "Skin", "K"),
    )
    shot = studio(colormaps=RED_TO_BLUE, layers=[mesh, layers.Markers(id="dots")])
    shot.show(Marks(layer="dots", marks=[Mark(position=(0.0, 0.0, -0.5), size=0.1, color="#ff0000")]))
    shot.shoot()
    assert hue(shot.color_at((0, 0, 0))) == "g"
    for values, hues in (([0, 9, 9, 0], "rb"), ([9, 0, 0, 9], "br")):
        shot.show_columns("skin", value=values)
        shot.shoot()
        assert "".join(hue(shot.color_at((x, 0.2, 0))) for x in (-0.25, 0.25)) == hues
    assert {"Skin, K", "0", "4.5", "9"} <= set(shot.written)
    shot.tell("publish", Hidden(layers=["skin"]))
    wait_for(lambda: shot.client.hidden)
    shot.shoot()
    assert (hue(shot.color_at((0, 0, -0.5))), hue(shot.color_at((0.25, 0.2, 0)))) == ("r", "-")


def test_particles_have_size_colour_and_a_short_flight(studio):
    shot = studio(colormaps=RED_TO_BLUE, layers=[layers.Particles(id="drops", scale=Scale("two"))])
    columns = {"x": [-0.5, 0, 0.5], "y": [0, 0, 0], "z": [0, 0, 0], "size": [0.2, 0, 0.1], "value": [0, 0, 1]}
    shot.show_columns("drops", shot.client.wall() - 5, **columns, vx=[0, 0, 0], vy=[0, 0, 2], vz=[0, 0, 0])
    shot.shoot()
    places = [(-0.5, 0, 0), (-0.5, 0.09, 0), (-0.5, 0.12, 0), (0, 0, 0), (0.5, 0, 0), (0.5, 0.5, 0)]
    assert "".join(hue(shot.color_at(place)) for place in places) == "rr---b"
    shot.show_columns("drops", x=[], y=[], z=[])
    shot.shoot()
    assert hue(shot.color_at(places[0])) == "-"


def test_tracers_move_with_the_flow_in_scene_time(studio):
    tracers = layers.Tracers(
        id="points", stream="flow", plane=WALL, count=1500, life=1.0, size=0.01, color="#00ff00"
    )
    shot = studio(streams=[FLOW], layers=[tracers])
    states = []
    for t in (0.0, 0.01):
        shot.show_flow(2.2, -0.65, t=t)
        shot.shoot()
        states.append(read(shot.viewer.stage.drawings["points"].states).reshape(-1, 4)[:1500])
    np.testing.assert_allclose(np.median(states[1] - states[0], 0), (0.1, -0.05, 0, 0.01), atol=2e-3)
    drawn = states[1][abs(states[1][:, 3] - 0.5) < 0.3]
    assert all(hue(shot.color_at(to_world(WALL, uv * (0.22, 0.13)))) == "g" for uv in drawn[:100, :2])


def test_smoke_comes_from_the_wand_only_while_it_is_pressed(studio):
    smoke = layers.Tracers(id="smoke", stream="flow", plane=WALL, count=1024, life=0.1, tool="wand")
    wall = layers.Slice(id="wall", views=[gray("u", 0.0, 1.0)], plane=WALL)
    shot = studio(
        streams=[FLOW], layers=[wall, smoke], controls=[layers.Pointer(id="wand", surfaces=["wall"])]
    )

    def seen_at(t):
        shot.show_flow(1.0, 0.0, t=t)
        shot.viewer.advance()
        states = read(shot.viewer.stage.drawings["smoke"].states)[0, :1024]
        return states[states[:, 3] >= 0, :2] * (0.22, 0.13)

    shot.inputs.move(*shot.place(to_world(WALL, (0.12, 0.1))))
    assert len(seen_at(0.0)) == len(seen_at(0.02)) == 0
    shot.inputs.press(0, "primary")
    x, y = seen_at(0.04).T
    assert len(x) == pytest.approx(1024 * 0.2, abs=5)
    np.testing.assert_allclose([x.min(), x.max(), y.min(), y.max()], (0.12, 0.14, 0.1, 0.1), atol=1e-3)
    shot.inputs.release(0)
    assert [len(seen_at(0.04 + 0.02 * step)) > 0 for step in (1, 2, 3, 4, 5, 6, 7)][::3] == [
        True,
        True,
        False,
    ]


def test_spray_is_carried_by_the_air_and_ends_at_its_reach(studio):
    spray = layers.Emitter(
        id="spray",
        tool="nozzle",
        rate=4000,
        life=0.3,
        size=0.02,
        color="#00ff00",
        drag=200.0,
        gravity=(0.0, 0.0, 0.0),
        stream="flow",
        plane=WALL,
    )
    shot = studio(streams=[FLOW], layers=[spray])
    shot.show_flow(0.8, 0.0)  # 4 m/s in the world
    source = Source(
        label="Ann <i>",
        position=(-0.5, 0.3, 0.0),
        direction=(0.0, 0.0, -1.0),
        trigger=1.0,
        angle=0.1,
        speed=0.1,
        reach=0.7,
    )
    shot.show(Sources(layer="spray", sources=[source], wind=(0.0, -3.0, 0.0)))
    shot.shoot_until(lambda: hue(shot.color_at((0.02, -0.09, 0))) == "g")
    assert (
        "".join(hue(shot.color_at(place)) for place in [(-0.18, 0.06, 0), (0.14, -0.18, 0), (-0.1, 0.3, 0)])
        == "g--"
    )
    assert "Ann <i>" in shot.written


def test_markers_text_and_plots(studio):
    shot = studio(
        layers=[
            layers.Markers(id="dots"),
            layers.Text(id="text", label="Guide"),
            layers.Plot(id="plot", label="History", panel=Panel("bottom-right"), x_label="Time"),
        ]
    )
    assert not {"Guide", "History"} & set(shot.written)
    shot.show(
        Marks(
            layer="dots",
            marks=[
                Mark(
                    position=(0.3, 0.4, 0.0),
                    size=0.06,
                    color="#0000ff",
                    label="p7 stuck",
                    arrow=(0.0, -0.3, 0.0),
                )
            ],
        )
    )
    shot.show(Words(layer="text", text="$x$ {0} %s <b>\x1b[1m\n" + "long " * 12 + "x" * 5000))
    shot.show(
        Curves(
            layer="plot",
            x_range=(0.0, 1.0),
            y_range=(0.0, 1.0),
            curves=[Curve(color="#00ff00", y=floats([0.9, 0.9, np.nan, 0.1, 0.1]))],
        )
    )
    image = shot.shoot()
    assert [hue(shot.color_at((0.3, y, 0))) for y in (0.4, 0.2, 0.5)] == ["b", "b", "-"]
    assert {"p7 stuck", "Guide", "$x$ {0} %s <b> [1m", "History", "Time"} <= set(shot.written)
    rows, columns = np.nonzero(image[:-30, :, 1] - image[:-30, :, 0] > 100)
    assert rows[columns.argmin()] < rows[columns.argmax()] - 40 and columns.min() > 480 and rows.min() > 200
    assert np.diff(np.unique(columns)).max() > 60  # the gap


def test_the_status_line_says_what_is_wrong(studio):
    shot = studio(streams=[FLOW])
    assert "Waiting for data" in shot.written

    def says(*words):
        shot.shoot_until(lambda: set(words) <= set(shot.written))

    shot.show_flow(1.0, 0.0, t=-1.0)
    says("Live", "Rate", "Age", "Bandwidth")
    assert any(text.startswith("Playing") for text in shot.written)
    shot.tell("publish", Status(stream="flow", outside=True, health=bytes([1, 1, 3])))
    says("Outside range", "Channels left out: 2 dead, 1 spiking")
    shot.tell("publish", Status(stream="flow", stale=True))
    says("Stale")
    assert "Live" not in shot.written
    shot.unplug()
    says("Disconnected")


def test_the_clock_is_the_main_streams_even_if_an_optional_one_is_listed_first(studio):
    shot = studio(streams=[TRUTH, FLOW], layers=[layers.Text(id="clock", clock=True)])
    shot.show_flow(1.0, 0.0, t=0.25)
    shot.shoot()
    assert "0.2500 s" in shot.written and "truth" not in shot.viewer.state.frames
