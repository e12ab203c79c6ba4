"""What a viewer's instruments show of a known wave, with no model and no sockets."""

import re
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.instruments import waves
from tests.server.rig import wait_for
from vrflow.data.scene_file import SceneFile
from vrflow.instruments import names
from vrflow.instruments.excerpt import Excerpt
from vrflow.instruments.sensors import SensorModel
from vrflow.pipeline.calibration import Rating
from vrflow.pipeline.estimate import Estimate
from vrflow.protocol import layers
from vrflow.protocol.messages import Event, Pose, Set
from vrflow.protocol.update_keys import key_of
from vrflow.protocol.wire import encode
from vrflow.scenes.flow import FlowScene
from vrflow.scenes.geometry import to_grid, to_world, vector
from vrflow.scenes.kept import Kept
from vrflow.scenes.logic import Moment, Picture, Setup
from vrflow.scenes.sampling import Flow
from vrflow.server.instruments import charts, downloads, sample
from vrflow.server.instruments.bench import Bench

WAVE = waves.wave()
NOW = 3.0504
MODEL = SensorModel(np.eye(3), np.full(3, 7.0), np.ones(3))


class Rig:
    def __init__(self, wave=WAVE, logic=FlowScene):
        self.logic, self.space = logic(Setup(SceneFile("../wave", {}, {}), wave.space)), wave.space
        self.kept = Kept(waves.SPACING, 3, 3, seconds=2.0)
        self.estimate = Estimate(3.05, WAVE.t, WAVE.coefficients, WAVE.error, False, np.zeros(3, np.uint8))
        self.kept.add(self.estimate)
        self.bench = Bench(self.logic, self.kept, MODEL, Rating(0.69, 0.5), self.report)
        self.wall, self.epoch, self.looking_back, self.shown, self.told = 0.0, 0, {}, {}, []
        self.tick()

    def report(self, error):
        raise error

    def close(self):
        self.bench.close()

    @property
    def moment(self):
        return Moment(0, 0, Flow(self.space, self.estimate, NOW), False, 0, self.kept, self.looking_back)

    def tick(self):
        self.wall += 0.05
        self.bench.advance(self.wall, self.moment, self.epoch)
        outbox, self.logic.outbox = self.logic.outbox, []
        for what, to in outbox:
            if isinstance(what, Event):
                self.told.append(what.text)
            elif isinstance(what, Picture):
                self.shown[to, what.stream] = what.fields
            else:
                encode(what)
                self.shown[to, key_of(what)[1]] = what
        return outbox

    def until(self, subject, wanted=bool, person="ana"):
        """What that person is next shown of a layer, control or stream, once it is as wanted."""
        self.shown.pop((person, subject), None)

        def found():
            self.tick()
            return (person, subject) in self.shown and wanted(self.shown[person, subject])

        wait_for(found, 0.001)
        return self.shown[person, subject]

    def readout(self, words, person="ana"):
        return self.until(names.READOUT, lambda shown: words in shown.text, person).text

    def curves(self, layer, person="ana"):
        plot = self.shown[person, layer]
        values = [np.frombuffer(curve.y, "<f4") for curve in plot.curves]
        return np.linspace(*plot.x_range, len(values[0])), values

    def set(self, control, value=None, person="ana"):
        self.bench.control(person, Set(control=control, value=value), self.moment)

    def drag(self, tool, *places, person="ana"):
        for place, trigger in (*((place, 1.0) for place in places), (places[-1], 0.0)):
            tip = vector(to_world(self.logic.plane, place))
            self.bench.pose(
                person, Pose(tool=tool, wall=0, position=tip, direction=(0, 0, 1), trigger=trigger)
            )


@pytest.fixture
def rig():
    with closing(Rig()) as made:
        yield made


def figures(text, name):
    line = next(line for line in text.split("\n") if line.startswith(f"{name} "))
    return [float(figure) for figure in re.findall(r"-?\d[\d.e-]*", line.removeprefix(name))]


def test_each_viewers_probe_reads_the_wave_at_their_own_place_and_time(rig):
    rig.looking_back["bo"] = 2.7003
    for person, (x, y), t in (("ana", (0.2, 0.1), NOW), ("bo", (0.63, 0.31), 2.7003)):
        rig.set(names.VIEW, "v", person)
        rig.drag(names.PROBE, (0.1, 0.1), (x, y), person=person)
        text, exact = rig.readout("peak", person), waves.exact(x, y, t)
        assert figures(text, "P1") == [1000 * x, 1000 * y, waves.FREQUENCY]
        value, _, mean, rms = figures(text, "v")
        assert (value, mean, rms) == pytest.approx((exact["v"], 0, 0.8 / np.sqrt(2)), abs=0.015)
        assert figures(text, "Over") == pytest.approx([t - 0.5, t], abs=0.001)
        milliseconds, (history,) = rig.curves(names.HISTORY, person)
        assert history == pytest.approx(waves.exact(x, y, t + milliseconds / 1000)["v"], abs=0.005)
        hertz, (decibels,) = rig.curves(names.SPECTRUM, person)
        assert (10 ** (decibels / 10)).sum() * hertz[1] == pytest.approx(0.8**2 / 2, rel=0.01)
    assert "200, 100" in rig.shown["ana", names.READOUT].text


