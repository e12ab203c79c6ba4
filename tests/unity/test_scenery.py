"""Finishes, coats, mounts, the sky and spray, as docs/scenery.md describes them."""

import numpy as np
import pytest
from msgspec.structs import replace
from scipy.spatial.transform import Rotation

from tests.unity.driver import ANCHOR, floats
from tests.viewer.test_layers import hue
from vrflow.protocol import layers
from vrflow.protocol.layers import Finish, Viewpoint
from vrflow.protocol.messages import Scene
from vrflow.protocol.updates import Hidden, Lamp, Mount, Mounts, Outdoors, Source, Sources

SKY, MOTION = layers.Sky(id="sky"), layers.Motion(id="motion")
NIGHT = Outdoors(layer="sky", zenith="#000000", horizon="#000000", sunlight="#000000")
JET = Source(position=(-0.9, 0.5, 0), direction=(1, 0, 0), trigger=1, angle=0, speed=4)


def sheet(corners, **keys):
    triangles = layers.indices([0, 1, 2, 0, 2, 3])
    return layers.Mesh(id="sheet", vertices=layers.floats(corners), triangles=triangles, **keys)


FLOOR = sheet([(-3, 0, 3), (3, 0, 3), (3, 0, -3), (-3, 0, -3)], color="#707070", finish=Finish(gloss=0.2))


@pytest.fixture
def tell(server):
    return lambda update: server.call(lambda: server.broadcast.publish(update))


@pytest.fixture
def show(server, drawn):
    def show(*shown, eye=(0, 3, 3), anchor=ANCHOR, rig=None, controls=()):
        viewpoint = Viewpoint(eye, (0, 0, 0), background="#000000")
        scene = Scene(title="T", viewpoint=viewpoint, layers=list(shown), controls=list(controls))
        server.call(lambda: server.broadcast.describe(scene))
        app = drawn(server.url, anchor=anchor, rig=rig)
        app.call("App.HideNotices")
        if not rig:
            app.look_from(eye, (0, 0, 0))
        app.reach("Live")
        return app

    return show


def test_a_mesh_is_stretched_raised_and_turned_on_each_of_its_mounts(show, tell):
    corners = [(0, -0.05, 0), (1, -0.05, 0), (1, 0.05, 0), (0, 0.05, 0)]
    app = show(MOTION, sheet(corners, color="#00ff00", finish=Finish(glow=1), mount="arm"), eye=(0, 0.5, 5))
    assert not app.shoot().any()
    first = Mount(name="arm", position=(-1.5, 0, 0), yaw=0.6, pitch=0.5, stretch=2.0)
    second, other = Mount(name="arm", position=(1, -1, 0.5), yaw=2.8), Mount(name="leg", position=(1, 1, 0))

    def along(mount, share):
        turn = Rotation.from_euler("zy", (mount.pitch, mount.yaw))
        return mount.position + turn.apply((share * mount.stretch, 0, 0))

    for mounts in ([first, second], [replace(first, position=(-1, 0.4, 0), pitch=-0.2), second]):
        tell(Mounts(layer="motion", mounts=[*mounts, other]))
        spots = [along(mount, share) for mount in mounts for share in (0.05, 0.95, 1.05)] + [
            along(other, 0.5)
        ]
        app.see(lambda color, spots=spots: "".join(hue(color(*spot)) for spot in spots) == "gg-gg--")


def test_each_coat_changes_the_surface_where_it_lies(server, show):
    app = show(FLOOR)

    def halves():
        image = app.shoot()
        places = (app.place((x, 0, 0)) for x in (-2.6, 2.6))
        return [image[row - 12 : row + 12, column - 12 : column + 12] for row, column in places]

    bare, coated = halves()[1], {}
    for coat in layers.COATS:
        columns = {coat: (np.array([-1.0, 1, 1, -1]), 1 / 32)}
        server.call(lambda c=columns: server.broadcast.publish_arrays("sheet", 0.0, c))
        app.until(lambda _, coat=coat: coat in app.columns("sheet"))
        coated[coat] = halves()[1]
    assert all(coated[ice].mean() > bare.mean() + 25 for ice in ("frost", "snow", "rime"))
    assert 0 < np.abs(coated["glaze"] - bare).mean() < 25
    assert [coated[fluid].mean((0, 1)).argmax() for fluid in ("wet", "gel")] == [0, 1]


