"""The lesson's logic on a small simulated wake, whose right answers come from the solver itself."""

from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.solvers.wake_figures import measure
from tests.solvers.flows import small_flow
from tests.support import assert_clear_failure, run_vrflow
from vrflow.codec.basis import Basis
from vrflow.data.scene_file import SceneFile
from vrflow.errors import InputError, SceneError
from vrflow.fields import Channel, Field
from vrflow.pipeline.estimate import Estimate
from vrflow.protocol.messages import Event
from vrflow.protocol.updates import Setting
from vrflow.scenes.catalogue import builtin_logic
from vrflow.scenes.geometry import to_world, vector
from vrflow.scenes.logic import Hand, Moment, Person, Setup
from vrflow.scenes.sampling import Flow, FlowSpace
from vrflow.server.stored_archive import StoredArchive
from vrflow.solvers.tunnel import Tunnel

ADA, BO, TEACHER = Person("a", "A", "trainee"), Person("b", "B", "trainee"), Person("t", "T", "instructor")
SENSORS = [(4.0, 2.0), (5.0, 3.0), (6.0, 2.0), (7.0, 3.0)]
SPACING, SLOW, FAST, CHANGE = 0.25, 1.0, 1.6, 70


@pytest.fixture(scope="module")
def wake():
    """The wind is SLOW until t = CHANGE and FAST after it."""
    tunnel, times, snapshots = Tunnel(small_flow()), SPACING * np.arange(480), []
    for t in times:
        tunnel.set_inflow(SLOW if t <= CHANGE else FAST)
        tunnel.advance(t)
        snapshots.append(tunnel.snapshot())
    snapshots, grid = np.array(snapshots), tunnel.grid
    flat = snapshots.reshape(len(times), -1)
    modes = np.linalg.eigh(flat.astype(float) @ flat.T)[1][:, -60:].T @ flat
    modes = (modes / np.linalg.norm(modes, axis=1, keepdims=True)).astype(np.float32)
    basis = Basis.whole(modes.reshape(-1, 2, *grid.shape), grid.mask, b"")
    layout = tuple(Channel(f"{q}{n}", *at, q) for n, at in enumerate(SENSORS) for q in "uv")
    axis = snapshots[(times > 30) & (times <= CHANGE), 0, 19:21].mean((0, 1))
    last = np.flatnonzero(axis < 0)[-1]
    return SimpleNamespace(
        model=FlowSpace(grid, [Field("u"), Field("v")], layout, basis),
        times=times,
        snapshots=snapshots,
        coefficients=flat @ modes.T,
        bubble_end=(np.interp(0, axis[last : last + 2], grid.x[last : last + 2]), 2.5),
        hertz={
            speed: measure(Tunnel(small_flow(), speed), 40, 20).strouhal * speed for speed in (SLOW, FAST)
        },
    )


class Classroom:
    def __init__(self, wake, *people, t=35.0, **setup):
        scene = SceneFile("small", {}, {}, {"tunnel": small_flow()})
        self.logic = builtin_logic("cylinder")(Setup(scene, wake.model, steerable=True, **setup))
        self.wake, self.t = wake, t
        for person in people:
            self.logic.join(person)

    def wait(self, duration, dt=0.11, stale=False):
        for _ in range(round(duration / dt)):
            self.t += dt
            knots = slice(int(self.t / SPACING) - 1, int(self.t / SPACING) + 9)
            times, coefficients = self.wake.times[knots], self.wake.coefficients[knots]
            estimate = Estimate(times[1], times, coefficients, 0 * times, False, np.zeros(8, np.uint8))
            self.logic.tick(Moment(self.t, dt, Flow(self.wake.model, estimate, self.t), stale, self.t))

    def click(self, person, tool, place):
        position = vector(to_world(self.logic.plane, place, 0.05))
        for trigger in (1.0, 1.0, 0.0):
            self.logic.pose(person, Hand(tool, self.t, position, (0, 0, -1), trigger))

    def press(self, person, control, value=None):
        self.logic.control(person, control, value)

    def mark(self, person, place):
        self.click(person, "probe", place)
        self.press(person, "mark")

    def seen(self, person, name):
        """The newest data of a layer or control, a person's own before the shared."""
        latest = {
            to: what
            for what, to in self.logic.outbox
            if not isinstance(what, Event)
            and (what.control if isinstance(what, Setting) else what.layer) == name
        }
        return latest.get(person.id, latest.get(None))


