"""Enlarging the world, riding and driving, and aiming a nozzle with the mouse, as the server sees them."""

import numpy as np
import pytest

from tests.server.rig import wait_for
from tests.unity.driver import ANCHOR, look
from tests.unity.test_scenery import FLOOR, MOTION
from vrflow.protocol import layers
from vrflow.protocol.messages import Pose, Scene
from vrflow.protocol.updates import Mount, Mounts

VIEW = layers.Viewpoint((0, 4, 6), (0, 1, 0), stand=(0, 0, 1), roam=1.5, zoom=8.0, inside=(0.3, 1.1, 0.0))
NOZZLE = layers.Pointer(id="gun", length=0.3, surfaces=["sheet"], standoff=1.0, standoffs=(0.5, 3.0))
BASKET = Mount(name="basket", position=(-2.0, 2.0, 4.0), yaw=np.pi / 2, rider="c1")  # it faces -z


@pytest.fixture
def user(server, mono, start):
    scene = Scene(title="T", viewpoint=VIEW, layers=[FLOOR, MOTION], controls=[NOZZLE])
    server.call(lambda: server.broadcast.describe(scene))

    def user(rig):
        app = start(mono, server.url, rig=rig, anchor=ANCHOR)
        app.reach("Live")
        app.step()
        return app

    return user


def head_of(app):
    return app.in_scene(app.camera[:3, 3])


def gaze_of(app):
    return app.in_scene(app.camera[:3, 3] + app.camera[:3, 2]) - head_of(app)


def pose_of(server, app):
    """The next that the server gets, from what the user does now."""
    app.step()
    wall = app.call("App.Wall")

    def fresh():
        app.step()
        return [each for each in server.requests if isinstance(each, Pose) and each.wall > wall]

    return wait_for(fresh)[0]


def ride(server, app, *mounts):
    server.call(lambda: server.broadcast.publish(Mounts(layer="motion", mounts=list(mounts))))
    feet = mounts[-1].position if mounts else VIEW.stand
    app.until(lambda _: np.hypot(*(head_of(app) - feet)[::2]) < 1e-4)


def test_stepping_inside_makes_the_user_small_but_not_their_menu_or_their_stride(server, user):
    app = user("headset")

    def menu_as_seen():
        return np.linalg.solve(app.camera, (*app.locate("Server"), 1))

    table, near, menu = head_of(app), app.now.near, menu_as_seen()
    app.click("Step inside")
    app.step()
    np.testing.assert_allclose(head_of(app), VIEW.inside, atol=1e-5)
    np.testing.assert_allclose(menu_as_seen(), menu, atol=1e-4)
    assert (app.now.size, app.now.near) == pytest.approx((1 / 8, near / 8))
    app.senses["right"]["aim"] = (0, 1.6, 0), look((0, 0, 1))
    np.testing.assert_allclose(
        pose_of(server, app).position, np.add(VIEW.inside, (0, 0, -0.3 / 8)), atol=1e-5
    )

    app.senses["left"]["stick"], app.senses["right"]["stick"] = (0, 1), (0, 1)
    app.step()
    np.testing.assert_allclose(head_of(app) - VIEW.inside, (0, 0.15 / 8, -0.15 / 8), atol=1e-5)
    app.senses["right"]["stick"] = (0, 0)
    for _ in range(120):
        app.step()
    assert np.linalg.norm(head_of(app) - (0, 1.6 / 8, 0) - VIEW.target) == pytest.approx(VIEW.roam)
    app.senses["left"]["stick"] = (0, 0)
    app.click("Back to the table")
    app.step()
    np.testing.assert_allclose(head_of(app), table, atol=1e-5)


def test_the_world_follows_two_gripping_hands_and_grows_as_they_part(user):
    app = user("headset")

    def hold(middle, apart, squeeze=1.0):
        for hand, side in (("left", -0.5), ("right", 0.5)):
            app.senses[hand] |= {
                "aim": (np.add(middle, (side * apart, 0, 0)), look((0, 0, 1))),
                "squeeze": squeeze,
            }
        app.step()
        return app.in_scene((app.tracking_space @ (*middle, 1))[:3])

    grasped = hold((0.1, 1.2, 0.4), 0.1)
    for middle, apart, size in [((0, 1.4, 0.3), 0.3, 1 / 3), ((0, 1, 0), 1.6, 1 / 8), ((0.2, 1, 0), 0.05, 1)]:
        np.testing.assert_allclose(hold(middle, apart), grasped, atol=1e-5)
        assert (app.now.size, app.now.tool) == (pytest.approx(size), None)
    hold((0, 1, 0), 0.6, squeeze=0.0)
    assert (app.now.size, app.now.tool) == (1, "gun")


