"""Coats, light, mounts, sound and rumble, in a scene of one plate and one platform."""

import numpy as np
import pytest

from tests.server.rig import serving
from tests.web.browser import script
from tests.web.pictures import colors_at
from vrflow.protocol.layers import COATS, Emitter, Motion, Particles, Pointer, Scale, Sky, Viewpoint
from vrflow.protocol.updates import Lamp, Mount, Mounts, Outdoors, Source, Sources
from vrflow.scenes.deicing import look
from vrflow.scenes.deicing.look.shapes import level
from vrflow.scenes.logic import Columns, Logic

VIEWPOINT = Viewpoint(eye=(3.5, 4.0, 5.0), target=(3.5, 1.0, 0.5))
STRIPES = ("bare", *COATS)  # each is a metre of the plate along x
PLATFORM = Mount(name="platform", position=(3.5, 1.0, 3.0), yaw=np.pi / 2)  # faces the plate


class Yard(Logic):
    """The one who last came has a nozzle. What the tests ask for is in `wanted`."""

    def __init__(self, setup):
        super().__init__(setup)
        sheets = [level((x, x + 1), (0, 1), 1.0) for x in range(len(STRIPES))]
        spray = Emitter(id="spray", tool="nozzle", rate=0)
        self.layers = [look.mesh("plate", look.SKIN, sheets), Motion(id="motion"), Sky(id="sky"), spray]
        self.controls = [Pointer(id="nozzle", surfaces=["plate"], standoff=1.0, standoffs=(0.5, 2.0))]
        self.viewpoint, self.wanted, self.hand, Yard.running = VIEWPOINT, [], None, self
        coats = {coat: np.repeat(np.equal(STRIPES, coat), 4).astype(float) for coat in COATS}
        self.show(Columns("plate", coats, dict.fromkeys(COATS, 1 / 32)))

    def join(self, person):
        self.user = person.id
        at = {"position": (0, 0, 0), "direction": (1, 0, 0), "trigger": 0, "angle": 0.1, "speed": 10}
        self.show(Sources(layer="spray", sources=[Source(client=person.id, sound=1, rumble=0.4, **at)]))
        self.show(Outdoors(layer="sky"))

    def pose(self, person, hand):
        self.hand = hand

    def tick(self, moment):
        while self.wanted:
            self.show(self.wanted.pop(0))

    def carry_user(self):
        ridden = Mount(name=PLATFORM.name, position=PLATFORM.position, yaw=PLATFORM.yaw, rider=self.user)
        self.wanted.append(Mounts(layer="motion", mounts=[ridden]))


@pytest.fixture(scope="module")
def page():
    with serving(source="live", logic=Yard) as running:
        yield running.at.page


def open_yard(visit, page, **options):
    tab = visit(page, **options)
    tab.until("Boolean(app.show?.stage?.ready && app.show.stage.sky.showing && app.show.mirror.arrays.size)")
    tab.page.add_style_tag(content=".cards, .notices { display: none }")
    return tab, Yard.running


def stripes(tab):
    """The colours of many points in each."""
    picture, box = tab.screenshot(1), tab.page.locator("main").bounding_box()
    points = level(np.linspace(0.2, 0.8, 15), np.linspace(0.2, 0.8, 15), 1.0).reshape(-1, 3)
    colors = (colors_at(picture, points + np.array([x, 0, 0]), VIEWPOINT, box) for x in range(len(STRIPES)))
    return {name: each.astype(int) for name, each in zip(STRIPES, colors, strict=True)}


def test_each_coat_has_its_look_by_day_and_a_lamp_shows_it_at_night(visit, page):
    tab, yard = open_yard(visit, page, size=(1100, 400))
    day = {name: colors.mean(0) for name, colors in stripes(tab).items()}
    assert min(day["frost"].min(), day["snow"].min()) > day["bare"].mean() + 40
    assert np.abs(day["glaze"] - day["bare"]).max() < 25 < np.abs(day["rime"] - day["bare"]).max()
    assert day["wet"][0] > day["wet"][1] > day["wet"][2] + 30
    assert day["gel"][1] > day["gel"][[0, 2]].max() + 40

    lamp = Lamp(position=(1.5, 3.0, 0.5), direction=(0, -1, 0), angle=0.3)  # over the frost
    black = dict.fromkeys(("zenith", "horizon", "sunlight"), "#000000")
    yard.wanted.append(Outdoors(layer="sky", lamp=lamp, **black))
    tab.until("app.show.mirror.data('outdoors', 'sky').lamp !== null")
    night = stripes(tab)
    assert night["frost"].mean() > 150 and night["rime"].max() < 10


def test_a_mouse_changes_its_distance_aims_past_the_edge_and_makes_a_hiss(visit, page):
    tab, yard = open_yard(visit, page)
    box, mouse = tab.page.locator("main").bounding_box(), tab.page.mouse
    middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def distance():
        return yard.hand and np.linalg.norm(np.subtract(yard.hand.position, VIEWPOINT.target))

    mouse.move(*middle)
    tab.until(lambda: distance() == pytest.approx(1.0, abs=0.03))
    mouse.wheel(0, 100)
    tab.until(lambda: distance() == pytest.approx(1.1, abs=0.03))

    mouse.move(middle[0], middle[1] + 0.25 * box["height"])
    mouse.down()
    tab.until(lambda: yard.hand.trigger == 1)
    _, y, z = np.add(yard.hand.position, np.multiply(yard.hand.direction, 1.1))
    assert y == pytest.approx(1.0, abs=0.01) and z > 1.3
    tab.until(lambda: tab.run("app.show.stage.drawing('spray').hiss.loudness") > 0.2)
    tab.page.keyboard.press("m")
    tab.until("app.show.stage.drawing('spray').hiss.loudness === 0")


