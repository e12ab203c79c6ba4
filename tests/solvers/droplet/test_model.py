from dataclasses import astuple

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from vrflow.codec.basis import decode_basis
from vrflow.data.scene_file import load_scene, save_scene
from vrflow.errors import SceneError
from vrflow.models.forecaster import Forecaster
from vrflow.models.weights import load_weights
from vrflow.solvers.droplet import Heating, simulate_droplet
from vrflow.solvers.droplet import model as droplet
from vrflow.solvers.droplet.cells import DRIVES, STEP, drive_runs
from vrflow.solvers.droplet.runs import SLOW_STEPS, interrupted_heating, random_heating, reduced_runs
from vrflow.training.droplet import DropletRecipe, add_droplet_model, at_steps, measure, melt_time

SCENE = load_scene("deicing")
SPEC = SCENE.model(droplet.MODEL_NAME)
NETWORK = droplet.load_network(SCENE)
AMPLITUDES = np.array(SPEC.network["amplitudes"], np.float32)

spells = st.lists(
    st.tuples(st.integers(1, 40), st.floats(-30, 120), st.floats(-30, 120), st.floats(1, 6000)),
    min_size=1,
    max_size=4,
)


def liquid_history(radius, spells):
    drops, one = droplet.Droplets(NETWORK, 1), np.array([0])
    drops.freeze(one, np.array([-5.0]))
    heating = [
        np.array([radius, -5, *row], np.float32)[:, None] for steps, *row in spells for _ in range(steps)
    ]
    return np.array([drops.step(one, row)[0, 0] for row in heating])


@pytest.fixture(scope="module")
def unseen():
    return reduced_runs("test", range(10), decode_basis(SCENE.parts[SPEC.basis]), AMPLITUDES)


@pytest.mark.parametrize("shown_share", [0.0, 0.1])
def test_the_shipped_model_follows_the_solver_on_unseen_heating(unseen, shown_share):
    errors = measure(NETWORK, unseen, AMPLITUDES, shown_share)
    assert len(errors.melt_time) > 5
    assert errors.melt_time.max() < 0.03
    assert errors.liquid_worst.max() < 0.02
    assert errors.field.mean() < 0.1


@given(st.floats(0.8e-3, 2.5e-3), spells)
def test_the_liquid_fraction_stays_between_0_and_1(radius, spells):
    liquid = liquid_history(radius, spells)
    assert ((liquid >= 0) & (liquid <= 1)).all()


@given(st.floats(0.8e-3, 2.5e-3), spells)
def test_nothing_melts_without_heat(radius, spells):
    assert not liquid_history(
        radius, [(n, min(skin, 0), min(spray, 0), h) for n, skin, spray, h in spells]
    ).any()


def test_a_drop_left_cold_refreezes_and_stays_frozen_for_minutes():
    liquid = liquid_history(1.2e-3, [(8, 10, 60, 2500), (1200, -8, -8, 30)])
    assert liquid.max() > 0.3
    assert liquid[400:].max() < 0.002


def test_a_melt_twice_as_long_as_any_training_run_ends_on_time():
    solver = simulate_droplet(Heating(1.5e-3, -5, *np.tile([5.0, -5, 20], (1100, 1)).T), STEP, 16)
    assert melt_time(solver.liquid) > 2 * SLOW_STEPS * STEP
    assert melt_time(liquid_history(1.5e-3, [(1100, 5, -5, 20)])) == pytest.approx(
        melt_time(solver.liquid), rel=0.03
    )


def heating_rows(count, steps):
    heatings = [random_heating("train", index) for index in range(count)]
    rows = [np.stack(np.broadcast_arrays(*astuple(heating)), 1)[:steps] for heating in heatings]
    return heatings, np.array(rows, np.float32)


def test_the_coarse_cells_are_the_solver_on_a_coarse_grid_for_every_drop_of_a_batch():
    heatings, rows = heating_rows(70, 40)  # more than go side by side
    enthalpies = drive_runs(rows)[1][..., 1]
    for index in (0, 1, 63, 64, 69):
        expected = simulate_droplet(heatings[index], STEP, 6).enthalpy[:40]
        assert enthalpies[index] == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("sizes", [None, {"width": 7, "hidden": 5, "tcn": 3}])
