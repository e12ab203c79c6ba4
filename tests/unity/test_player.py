"""A user with controllers or a mouse, as the server sees them."""

from itertools import pairwise

import numpy as np
import pytest

from tests.client.toy_server import ToyServer
from tests.protocol import toy
from tests.server.rig import wait_for
from tests.unity.driver import MIRROR, look
from vrflow.protocol import layers
from vrflow.protocol.messages import Pose, Scene, Set
from vrflow.protocol.updates import Setting, Words

TOY = toy.make_scene()
NOZZLE = layers.Pointer(id="gun", shape="nozzle", length=0.3, surfaces=["skin"], standoff=0.5)
VIEW = layers.Viewpoint(eye=(0.5, 3.0, 2.0), target=(0.5, 0.0, -0.5), stand=(2.0, 0.0, -0.5), roam=1.0)


@pytest.fixture
def server():
    with ToyServer() as running:
        parts = {"colormaps": TOY.colormaps, "streams": TOY.streams, "layers": TOY.layers, "viewpoint": VIEW}
        running.call(
            lambda: running.broadcast.describe(Scene(title="T", controls=[*TOY.controls, NOZZLE], **parts))
        )
        yield running


@pytest.fixture
def user(mono, server, start):
    def user(rig):
        app = start(mono, server.url, rig=rig, role="instructor")
        app.ready()
        return app

    return user


def sent(server, kind):
    return [request for request in server.requests if isinstance(request, kind)]


@pytest.mark.parametrize("rig", ["headset", "mouse"])
def test_each_kind_of_control_is_worked_from_the_menu(server, user, rig):
    app = user(rig)
    app.click("Inflow", share=0.25)
    app.click("spread", "reset", "answer", *"250", "Enter", "Erase", *".5", "Enter")
    wait_for(lambda: len(sent(server, Set)) == 4)
    expected = {"inflow": pytest.approx(1.65, abs=0.01), "spread": "cone", "reset": None, "answer": 25.5}
    assert {request.control: request.value for request in sent(server, Set)} == expected
    assert not any(pose.trigger for pose in sent(server, Pose))

    server.call(lambda: server.broadcast.publish(Setting(control="inflow", value=3.0, enabled=False)))
    app.until(lambda now: now.settings["inflow"] == 3)
    app.click("Inflow", "reset")
    assert wait_for(lambda: sent(server, Set)[4:])[0].control == "reset"


def test_a_held_trigger_that_sweeps_over_the_menu_presses_nothing(server, user):
    app = user("headset")
    app.aim((0, 0, 0))
    app.pull(True)
    app.aim(app.locate("reset"))
    assert app.step().tool == "wand"
    app.pull(False)
    app.click("spread")
    assert [request.control for request in wait_for(lambda: sent(server, Set))] == ["spread"]


def test_a_trembling_trigger_presses_once(server, user):
    app = user("headset")
    app.until(lambda _: app.locate("reset"))
    app.aim(app.locate("reset"))
    for trigger in (0.48, 0.51, 0.49, 0.52, 1.0, 0.49, 0.51, 0.0):
        app.senses["right"]["trigger"] = trigger
        app.step()
    app.click("spread")
    wait_for(lambda: "spread" in [request.control for request in sent(server, Set)])
    assert [request.control for request in sent(server, Set)] == ["reset", "spread"]


@pytest.mark.parametrize("scale", [0.05, 20.0])
def test_the_menu_of_a_scaled_scene_is_just_past_the_near_plane(mono, server, start, scale):
    app = start(mono, server.url, rig="mouse", anchor=np.diag([scale] * 3 + [1.0]))
    app.until(lambda _: app.locate("Server"))
    depth = scale * np.linalg.solve(app.camera, (*app.locate("Server"), 1))[2]
    assert 1 < depth / app.now.near < 5