def test_a_press_takes_a_near_probe_or_adds_one_up_to_four(rig):
    for x in (0.1, 0.105, 0.35, 0.5, 0.6, 0.7, 2.0):
        rig.drag(names.PROBE, (x, 0.2))
    rig.set(names.PROBE_Y, 50.0)
    assert "P2 at 350, 200 mm is not in the fluid" in rig.readout("P4 at 700, 50 mm")
    places = to_grid(rig.logic.plane, [mark.position for mark in rig.shown["ana", names.MARKS].marks])
    assert places == pytest.approx(np.array([(0.105, 0.2), (0.35, 0.2), (0.5, 0.2), (0.7, 0.05)]))


def test_a_profile_has_the_flow_its_mean_and_its_rms_and_a_gap_at_the_body(rig):
    rig.set(names.VIEW, "v")
    rig.drag(names.LINE, (0.1, 0.2), (0.3, 0.3), (0.7, 0.2))
    rig.until(names.PROFILE, lambda plot: plot.curves)
    along, (now, mean, rms) = rig.curves(names.PROFILE)
    x = 0.1 + along / 1000
    assert (np.isnan(now) == (np.abs(x - 0.35) < 0.05)).all()
    clear = np.abs(x - 0.35) > 0.06
    assert now[clear] == pytest.approx(waves.exact(x, 0.2, NOW)["v"][clear], abs=0.005)
    assert mean[clear] == pytest.approx(0, abs=0.015) and rms[clear] == pytest.approx(0.566, abs=0.01)


def test_the_force_panel_has_the_waves_push(rig):
    rig.set(names.PANEL, "Force")
    text = rig.readout("Force of the pressure alone, peak at 37.3 Hz")
    assert figures(text, "Fx")[:2] == pytest.approx([0.044, 0.044], rel=0.01)
    assert figures(text, "Fy")[2] == pytest.approx(0.03 / np.sqrt(2), rel=0.02)


def test_each_reading_stands_beside_what_the_model_expects(rig):
    t = 2.6003 + 0.0007 * np.arange(600)
    at_b = waves.exact(0.5, 0.3, t)
    rig.kept.add_readings(t, np.stack([3.75 + 0 * t, np.hypot(at_b["u"], at_b["v"]), np.nan * t], 1))
    rig.drag(names.SENSOR, (0.49, 0.28))
    text = rig.readout("69% of the fluctuation")
    assert re.search(r"Error < 0.02 m/s.*up to 0.5 m/s.*v [\d.]+ m/s, p [\d.]+ Pa, vorticity", text, re.S)
    a, b, tap = (row.cells for row in rig.shown["ana", names.CHANNELS].rows)
    assert (a[:4], tap) == (["a", "3.75 m/s", "3.5 m/s", "0.25 m/s"], ["tap", "none"])
    assert float(b[3].split()[0]) < 0.002
    assert rig.shown["ana", names.HISTORY].curves[0].label == "b, m/s"


def test_colours_are_set_by_hand_or_fitted_for_each_view_and_statistic(rig):
    def scales(wanted=lambda _: True):
        setting = rig.until(names.VIEW, lambda setting: wanted({v.label: v.scale for v in setting.views}))
        return {view.label: view.scale for view in setting.views}

    rig.set(names.VIEW, "u")
    rig.set(names.LOW, 20.0)
    rig.set(names.HIGH, 21.5)
    rig.set(names.VIEW, "v")
    rig.set(names.FIT)
    now = scales(lambda scales: scales["v"].high == 0.8)
    assert (now["u"].low, now["u"].high, now["v"].low) == (20.0, 21.5, -0.8)
    rig.set(names.SHOW, "RMS")
    rms = scales(lambda scales: scales["v"].high > 0.5)
    assert (rms["p"].label, rms["p"].units, rms["p"].low) == ("RMS of p", "Pa", 0)
    assert rms["p"].high == pytest.approx(6 * 0.395 / np.sqrt(2), abs=0.1)
    rig.set(names.SHOW, "Instant")
    rig.set(names.RESET)
    assert scales() == now | {"v": rig.logic.layers[0].views[3].scale}
    rig.set(names.LOW, 1e12)
    rig.tick()
    assert "cannot tell" in rig.told[-1]