@pytest.mark.parametrize("dt", [0.03, 1.3])
def test_the_solvers_own_answers_get_full_marks_at_any_tick_rate(wake, dt):
    room = Classroom(wake, ADA)
    room.wait(22, dt)
    room.press(ADA, "start")
    room.mark(ADA, (2.0, 2.5))
    room.mark(ADA, wake.bubble_end)
    room.press(ADA, "frequency", wake.hertz[SLOW])
    room.wait(45, dt)
    room.press(ADA, "frequency", wake.hertz[FAST])
    assert room.logic.scores == {ADA.id: "100/100"}
    assert "Score: 100/100" in room.seen(ADA, "guide").text
    shown = [np.add(mark.position, mark.arrow) for mark in room.seen(ADA, "answers").marks]
    np.testing.assert_allclose(shown, to_world(room.logic.plane, [(2, 2.5), wake.bubble_end]), atol=0.004)


def test_marks_fall_with_the_error(wake):
    room = Classroom(wake, ADA)
    room.wait(22)
    room.press(ADA, "start")
    room.mark(ADA, (1.7, 2.5))
    room.mark(ADA, (7.0, 2.5))
    room.press(ADA, "frequency", 1.2 * wake.hertz[SLOW])
    room.press(ADA, "skip")
    lines = room.seen(ADA, "guide").text.splitlines()
    points = [int(line.split(": ")[1].split("/")[0]) for line in lines[:4]]
    assert points == pytest.approx([14, 0, 6, 0], abs=1)
    room.press(ADA, "start")
    assert room.logic.scores[ADA.id] == "0/0, on task 1 (attempt 2)"


def test_an_answer_that_cannot_be_marked_is_refused_and_costs_nothing(wake):
    room = Classroom(wake, ADA, t=25.0)

    def refused(control, value, cause):
        before = dict(room.logic.scores)
        with pytest.raises(InputError, match=cause):
            room.press(ADA, control, value)
        assert room.logic.scores == before

    refused("mark", None, "Start")
    room.press(ADA, "start")
    refused("mark", None, "probe")
    refused("frequency", 0.2, "No task")
    room.click(ADA, "probe", (2, 2.5))
    room.wait(3)
    refused("mark", None, "settled")
    room.wait(1, stale=True)
    refused("mark", None, "stopped")
    assert "No readings" in room.seen(ADA, "probe-readout").text
    room.wait(25)
    room.press(ADA, "skip")
    assert "skip the next task too" in room.logic.question(ADA, "skip", None)
    room.wait(1)
    assert not room.logic.question(ADA, "skip", None)
    room.press(ADA, "skip")
    room.press(ADA, "frequency", 0.2)
    refused("frequency", 0.2, "0.80 m/s or less, or 1.20 m/s or more")
    room.wait(20)
    refused("frequency", 0.2, "settled")


def test_a_second_click_on_mark_does_not_answer_the_next_task(wake):
    room = Classroom(wake, ADA)
    room.wait(22)
    room.press(ADA, "start")
    room.mark(ADA, (2.0, 2.5))
    with pytest.raises(InputError, match="Move it first"):
        room.press(ADA, "mark")


@pytest.mark.parametrize("delay", [8, 40], ids=["unsettled", "settled"])
def test_a_frequency_is_still_right_after_someone_else_has_changed_the_wind(wake, delay):
    room = Classroom(wake, ADA, BO, t=40.0)
    room.press(ADA, "start")
    for _ in range(2):
        room.wait(10)
        room.press(ADA, "skip")
    room.wait(10)
    room.press(BO, "inflow", FAST)
    room.wait(delay)
    room.press(ADA, "frequency", wake.hertz[SLOW])
    assert room.logic.scores[ADA.id] == "25/75, on task 4"


