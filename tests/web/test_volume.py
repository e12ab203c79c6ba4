"""A volume with no symmetry, from a real server to the pixels, on a flat screen and in a headset."""

import numpy as np
import pytest
from msgspec.structs import replace

from tests.protocol import lopsided
from tests.protocol.lopsided import AXES, CORE, CORE_IN_WORLD, EXTENT, PLANE, VIEWPOINT, WIND_IN_WORLD
from tests.server.rig import serving
from tests.web.browser import script
from tests.web.pictures import middle_of, pixels_of
from vrflow.protocol.layers import Cut
from vrflow.viewer.flow.cuts import MovableCut

CLEAR_OF_THE_EDDY = PLANE.origin + np.add(CORE, (0.03, -0.075, -0.04)) @ AXES  # and on the cut
CUT = "app.show.stage.slice('cut').cut"


class Walkable(lopsided.Lopsided):
    def __init__(self, setup):
        super().__init__(setup)
        inside = tuple((CORE_IN_WORLD + np.array([0, 0, 0.5])).tolist())
        self.viewpoint = replace(VIEWPOINT, stand=(1.1, 0.0, 1.2), roam=3.0, zoom=8.0, inside=inside)


@pytest.fixture(scope="module")
def page():
    with serving(source="live", logic=Walkable) as running:
        yield running.at.page


def open_volume(visit, page, **options):
    tab = visit(page, **options)
    tab.until("Boolean(app.show?.stage?.ready && app.show.stage.slice('cut').showing)")
    tab.page.add_style_tag(content=".cards, .notices { display: none }")
    return tab


def show_only(tab, layer):
    hidden = [each.id for each in lopsided.LAYERS if each.id != layer]
    tab.run("hidden => { app.show.mirror.hidden = hidden }", hidden)


def place(tab, point):
    return np.ravel(pixels_of(np.array([point]), VIEWPOINT, tab.page.locator("main").bounding_box()))


def test_each_layer_shows_the_flow_at_its_point_of_the_world(visit, page):
    tab = open_volume(visit, page, size=(1100, 500))
    box, core = tab.page.locator("main").bounding_box(), place(tab, CORE_IN_WORLD)
    show_only(tab, "cut")
    np.testing.assert_allclose(middle_of(tab.screenshot(1), box, lambda r, g, b: r - g > 100), core, atol=1.5)
    tab.page.get_by_role("radio", name="vorticity").check()
    expected = 255 * (lopsided.SPIN @ lopsided.CUT.cut.normal) / 160
    assert 0.8 * expected < tab.screenshot(1)[int(core[1]), int(core[0]), 0] <= expected

    show_only(tab, "vortices")  # green only if it turns the right way
    np.testing.assert_allclose(middle_of(tab.screenshot(1), box, lambda r, g, b: g - b > 60), core, atol=2)
    show_only(tab, "tracers")
    gathered = middle_of(tab.screenshot(12), box, lambda r, g, b: r > 90)
    assert np.linalg.norm(gathered - core) < 60  # about the eddy's radius, as the wind carries them off

    tab.page.mouse.move(*place(tab, CLEAR_OF_THE_EDDY))
    show_only(tab, "cut")
    tab.page.mouse.down()
    np.testing.assert_allclose(tab.run("app.show.hand.pose.position"), CLEAR_OF_THE_EDDY, atol=0.01)
    show_only(tab, "smoke")
    tab.run("app.show.stage.drawTool = () => {}")
    tip, downwind = place(tab, CLEAR_OF_THE_EDDY), place(tab, CLEAR_OF_THE_EDDY + 0.02 * WIND_IN_WORLD)
    drawn = middle_of(tab.screenshot(6), box, lambda r, g, b: r > 30) - tip
    assert drawn @ (downwind - tip) > 0.97 * np.linalg.norm(drawn) * np.linalg.norm(downwind - tip)


def test_a_cut_with_clear_colours_hides_nothing_behind_it(visit):
    class Veiled(lopsided.Lopsided):
        def __init__(self, setup):
            super().__init__(setup)
            self.colormaps = self.colormaps | {"red": ["#ff000020", "#ff000020"]}
            glass = replace(lopsided.VORTICES, color="#fffffff0")
            self.layers = [replace(lopsided.CUT, cut=towards_the_eye), glass]

    away = np.linalg.solve(AXES.T, VIEWPOINT.eye - CORE_IN_WORLD)
    away /= np.linalg.norm(away)
    towards_the_eye = Cut(tuple((CORE + 0.04 * away).tolist()), tuple(away.tolist()))
    with serving(source="live", logic=Veiled) as running:
        tab = open_volume(visit, running.at.page)
        x, y = place(tab, CORE_IN_WORLD).astype(int)
        assert tab.screenshot(1)[y, x, 1:].max() > 100


