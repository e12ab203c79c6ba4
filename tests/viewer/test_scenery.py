"""Finishes, mounts, the sky, riding and sound, from a real server to the pixels."""

import math

import numpy as np
import pytest
from msgspec.structs import replace

from tests.server.rig import wait_for
from tests.viewer.test_controls import heard
from tests.viewer.test_layers import SQUARE, hue
from vrflow.protocol import layers
from vrflow.protocol.layers import Finish, floats, indices
from vrflow.protocol.messages import Pose
from vrflow.protocol.updates import Lamp, Mount, Mounts, Outdoors, Source, Sources
from vrflow.viewer.scenery.mounts import eased
from vrflow.viewer.scenery.sound import RATE, Hiss, Loudspeaker, Voice
from vrflow.viewer.space import normals_of

PLATE = layers.Mesh(
    id="plate", vertices=SQUARE, triangles=indices([0, 1, 2, 0, 2, 3]), color="#505050", finish=Finish()
)
FLOOR = replace(PLATE, id="floor", vertices=floats([(1, 0, -3), (5, 0, -3), (5, 0, 3), (1, 0, 3)]))
NOZZLE = layers.Pointer(id="nozzle", surfaces=["floor"], length=0.3, standoff=2.0, standoffs=(1.0, 4.0))
NIGHT = Outdoors(layer="sky", zenith="#000000", horizon="#000000", sunlight="#000000")


def patch(shot, position):
    x, y = map(int, shot.place(position))
    return shot.image[y - 6 : y + 6, x - 6 : x + 6].mean((0, 1))


def test_coats_cover_a_finish_where_their_columns_say(studio):
    shot = studio(layers=[PLATE])
    bare = patch(shot, (-0.24, 0, 0))
    shot.show_columns("plate", snow=[1, 0, 0, 1], gel=[0, 1, 1, 0])
    shot.shoot()
    assert patch(shot, (-0.24, 0, 0)).min() > bare.max() + 60
    red, green, blue = patch(shot, (0.28, 0, 0))
    assert green > max(red, blue) + 20
    shot.show_columns("plate", wet=[1, 1, 1, 1])
    shot.shoot()
    red, green, blue = patch(shot, (-0.24, 0, 0))
    assert red > green + 15 > blue + 15


def test_a_mesh_is_drawn_on_each_of_its_mounts(studio):
    arm = replace(PLATE, mount="arm", color="#00ff00", finish=Finish(glow=1.0))
    shot = studio(layers=[arm, layers.Motion(id="motion")])
    assert hue(shot.color_at((0, 0, 0))) == "-"
    raised = Mount(name="arm", position=(0.6, 0.0, 0.0), pitch=math.pi / 2, stretch=2.0)
    others = [Mount(name="arm", position=(-0.6, 0.0, 0.0)), Mount(name="leg", position=(0.0, 0.0, 0.0))]
    shot.show(Mounts(layer="motion", mounts=[raised, *others]))
    shot.shoot()
    places = [(0.6, 0.55, 0), (-0.6, 0.25, 0), (-0.6, 0.55, 0), (0, 0, 0)]
    assert "".join(hue(shot.color_at(place)) for place in places) == "gg--"


def test_mounts_ease_the_short_way_round_unless_they_have_jumped():
    last = Mount(name="truck", position=(0.0, 0.0, 0.0), yaw=3.0)
    near, far = (Mount(name="truck", position=(x, 0.0, 0.0), yaw=-3.0) for x in (2.0, 4.0))
    halfway, jumped, new = eased([last, last], [near, far, near], 0.1 * math.log(2))
    assert (halfway.position[0], halfway.yaw) == pytest.approx((1.0, math.pi))
    assert (jumped, new) == (far, near)


def test_the_sky_is_all_round_and_snow_falls_before_it(studio):
    shot = studio(layers=[layers.Sky(id="sky")])
    shot.show(replace(NIGHT, zenith="#0000ff", horizon="#0000ff"))
    for _ in range(4):
        shot.viewer.camera.orbit(314, 60)
        assert (shot.shoot()[:360, 240:, 2] > 200).all()
    shot.show(replace(NIGHT, sunlight="#ffffff", snow=1.0))
    shot.viewer.camera.reset()
    first, second = (shot.shoot()[:200, 240:, 0] > 30 for _ in range(2))
    assert first.sum() > 100 and (first != second).sum() > 10


def test_a_lamp_shines_from_its_mount(studio):
    shot = studio(layers=[replace(PLATE, color="#ffffff"), layers.Sky(id="sky"), layers.Motion(id="motion")])
    lamp = Lamp(mount="truck", position=(0.0, 0.0, 0.2), direction=(1.0, 0.0, 0.0), angle=0.15)
    shot.show(replace(NIGHT, lamp=lamp))
    assert shot.shoot()[:360, 240:].max() < 10
    truck = Mount(name="truck", position=(0.0, 0.0, 1.0), yaw=math.pi / 2)  # its x is -z, and its z is x
    shot.show(Mounts(layer="motion", mounts=[truck]))
    shot.shoot()
    assert patch(shot, (0.2, 0, 0)).min() > 150 and patch(shot, (-0.2, 0, 0)).max() < 10