def test_training_and_serving_compute_what_the_shared_forecaster_does(sizes):
    torch.manual_seed(0)
    plain = Forecaster(**SPEC.network["forecaster"] | (sizes or {}))
    if not sizes:
        load_weights(plain, SCENE.parts[SPEC.weights])
    rows, everyone = heating_rows(3, 12)[1], np.arange(3)
    drives, guesses = drive_runs(rows)
    observed = np.random.default_rng(0).normal(0, 0.3, (3, 26)).astype(np.float32)
    history = torch.from_numpy(np.pad(drives, [(0, 0), (0, 0), (0, droplet.INPUTS - DRIVES)]))
    history[:, 2, DRIVES:] = torch.from_numpy(droplet.as_shown(observed))
    expected, wanted = plain.sequence(history)[0].detach(), torch.rand(3, 12) < 0.5
    assert torch.allclose(at_steps(plain, history, wanted), expected[wanted], atol=1e-4)

    drops = droplet.Droplets(plain, 3)
    drops.freeze(everyone, rows[:, 0, 1])
    for step, outputs in enumerate(expected.numpy().swapaxes(0, 1)):
        enthalpy = drops.step(everyone, rows[:, step].T, observed if step == 2 else None)[1]
        assert (enthalpy - guesses[:, step, 1]) / droplet.CORRECTION_SCALE == pytest.approx(
            outputs[:, 1], abs=0.02
        )
        assert drops.coefficients(everyone) == pytest.approx(outputs[:, 2:], abs=0.02)


def test_a_drop_is_the_same_whichever_others_are_stepped():
    rng, rows = np.random.default_rng(0), np.tile(heating_rows(5, 12)[1], (600, 1, 1))  # several batches
    everyone = np.arange(len(rows))
    together, apart = (droplet.Droplets(NETWORK, len(rows)) for _ in range(2))
    for drops in (together, apart):
        drops.freeze(everyone, rows[:, 0, 1])
    for now in rows.transpose(1, 2, 0):
        expected = together.step(everyone, now)
        assert np.allclose(expected[:, :5], expected[:, -5:], rtol=0, atol=1e-6)
        for which in np.array_split(rng.permutation(everyone), 4):
            assert np.allclose(apart.step(which, now[:, which]), expected[:, which], rtol=0, atol=1e-6)


def test_an_interrupted_run_freezes_and_melts_again():
    liquid = simulate_droplet(interrupted_heating("train", 0), STEP, 16).liquid
    refrozen = np.maximum.accumulate(liquid) - liquid
    assert refrozen.max() > 0.02
    assert liquid[refrozen.argmax() :].max() > liquid[refrozen.argmax()] + 0.02


def test_a_short_recipe_makes_a_scene_that_loads(tmp_path):
    recipe = DropletRecipe(
        runs=(2, 1, 1),
        validation_runs=(2, 0, 0),
        basis_runs=2,
        rank=8,
        width=8,
        hidden=8,
        steps=40,
    )
    save_scene(add_droplet_model(SCENE, recipe), tmp_path / "new.vrscene")
    scene = load_scene(tmp_path / "new.vrscene")
    assert scene.model().kind == SCENE.model().kind
    assert droplet.Droplets(droplet.load_network(scene), 5).coefficients(np.arange(5)).shape == (5, 8)
    assert scene.model(droplet.MODEL_NAME).validation["liquid_mean"] < 0.1


@pytest.mark.parametrize("width", [1e30, 10**6, "wide"])
def test_sizes_that_do_not_fit_the_weights_are_refused_before_they_take_memory(width):
    scene = load_scene("deicing")
    scene.model("droplet").network["forecaster"]["width"] = width
    with pytest.raises(SceneError, match="droplet model of the scene deicing is damaged"):
        droplet.load_network(scene)
