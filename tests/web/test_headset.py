"""Both scenes in an emulated headset. All that the trainee does goes through its controllers."""

import re
from base64 import b64decode
from types import SimpleNamespace

import numpy as np
import pytest

import vrflow
from examples.wake_learner import Learner
from tests.server.rig import first, serving
from vrflow.protocol.layers import Number

# As in WebKit and Gecko, on a page that was open for 30 s before VR was entered.
SESSION_CLOCK = """
const {requestAnimationFrame: request} = XRSession.prototype;
XRSession.prototype.requestAnimationFrame = function (callback) {
  return request.call(this, (time, frame) => {
    Object.defineProperty(frame, "predictedDisplayTime", {value: time - 30000 + 40});
    globalThis.began = performance.now();
    callback(time - 30000, frame);
    globalThis.ended = performance.now();
  });
};
"""


class Wearer:
    """Stands in for the Python client under the scripted learner: it reads the panels and uses the hands."""

    def __init__(self, tab, scene):
        self.tab, self.scene = tab, scene
        self._controls = {control.id: control for control in scene.controls}

    def layer(self, name):
        if words := self.tab.words(name):
            return SimpleNamespace(text=words)
        script = """id => {
            const plot = app.show.mirror.data("curves", id);
            return plot && [plot.x_range, plot.curves.map(({y}) => btoa(String.fromCharCode(...y)))];
        }"""
        plot = self.tab.run(script, name)
        return plot and SimpleNamespace(
            x_range=plot[0], curves=[SimpleNamespace(y=b64decode(y)) for y in plot[1]]
        )

    def sample(self):
        return SimpleNamespace(t=self.tab.until("app.show.lead.shown?.t"))

    def setting(self, control):
        return SimpleNamespace(value=self.tab.run("id => app.show.mirror.settings.get(id).value", control))

    def events(self):
        return self.tab.run("events.splice(0)")

    def pose(self, tool, tip, direction, trigger):
        if self.tab.run("app.show.hand.tool.id") != tool:
            self.tab.press(self._controls[tool].label)
        aim = [list(tip), list(np.add(tip, direction))]
        self.tab.run("aim => wearer.hold(...aim).then(() => wearer.click('trigger'))", aim)

    def set(self, name, value=None):
        control = self._controls[name]
        if value is None:
            self.tab.press(control.label)
        elif isinstance(control, Number):
            for key in (control.label, *f"{value:.1f}", "Enter"):
                self.tab.press(key)
        else:
            self.tab.press(control.label, (value - control.low) / (control.high - control.low))


def wear(visit, page, then=""):
    tab = visit(page, size=(640, 320), headset=True, then=f"pace.milliseconds = 30; {then}").live()
    tab.run("() => { globalThis.events = []; app.notices.add = (event) => event.kind && events.push(event) }")
    tab.enter_headset()
    return tab


def eyes(tab, target):
    tab.run("target => wearer.look(target)", target)
    return np.split(tab.screenshot().astype(int), 2, axis=1)


def assert_stereo(left, right, thing):
    """Both eyes see the thing, and the right sees it farther to the left, as it is near."""
    seen = [np.nonzero(thing(eye))[1] for eye in (left, right)]
    assert min(map(len, seen)) > 300 and len(seen[0]) == pytest.approx(len(seen[1]), rel=0.25)
    # Medians, as a colour bar at the edge of one eye's view may hold the same colour.
    assert 1 < np.median(seen[0]) - np.median(seen[1]) < 25


def test_a_scripted_controller_completes_the_wake_lesson(visit):
    with serving(scene="cylinder", time_scale=0.05) as running:
        with vrflow.connect(running.url, role="trainee") as client:
            scene = client.scene
        tab = wear(visit, running.at.page)
        results = Learner(Wearer(tab, scene)).take_lesson()
        assert int(re.search(r"Score: (\d+)/100", results)[1]) >= 90, results
        assert tab.run("app.headset.scene.panels.filter((panel) => panel.rectangle).length") >= 4
        assert_stereo(*eyes(tab, scene.viewpoint.target), lambda eye: eye[..., 1] > eye[..., 0] + 50)

        tab.run("wearer.click('squeeze')")
        assert tab.run("app.show.hand.tool.id") == "sensor-switch"
        tab.press("View")
        tab.press("Leave VR")
        tab.until("app.headset === null")
        tab.until(lambda: "Score:" in tab.text(".cards"))


