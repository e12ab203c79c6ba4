import numpy as np
import pytest
import torch

import vrflow
from tests.adaptation.rig import (
    LATER,
    LOGGED,
    SCENE,
    SNAPSHOTS,
    SPEC,
    adapted,
    error,
    read,
    rig,
    serve,
    write_log,
)
from tests.training.waves import X, Y, wave, write
from vrflow.codec.basis import decode_basis
from vrflow.data.describe import describe
from vrflow.data.scene_file import load_scene
from vrflow.models.cpu_graph import CpuGraph
from vrflow.models.flow_model import load_flow_model
from vrflow.pipeline.pipeline import Pipeline

OLD, HORIZON = load_scene(SCENE), SPEC.timing.horizon


def unaided(lead):
    """The old scene's error from one window at a time, before the pipeline has learned from its misfit."""
    pipeline, errors = Pipeline(OLD, device="cpu"), []
    for last in range(40, 70, 3):
        pipeline.reset()
        pipeline.ingest_many(LATER[: last + 1], read(LATER[: last + 1]))
        t = LATER[last] + lead
        errors.append(np.abs(pipeline.fields_at(t) - np.stack([*rig(t).values()], 1)[0]).mean())
    return np.mean(errors)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("adapted")
    return *adapted(folder), folder / "new.vrscene"


@pytest.mark.parametrize("lead", [0, HORIZON / 2, HORIZON])
def test_the_present_and_the_forecast_both_improve(first, lead):
    assert error(first[1], lead=lead) < 0.25 * error(OLD, lead=lead)


def test_the_stated_errors_are_those_that_serving_then_has(first):
    gain = first[0].gain
    assert gain.snapshots == 20
    assert gain.before == pytest.approx(unaided(0), rel=0.25)
    assert gain.before_at_horizon == pytest.approx(unaided(HORIZON), rel=0.25)
    assert 0.8 * error(first[1]) < gain.after < 4 * error(first[1])
    assert gain.after < 1.1 * gain.regression
    assert "Regression on the snapshots alone" in describe(first[2])[1]


def test_the_bound_holds_and_no_sensor_is_blamed(first):
    errors, estimates = serve(first[1])
    bounds = np.array([estimate.error[1] for estimate in estimates])
    assert (errors.mean((1, 2, 3)) <= bounds).mean() >= 0.85
    assert bounds.mean() < 0.5 * error(OLD)
    assert not any(estimate.outside or estimate.health.any() for estimate in estimates)


def test_the_bound_holds_at_the_horizon(first):
    errors, estimates = serve(first[1], lead=HORIZON)
    bounds = np.array([estimate.error[-1] for estimate in estimates])
    assert (errors.mean((1, 2, 3)) <= bounds).mean() >= 0.85
    assert bounds.mean() < 0.5 * error(OLD, lead=HORIZON)


def test_the_old_modes_give_the_same_flows_in_bricks_and_new_ones_follow(first):
    old, new = (decode_basis(scene.parts[scene.model().basis]) for scene in (OLD, first[1]))
    assert len(new.modes) == len(old.modes) + first[0].gain.new_modes > len(old.modes)
    flows = np.array([estimate.coefficients[1] for estimate in serve(OLD)[1]])
    padded = np.pad(flows, ((0, 0), (0, first[0].gain.new_modes)))
    np.testing.assert_allclose(new.expand(padded), old.expand(flows), atol=1e-3)


def test_the_recorded_graph_gives_what_torch_does(first):
    model = load_flow_model(first[1].model(), first[1].parts[first[1].model().weights])
    window, lag = torch.zeros(1, len(SPEC.timing.ages), len(SPEC.layout)), torch.zeros(1, 1)
    graph = CpuGraph(model, window, lag)
    for missing, late in [(0, 0), (0, 0.05), (0.2, 0), (1, 0.1)]:
        readings = read(5 - SPEC.timing.ages)
        gone = np.random.default_rng(0).random(readings.shape) < missing
        window[0], lag[0] = torch.from_numpy(np.where(gone, np.nan, readings)), late
        for ours, theirs in zip(graph(), model(window, lag), strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=5e-3, atol=2e-4, equal_nan=False)


