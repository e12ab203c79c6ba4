"""The flat page's picture and tools."""

import re

import numpy as np
import pytest

import vrflow
from tests.server.rig import first, serving, wait_for
from tests.web.browser import as_fields, script
from tests.web.pictures import color_error, field_layer, on_plane, pixels_of


@pytest.fixture(scope="module")
def paused(tmp_path_factory):
    """A paused replay of the cylinder, so that every client sees the same moment."""
    recording = tmp_path_factory.mktemp("web") / "wake.mcap"
    with serving(scene="cylinder", record=recording) as running, vrflow.connect(running.url) as client:
        start = first(client, lambda frame: not frame.stale).t
        first(client, lambda frame: frame.t > start + 0.03)
    with (
        serving(scene="cylinder", source=recording) as running,
        vrflow.connect(running.url, role="instructor") as client,
    ):
        client.set("replay.state", "paused")
        epoch = wait_for(lambda: client.clock and client.clock.paused and client.clock).epoch
        position = next(control for control in client.scene.controls if control.id == "replay.position")
        client.set(position.id, 0.8 * position.high)
        wait_for(lambda: client.clock.epoch != epoch and (frame := client.sample()) and not frame.stale)
        yield running.at.page, client


@pytest.mark.parametrize(("options", "codings"), [("?watch", 1), ("?watch&plain", 2)])
def test_the_drawn_field_is_the_python_clients_and_the_right_way_up(paused, visit, options, codings):
    page, client = paused
    tab = visit(page + options, size=(1280, 480), then=script("fields.js") + "pace.rasterise = 'textures'")
    tab.until("app.condition.word === 'Paused' && app.show.lead.shown !== null")
    tab.page.get_by_role("radio", name="v", exact=True).check()
    tab.page.add_style_tag(content=".cards, .notices { display: none }")
    tab.run("app.show.mirror.hidden = ['tracers']")
    picture = tab.screenshot()
    t, texts = tab.run("[app.show.lead.shown.t, readFields(app, app.show.stage.field('flow'))]")

    frame = client.sample(t=t)
    stream = frame.stream
    for field, drawn in zip(stream.fields, as_fields(texts), strict=True):
        np.testing.assert_array_equal(np.isfinite(drawn), frame.basis.mask.ravel())
        error = np.nanmax(np.abs(drawn - frame.fields[field.name].ravel()))
        assert error <= codings * stream.bound * (field.high - field.low)

    v, box = frame.fields["v"], tab.page.locator("main").bounding_box()
    right, *flipped = (
        color_error(picture, client, frame, "v", values, np.abs(v) > 0.3 * np.abs(v).max(), box)
        for values in (v, v[::-1], v[:, ::-1])
    )
    assert right < 4 and min(flipped) > 12