def test_the_right_answers_do_not_follow_an_estimate_that_lacks_sensors(wake):
    room = Classroom(wake, ADA)
    room.wait(22)
    room.press(ADA, "halve-sensors")
    room.t = 90.0  # from here on the estimate shows another flow altogether
    room.wait(20)
    room.press(ADA, "start")
    room.mark(ADA, (2.0, 2.5))
    room.mark(ADA, wake.bubble_end)
    room.press(ADA, "frequency", wake.hertz[SLOW])
    assert room.logic.scores[ADA.id] == "75/75, on task 4"
    room.press(ADA, "inflow", FAST)
    room.wait(1)
    with pytest.raises(InputError, match="every sensor"):
        room.press(ADA, "frequency", wake.hertz[FAST])


@pytest.mark.parametrize(("first", "asked"), [(FAST / 1.2, None), (FAST, "be 1.28 m/s or less.")])
def test_the_last_task_takes_exactly_a_fifth_after_a_skip_too_and_stays_on_the_slider(wake, first, asked):
    room = Classroom(wake, ADA, t=85.0)
    room.logic.wake.winds = (0.5, 1.7)
    room.press(ADA, "inflow", first)
    room.press(ADA, "start")
    for _ in range(3):
        room.wait(1)
        room.press(ADA, "skip")
    room.press(ADA, "inflow", FAST)
    room.wait(20)
    if asked:
        assert asked in room.seen(ADA, "guide").text
        with pytest.raises(InputError, match=r"must be 1\.28 m/s or less for"):
            room.press(ADA, "frequency", wake.hertz[FAST])
    else:
        room.press(ADA, "frequency", wake.hertz[FAST])
        assert room.logic.scores[ADA.id] == "25/100"


def test_the_probe_reads_and_plots_the_flow_at_its_place(wake):
    room, grid = Classroom(wake, ADA), wake.model.grid
    room.wait(22)
    room.click(ADA, "probe", (grid.x[40], grid.y[22]))
    room.click(ADA, "probe", (-3, 0))  # off the picture, so the probe stays
    room.wait(0.11)
    plot, truth = room.seen(ADA, "probe-plot"), wake.snapshots[:, :, 22, 40].T
    times = room.logic.wake.history.newest + np.array(plot.x_range) / 1000
    assert times[1] == pytest.approx(room.t, abs=0.13)
    for curve, values, name in zip(plot.curves, truth, "uv", strict=True):
        y = np.frombuffer(curve.y, "<f4")
        np.testing.assert_allclose(y, np.interp(np.linspace(*times, len(y)), wake.times, values), atol=0.03)
        read = room.seen(ADA, "probe-readout").text.split(f"{name} ")[1][:5]
        assert float(read) == pytest.approx(np.interp(room.t, wake.times, values), abs=0.03)


def test_a_jump_in_time_starts_the_plot_anew(wake):
    room = Classroom(wake, ADA, t=10.0)
    room.click(ADA, "probe", (5, 2.5))
    for jump in (-20, 15):
        room.wait(20)
        room.t += jump
        room.wait(4)
        assert np.isnan(np.frombuffer(room.seen(ADA, "probe-plot").curves[0].y, "<f4")).mean() > 0.7


def test_tools_and_answers_are_each_trainees_own_and_survive_a_reconnection(wake):
    room = Classroom(wake, ADA, BO)
    room.wait(22)
    room.press(ADA, "start")
    room.mark(ADA, (2, 2.5))
    room.wait(1)
    assert room.seen(BO, "probe-tip") is None
    assert not room.seen(BO, "answers").marks
    assert not room.seen(BO, "mark").enabled
    room.logic.leave(ADA)
    room.logic.outbox.clear()
    room.logic.join(ADA)
    room.wait(1)
    assert "25/25" in room.seen(ADA, "guide").text
    assert room.seen(ADA, "probe-tip").marks