def test_a_tool_is_where_the_hand_is_and_changing_it_lets_go(server, user):
    app = user("headset")
    hand, target = np.array([1.5, 1.2, -0.2]), np.array([0.5, 1.0, -1.0])
    direction = (target - hand) / np.linalg.norm(target - hand)
    app.aim(target * MIRROR, start=hand * MIRROR, hand="left")
    app.senses["left"]["trigger"] = 0.75
    app.step()
    app.press("left", "lower")
    poses = wait_for(lambda: (poses := sent(server, Pose)) and poses[-1].tool == "gun" and poses)
    firsts = [poses[0], *next(pair for pair in pairwise(poses) if pair[1].tool == "gun")]
    assert [(pose.tool, pose.trigger) for pose in firsts] == [("wand", 0.75), ("wand", 0), ("gun", 0.75)]
    np.testing.assert_allclose(
        [firsts[0].position, firsts[2].position], hand + np.outer([0.2, 0.3], direction), atol=1e-5
    )
    np.testing.assert_allclose(firsts[2].direction, direction, atol=1e-5)


def test_a_mouse_holds_the_tool_short_of_the_surface_under_it(server, user):
    app, spot = user("mouse"), np.array([0.9, 0.0, -0.3])
    app.click("gun")
    app.aim(spot * MIRROR)
    app.pull(True)
    pose = wait_for(lambda: [pose for pose in sent(server, Pose) if pose.trigger])[0]
    ray = (spot - VIEW.eye) / np.linalg.norm(spot - VIEW.eye)
    np.testing.assert_allclose([pose.position, pose.direction], [spot - 0.5 * ray, ray], atol=1e-4)

    app.senses["wheel"] = 120
    app.step()
    distance = np.linalg.norm(app.camera[:3, 3] * MIRROR - VIEW.target)
    assert distance == pytest.approx(0.9 * np.linalg.norm(np.subtract(VIEW.eye, VIEW.target)))


def test_the_user_faces_the_target_walks_within_bounds_and_turns_about_the_head(user):
    app = user("headset")
    np.testing.assert_allclose(app.camera[:3, 2:].T, [(-1, 0, 0), (2, 1.6, 0.5)], atol=1e-6)
    app.senses["head"] = (0.3, 1.6, 0), look((1, -0.5, 0))  # a step to the right, and looking that way
    head = app.camera[:3, 3]
    app.senses["right"]["stick"] = (1, 0)
    for _ in range(3):
        app.step()
    np.testing.assert_allclose(app.camera[:3, 3], head, atol=1e-6)
    np.testing.assert_allclose(app.tracking_space[:3, 2], (-np.sqrt(0.75), 0, 0.5), atol=1e-6)

    app.senses["left"]["stick"] = (0, 1)
    for _ in range(60):
        app.step()
    np.testing.assert_allclose(app.tracking_space[:3, 3] - (2, 0, 0.5), (0.5, 0, np.sqrt(0.75)), atol=0.01)


def test_the_menu_hides_and_comes_back_in_front_of_the_user(user):
    app = user("headset")
    app.click("Hide (B)")
    assert app.locate("reset") is None
    app.senses["head"] = (0, 1.6, 0), look((-1, 0, -1))
    app.press("right", "upper")
    x, _, z, _ = np.linalg.solve(app.camera, (*app.locate("reset"), 1))
    assert abs(x) < 0.3 and 0.6 < z < 1


def test_on_a_flat_screen_the_menu_moves_aside_from_a_long_text(server, user):
    app = user("mouse")

    def menu_at():
        app.step()
        x, _, z, _ = np.linalg.solve(app.camera, (*app.locate("Server"), 1))
        return x / z

    panel = next(layer.panel for layer in TOY.layers if layer.id == "score")
    alone = menu_at()
    server.call(lambda: server.broadcast.publish(Words(layer="score", text="line\n" * 30)))
    app.until(lambda _: menu_at() > alone + 0.01)
    assert menu_at() - alone > panel.width / 1.45 * 2 * np.tan(np.radians(22.5))
