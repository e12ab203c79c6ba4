"""The mouse and the keyboard, as the server hears of them."""

from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.protocol import toy
from tests.server.rig import wait_for
from vrflow.protocol import layers
from vrflow.protocol.layers import Viewpoint, floats, indices
from vrflow.protocol.messages import Pose, Set
from vrflow.protocol.updates import Document, Row, Rows, Setting
from vrflow.viewer.camera import Camera
from vrflow.viewer.documents import save_document
from vrflow.viewer.space import Rect, Surface

CONTROLS = [
    layers.Slider(id="wind", low=1.0, high=5.0, step=0.5, units="m/s"),
    layers.Number(id="answer", low=0.0, high=100.0),
    layers.Choice(id="spread", options=["cone", "jet"]),
    layers.Button(id="reset"),
]


def heard(shot, kind, count):
    def found():
        return [request for request in shot.server.requests if isinstance(request, kind)]

    wait_for(lambda: len(found()) >= count)
    return found()


def test_each_control_sends_its_value(studio):
    shot = studio(controls=CONTROLS)
    left, right, y = shot.seen.track("wind")
    shot.drag((left, y), (left + 0.6 * (right - left), 300))  # all between two pictures
    shot.drag((right - 20, y), (5000, 0))
    shot.click("jet")
    shot.click("reset")
    notices = []
    for keys in ([*"101", "Enter"], [*"1..2", "Enter"], [*"7", "Escape"], [*"4x2,59", "Backspace", "Enter"]):
        shot.drag((right - 40, shot.seen.texts["answer"][1]))
        shot.type(*keys)
        notices += shot.written  # each lasts only seconds
    sent = [(request.control, request.value) for request in heard(shot, Set, 7)]
    assert sent[:4] == [("wind", value) for value in (1.0, 3.5, 4.5, 5.0)]
    assert sent[4:] == [("spread", "jet"), ("reset", None), ("answer", 42.5)]
    assert "1..2 is not a number" in notices
    assert any("from 0 to 100" in text for text in notices)


def test_a_slider_shows_the_servers_value_unless_it_is_held_and_can_be_locked(studio):
    shot = studio(controls=CONTROLS)
    shot.tell("publish", Setting(control="wind", value=2.0))
    shot.shoot_until(lambda: "2.0 m/s" in shot.written)
    left, right, y = shot.seen.track("wind")
    shot.inputs.move(right, y)
    shot.inputs.press(0, "primary")
    shot.shoot()
    assert "5.0 m/s" in shot.written
    assert heard(shot, Set, 1)[0].value == 5.0  # before it is let go
    shot.inputs.release(0)
    shot.tell("publish", Setting(control="wind", value=3.0, enabled=False))
    shot.shoot_until(lambda: "3.0 m/s" in shot.written)
    shot.drag((left, y))
    shot.click("reset")
    assert [request.control for request in heard(shot, Set, 2)] == ["wind", "reset"]
    assert not any("wind" in text for text in shot.written if text != "wind")  # nor is it refused in a notice


def test_a_slider_keeps_every_digit_of_a_range_far_from_zero(studio):
    shot = studio(controls=[layers.Slider(id="time", low=1.8e9, high=1.8e9 + 10, step=0.5)])
    left, right, y = shot.seen.track("time")
    shot.drag((left + 0.35 * (right - left), y))
    assert heard(shot, Set, 1)[0].value == 1.8e9 + 3.5


def test_keys_go_to_a_number_while_it_is_typed_and_are_shortcuts_otherwise(studio):
    shot = studio(controls=[CONTROLS[1], layers.Pointer(id="wand"), layers.Pointer(id="probe")])
    shot.drag((170, shot.seen.texts["answer"][1]))
    shot.type(*"t12", "Left", "Delete", "Home", *"3", "Enter")
    assert heard(shot, Set, 1)[0].value == 31 and shot.viewer.hand.tool.id == "wand"
    shot.type("T")
    assert shot.viewer.hand.tool.id == "probe"
    shot.click("wand")
    assert shot.viewer.hand.tool.id == "wand"
    assert not [request for request in shot.server.requests if isinstance(request, Pose)]


def test_the_wheel_scrolls_a_long_sidebar_and_leaves_the_camera(studio):
    shot = studio(controls=[layers.Button(id=f"Button {n}", group=f"Group {n}") for n in range(20)])
    assert "Button 19" not in shot.written
    shot.inputs.move(100, 100)
    shot.inputs.scroll(-100)
    shot.shoot()
    shot.click("Button 19")
    assert heard(shot, Set, 1)[0].control == "Button 19" and shot.viewer.camera.distance == 2
    assert shot.image[-28:, 100:200].max(axis=2)[:4].max() < 100  # nothing spills onto the status line