def test_every_attempt_with_an_answer_outlasts_the_server_and_is_exported(wake, tmp_path, monkeypatch):
    monkeypatch.setenv("VRFLOW_HOME", str(tmp_path))
    archive, formula = StoredArchive("cylinder"), Person("b", "=B", "trainee")
    room = Classroom(wake, ADA, formula, archive=archive)
    room.wait(22)
    room.press(ADA, "start")
    room.mark(ADA, (2, 2.5))
    for control in ("skip", "skip", "skip", "start", "start"):  # the last two have no answers to keep
        room.press(ADA, control)
        room.wait(0.7)
    for control in ("start", "skip"):
        room.press(formula, control)
    assert "again to confirm" in room.logic.question(formula, "start", None)
    room.wait(2)
    room.press(formula, "start")
    room.mark(formula, (2, 2.5))
    room.logic.leave(formula)
    assert room.seen(TEACHER, "results").rows[1].cells[0].endswith("under way")
    room.wait(1)
    room.logic.close()
    archive.close()

    rows = Classroom(wake, archive=StoredArchive("cylinder")).seen(TEACHER, "results").rows
    assert [row.cells[1:] for row in rows[1:]] == [
        ["=B", "1 of 4", "25/100"],
        ["=B", "1 of 4", "0/100"],
        ["A", "4 of 4", "25/100"],
    ]
    assert_clear_failure(run_vrflow("attempts", "-o", tmp_path / "all.xlsx"), "all.csv")
    assert_clear_failure(
        run_vrflow("attempts", "--scene", "cylinder", "--logic", "flow"), "keeps no attempts"
    )
    (tmp_path / "mine.py").write_text("from vrflow.scenes.cylinder import ATTEMPT, LOGIC")
    assert "25/100" in run_vrflow("attempts", "--scene", "cylinder", "--logic", tmp_path / "mine.py").stdout
    assert "A   4 of 4  25/100" in run_vrflow("attempts", "--scene", "cylinder").stdout
    run_vrflow("attempts", "--scene", "cylinder", "-o", tmp_path / "all.csv")
    lines = (tmp_path / "all.csv").read_text("utf-8-sig").splitlines()
    assert [line.split(",", 2)[2] for line in lines[1:]] == [
        "A,25,4,25,0,0,0",
        "'=B,0,1,0,,,",
        "'=B,25,1,25,,,",
    ]


def test_sensors_switch_off_but_never_the_last(wake):
    room = Classroom(wake, ADA)
    room.click(ADA, "sensor-switch", SENSORS[1])
    room.click(ADA, "sensor-switch", (1, 1))
    assert room.logic.switched_off == [2, 3]
    assert room.seen(ADA, "clock").text == "3 of 4 sensors on"
    room.click(ADA, "sensor-switch", SENSORS[1])
    assert not room.logic.switched_off
    for _ in range(5):
        room.press(ADA, "halve-sensors")
    (last,) = {0, 2, 4, 6} - set(room.logic.switched_off)
    room.click(ADA, "sensor-switch", SENSORS[last // 2])
    assert len(room.logic.switched_off) == 6
    room.press(ADA, "restore-sensors")
    assert not room.logic.switched_off


def test_an_instructor_holds_the_shared_controls_while_present(wake):
    room, shared = (
        Classroom(wake, ADA, TEACHER),
        ("inflow", "sensor-switch", "halve-sensors", "restore-sensors"),
    )
    assert not any(room.seen(ADA, control).enabled for control in shared)
    assert all(room.seen(TEACHER, control).enabled for control in shared)
    room.click(ADA, "sensor-switch", SENSORS[0])
    room.click(TEACHER, "sensor-switch", SENSORS[3])
    assert room.logic.switched_off == [6, 7]
    room.logic.leave(TEACHER)
    assert all(room.seen(ADA, control).enabled for control in shared)


def test_the_lesson_refuses_a_scene_with_no_cylinder(wake):
    with pytest.raises(SceneError, match="circle"):
        builtin_logic("cylinder")(Setup(SceneFile("rig", {}, {}), wake.model))