@pytest.fixture
def riding(studio):
    spray = layers.Emitter(id="spray", tool="nozzle")
    shot = studio(layers=[FLOOR, layers.Motion(id="motion"), spray], controls=[NOZZLE])
    basket = Mount(name="basket", position=(0.0, 0.0, 0.0), rider=shot.client.welcome.client)
    shot.show(Mounts(layer="motion", mounts=[basket]))
    shot.shoot()
    return shot


def test_a_rider_looks_along_the_mount_and_drives_it(riding):
    camera, down = riding.viewer.camera, math.radians(25)
    np.testing.assert_allclose(
        [camera.eye, -camera.axes[2]], [(0, 1.65, 0), (math.cos(down), -math.sin(down), 0)], atol=1e-9
    )
    for key in "wde":
        riding.inputs.hold(key, True)
    riding.shoot()
    assert heard(riding, Pose, 1)[-1].drive == pytest.approx((0.5**0.5, 1, 0.5**0.5))
    for key in "wde":
        riding.inputs.hold(key, False)
    riding.shoot()
    assert heard(riding, Pose, 2)[-1].drive == (0, 0, 0)
    riding.type("v")
    np.testing.assert_allclose(camera.eye, (0, 0, 2), atol=1e-9)


def test_a_rider_keeps_their_gaze_and_their_sky_while_the_scene_is_sent_again(studio):
    shot = studio(layers=[layers.Motion(id="motion"), layers.Sky(id="sky")])
    basket = Mount(name="basket", position=(0.0, 0.0, 0.0), rider=shot.client.welcome.client)
    shot.show(Mounts(layer="motion", mounts=[basket]))
    shot.show(NIGHT)
    shot.shoot()
    shot.viewer.camera.orbit(100, 0)
    gaze = shot.viewer.camera.axes
    for key in (("mounts", "motion"), ("outdoors", "sky")):
        shot.tell("withdraw", key)
    shot.shoot_until(lambda: not any(shot.viewer.state.layer_data.values()))
    np.testing.assert_array_equal(shot.viewer.camera.axes, gaze)
    assert shot.viewer.state.outdoors == NIGHT


def test_a_source_of_the_users_own_sprays_by_itself_where_its_layer_has_no_tool(studio):
    shot = studio(layers=[layers.Emitter(id="leak")])
    aim = {"position": (0.0, 0.0, 0.0), "direction": (1, 0, 0), "angle": 0.1, "speed": 1.0}
    own = Source(client=shot.client.welcome.client, trigger=1.0, **aim)
    shot.show(Sources(layer="leak", sources=[own]))
    shot.shoot_until(lambda: shot.color_at((0.02, 0, 0)).max() > 60)


def test_a_sliver_hardly_turns_a_normal():
    points = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1e-3)], float)
    np.testing.assert_allclose(normals_of(points, np.array([(0, 1, 2), (0, 2, 3)]))[0], (0, 0, 1), atol=2e-3)


def test_a_nozzle_aims_from_the_hand_at_the_wheels_distance_and_past_the_surface(riding):
    def held_for(aim):
        riding.inputs.move(*riding.place(aim))
        riding.shoot()
        held = riding.viewer.hand.held
        np.testing.assert_allclose(np.cross(aim - held.tip, held.direction), 0, atol=1e-6)
        return math.dist(held.tip, aim)

    aim = np.array([2.5, 0.0, 0.5])
    assert held_for(aim) == pytest.approx(2.0)
    riding.inputs.scroll(1)
    assert held_for(aim) == pytest.approx(2.0 / 1.1)
    held_for(np.array([4.9, 0.0, 0.0]))
    assert held_for(np.array([6.0, 0.0, 1.0])) > 4  # off the floor, and out of the arm's reach


def test_the_loudest_source_is_heard_until_it_is_muted(riding):
    far = Source(
        position=(3.0, 1.65, 0.0), direction=(1, 0, 0), trigger=1.0, angle=0.1, speed=10.0, sound=0.8
    )
    riding.show(Sources(layer="spray", sources=[far, replace(far, trigger=0.5, speed=20.0)]))
    riding.shoot()
    assert riding.viewer.stage.voices == [pytest.approx((0.4, 10.0))]
    pytest.importorskip("miniaudio")
    loudspeaker = Loudspeaker(["NULL"])
    wait_for(lambda: (riding.viewer.sound(loudspeaker), loudspeaker._hiss._gains)[1])
    riding.type("m")
    wait_for(lambda: (riding.viewer.sound(loudspeaker), not loudspeaker._hiss._gains)[1])
    loudspeaker.close()


def test_a_hiss_has_the_pitch_of_its_speed_and_dies_away():
    hiss = Hiss()
    hiss.follow([Voice(1.0, 20.0)])
    power = np.abs(np.fft.rfft(hiss.samples(RATE)))[:22000].reshape(-1, 400).mean(1)
    assert 400 * power.argmax() == pytest.approx(3000, abs=800) and power[-1] < 0.3 * power.max()
    hiss.follow([])
    samples = np.abs(hiss.samples(RATE // 5))
    assert samples[:100].max() > 0.05 > 50 * samples[-100:].max()
