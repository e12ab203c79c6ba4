import dataclasses

import msgspec
import numpy as np
import pytest
import torch

from tests.pipeline.wake import error, fresh_pipeline, play, solved
from vrflow.data.scene_file import load_scene
from vrflow.errors import InputError, SceneError
from vrflow.pipeline.estimate import Health
from vrflow.pipeline.pipeline import Pipeline
from vrflow.protocol.timeline import interpolate

FULL = 20  # rows until the window is full
IN_THE_WAKE = 32  # u at the seventeenth sensor


def test_the_shipped_scene_reconstructs_and_forecasts_an_unseen_speed():
    t, fields, readings = solved()
    estimates = play(t, readings)[FULL:]
    assert error(estimates, fields[FULL:]) < 0.009
    assert error(estimates[:-20], fields[FULL + 20 :], knot=-1) < 0.02
    assert estimates[0].knot_times[-1] == pytest.approx(t[FULL + 20])
    assert not any(estimate.outside or estimate.health.any() for estimate in estimates)


def test_the_cubic_between_knots_adds_little_to_their_error():
    scene, (t, fields, readings) = load_scene("cylinder"), solved()
    pipeline, estimates = fresh_pipeline(), play(t, readings)[FULL:-3]
    errors = {}
    for ahead in (1, 2):  # half-way between two knots, and on one
        assert (1e-3 * ahead / scene.model().timing.knot_spacing) % 1 == pytest.approx(
            ahead % 2 / 2, abs=1e-6
        )
        shown = [interpolate(e.knot_times, e.coefficients, e.t + 1e-3 * ahead)[1] for e in estimates]
        errors[ahead] = np.abs(pipeline.expand(np.stack(shown)) - fields[FULL + ahead :][: len(shown)]).mean()
    assert errors[1] < 1.15 * errors[2]


@pytest.mark.parametrize("every", [2, 3, 5])
def test_sparser_readings_do_as_well(every):
    t, fields, readings = solved()
    assert error(play(t[::every], readings[::every])[-10:], fields[::every][-10:]) < 0.009


def test_any_instant_in_the_window_can_be_asked_for():
    t, fields, readings = solved()
    pipeline = fresh_pipeline()
    pipeline.ingest_many(t, readings)
    for back in (3, 12, 20):
        assert np.abs(pipeline.fields_at(t[-1 - back]) - fields[-1 - back]).mean() < 0.012
    with pytest.raises(InputError, match="ahead"):
        pipeline.fields_at(t[-1] + 0.03)


def test_the_order_of_arrival_and_the_clock_origin_do_not_matter():
    t, _, readings = solved()
    pipeline, order = fresh_pipeline(), np.random.default_rng(0).permutation(len(t))
    pipeline.ingest_many(t[order] + 1.8e9, readings[order])
    shuffled = pipeline.estimate()
    assert pipeline.estimate() is shuffled
    assert shuffled.coefficients == pytest.approx(play(t, readings)[-1].coefficients, abs=1e-3)


def test_two_senders_that_take_turns_do_as_well_as_one():
    t, fields, readings = solved()
    turns = np.arange(len(t))[:, None] % 2 == np.arange(64) // 2 % 2
    assert error(play(t, np.where(turns, readings, np.nan))[30:], fields[30:]) < 0.04


def test_gain_and_offset_convert_what_a_probe_reports():
    t, _, readings = solved()
    scene = load_scene("cylinder")
    layout = tuple(msgspec.structs.replace(c, gain=0.001, offset=2.0) for c in scene.model().layout)
    models = {"modal": msgspec.structs.replace(scene.model(), layout=layout)}
    pipeline = Pipeline(dataclasses.replace(scene, models=models), device="cpu")
    pipeline.ingest_many(t, (readings - 2) * 1000)
    (plain,) = play(t, readings, every=len(t))
    assert pipeline.estimate().coefficients == pytest.approx(plain.coefficients, abs=1e-4)


def test_lost_sensors_and_noise_raise_the_error_and_its_bound():
    t, fields, readings = solved()
    clean = play(t, readings)[FULL:]
    lost = np.where(np.arange(64) // 2 % 8 < 5, np.nan, readings)
    noisy = readings * (1 + 0.2 * np.random.default_rng(0).standard_normal(readings.shape))
    for spoiled, limit in ((lost, 0.025), (noisy, 0.038)):
        estimates = play(t, spoiled)[FULL:]
        real, bound = error(estimates, fields[FULL:]), np.mean([e.error[1] for e in estimates])
        assert error(clean, fields[FULL:]) < real < limit
        assert real < bound < 4 * real
        assert np.array_equal(estimates[-1].health == Health.DEAD, np.isnan(spoiled[-1]))


@pytest.mark.parametrize("fault", [Health.STUCK, Health.SPIKING, Health.DEAD])
def test_a_faulty_sensor_is_found_left_out_and_taken_back(fault):
    t, fields, readings = solved()
    spoiled = readings.copy()
    faults = {
        Health.STUCK: readings[29, IN_THE_WAKE],
        Health.SPIKING: np.resize([40, -9, 3], 30),
        Health.DEAD: np.nan,
    }
    spoiled[30:60, IN_THE_WAKE] = faults[fault]
    estimates = play(t, spoiled)
    assert estimates[58].health.tolist() == [fault * (channel == IN_THE_WAKE) for channel in range(64)]
    assert not estimates[-1].health.any()
    assert error(estimates[30:], fields[30:]) < 1.5 * error(play(t, readings)[30:], fields[30:])


def test_twice_the_highest_trained_speed_raises_the_flag():
    t, _, readings = solved(speed=10.8, start=0.05, count=40)
    assert all(estimate.outside for estimate in play(t, readings))


def test_with_no_sensor_there_is_no_estimate():
    pipeline = fresh_pipeline()
    pipeline.ingest(1.0, np.full(64, np.nan))
    assert pipeline.estimate() is None
    with pytest.raises(InputError, match="64 values"):
        pipeline.ingest(1.0, np.zeros(3))


@pytest.mark.parametrize("value", [0.0, 1e29, -1e29])
def test_absurd_readings_give_finite_knots(value):
    estimate = play(np.arange(25) * 1e-3, np.full((25, 64), value))[-1]
    assert np.isfinite(estimate.coefficients).all() and np.isfinite(estimate.error).all()
    assert estimate.outside or not value


@pytest.mark.parametrize("part", ["basis", "modal.safetensors"])
def test_a_scene_with_a_broken_part_is_called_damaged(part):
    scene = load_scene("cylinder")
    with pytest.raises(SceneError, match="damaged"):
        Pipeline(dataclasses.replace(scene, parts=scene.parts | {part: scene.parts[part][:5000]}))


def test_a_scene_whose_calibration_lacks_a_channel_is_called_damaged():
    scene = load_scene("deicing")
    scene.model().network["calibration"]["spread"].pop()
    with pytest.raises(SceneError, match="damaged: its calibration's lists differ in length"):
        Pipeline(scene)


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_the_captured_graph_agrees_with_the_cpu():
    t, fields, readings = solved()
    readings = np.where(np.random.default_rng(0).random(readings.shape) < 0.02, np.nan, readings)
    on_cpu, on_gpu = play(t, readings), play(t, readings, "cuda")
    for knot in (1, -1):
        assert (
            error(on_gpu, fresh_pipeline().expand(np.stack([e.coefficients[knot] for e in on_cpu])), knot)
            < 1e-3
        )
    assert error(on_gpu[FULL:], fields[FULL:]) == pytest.approx(error(on_cpu[FULL:], fields[FULL:]), rel=0.02)
