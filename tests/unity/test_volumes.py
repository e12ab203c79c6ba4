"""A volume with no symmetry, from a real connection to the pixels of a moved, turned and scaled world."""

import time

import numpy as np
import pytest
from msgspec.structs import replace

from tests.protocol import lopsided
from tests.protocol.lopsided import AXES, CORE, CORE_IN_WORLD, GRID, PLANE, VIEWPOINT, WIND_IN_WORLD
from tests.unity.driver import ANCHOR, MIRROR
from tests.viewer.test_volumes import PLACEMENT, facets_in_numpy
from vrflow.protocol.updates import Clock

CLEAR = PLANE.origin + np.add(CORE, (0.03, -0.075, -0.04)) @ AXES  # on the cut, and clear of the eddy
SAMPLE = "../../../../Samples~/OwnEffects/SpeedTint"


def unit(vector):
    return vector / np.linalg.norm(vector)


@pytest.fixture
def volume(server, drawn):
    def show(*layers, rig=None):
        server.call(lambda: lopsided.publish(server.broadcast, layers))
        app = drawn(server.url, rig=rig, anchor=ANCHOR)
        app.call("App.HideNotices")
        app.until(lambda now: now.velocity and now.cells == [22, 13, 10])
        if rig:
            app.click("Hide (B)" if rig == "headset" else "Hide (wheel)")
        else:
            app.look_from(VIEWPOINT.eye, VIEWPOINT.target)
        return app

    return show


def middle_of(app, channel, least=100):
    """The mean row and column of the pixels that are mostly of one colour."""
    image = app.shoot()
    found = np.argwhere(2 * image[..., channel] - image.sum(2) > least)
    assert len(found) > 20
    return found.mean(0)


def tracers_of(app, count):
    states = app.gpu.last_filled("Carry").reshape(-1, 4)[:count]
    return PLACEMENT.at(states[states[:, 3] >= 0, :3])


def cut_of(app):
    return np.array(app.call("App.Cut", layer="cut"))


@pytest.mark.parametrize(
    ("layer", "color"), [(lopsided.CUT, (0, 100)), (lopsided.VORTICES, (1, 30))], ids=["cut", "ball"]
)
def test_the_eddy_is_drawn_at_its_point_of_the_world_and_turning_its_way(volume, layer, color):
    app = volume(layer)
    for eye in (VIEWPOINT.eye, (2.6, 1.9, 0.2)):
        app.look_from(eye, VIEWPOINT.target)
        np.testing.assert_allclose(middle_of(app, *color), app.place(CORE_IN_WORLD), atol=2)


def test_a_script_and_a_shader_of_ones_own_get_the_flow_at_its_place_and_pointing_its_way(volume):
    app = volume(lopsided.CUT)
    for point in (CORE, (0.125, 0.098, 0.1825), (0.095, 0.122, 0.1375), (0.175, 0.038, 0.2425)):
        velocity, world = lopsided.fields_at(np.array(point))[:3], app.in_world(PLANE.origin + point @ AXES)
        sample = app.call("App.Sample", at=world)
        np.testing.assert_allclose(sample["velocity"], velocity, atol=0.02)
        motion = 0.02 * ANCHOR[:3, :3] @ (sample["velocity"] @ AXES * MIRROR)  # the scene plays at a fiftieth
        np.testing.assert_allclose(sample["motion"], motion, atol=1e-5)
        assert tint_at(app, world) == pytest.approx(np.linalg.norm(velocity) / 5, abs=0.006)
    for point in ((0.0, 0.05, 0.21), (0.115, 0.11, 0.26)):  # in the block, and past the last slice
        world = app.in_world(PLANE.origin + point @ AXES)
        assert (app.call("App.Sample", at=world), tint_at(app, world)) == (None, 0)


def tint_at(app, world):
    """What the sample's shader paints at a point, given the globals as VrflowClient sets them."""
    now = app.now
    given = {"_VrflowVelocity": now.velocity, "_VrflowWorldToUv": np.reshape(now.to_uv, (4, 4)).T}
    given |= {"_VrflowCells": [*now.cells, 0], "_VrflowTiles": [*now.tiles, 0, 0], "_TopSpeed": [5]}
    return app.gpu.do("probe", SAMPLE, given, world)[0]


@pytest.mark.parametrize("normal", [(0.8, 0.0, 0.6), (0.0, 1.0, 0.0), (0.0, 0.6, -0.8)])
def test_a_cuts_vorticity_is_about_its_normal(volume, normal):
    cut = replace(lopsided.CUT.cut, normal=normal)
    app = volume(replace(lopsided.CUT, cut=cut, views=lopsided.CUT.views[1:]))
    app.look_from(CORE_IN_WORLD + 0.4 * np.dot(normal, AXES), CORE_IN_WORLD)
    expected = 255 * (lopsided.SPIN @ normal) / 160
    assert (
        0.8 * expected < app.color_at(app.shoot(), CORE_IN_WORLD)[0] <= expected
    )  # differences flatten a peak