def test_a_headset_rides_its_basket_and_drives_it_the_way_that_it_looks(server, user):
    app = user("headset")
    ride(server, app, Mount(name="basket", position=(9, 0, 0), rider="c2"), BASKET)
    np.testing.assert_allclose([head_of(app), gaze_of(app)], [(-2, 3.6, 4), (0, 0, -1)], atol=1e-4)
    assert not app.locate("Step inside")

    # No controller is tracked, and the drive goes all the same.
    app.senses["head"] = (0, 1.6, 0), look((1, -1, 0))
    app.senses["left"]["stick"], app.senses["right"]["stick"] = (0.3, 0.6), (0, -0.5)
    np.testing.assert_allclose(pose_of(server, app).drive, (0.6, -0.5, 0.3), atol=1e-5)
    app.senses["left"]["stick"] = app.senses["right"]["stick"] = (0, 0)
    app.step()
    wait_for(lambda: server.requests[-1].drive == (0, 0, 0))
    np.testing.assert_allclose(head_of(app), (-2, 3.6, 4), atol=1e-4)

    app.senses["head"] = (0, 1.6, 0), look((0, 0, 1))
    ride(server, app, Mount(name="basket", position=(-1.0, 2.0, 3.0), rider="c1"))
    np.testing.assert_allclose(gaze_of(app), (1, 0, 0), atol=1e-3)
    ride(server, app)
    assert app.locate("Step inside")


def test_a_rig_of_ones_own_drives_in_the_worlds_axes(server, user):
    app = user(None)
    app.drive = (app.in_world((0.6, 0, -0.8)) - app.in_world((0, 0, 0))) / 2
    np.testing.assert_allclose(pose_of(server, app).drive, (0.6, 0, -0.8), atol=1e-5)


def test_a_mouse_rides_drives_by_the_keys_and_holds_the_nozzle_in_a_hand(server, user):
    app, spot = user("mouse"), np.array([-1.0, 0.0, 0.0])
    ride(server, app, BASKET)
    down = np.radians(25)
    np.testing.assert_allclose(gaze_of(app), (0, -np.sin(down), -np.cos(down)), atol=1e-4)
    assert (head_of(app)[1], app.now.degrees) == (pytest.approx(3.65), 60)

    app.aim(app.in_world(spot))
    app.senses["keys"] = (-1, 1, 1)
    pose, hand = pose_of(server, app), app.in_scene((app.camera @ (0.25, -0.4, 0, 1))[:3])
    way = (spot - hand) / np.linalg.norm(spot - hand)
    np.testing.assert_allclose([pose.position, pose.direction], [hand + 1.2 * way, way], atol=1e-4)
    np.testing.assert_allclose(pose.drive, (-np.sqrt(0.5), 1, -np.sqrt(0.5)), atol=1e-5)
    app.type("v")
    np.testing.assert_allclose(head_of(app), VIEW.eye, atol=1e-4)


def test_the_wheel_sets_a_nozzles_distance_and_the_mouse_can_aim_past_the_edge(server, user):
    app, spot = user("mouse"), np.array([2.5, 0.0, 0.0])
    app.aim(app.in_world(spot))
    for wheel, notches, standoff in [(-1, 2, 1.21), (-1, 20, 3.0), (1, 1, 3 / 1.1), (1, 30, 0.5)]:
        app.senses["wheel"] = wheel
        for _ in range(notches):
            app.step()
        app.senses["wheel"] = 0
        assert np.linalg.norm(pose_of(server, app).position - spot) == pytest.approx(standoff, abs=1e-4)
    np.testing.assert_allclose(head_of(app), VIEW.eye, atol=1e-5)

    upwind = np.array([4.0, 0.0, -0.5])
    app.aim(app.in_world(upwind))
    pose = pose_of(server, app)
    np.testing.assert_allclose(pose.position + 0.5 * np.array(pose.direction), upwind, atol=1e-4)
    app.senses |= {"wheel": 1, "key": "ctrl"}
    app.step()
    np.testing.assert_allclose(
        head_of(app) - VIEW.target, 0.9 * np.subtract(VIEW.eye, VIEW.target), atol=1e-5
    )
