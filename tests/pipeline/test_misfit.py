"""What the pipeline makes of the misfit at its sensors: the bound, the flag and the corrections."""

import numpy as np
import pytest
import torch
from msgspec.structs import replace

from tests.pipeline.wake import error, errors, fresh_pipeline, play, solved
from vrflow.data.scene_file import load_scene
from vrflow.errors import InputError
from vrflow.models.flow_model import load_flow_model
from vrflow.pipeline.error_bound import BoundFit
from vrflow.pipeline.live_bound import LiveBound, note_misfit
from vrflow.pipeline.pipeline import Pipeline

FULL = 20  # rows until the window is full
WAKE = [32, 33, 46, 47]  # u and v at two sensors


def unlike(count=110):
    """A body 30% larger, where training went up to 12%."""
    return [part[:count] for part in solved(3.3, 0.2, 330, diameter=0.026)]


def assert_bounded(estimates, fields, widest=2.0):
    real, bound = errors(estimates, fields), np.array([estimate.error[1] for estimate in estimates])
    assert (real <= bound).mean() >= 0.85 and bound.mean() <= widest * real.mean()


def noisy(readings, share):
    return readings * (1 + share * np.random.default_rng(0).standard_normal(readings.shape))


def late(readings, rows):
    delayed = readings.copy()
    delayed[:rows, WAKE], delayed[rows:, WAKE] = np.nan, readings[:-rows, WAKE]
    return delayed