def test_mouse_touch_and_keys_place_the_probe_and_move_the_camera(visit):
    with serving(scene="cylinder") as running, vrflow.connect(running.url, role="trainee") as client:
        tab = visit(running.at.page, size=(1280, 480)).live()
        page, box = tab.page, tab.page.locator("main").bounding_box()

        def pixel(x_mm, y_mm):
            point = on_plane(field_layer(client), x_mm / 1000, y_mm / 1000)
            return [float(each[0]) for each in pixels_of(point, client.scene.viewpoint, box)]

        def probe():
            found = re.search(r"x (\S+) mm, y (\S+) mm", tab.text(".cards"))
            return [float(value) for value in found.groups()] if found else [0, 0]

        page.get_by_role("radio", name="Smoke wand").press("ArrowRight")
        page.mouse.click(*pixel(150, 100))
        tab.until(lambda: probe() == pytest.approx([150, 100], abs=1))
        page.touchscreen.tap(*pixel(110, 45))
        tab.until(lambda: probe() == pytest.approx([110, 45], abs=1))
        for key in ("ArrowUp", "ArrowUp", "ArrowUp", "Space"):
            page.keyboard.press(key)
        tab.until(lambda: probe()[1] > 73 and probe()[0] == pytest.approx(120, abs=1))

        before = probe()
        page.get_by_role("slider", name="Inflow").focus()
        page.locator("main > canvas").focus()
        for key in ("ArrowUp", "Space"):  # the aim goes on from where it was
            page.keyboard.press(key)
        tab.until(lambda: probe()[1] > before[1])

        inflow = next(control for control in client.scene.controls if control.id == "inflow")
        page.get_by_role("slider", name="Inflow").press("Home")
        wait_for(lambda: client.setting("inflow").value == inflow.low)

        def view():
            return tab.run("(({yaw, distance}) => [yaw, distance])(app.screen.steering.camera)")

        home, placed = view(), probe()
        page.mouse.move(box["x"] + 8, 260)
        page.mouse.down()
        page.mouse.move(box["x"] + 200, 260, steps=2)
        page.mouse.up()
        page.mouse.wheel(0, 100)
        tab.until(lambda: view()[0] < home[0] and view()[1] > home[1])
        page.keyboard.press("Home")
        assert (view(), probe()) == (home, placed)

        x, y = pixel(150, 70)
        fingers = page.context.new_cdp_session(page)
        for kind, apart in (("touchStart", 20), ("touchMove", 50), ("touchMove", 80), ("touchEnd", 0)):
            points = [{"x": x, "y": y + side * apart, "id": side + 1} for side in (-1, 1) if apart]
            fingers.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        tab.until(lambda: view()[1] < 0.7 * home[1])
        assert probe() == placed

        page.get_by_role("radio", name="Error").check()
        times = "['flow', 'truth'].map((name) => app.show.mirror.stream(name).shown?.t)"
        flow, truth = tab.until(f"pace.draw(1).then(() => app.show.stage.slice('field').showing && {times})")
        assert flow == pytest.approx(truth)


def test_the_page_steps_through_its_own_time_and_leaves_the_others_where_they_are(paused, visit):
    page, client = paused
    tab, t = visit(page + "?watch", size=(900, 520)), client.sample().t
    tab.until("app.condition.word === 'Paused' && app.show.lead.shown !== null")
    tab.page.get_by_role("button", name="Step back").click()
    tab.until(f"app.condition.word === 'Frozen' && app.show.lead.shown.t < {t - 1e-4}")
    assert client.sample().t == t and client.conditions()[0].word == "Paused"
    tab.page.get_by_role("radio", name="now", exact=True).check()
    tab.until(f"app.condition.word === 'Paused' && Math.abs(app.show.lead.shown.t - {t}) < 1e-9")


def test_the_picture_comes_back_after_the_graphics_device_is_reset(paused, visit):
    tab = visit(paused[0] + "?watch", size=(600, 300))
    tab.until("app.condition.word === 'Paused' && app.show.lead.shown !== null")
    tab.until(lambda: tab.text(".status") == "Paused" and "m/s (90%)" in tab.text(".conditions"))
    tab.run("(globalThis.device = app.gl.getExtension('WEBGL_lose_context')).loseContext()")
    tab.until(lambda: "graphics device was reset" in tab.text(".notices"))
    tab.run("pace.rasterise = 'textures'; device.restoreContext()")
    tab.until("app.condition.word === 'Paused'")
    _, green, blue = tab.screenshot(after=1)[150:200, 270:330].reshape(-1, 3).mean(0)
    assert min(green, blue) > 60


@pytest.mark.parametrize(
    ("browser_lacks", "words"),
    [
        ("", ["finds no headset", "--lan"]),
        ("delete Navigator.prototype.xr", ["has no WebXR", "--lan"]),
        ("Object.defineProperty(window, 'isSecureContext', {value: false})", ["only over HTTPS", "--lan"]),
    ],
)
def test_without_webxr_the_page_says_why_and_what_to_do(paused, visit, browser_lacks, words):
    tab = visit(paused[0] + "?watch&plain", size=(600, 300), then=browser_lacks)
    assert all(word in tab.until(lambda: tab.text(".no-headset:visible")) for word in words)
    assert not tab.page.get_by_role("button", name="Enter VR").is_visible()