def test_a_hand_carries_the_cut_while_it_pulls_the_trigger(volume):
    app = volume(lopsided.CUT, rig="headset")
    app.press("right", "lower")

    def hold(tip, direction, pulled=True):
        way = unit(np.dot(direction, AXES))
        app.aim(app.in_world(tip), start=app.in_world(tip - 0.2 * way))
        app.pull(pulled)
        return cut_of(app)

    np.testing.assert_allclose(hold(CLEAR, (0, 0, 1), False), [CORE_IN_WORLD, (0.8, 0, 0.6)], atol=1e-5)
    np.testing.assert_allclose(hold(CLEAR, (0, -0.8, 0.6)), [CLEAR, (0, 0.8, -0.6)], atol=1e-5)
    np.testing.assert_allclose(hold(CLEAR, (-1, 0.15, 0.15)), [CLEAR, (1, 0, 0)], atol=1e-5)
    edge = PLANE.origin + np.array([0.185, CORE[1], CORE[2]]) @ AXES
    np.testing.assert_allclose(hold(CORE_IN_WORLD + AXES[0], (1, 0, 0))[0], edge, atol=1e-5)


def test_the_mouse_finds_slides_and_turns_the_cut(volume):
    app = volume(lopsided.CUT, rig="mouse")

    def drag(*points):
        for point in points:
            app.aim(app.in_world(point))
            app.pull(True)
        app.pull(False)

    drag(CLEAR)
    np.testing.assert_allclose(app.now.tip, CLEAR, atol=1e-4)
    app.press_wheel()
    app.click("knife", "Hide (wheel)")
    moved = CORE_IN_WORLD + 0.02 * np.dot((0.8, 0, 0.6), AXES)
    drag(CORE_IN_WORLD, moved)
    np.testing.assert_allclose(cut_of(app)[0], moved, atol=4e-3)
    for normal in ((0, 1, 0), (0, 0, 1), (1, 0, 0)):
        drag(moved)
        assert cut_of(app)[1] == pytest.approx(normal)
    # Now it faces the eye, so a drag up the screen pushes it away.
    drag(moved, moved + np.array([0, 0.05, 0]))
    np.testing.assert_allclose(cut_of(app)[0] - moved, (0, 0, -0.05), atol=0.006)


def test_the_vortices_have_the_facets_that_numpy_finds(volume):
    app = volume(lopsided.VORTICES)
    facets = [tuple(map(int, facet)) for facet in app.gpu.last_filled("Find").reshape(-1, 4) if facet[3]]
    assert sorted(facets) == sorted(facets_in_numpy(lopsided.VORTICES.level))


@pytest.mark.parametrize("gather", [0.0, 1.0])
def test_tracers_fill_the_fluid_or_gather_at_the_eddy_and_a_frozen_flow_is_not_expanded(
    server, volume, gather
):
    server.call(lambda: server.broadcast.publish(Clock(wall=0.0, scene=1.0, rate=0.02, paused=True)))
    app = volume(replace(lopsided.TRACERS, count=800, gather=gather, level=90.0, trail=1e-3, color="#00ff00"))
    app.gpu.fills.clear()
    app.until(lambda _: len(tracers_of(app, 800)) == 800)
    assert {shader for _, shader, _ in app.gpu.fills} == {"Carry", "Trail"}
    points = tracers_of(app, 800)
    if gather:
        assert np.linalg.norm(points - CORE_IN_WORLD, axis=1).max() < 4 * lopsided.RADIUS
        np.testing.assert_allclose(middle_of(app, 1), app.place(CORE_IN_WORLD), atol=12)
    else:
        shares = np.array(list(map(PLACEMENT.place_of, points)))
        np.testing.assert_allclose(np.histogramdd(shares, 2, [(0, 1)] * 3)[0], 100, rtol=0.25)
        assert GRID.mask[tuple((shares * (22, 13, 10)).astype(int).T[::-1])].mean() > 0.995


@pytest.mark.parametrize("trail", [0.0, 0.02])
def test_smoke_leaves_the_hand_along_the_wind_and_then_costs_nothing(server, volume, trail):
    smoke = replace(lopsided.SMOKE, life=0.04, trail=trail, color="#00ff00")
    server.call(lambda: server.broadcast.publish(Clock(wall=time.perf_counter(), scene=0.0, rate=0.1)))
    app = volume(smoke)
    app.hold = "wand", app.in_world(CLEAR), (0, 0, 1), 1.0
    app.until(lambda _: len(tracers_of(app, smoke.count)) > 0.95 * smoke.count)
    assert unit((tracers_of(app, smoke.count) - CLEAR).mean(0)) @ unit(WIND_IN_WORLD) > 0.995
    red, green, _ = app.color_at(app.shoot(), CLEAR + 0.5 * smoke.life * WIND_IN_WORLD)
    assert green > red + 100
    app.hold = None
    app.until(lambda _: not app.gpu.draws)
    assert not len(tracers_of(app, smoke.count))
