import numpy as np
import pytest
from scipy.ndimage import correlate1d

from benchmarks.solvers.wake_figures import schaefer_turek
from tests.solvers.flows import INFLOW, small_flow
from vrflow.config import find_config
from vrflow.errors import InputError, SolverError
from vrflow.solvers.plan import load_simulation
from vrflow.solvers.poisson import Poisson
from vrflow.solvers.threads import Threads
from vrflow.solvers.tunnel import Tunnel


def flow_at(t, speed=None, angle=0.0, **changes):
    tunnel = Tunnel(small_flow(**changes), speed, angle)
    tunnel.advance(t)
    return tunnel


@pytest.mark.parametrize("shape", [(17, 30), (9, 17, 30), (4, 90, 128)])
def test_the_pressure_solver_inverts_the_laplacian(shape):
    field, spacing = np.random.default_rng(0).normal(size=shape), (0.3, 0.5, 0.4)[: len(shape)]
    seconds = (correlate1d(field, [1, -2, 1], axis, mode="nearest") / h**2 for axis, h in enumerate(spacing))
    solved = sum(seconds).astype(np.float32)
    Poisson(shape, spacing, Threads(2, 10**6)).solve(solved)
    np.testing.assert_allclose(solved - solved.mean(), field - field.mean(), atol=2e-3)


def test_the_schaefer_turek_wake_has_its_published_frequency_and_drag():
    figures = schaefer_turek(cells_across=20)
    assert figures.strouhal == pytest.approx(0.3, rel=0.03)
    assert figures.peak_drag == pytest.approx(3.23, rel=0.05)


def test_mass_is_conserved_while_the_wind_changes():
    tunnel = flow_at(2)
    tunnel.set_inflow(2.0)
    tunnel.advance(2.5)
    clear_of_the_body = tunnel.grid.mask.all(0)
    assert 1.3 < tunnel.inflow < 1.5
    np.testing.assert_allclose(tunnel.snapshot()[0].mean(0)[clear_of_the_body], tunnel.inflow, rtol=1e-5)


def test_a_slow_channel_flow_becomes_poiseuille_flow():
    tunnel = flow_at(15, viscosity=1.0, density=2.0, size=[20, 5], cells=[80, 30])
    u, _, p = tunnel.snapshot(pressure=True)
    height = tunnel.grid.y / 5
    np.testing.assert_allclose(u[:, 60], 6 * height * (1 - height), atol=0.01)
    assert (p[15, 50] - p[15, 70]) / 5 == pytest.approx(12 * 2.0 / 5**2, rel=0.01)


def test_the_pressure_at_the_nose_follows_bernoulli():
    tunnel = flow_at(5, viscosity=0.002, cells=[160, 80], density=1.2)
    u, v, p = tunnel.snapshot(pressure=True)[:, 40, :31]
    assert u[-1] < 0.4
    assert np.ptp(p + 0.6 * (u**2 + v**2)) < 0.03 * 0.6


def test_flows_at_one_reynolds_number_are_similar():
    slow, fast = flow_at(6), flow_at(2, speed=3.0, viscosity=0.03)
    np.testing.assert_allclose(fast.snapshot() / 3, slow.snapshot(), atol=1e-3)


def test_the_start_up_is_repeatable_and_smooth_in_the_speed():
    low, middle, high, again = (flow_at(10, speed).snapshot() for speed in (0.99, 1.0, 1.01, 1.0))
    assert np.array_equal(middle, again)
    assert np.abs(low + high - 2 * middle).mean() < 0.1 * np.abs(high - low).mean()


def test_the_flow_hardly_depends_on_when_it_is_looked_at():
    watched = Tunnel(small_flow())
    for t in np.sort(np.random.default_rng(0).uniform(0, 4, 300)):
        watched.advance(t)
        watched.advance(t + 1e-12)
    watched.advance(4)
    watched.advance(1)
    assert watched.t == 4
    assert np.abs(watched.snapshot(True) - flow_at(4).snapshot(True)).mean() < 0.003


def test_the_body_holds_exact_zeros():
    tunnel = flow_at(3)
    assert (~tunnel.grid.mask).sum() == pytest.approx(np.pi * 4**2, abs=3)
    assert not tunnel.snapshot(pressure=True)[:, ~tunnel.grid.mask].any()


@pytest.mark.parametrize("speed", [0.1, 5.0, 20.0])
def test_the_cylinder_scene_stays_smooth_from_creeping_flow_to_a_gale(speed):
    tunnel = Tunnel(load_simulation(find_config("cylinder")).flow, speed)
    tunnel.advance(0.1 / speed)
    wake = tunnel.snapshot()[:, 10:-10, 95:] / speed
    assert np.abs(wake).max() < 2.5
    assert np.abs(np.diff(wake, 4)).max() < 0.3  # too long a step shows as ripples inside the vortices


def test_a_sudden_lull_and_a_sudden_gale_are_survived():
    tunnel = flow_at(5, speed=5.0, inflow=INFLOW | {"acceleration": 1e4, "smoothing": 1e-3})
    for t, speed in ((15, 0.05), (17, 10.0)):
        tunnel.set_inflow(speed)
        tunnel.advance(t)
        assert tunnel.inflow == pytest.approx(speed)
        assert np.abs(tunnel.snapshot()).max() < 30


def test_a_wing_lifts_alike_whether_it_or_the_wind_is_turned():
    def lift(wing_angle, wind_angle):
        wing = {"shape": "naca", "digits": "0012", "leading_edge": [3, 5], "chord": 2}
        body = wing | {"angle_degrees": wing_angle}
        tunnel = flow_at(
            12, angle=wind_angle, body=body, sides="free-stream", size=[10, 10], cells=[160, 160]
        )
        return (complex(*tunnel.force) * np.exp(-1j * np.radians(wind_angle))).imag

    assert lift(8, 0) > 0.3
    assert lift(0, 8) == pytest.approx(lift(8, 0), rel=0.1)
    assert lift(-8, 0) == pytest.approx(-lift(8, 0), rel=0.02)


@pytest.mark.parametrize("angle", [0, 30])
def test_a_plate_thinner_than_a_cell_does_not_leak(angle):
    def drag(thickness):
        points = [[0, -0.75], [thickness, -0.75], [thickness, 0.75], [0, 0.75]]
        body = {"shape": "outline", "points": points, "position": [2.54, 2.5], "angle_degrees": angle}
        return flow_at(8, body=body, viscosity=0.05).force[0]

    assert drag(0.005) == pytest.approx(drag(0.15), rel=0.15)


@pytest.mark.parametrize("wind", [(np.nan,), (0,), (np.inf,), (2.0, 10), (2.0, np.nan)])
def test_a_bad_inflow_is_refused_and_changes_nothing(wind):
    tunnel = Tunnel(small_flow())
    with pytest.raises(InputError, match="inflow"):
        tunnel.set_inflow(*wind)
    tunnel.advance(1)
    assert (tunnel.inflow, tunnel.angle_degrees) == (1.0, 0.0)


def test_a_blow_up_is_an_error(monkeypatch):
    monkeypatch.setattr("vrflow.solvers.tunnel._DIFFUSION", 50.0)
    with pytest.raises(SolverError, match="blew up"):
        flow_at(5, viscosity=1.0)