def test_a_window_that_ends_before_now_gives_the_knots_of_now(first):
    model = load_flow_model(first[1].model(), first[1].parts[first[1].model().weights])
    window, timing = torch.tensor(read(5 - SPEC.timing.ages)[None], dtype=torch.float32), SPEC.timing
    found = model.inner.outputs(window, torch.zeros(1, 1))
    later = found._replace(knots=found.knots.roll(-2, 1))
    on_time = model.correct(window, torch.zeros(1, 1), found).knots
    late = model.correct(window, torch.full((1, 1), 2 * timing.knot_spacing / timing.window), later).knots
    assert (late[0, 1:-3] - on_time[0, 3:-1]).abs().max() < 0.1 * (on_time[0, 3] - on_time[0, 1]).abs().max()


def test_a_scene_is_adapted_again_to_a_rig_that_has_changed(first, tmp_path):
    def changed(t):
        return {name: values + 0.04 * X * (name == "u") for name, values in rig(t).items()}

    log = write_log(tmp_path / "later.csv", values=read(LOGGED, flow=changed))
    done, scene = adapted(tmp_path, {"a": (SNAPSHOTS, changed(SNAPSHOTS))}, first[2], logs=log)
    assert done.gain.before == pytest.approx(error(first[1], changed), rel=0.25)
    assert error(scene, changed) < 0.3 * error(first[1], changed)
    assert len(scene.model().validation["adaptations"]) == 2


def test_a_coarse_window_with_gaps_and_a_mask_improves_what_it_covers_and_spoils_nothing(tmp_path):
    x, y = np.linspace(0.25, 0.8, 11), np.linspace(-0.1, 0.35, 10)
    mask, gaps = np.ones((10, 11), bool), np.random.default_rng(0).random((20, 10, 11)) < 0.05
    mask[5, 5], gaps[3] = False, True
    fields = {name: np.where(gaps, np.nan, np.where(mask, f, 99)) for name, f in rig(SNAPSHOTS, x, y).items()}
    done, scene = adapted(tmp_path, {"a": (SNAPSHOTS, fields)}, grid=(x, y, mask))
    inside = (X > 0.25) & (X < 0.8) & (Y[:, None] < 0.35)
    before, after = (serve(each)[0].mean((0, 1)) for each in (OLD, scene))
    assert done.gain.snapshots == 19
    assert 0.3 < done.gain.covered < 0.5
    assert after[inside].mean() < 0.4 * before[inside].mean()
    assert after[~inside].mean() < before[~inside].mean()


def test_snapshots_at_the_sensors_rate_need_no_log_and_runs_marked_test_are_left_out(tmp_path):
    t = LOGGED[:70]
    runs = {"a": (t, rig(t)), "b": (t + 0.4, rig(t + 0.4)), "c": (t, wave(t + 1))}
    data = write(tmp_path / "rig.h5", runs, splits={"c": "test"})
    done = vrflow.adapt(data, SCENE, tmp_path / "new.vrscene", minutes=0.15)
    assert not done.gain.partial_windows
    assert done.gain.snapshots <= 36
    for lead in (0, HORIZON):
        assert error(load_scene(tmp_path / "new.vrscene"), lead=lead) < 0.3 * error(OLD, lead=lead)


def test_a_scene_that_needs_its_history_is_not_traded_for_lone_snapshots(tmp_path):
    done, scene = adapted(tmp_path, logs=())
    assert done.gain.partial_windows
    assert "--log" in str(done)
    assert error(scene) <= error(OLD)


def test_snapshots_of_noise_leave_the_scene_as_it_was(tmp_path):
    noise = np.random.default_rng(0).standard_normal((2, 20, len(Y), len(X)))
    fields = {name: f + 0.1 * n for (name, f), n in zip(wave(SNAPSHOTS).items(), noise, strict=True)}
    log = write_log(tmp_path / "sound.csv", values=read(LOGGED, flow=wave))
    done, scene = adapted(tmp_path, {"a": (SNAPSHOTS, fields)}, logs=log)
    assert done.gain.after <= done.gain.before
    assert error(scene, wave) < error(OLD, wave) + 0.002