def test_the_mouse_holds_a_tool_off_the_surface(studio):
    vertices = floats([(-0.4, -0.4, -1), (0.4, -0.4, -1), (0, 0.5, 0.5)])
    tools = [layers.Pointer(id=name, surfaces=["sheet"], standoff=0.3) for name in ("nozzle", "wand")]
    shot = studio(
        layers=[layers.Mesh(id="sheet", vertices=vertices, triangles=indices([0, 1, 2]))], controls=tools
    )
    hit, eye = np.array([0.1, -0.1, -0.5]), np.array([0, 0, 2])
    shot.drag(shot.place(hit))  # a click between two pictures
    pressed, released = heard(shot, Pose, 2)[:2]
    direction = (hit - eye) / np.linalg.norm(hit - eye)
    assert (pressed.tool, pressed.trigger, released.trigger) == ("nozzle", 1, 0)
    np.testing.assert_allclose(
        [pressed.position, pressed.direction], [hit - 0.3 * direction, direction], atol=1e-5
    )

    shot.inputs.move(*shot.place((0.9, 0.5, 0)))  # off the sheet
    shot.inputs.press(0, "primary")
    assert np.linalg.norm(shot.viewer.hand.held.tip - eye) == pytest.approx(np.linalg.norm(hit - eye) - 0.3)
    shot.inputs.key("t")
    shot.shoot()
    wait_for(lambda: heard(shot, Pose, 1)[-1].tool == "wand")
    assert [pose.trigger for pose in heard(shot, Pose, 1) if pose.tool == "nozzle"][-2:] == [1, 0]

    shot.viewer.camera.pan(1e6, 0)  # further than a pose may be
    shot.drag((500, 200))


def test_the_camera_orbits_pans_zooms_and_comes_back(studio):
    shot = studio(controls=CONTROLS)
    camera, start = shot.viewer.camera, shot.place((0, 0, 0))
    shot.drag((500, 200), (560, 230))  # with no tool, the primary button orbits
    assert camera.eye[0] < 0 < camera.eye[1] and np.linalg.norm(camera.eye) == pytest.approx(2)
    shot.drag((500, 200), (540, 180), meaning="pan")
    np.testing.assert_allclose(shot.place((0, 0, 0)), np.add(start, (40, -20)))
    shot.inputs.scroll(3)
    assert camera.distance < 1.5
    shot.inputs.key("r")
    np.testing.assert_allclose(camera.eye, (0, 0, 2), atol=1e-12)


def test_a_new_scene_replaces_the_picture(studio):
    shot = studio(controls=CONTROLS)
    shot.describe(title="Another", controls=[layers.Button(id="go", label="Go")])
    shot.shoot_until(lambda: "Another" in shot.written)
    assert "Go" in shot.written and "wind" not in shot.written


def test_a_scene_may_change_between_a_pictures_advance_and_a_click(studio):
    shot = studio(controls=CONTROLS)
    shot.describe(title="Another")
    wait_for(lambda: shot.client.scene.title == "Another")
    shot.click("reset")
    assert "Another" in shot.written and not heard(shot, Set, 0)


def test_ctrl_c_in_the_middle_of_a_layout_stays_what_it_is(studio, monkeypatch):
    shot = studio(controls=CONTROLS)
    monkeypatch.setattr("slimgui.imgui.calc_text_size", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        shot.shoot()


def test_a_table_scrolls_and_saves_its_documents(studio, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shot = studio(layers=[layers.Table(id="people", label="People", columns=["Name", "Score"])])
    rows = [Row(cells=[f"=Ann {n}", "90"]) for n in range(50)]
    rows.append(
        Row(
            cells=["Last"], documents=[Document(name="../ann.html", media="text/html", blob=toy.DEBRIEF_BLOB)]
        )
    )
    shot.show(Rows(layer="people", rows=rows))
    shot.shoot()
    shot.click("People")
    assert "=Ann 0" in shot.written and "Last" not in shot.written
    shot.inputs.move(500, 100)
    shot.inputs.scroll(-100)
    shot.shoot()
    shot.click("Save HTML")
    assert wait_for(lambda: list(tmp_path.glob("*.html")))[0].read_bytes() == toy.DEBRIEF
    assert shot.viewer.camera.distance == 2 and "Score" in shot.written
    shot.type("Escape")
    assert "Score" not in shot.written


@given(
    st.text(max_size=300) | st.sampled_from(["../../x.html", "C:\\a.exe", "run.bat", "NUL", "..", "a.html."])
)
def test_a_documents_name_cannot_escape_replace_or_run(tmp_path_factory, name):
    folder = tmp_path_factory.mktemp("documents")
    paths = [save_document(name, content, folder) for content in (b"one", b"two")]
    assert [path.read_bytes() for path in paths] == [b"one", b"two"]
    assert all(path.parent == folder and path.suffix in (".html", ".txt") for path in paths)


@given(st.floats(-600, 600), st.floats(-600, 600), st.floats(20, 700), st.floats(40, 400))
def test_rays_projection_and_the_gl_matrix_agree(dx, dy, x, y):
    camera = Camera(Viewpoint(), Rect(20, 40, 700, 380))
    camera.orbit(dx, dy)
    point = camera.eye + 3 * camera.ray(x, y)
    clip = camera.matrix @ [*point, 1]
    np.testing.assert_allclose(camera.project(point), (x, y), atol=1e-6)
    np.testing.assert_allclose((370, 230) + clip[:2] / clip[3] * (350, -190), (x, y), atol=1e-6)
    facing = point + np.array([[(-1, -1), (1, -1), (0, 1)]]) @ camera.axes[:2]
    assert Surface(np.concatenate([facing, facing - camera.axes[2]])).distance(
        camera.eye, camera.ray(x, y)
    ) == pytest.approx(3)