def test_a_map_is_of_the_chosen_stretch_and_comes_again_with_a_new_epoch(rig, monkeypatch):
    monkeypatch.setattr(sample, "_VALUES_IN_A_TICK", 9)
    for control, value in ((names.START, 2.2), (names.LENGTH, 0.01), (names.SHOW, "Mean")):
        rig.set(control, value)
    exact = waves.exact(waves.X[:, None], 0.055, 2.2 + 0.001 * np.arange(11))["v"].mean(1)
    for rig.epoch in (0, 1):
        assert rig.until("instruments.mean", np.size)[1, 5] == pytest.approx(exact, abs=0.004)
    rig.set(names.START, 9.0)
    rig.readout("No flow is kept in this stretch")
    assert np.isnan(rig.shown["ana", "instruments.mean"]).all()


def test_nothing_is_done_until_someone_measures_or_once_they_have_stopped(rig):
    rig.set(names.VIEW, "u")
    rig.tick()
    rig.drag(names.PROBE, (0.2, 0.1))
    rig.readout("P1")
    rig.bench.leave("ana")
    rig.bench.join("ana")
    rig.readout("P1")
    assert not any(rig.tick() for _ in range(50))  # the picture stands still
    rig.set(names.CLEAR)
    rig.until(names.READOUT, lambda shown: not shown.text)
    assert not rig.shown["ana", names.HISTORY].curves and not rig.shown["ana", names.MARKS].marks
    rig.bench.advance(1e6, "anything that is read of it fails", 0)


def test_files_are_refused_with_their_cause_and_held_within_a_limit(rig, monkeypatch):
    def keep(control, person="ana"):
        rig.set(control, person=person)
        return rig.until(names.FILES, lambda table: table.rows[0].cells[-1] != "Writing", person).rows[0]

    monkeypatch.setattr("vrflow.server.instruments.bench.MAX_BLOB_BYTES", 1 << 20)
    assert "0.5 s is past the limit of 0.026 s" in keep(names.DATASET).cells[-1]
    (first,) = keep(names.COEFFICIENTS).documents
    assert first.name == "wave_2.550to3.050s.npz"
    assert Excerpt.load(rig.bench.document(first.blob.hash)).t == pytest.approx(WAVE.t[550:1051])
    monkeypatch.setattr(downloads, "_HELD_BYTES", first.blob.size)
    rig.set(names.LENGTH, 0.1, "bo")
    (second,) = keep(names.COEFFICIENTS, "bo").documents
    assert "make room" in rig.shown["ana", names.FILES].rows[0].cells[-1]
    rig.set(names.COEFFICIENTS, person="bo")
    rig.set(names.COEFFICIENTS, person="bo")
    rig.bench.leave("bo")
    rig.tick()
    assert rig.told[-1] == "Your last file is still being written."
    assert rig.bench.document(first.blob.hash) is rig.bench.document(second.blob.hash) is None


@given(st.data())
def test_no_use_of_the_controls_breaks_a_display(data):
    with closing(Rig()) as rig:
        offered = [c for c in rig.logic.controls if c.group != "Keep"]
        for control in data.draw(st.lists(st.sampled_from(offered), max_size=8)):
            if isinstance(control, layers.Pointer):
                places = st.lists(st.tuples(st.floats(-0.1, 0.9), st.floats(0, 0.4)), min_size=1, max_size=2)
                rig.drag(control.id, *data.draw(places))
            elif isinstance(control, layers.Choice):
                rig.set(control.id, data.draw(st.sampled_from(control.options)))
            elif isinstance(control, layers.Number):
                rig.set(control.id, data.draw(st.floats(control.low, control.high) | st.floats(3.04, 3.06)))
            else:
                rig.set(control.id)
        rig.set(names.FIT)
        rig.until(names.READOUT)


def test_a_long_series_keeps_its_extremes_and_its_gaps():
    x = np.delete(np.arange(20_000.0), np.s_[5000:10_000])
    (curve,) = charts.over("plot", x, [charts.Series("", "#ffffff", np.where(x % 2, 1.0, -1.0))]).curves
    drawn = np.frombuffer(curve.y, "<f4")
    assert np.isnan(drawn).mean() == pytest.approx(0.25, abs=0.01)
    assert drawn[np.isfinite(drawn)].reshape(-1, 2).tolist() == [[-1, 1]] * (np.isfinite(drawn).sum() // 2)
