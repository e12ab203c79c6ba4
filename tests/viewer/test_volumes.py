"""A volume with no symmetry, from a real server to the pixels."""

import numpy as np
import pytest
from msgspec.structs import replace
from scipy.ndimage import convolve, generate_binary_structure

from tests.protocol import lopsided
from tests.protocol.lopsided import AXES, CORE, CORE_IN_WORLD, GRID, PLANE, WIND_IN_WORLD
from tests.server.rig import wait_for
from tests.viewer.studio import read
from vrflow.protocol.updates import Hidden
from vrflow.viewer.space import Placement, unit

PLACEMENT = Placement.of(PLANE, lopsided.STREAM)


@pytest.fixture
def volume(studio):
    def show(*layers):
        shot = studio()
        shot.server.call(lambda: lopsided.publish(shot.server.broadcast, layers))
        wait_for(lambda: shot.client.scene.title == "Lopsided" and shot.client.sample())
        shot.shoot()
        return shot

    return show


def middle_of(shot, channel, least=100):
    """The mean point of the stage's pixels that are mostly of one colour."""
    x, _, _, height = map(int, shot.viewer.camera.rect)
    image = shot.image[:height, x:]
    rows, columns = np.nonzero(2 * image[..., channel] - image.sum(2) > least)
    assert len(rows) > 20
    return columns.mean() + x + 0.5, rows.mean() + 0.5


def in_world(drawing):
    states = read(drawing.states).reshape(-1, 4)[: drawing._layer.count]
    return PLACEMENT.at(states[states[:, 3] >= 0, :3])


def test_a_cut_shows_the_core_at_its_point_of_the_world(volume):
    shot = volume(lopsided.CUT)
    for orbit in (0, 150):
        shot.viewer.camera.orbit(orbit, 0)
        shot.shoot()
        np.testing.assert_allclose(middle_of(shot, 0), shot.place(CORE_IN_WORLD), atol=1.5)


@pytest.mark.parametrize("normal", [(0.8, 0.0, 0.6), (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.6, -0.8)])
def test_a_cuts_vorticity_is_about_its_normal(volume, normal):
    shot = volume(replace(lopsided.CUT, cut=replace(lopsided.CUT.cut, normal=normal)))
    shot.viewer.camera.orbit(-100, 100)
    shot.click("vorticity")
    expected = 255 * (lopsided.SPIN @ normal) / 160
    assert 0.8 * expected < shot.color_at(CORE_IN_WORLD)[0] <= expected  # differences flatten a peak


def test_the_mouse_slides_and_turns_the_cut(volume):
    shot = volume(lopsided.CUT)
    shot.type("t")
    cut, start = shot.viewer.state.cuts["cut"], shot.place(CORE_IN_WORLD)
    moved = CORE_IN_WORLD + 0.02 * cut.normal @ AXES
    shot.drag(start, shot.place(moved))
    np.testing.assert_allclose(PLACEMENT.at(cut.through), moved, atol=4e-3)
    shot.drag(start)
    assert cut.normal.tolist() == [0, 1, 0]
    shot.drag(start, (start[0] - 3000, start[1] - 4000))
    assert cut.through[1] == pytest.approx(1 - 0.5 / 13)


def test_a_hidden_cut_stays_where_it_is(volume):
    shot = volume(lopsided.CUT)
    shot.type("t")
    shot.tell("publish", Hidden(layers=["cut"]))
    shot.shoot_until(lambda: not shot.viewer.stage.visible)
    shot.drag(shot.place(CORE_IN_WORLD))
    np.testing.assert_allclose(shot.viewer.state.cuts["cut"].normal, lopsided.CUT.cut.normal)


def facets_in_numpy(level):
    velocity = lopsided.BASIS.expand(lopsided.STEADY)[:3] * 2.0
    slopes = np.array([np.gradient(each, GRID.z, GRID.y, GRID.x)[::-1] for each in velocity])
    turning, strain = (
        np.sqrt(0.5 * np.square(slopes + sign * slopes.swapaxes(0, 1)).sum((0, 1))) for sign in (-1, 1)
    )
    within = convolve(turning - 1.4 * strain, generate_binary_structure(3, 1) / 7, mode="nearest") >= level
    within[..., :6] = False  # round the block
    return {
        (*map(int, cell[::-1]), 3 - axis)
        for axis in range(3)
        for cell in np.argwhere(np.diff(within, axis=axis))
    }


def found_facets(shot):
    facets = read(shot.viewer.stage.drawings["vortices"].facets).reshape(-1, 4)
    return [tuple(map(int, facet)) for facet in facets if facet[3]]


def test_the_vortices_enclose_the_core_and_show_its_sense(volume):
    shot = volume(lopsided.VORTICES)
    assert sorted(found_facets(shot)) == sorted(facets_in_numpy(lopsided.VORTICES.level))
    for orbit in (0, 300):
        shot.viewer.camera.orbit(orbit, 0)
        shot.shoot()
        np.testing.assert_allclose(middle_of(shot, 1, 30), shot.place(CORE_IN_WORLD), atol=2)


def test_too_many_facets_are_thinned_evenly(volume):
    found = found_facets(volume(replace(lopsided.VORTICES, facets=40)))
    assert len(set(found)) == 40 and set(found) < facets_in_numpy(lopsided.VORTICES.level)
    np.testing.assert_allclose(np.mean(found, 0)[:3], (14, 7, 4), atol=1)


def test_tracers_gather_at_the_eddy_and_the_rest_fill_the_fluid(volume):
    gathered = replace(lopsided.TRACERS, level=90.0, life=1e3, trail=1e-3, color="#00ff00")
    shot = volume(gathered, replace(gathered, id="even", gather=0.0, count=2000, trail=0.0, size=0.0))
    frame = shot.viewer.state.main_frame
    shot.viewer.state.frame = lambda _: frame  # time stands still, so they stay where they start
    for _ in range(120):
        shot.viewer.stage.advance()
    near, even = (in_world(shot.viewer.stage.drawings[name]) for name in ("tracers", "even"))
    away = np.linalg.norm(near - CORE_IN_WORLD, axis=1) / 4
    assert len(near) == 200 and away.max() < lopsided.RADIUS
    counts = np.histogramdd(np.array(list(map(PLACEMENT.place_of, even))), 2, [(0, 1)] * 3)[0]
    np.testing.assert_allclose(counts, 250, rtol=0.15)
    shot.shoot()
    np.testing.assert_allclose(middle_of(shot, 1), shot.place(CORE_IN_WORLD), atol=12)


@pytest.mark.parametrize("trail", [0.0, 0.02])
def test_smoke_leaves_the_hand_along_the_wind(volume, trail):
    smoke = replace(lopsided.SMOKE, life=0.04, trail=trail, color="#00ff00")
    shot = volume(replace(lopsided.CUT, opacity=0.0), smoke)
    tip = PLANE.origin + np.add(CORE, (0.03, -0.075, -0.04)) @ AXES  # on the cut, and clear of the eddy
    shot.inputs.move(*shot.place(tip))
    shot.inputs.press(0, "primary")
    np.testing.assert_allclose(shot.viewer.state.held.tip, tip, atol=1e-6)
    drawing = shot.viewer.stage.drawings["smoke"]
    shot.shoot_until(lambda: len(in_world(drawing)) > 0.95 * smoke.count)
    assert unit((in_world(drawing) - tip).mean(0)) @ unit(WIND_IN_WORLD) > 0.995
    red, green, _ = shot.color_at(tip + 0.5 * smoke.life * WIND_IN_WORLD)
    assert green > red + 100