def test_a_rider_looks_from_the_mount_and_drives_it_with_keys(visit, page):
    tab, yard = open_yard(visit, page)
    yard.carry_user()
    tab.until("Boolean(app.screen.steering.inHand)")
    eye = "app.screen.steering.camera.pose.slice(12, 15)"
    np.testing.assert_allclose(tab.run(eye), np.add(PLATFORM.position, (0, 1.65, 0)))
    tab.page.locator("main > canvas").focus()
    for key, drive in (("w", (0, 0, -1)), ("d", (1, 0, 0)), ("e", (0, 1, 0))):
        tab.page.keyboard.down(key)
        tab.until(lambda: yard.hand and np.allclose(yard.hand.drive, drive, atol=1e-3))  # noqa: B023
        tab.page.keyboard.up(key)
        tab.until(lambda: not any(yard.hand.drive))
    tab.page.keyboard.press("v")
    np.testing.assert_allclose(tab.run(eye), VIEWPOINT.eye)


def test_in_a_headset_the_floor_rides_the_sticks_drive_and_the_controller_rumbles(visit, page):
    tab, yard = open_yard(visit, page, size=(640, 320), headset=True)
    tab.enter_headset()
    yard.carry_user()
    tab.until("app.headset.scene.rig.riding")
    np.testing.assert_allclose(tab.run("wearer.inWorld([0, 0, -1])"), (3.5, 1.0, 2.0), atol=1e-6)
    for side, stick, drive in (("left", "-1, 0", (-1, 0, 0)), ("right", "0, -1", (0, 1, 0))):
        tab.run(f"wearer.device.controllers.{side}.updateAxes('thumbstick', {stick})")
        tab.until(lambda: yard.hand and np.allclose(yard.hand.drive, drive, atol=1e-3))  # noqa: B023
        tab.run(f"wearer.device.controllers.{side}.updateAxes('thumbstick', 0, 0)")
    assert tab.until("wearer.pulses.right") == pytest.approx(0.4) and not tab.run("wearer.pulses.left")


def test_a_rider_keeps_their_gaze_and_their_sky_while_the_scene_is_sent_again(visit, page):
    tab, yard = open_yard(visit, page)
    yard.carry_user()
    tab.until("Boolean(app.screen.steering.inHand)")
    seen = "[app.screen.steering.camera.pose, app.show.stage.sky.showing]"
    before = tab.run(f"app.screen.steering.camera.orbit(0.5, 0), {seen}")
    assert tab.run(f"app.show.mirror.forget(), pace.draw(2).then(() => {seen})") == before


def test_a_mouse_does_not_aim_at_a_hidden_surface(visit, page):
    tab, _ = open_yard(visit, page)
    aim = """async () => {
        const {Aiming} = await import("/flat/aiming.js");
        const ray = {origin: [3.5, 4, 0.5], direction: [0, -1, 0]};
        return new Aiming(app.show).place(app.show.hand.tool, ray, null).hit;
    }"""
    assert tab.run(aim)
    tab.run("app.show.mirror.hidden = ['plate']")
    assert not tab.run(aim)


def test_a_watchers_hands_are_not_others_nozzles_and_leaving_vr_frees_what_it_made(visit, page):
    tab, yard = open_yard(visit, f"{page}?watch", size=(640, 320), headset=True, then=script("objects.js"))
    other = Source(client="other", position=(3, 2, 0), direction=(1, 0, 0), trigger=0, angle=0, speed=0)
    yard.wanted.append(Sources(layer="spray", sources=[other]))
    tab.until("app.show.mirror.data('sources', 'spray').sources[0].client === 'other'")
    held = [tab.run("pace.draw(2).then(() => glObjects.size)")]
    shapes = """async () => {
        const {stage} = app.show, {solid} = stage, made = new Set();
        stage.solid = (...given) => (made.add(solid.apply(stage, given)), solid.apply(stage, given));
        await pace.draw(1);
        return made.size;
    }"""
    for _ in range(2):
        tab.enter_headset()
        assert tab.run(shapes) == 2
        tab.run("app.headset.leave()")
        tab.until("app.headset === null")
        held.append(tab.run("glObjects.size"))
    assert held[0] < held[1] == held[2]


class Leak(Logic):
    def __init__(self, setup):
        super().__init__(setup)
        motes = Particles(id="motes", scale=Scale(label="Size"))
        self.layers, self.viewpoint = [Emitter(id="leak"), motes], VIEWPOINT

    def join(self, person):
        aim = {"position": (3, 2, 0), "direction": (1, 0, 0), "angle": 0.1, "speed": 1}
        self.show(Sources(layer="leak", sources=[Source(client=person.id, trigger=1, sound=1, **aim)]))


def test_an_own_source_needs_no_tool_and_particles_with_no_values_have_no_colour_bar(visit):
    with serving(source="live", logic=Leak) as running:
        tab = visit(running.at.page)
        tab.until("app.show?.stage?.drawing('leak').hiss.loudness > 0")
        assert tab.run("app.show.legend()") == []