def test_the_light_is_the_scenes_wherever_the_app_puts_it(show, tell):
    images, metal = [], replace(FLOOR, finish=Finish(metal=0.8, gloss=0.6))
    for anchor in (np.eye(4), ANCHOR):
        with show(SKY, metal, eye=(1, 1, 4), anchor=anchor) as app:
            tell(Outdoors(layer="sky", sun=(-0.5, 0.25, -0.8), clouds=0.4))
            app.until(lambda _, app=app: app.shoot()[0, 0].any())
            images.append(app.shoot())
    assert np.abs(images[0] - images[1]).mean() < 0.5
    assert images[0][:, :360].mean() > images[0][:, 360:].mean() + 3  # the sun is on the left


def test_snow_and_rain_fall_from_a_sky_that_an_app_may_leave_out(show, tell):
    app = show(SKY, eye=(0, 2, 8))
    for weather in ({"snow": 1.0}, {"rain": 0.5}, {}):
        tell(Outdoors(layer="sky", **weather))
        app.until(lambda _, falls=bool(weather): (app.shoot(only="Fall").any(2).sum() > 200) == falls)
    assert app.shoot().min() > 50
    app.call("App.Skip", layers=["sky"])
    assert not app.shoot().any()


def test_the_lamp_shines_from_the_mount_that_the_user_rides(show, tell):
    app = show(SKY, MOTION, FLOOR, eye=(0, 6, 3))
    lamp = Lamp(mount="basket", position=(0, 0, 0), direction=(1, -1, 0), angle=0.3)
    tell(replace(NIGHT, lamp=lamp))
    theirs, mine = (
        Mount(name="basket", position=(0, 2, 0)),
        Mount(name="basket", position=(0, 2, 0), yaw=np.pi),
    )
    for mounts, lit in [([theirs, mine], "+-"), ([theirs, replace(mine, rider="c1")], "-+"), ([], "--")]:
        tell(Mounts(layer="motion", mounts=mounts))
        app.see(lambda color, lit=lit: lit == "".join("-+"[int(color(x, 0, 0)[0] > 40)] for x in (2, -2)))


def test_the_lamp_goes_out_along_a_stretched_mount_and_a_hidden_sky_lights_nothing(show, tell):
    app = show(SKY, MOTION, FLOOR, eye=(0, 6, 3))
    tell(replace(NIGHT, lamp=Lamp(mount="boom", position=(1, 0, 0), direction=(0, -1, 0), angle=0.3)))
    tell(Mounts(layer="motion", mounts=[Mount(name="boom", position=(-2, 2, 0), stretch=4.0)]))
    app.see(lambda color: color(2, 0, 0)[0] > 40 > color(-1, 0, 0)[0])
    tell(Hidden(layers=["sky"]))
    app.see(lambda color: color(-1, 0, 0)[0] > 40)


def test_the_wheel_takes_the_camera_neither_into_its_target_nor_out_of_sight(show):
    app = show(FLOOR, eye=(0, 0, 3), anchor=np.eye(4), rig="mouse")
    app.senses["cursor"] = 0, 0
    for app.senses["wheel"], distance in ((1, 3 / 50), (-1, 3 * 50)):
        for _ in range(90):
            app.step()
        assert np.linalg.norm(app.now.origin[0]) == pytest.approx(distance, rel=1e-3)