@pytest.mark.parametrize("every", [1, 11])
def test_another_rig_is_bounded_from_its_first_frames_and_flagged_but_no_channel_is_blamed(every):
    t, fields, readings = unlike(330)
    estimates = play(t, readings, every=every)
    assert_bounded(estimates, fields[every - 1 :: every])
    assert all(estimate.outside for estimate in estimates[max(FULL * 2 // every, 14) :])
    assert not any(estimate.faults for estimate in estimates)


def test_the_misfit_corrects_the_estimate_of_another_rig():
    t, fields, readings = unlike()
    play(t, readings, pipeline=(pipeline := fresh_pipeline()))
    window = torch.from_numpy(pipeline.read_window()[1])[None]
    network = load_flow_model(pipeline.spec, load_scene("cylinder").parts[pipeline.spec.weights])
    alone = pipeline.expand(network.recall(window, torch.tensor([[0, -0.25]]))[0].numpy())
    for row, uncorrected in zip((-1, -6), alone, strict=True):
        corrected = pipeline.fields_at(t[row])
        assert np.abs(corrected - fields[row]).mean() < 0.97 * np.abs(uncorrected - fields[row]).mean()


@pytest.mark.parametrize("speed", [0.05, 1, 50])
@pytest.mark.parametrize(("misfit", "flagged"), [(0.012, False), (0.018, True)])
def test_the_flag_does_not_depend_on_how_fast_the_flow_is(speed, misfit, flagged):
    pipeline = fresh_pipeline()
    fields = [replace(field, scale=speed) for field in pipeline.spec.fields]
    spec = replace(pipeline.spec, fields=fields, validation={"mean_absolute_error": 0.01 * speed})
    live = LiveBound.of(spec, BoundFit([0], [1], [[0]]), pipeline.sensitivity)
    live.state.used = 64
    for t in 0.001 * np.arange(200):
        note_misfit(live, t, misfit * speed, systematic=1.0, guess=0.0125, bound=0.009 * speed)
    assert live.state.unlike == flagged


def test_a_rig_like_those_of_the_training_is_followed_and_not_flagged():
    t, fields, readings = solved(3.3, 0.2, 110, viscosity=5e-5)
    estimates = play(t, readings)[FULL:]
    assert_bounded(estimates, fields[FULL:])
    assert error(estimates, fields[FULL:]) < 0.03
    assert not any(estimate.outside for estimate in estimates)


def test_noise_is_not_taken_for_another_rig_or_for_a_fault():
    t, fields, readings = solved()
    estimates = play(t, noisy(readings, 0.1))[FULL:]
    assert error(estimates, fields[FULL:]) < 0.02
    assert np.mean([estimate.error[1] for estimate in estimates]) < 0.05  # the misfit is 0.2
    assert not any(estimate.outside or estimate.faults for estimate in estimates)


def test_another_rig_is_seen_through_noise():
    t, fields, readings = unlike()
    estimates = play(t, noisy(readings, 0.03))[60:]
    assert_bounded(estimates, fields[60:], widest=2.3)  # a little of the noise counts too
    assert estimates[-1].outside


@pytest.mark.parametrize("kept", [WAKE[:2], WAKE])
def test_the_bound_holds_with_one_or_two_sensors_left(kept):
    t, fields, readings = solved()
    estimates = play(t, np.where(np.isin(np.arange(64), kept), readings, np.nan))[50:]
    assert_bounded(estimates, fields[50:], widest=3.0)  # so few cannot tell which rig this is
    assert error(estimates, fields[50:]) < 0.13


@pytest.mark.parametrize("factor", [1e3, 1e-3])
def test_readings_of_the_wrong_size_are_flagged_at_once(factor):
    t, _, readings = solved()
    assert all(estimate.outside for estimate in play(t[:30], factor * readings[:30]))


@pytest.mark.parametrize(("gain", "offset"), [(1.1, 0), (1, -0.4), (-1, 0)])
def test_a_wrong_gain_or_offset_is_found_and_undone(gain, offset):
    t, fields, readings = solved()
    misread = readings.copy()
    misread[:, 33] = gain * readings[:, 33] + offset
    estimates = play(t, misread)
    assert list(estimates[-1].faults) == [33] and not estimates[-1].health.any()
    assert estimates[-1].faults[33] == pytest.approx((gain, offset, 0), abs=0.02)
    assert error(estimates[80:], fields[80:]) < 1.05 * error(play(t, readings)[80:], fields[80:])
    assert not any(estimate.outside for estimate in estimates)


def test_late_probes_are_found_and_put_right():
    t, fields, readings = solved()
    estimates = play(t, late(readings, 2))
    assert {c: fault.delay for c, fault in estimates[-1].faults.items()} == pytest.approx(
        dict.fromkeys(WAKE, 0.002), rel=0.05
    )
    assert not estimates[-1].health.any()
    assert error(estimates[80:], fields[80:]) < 1.2 * error(play(t, readings)[80:], fields[80:])


def test_a_stated_delay_is_honoured_and_one_in_the_wrong_unit_is_refused():
    (t, fields, readings), scene = solved(), load_scene("cylinder")

    def stating(delay):
        layout = tuple(replace(c, delay=delay * (i in WAKE)) for i, c in enumerate(scene.model().layout))
        return Pipeline(scene, device="cpu", layout=layout)

    estimates = play(t, late(readings, 3), pipeline=stating(0.003))[30:]
    assert error(estimates, fields[30:]) < 1.5 * error(play(t, readings)[30:], fields[30:])
    assert not any(estimate.faults or estimate.health.any() for estimate in estimates)
    with pytest.raises(InputError, match=r"delay of 3 s.*delay \[ms\]"):
        stating(3)


def test_one_wild_row_is_soon_forgotten():
    t, fields, readings = unlike()
    spoiled = readings.copy()
    spoiled[30] = 1e20
    assert_bounded(play(t, spoiled)[80:], fields[80:])


def test_a_reset_leaves_no_trace():
    t, _, readings = unlike()
    first = play(t, late(readings, 3))
    play(*solved()[::2])
    for one, other in zip(first, play(t, late(readings, 3)), strict=True):
        assert np.array_equal(one.coefficients, other.coefficients) and np.array_equal(one.error, other.error)
        assert (one.faults, one.outside) == (other.faults, other.outside)