def test_a_scripted_controller_walks_along_the_wing_melts_ice_and_gets_a_score(visit):
    with serving(scene="deicing") as running:
        tab = wear(visit, running.at.page)
        feet = "app.headset.scene.rig.pose.slice(12, 15)"
        start = np.array(tab.run(feet))
        tab.run("wearer.device.controllers.left.updateAxes('thumbstick', -1, 0)")
        tab.until(lambda: tab.run(feet)[2] < start[2] - 0.5)
        tab.run("wearer.device.controllers.left.updateAxes('thumbstick', 0, 0); pace.draw(2)")
        assert tab.run(feet)[1] == start[1]

        ahead = "app.headset.scene.rig.pose.slice(8, 11)"
        before = tab.run(ahead)
        tab.run("wearer.device.controllers.right.updateAxes('thumbstick', 1, 0); pace.draw(3)")
        tab.run("wearer.device.controllers.right.updateAxes('thumbstick', 0, 0); pace.draw(2)")
        assert np.cross(before, tab.run(ahead))[1] == pytest.approx(
            -0.5
        )  # one turn of 30 degrees, to the right

        frosted = """() => {
            const {columns, count, integers} = app.show.mirror.arrays.get("left-wing");
            const first = count * columns.indexOf("frost");
            return integers.subarray(first, first + count).filter(Boolean).length;
        }"""
        frozen = tab.until(frosted)
        tab.run("wearer.hold([1.6, 3.6, 6], [2.3, 2.7, 6]).then(() => wearer.button('trigger', 1))")
        tab.until(lambda: tab.run(frosted) < frozen - 30)
        tab.run("wearer.button('trigger', 0)")
        assert_stereo(*eyes(tab, [2.3, 2.7, 6]), lambda eye: eye[..., 0] > eye[..., 2] + 40)  # Type I's dye

        menu = "app.headset.scene.menu.rectangle.corner"
        beside = tab.run(menu)
        tab.run("wearer.click('b-button')")
        assert tab.run(menu) != beside
        tab.press("Finish")
        text = tab.until(lambda: re.search(r"Your score: ([\d.]+)", tab.words("status")))
        assert 0 < float(text[1]) < 50
        assert "result" in [event["kind"] for event in tab.run("events")]
        tab.until("app.headset.scene.notices.rectangle === null")
    tab.until("app.condition.word === 'Disconnected' && app.headset.scene.notices.rectangle !== null")


def test_the_flow_is_shown_for_the_present_whichever_clock_the_headset_counts_on(visit):
    with serving() as running, vrflow.connect(running.url) as client:
        tab = wear(visit, running.at.page, SESSION_CLOCK)
        script = """async () => {
            const {show} = app, {advance} = show;
            let asked;
            show.advance = (time, ...rest) => advance.call(show, (asked = time), ...rest);
            await pace.draw(2);
            return [began, 1000 * asked, ended];
        }"""
        began, asked, ended = tab.run(script)
        assert began - 0.01 <= asked - 40 <= ended + 0.01
        tab.until("t => app.show.lead.shown.t > t", first(client, lambda frame: not frame.stale).t)


def test_bare_hands_pinch_to_use_the_tool_and_call_the_menu_by_its_key(visit):
    with serving(scene="cylinder") as running:
        tab = wear(visit, running.at.page)
        key, menu = "app.headset.scene.menuKey.rectangle", "app.headset.scene.menu.rectangle.corner"
        tab.until(f"{key} === null")  # controllers have buttons for that
        tab.run("wearer.device.primaryInputMode = 'hand'; pace.draw(2)")
        beside = tab.run(menu)
        tab.run(f"wearer.pressOn({key})")
        assert np.linalg.norm(np.subtract(tab.run(menu), beside)) > 0.3
        tab.press("Probe")
        assert tab.run("[app.show.hand.tool.id, app.show.hand.pose.trigger]") == ["probe", 0]
        tab.run(f"wearer.pressOn({key})")
        assert tab.run(menu) == pytest.approx(beside)

        tab.run("wearer.hold([0.1, 1.05, 0], [0, 0.9, -0.2]).then(() => wearer.button('pinch', 1))")
        assert tab.run("app.show.hand.pose.trigger") == 1
        tab.until("app.show.mirror.data('curves', 'probe-plot')?.curves.length")
        tab.run("wearer.button('pinch', 0)")
        assert tab.run("app.show.hand.pose.trigger") == 0

        # The key keeps still for a glance, and comes along when the user turns round.
        before = tab.run(key)
        tab.run("wearer.device.quaternion.set(0, 0.1, 0, 0.995); pace.draw(2)")
        assert tab.run(key) == before
        tab.run("wearer.device.quaternion.set(0, 1, 0, 0); pace.draw(2)")
        assert np.linalg.norm(np.subtract(tab.run(key)["corner"], before["corner"])) > 1