def test_the_mouse_slides_and_turns_the_cut(visit, page):
    tab = open_volume(visit, page)
    mouse, moved = tab.page.mouse, CORE + 0.02 * np.array(lopsided.CUT.cut.normal)
    tab.page.locator("main > canvas").press("t")

    def drag(start, end):
        mouse.move(*start)
        mouse.down()
        mouse.move(*end)
        mouse.up()

    start = place(tab, CORE_IN_WORLD)
    drag(start, place(tab, PLANE.origin + moved @ AXES))
    np.testing.assert_allclose(tab.run(f"{CUT}.through"), moved, atol=1.5e-3)
    drag(start, start + 1)
    assert tab.run(f"{CUT}.normal") == [0, 1, 0]
    drag(start, (start[0] - 150, 1))
    assert tab.run(f"{CUT}.through[1]") == pytest.approx(EXTENT[3] - 0.5 * (EXTENT[3] - EXTENT[2]) / 13)


def test_a_steep_cut_has_the_rectangle_that_the_other_clients_give_it(visit, page):
    tab, normal = open_volume(visit, page), (0.28, 0.96, 0.0)
    own = MovableCut(replace(lopsided.CUT, cut=Cut(tuple(CORE), normal)), lopsided.STREAM).inputs
    found = tab.run(f"normal => ({CUT}.put({CUT}.through, normal), {CUT}.inGrid)", list(normal))
    for part, edge in found.items():
        np.testing.assert_allclose(edge, own[f"u_cut_{part}"], atol=1e-6)


def test_a_grid_too_large_for_the_device_is_refused_with_its_size(visit, page):
    small = """{
        const {prototype} = WebGL2RenderingContext, {getParameter} = prototype;
        prototype.getParameter = function (name) {
            return name === this.MAX_TEXTURE_SIZE ? 60 : getParameter.call(this, name);
        };
    }"""
    tab = visit(page, then=small + script("objects.js"))
    tab.until(lambda: "a grid of 22 x 13 x 10 cells is too large" in tab.text(".notices"))
    assert tab.run("glObjects.size") == 0
    tab.complaints.clear()


def test_a_headsets_user_cuts_the_flow_enlarges_it_and_steps_inside(visit, page):
    tab = open_volume(visit, page, size=(640, 320), headset=True)
    tab.enter_headset()
    tab.press("knife")
    for direction, normal in (((-1.0, 0.1, 0.1), (1, 0, 0)), ((0.0, 0.6, -0.8), (0, -0.6, 0.8))):
        aim = [CLEAR_OF_THE_EDDY.tolist(), (CLEAR_OF_THE_EDDY + direction @ AXES).tolist()]
        tab.run("aim => wearer.hold(...aim).then(() => wearer.click('trigger'))", aim)
        np.testing.assert_allclose(tab.run(f"{CUT}.middle"), CLEAR_OF_THE_EDDY, atol=1e-3)
        np.testing.assert_allclose(tab.run(f"{CUT}.normal"), normal, atol=1e-3)

    # The point between the hands stays between them, while they part to three times the distance.
    between = "wearer.inWorld([0, 1.3, -0.4])"
    held = tab.run(between)
    tab.run("wearer.pull([0, 1.3, -0.4], 0.2, 0.6)")
    assert tab.run("[app.headset.scene.rig.size, app.show.hand.tool.id]") == [pytest.approx(1 / 3), "knife"]
    np.testing.assert_allclose(tab.run(between), held, atol=1e-5)

    show_only(tab, "vortices")

    def seen():
        """How many pixels the vortex has, and how far it lies apart in the two eyes."""
        tab.run("target => wearer.look(target)", CORE_IN_WORLD.tolist())
        eyes = np.split(tab.screenshot(1).astype(int), 2, axis=1)
        left, right = (np.nonzero(eye[..., 1] - eye[..., 2] > 60)[1] for eye in eyes)
        return len(left), left.mean() - right.mean()

    tab.press("Back to the table")
    small, parallax = seen()
    tab.press("Step inside")
    np.testing.assert_allclose(tab.run("app.headset.scene.head") - CORE_IN_WORLD, (0, 0, 0.5), atol=1e-5)
    large, farther = seen()
    assert large > 4 * small > 100 and 0 < farther < 0.6 * parallax  # it is both larger and farther away

    tab.run("wearer.device.controllers.left.updateAxes('thumbstick', 0, -1)")
    tab.until(lambda: np.linalg.norm(tab.run("app.headset.scene.head") - CORE_IN_WORLD) < 0.4)