def test_each_source_has_its_own_drag_wind_and_colour(show, tell):
    emitter = layers.Emitter(id="spray", rate=8000, life=0.4, size=0.03, color="#ff0000", drag=6.0)
    app = show(emitter, eye=(0, 0, 2.5))
    own = replace(JET, client="jet", drag=0.5, wind=(0.0, 2.0, 0.0), color="#00ff00")
    tell(Sources(layer="spray", sources=[JET, own], wind=(-1.0, 0.0, 0.0)))

    def flown(drag, wind, t=0.33):
        terminal = np.add(wind, (0, -9.81 / drag, 0))
        return JET.position + terminal * t + ((4, 0, 0) - terminal) * (1 - np.exp(-drag * t)) / drag

    spots = flown(6.0, (-1, 0, 0)), flown(0.5, (-1, 2, 0)), flown(6.0, (-1, 2, 0))
    app.see(lambda color: "".join(hue(color(*spot)) for spot in spots) == "rg-")


@pytest.mark.parametrize(("client", "sweeps"), [("c2", True), ("", False)])
def test_only_a_held_source_sprays_along_the_way_that_it_moved(show, tell, client, sweeps):
    app = show(layers.Emitter(id="drips", rate=3000, life=10.0, size=0.05, gravity=(0, 0, 0)), eye=(0, 0, 3))
    for x in (-1, 1):
        tell(Sources(layer="drips", sources=[replace(JET, client=client, position=(x, 0, 0), speed=0)]))
        since = app.step().t
        app.until(lambda now, since=since: now.t > since + 0.02 * 0.3)  # the scene plays at a fiftieth
        app.see(lambda color, x=x: color(x, 0, 0).max() > 120)
    assert (app.color_at(app.shoot(), (0, 0, 0)).max() > 120) == sweeps  # mist is fainter


def test_steam_rises_and_widens(show, tell):
    steam = layers.Emitter(id="steam", rate=300, life=0.5, growth=1.2, color="#ffffff", gravity=(0, 0, 0))
    app = show(steam, eye=(0, 0, 4))
    tell(Sources(layer="steam", sources=[replace(JET, position=(0, -1, 0), direction=(0, 1, 0))]))

    def widths(_):
        image = app.shoot()
        low, high = ((image[app.place((0, y, 0))[0], :, 0] > 20).sum() for y in (-0.8, 0.2))
        return high > 2 * low > 0

    app.until(widths)


def test_the_nozzle_hisses_and_rumbles_until_it_is_muted_or_frames_stop(server, show, tell):
    gun = layers.Pointer(id="gun", shape="nozzle")
    app = show(layers.Emitter(id="spray", tool="gun"), eye=(0, 0, 3), rig="mouse", controls=[gun])

    def listen():
        """The loudness and the middle of the band, once they have settled."""
        app.step()
        left, right = floats(app.call("App.Listen", samples=72_000)).reshape(-1, 2)[24_000:].T
        np.testing.assert_array_equal(left, right)
        power = (np.abs(np.fft.rfft(left.reshape(-1, 160))) ** 2).mean(0)
        band = 300 * np.flatnonzero(power >= power.max() / 2)
        return left.std(), np.sqrt(band[0] * band[-1])

    def publish(*sources, rumble):
        tell(Sources(layer="spray", sources=[replace(JET, client="c1", sound=1, rumble=rumble), *sources]))
        app.until(lambda now: now.rumble == rumble)

    other = replace(JET, client="c2", position=(0, 0, 3), sound=1, rumble=1, speed=20)
    publish(rumble=0.25)
    assert listen()[0] == 0  # one's own trigger counts, and not the server's old news of it
    publish(other, rumble=0.5)
    near, pitch = listen()
    assert near > 0.05 and pitch == pytest.approx(600 + 120 * 20, rel=0.1)
    publish(replace(other, position=(0, 0, 0)), rumble=0.75)
    assert listen()[0] == pytest.approx(near / 2, rel=0.05)
    for muted in (True, False):
        app.type("m")
        assert (listen()[0] < 1e-3) == muted
    server.drop_all()
    app.until(lambda now: now.state != "Live")
    assert app.now.rumble == 0 and floats(app.call("App.Listen", samples=48_000))[-100:].std() < 1e-3
