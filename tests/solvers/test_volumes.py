"""The solver along three axes."""

import numpy as np
import pytest
from msgspec.structs import replace

from tests.solvers.flows import BALL, IN_A_VOLUME, INFLOW, small_volume, write_config
from tests.solvers.test_simulate import assert_matches_the_tunnel
from vrflow.config import find_config, validate
from vrflow.data.dataset import open_dataset
from vrflow.errors import InputError
from vrflow.solvers.plan import load_simulation, plan_runs
from vrflow.solvers.rigs import Tolerances, draw_rig
from vrflow.solvers.settings import FlowSettings
from vrflow.solvers.simulate import simulate
from vrflow.solvers.tunnel import Tunnel

WING = {"shape": "wing", "digits": "0015", "leading_edge": [1, 1.6, 1.5], "chord": 1, "span": 1.6}
FREE = ("viscosity = 0.01", 'viscosity = 0.01\nsides = "free-stream"')


def flow_at(t, angle=0.0, threads=None, **changes):
    tunnel = Tunnel(small_volume(**changes), None, angle, threads)
    tunnel.advance(t)
    return tunnel


def test_a_sphere_at_re_100_has_its_drag_and_a_round_wake():
    tunnel = flow_at(12, size=[7, 5, 5], cells=[70, 50, 50], body=BALL | {"centre": [2.5, 2.5, 2.5]})
    # Schiller and Naumann's fit. The sides, 5 diameters apart, add a few percent.
    assert tunnel.force[0] / (np.pi / 8) == pytest.approx(0.24 * (1 + 0.15 * 100**0.687), rel=0.1)
    u, v, w = tunnel.snapshot()
    assert u.min() < -0.05
    assert np.abs(u - u.swapaxes(0, 1)).max() < 0.02
    assert np.abs(v - w.swapaxes(0, 1)).max() < 0.02


def test_a_slow_flow_in_a_square_duct_takes_its_known_profile():
    u = flow_at(1.5, sides="no-slip", viscosity=1.0, size=[9, 3, 3], cells=[36, 21, 21]).snapshot()[0]
    assert u[10, 10, 28] == pytest.approx(2.096, rel=0.02)
    np.testing.assert_allclose(u[..., 20:].mean((0, 1)), 1, rtol=1e-4)


def test_threads_change_nothing(monkeypatch):
    monkeypatch.setattr("vrflow.solvers.threads._CELLS_FOR_A_THREAD", 1000)
    one, three = (flow_at(1, threads=count).snapshot(True) for count in (1, 3))
    np.testing.assert_allclose(three, one, atol=2e-5)


def test_a_wing_lifts_and_its_tips_turn_the_air_down_between_them():
    tunnel = flow_at(5, body=WING | {"angle_degrees": 15}, viscosity=0.004)
    _, v, w = tunnel.snapshot()
    assert tunnel.force[1] > 0.15
    assert v[12, 11, 22] < -0.03 < 0.01 < v[3, 11, 22]
    np.testing.assert_allclose(w, -w[::-1], atol=1e-3)


@pytest.mark.parametrize("seed", range(6))
def test_the_step_suits_any_rig_from_syrup_to_a_gale(seed, monkeypatch):
    """Too long a step shows as overshoots, which a quarter of it would not have."""
    random, body = np.random.default_rng(seed), [BALL, WING | {"angle_degrees": 30}][seed % 2]
    wind = INFLOW | {"acceleration": 30.0, "smoothing": 0.01}
    table = small_volume(body=body, cells=[32, 28, 20], viscosity=[0.2, 0.02, 0.001][seed // 2], inflow=wind)
    most = Tolerances(body_size=0.2, viscosity=4, refinement=1.2)
    flow = draw_rig(validate(table, FlowSettings, "test"), most, random).flow

    def after_a_gust():
        tunnel = Tunnel(flow, 1.0)
        tunnel.advance(0.5)
        tunnel.set_inflow(3.0, 10)
        tunnel.advance(1.2)
        return tunnel.snapshot() / 3

    usual = after_a_gust()
    monkeypatch.setattr("vrflow.solvers.tunnel._COURANT", 0.33)
    monkeypatch.setattr("vrflow.solvers.tunnel._DIFFUSION", 0.5)
    careful = after_a_gust()
    assert np.abs(usual).max() < 1.05 * np.abs(careful).max()
    assert np.abs(usual - careful).mean() < 0.03


def test_a_volume_is_simulated_at_angles_and_on_rigs_that_vary(tmp_path):
    varied = (
        "varied = { train = 1, snapshots = 2, low = 1.0, high = 1.0, pace = 9.0, by = { refinement = 1.2 } }"
    )
    changes = ("test = [1.5] }", f"test = [[1.5, -5]] }}\nsettling = 0.5\n{varied}"), ("= 20", "= 3")
    config = write_config(tmp_path, *IN_A_VOLUME, FREE, *changes)
    names = simulate(config, tmp_path / "data.h5", pressure=True, jobs=1)
    assert names == ["steady_1.0", "steady_1.5_-5", "gust_00", "rig_000"]
    with open_dataset(tmp_path / "data.h5") as dataset:
        level, turned, _, rig = dataset.runs
        assert (dataset.field_names, dataset.grid.shape) == (["u", "v", "w", "p"], (20, 18, 30))
        assert level.t.tolist() == [2.75, 3.0, 3.25]
        u, v = turned.read(slice(0, 1))[0, :2, ..., 0].mean((1, 2))
        assert np.degrees(np.arctan2(v, u)) == pytest.approx(-5, abs=0.3)
        assert 1e-4 < np.abs(rig.read(slice(1, 2)) - level.read(slice(2, 3))).mean() < 0.05
    assert_matches_the_tunnel(tmp_path / "data.h5", "steady_1.0")


def test_the_wing_scenes_held_out_speeds_and_angles_are_in_no_training_run():
    config = load_simulation(find_config("wing"))
    steady = plan_runs(replace(config, runs=replace(config.runs, varied=None)), ("steady_*",))
    for axis in ("speeds", "angles"):
        taught, held = ({getattr(p, axis)[0] for p in steady if p.split == s} for s in ("train", "test"))
        assert len(held) > 4
        assert not taught & held


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("[30, 18, 20]", "[30, 18]", "size has 3 numbers, but cells has 2"),
        ("[30, 18, 20]", "[4096, 4096, 4096]", "past the limit of 134,217,728"),
        ('"sphere", centre = [1.5, 1.5, 1.5]', '"circle", centre = [1.5, 1.5]', "sphere, wing or mesh"),
        ("[1.5, 1.5, 1.5]", "[1.5, 1.5, 2.5]", "z 2 to 3 m, but must stay 3 cells inside"),
        ("test = [1.5]", "test = [[1.5, 3]]", "an angle in runs.steady needs"),
        ("test = [1.5]", "test = [[1.5, 60]]", "within ±45"),
        ("test = [1.5]", "test = [0]", "a speed above 0"),
        ("test = [1.5]", "test = [[1.0, 0]]", "listed twice"),
    ],
)
def test_a_bad_volume_names_the_cause(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=cause):
        load_simulation(write_config(tmp_path, *IN_A_VOLUME, (old, new)))
