"""Measurements from coefficients, against flows whose answers are known."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import welch

from tests.instruments import waves
from vrflow.errors import InputError
from vrflow.fields import Field, Grid
from vrflow.instruments import force
from vrflow.instruments.figures import fitted_range, number, round_range
from vrflow.instruments.scatter import deviations_at
from vrflow.instruments.sensors import SensorModel, Sensors
from vrflow.instruments.spectrum import peak_frequency, power_spectrum
from vrflow.solvers.tunnel import UNITS, Tunnel

WAVE = waves.wave()
CLEAR = np.s_[1:16, 1:-1]  # of the body and the edges
TOLERANCES = {"u": 0.004, "v": 0.004, "p": 0.02, "vorticity": 0.25}


@given(st.floats(0.02, 0.78), st.floats(0.02, 0.15))
def test_a_probe_reads_the_wave_anywhere(x, y):
    read, exact = WAVE.probe(x, y), waves.exact(x, y, WAVE.t)
    for name, tolerance in TOLERANCES.items():
        np.testing.assert_allclose(read[name][:, 0], exact[name], atol=tolerance)
    np.testing.assert_allclose(read["speed"][:, 0], np.hypot(exact["u"], exact["v"]), atol=0.005)


def test_a_probe_beside_a_wall_takes_nothing_from_the_body_and_reads_nothing_in_it():
    pressure = WAVE.probe([0.299, 0.35, 0.81], 0.2)["p"][0]
    assert pressure[0] == pytest.approx(waves.exact(0.295, 0.2, WAVE.t[0])["p"], abs=0.02)
    assert np.isnan(pressure[1:]).all()


def test_a_picture_between_knots_and_the_mean_and_rms_are_the_waves():
    x, y = np.meshgrid(waves.X, waves.Y)
    flows = waves.exact(x[..., None], y[..., None], WAVE.t)
    now, mean, rms = WAVE.fields(t=2.1004), WAVE.fields("mean"), WAVE.fields("rms")
    for name, tolerance in TOLERANCES.items():
        for found, exact in (
            (now, waves.exact(x, y, 2.1004)[name]),
            (mean, flows[name].mean(-1)),
            (rms, flows[name].std(-1)),
        ):
            np.testing.assert_allclose(found[name][CLEAR], exact[CLEAR], atol=tolerance)
            assert np.isnan(found[name][waves.BODY]).all()
    assert rms["speed"][CLEAR] == pytest.approx(0.8 / np.sqrt(2), abs=0.002)
    with pytest.raises(InputError, match=r"no flow at 1 s, in this stretch from 2 to 3\.071 s"):
        WAVE.fields(t=1.0)


def test_a_probe_and_a_map_agree_at_every_cell_even_by_walls_and_edges():
    x, y = (each.ravel() for each in np.meshgrid(waves.X, waves.Y))
    probe, named = WAVE.quantities.probe(x, y), WAVE.quantities.named
    at_points = named(probe(WAVE.coefficients[-1])), named(deviations_at(probe, WAVE.covariance))
    for read, fields in zip(at_points, (WAVE.fields(), WAVE.fields("rms")), strict=True):
        for name, values in fields.items():
            np.testing.assert_allclose(read[name], values.ravel(), rtol=1e-4, atol=1e-3)


@given(st.integers(64, 3000), st.integers(0, 9))
def test_a_spectrum_is_welchs(count, seed):
    series = np.random.default_rng(seed).normal(5, 2, (count, 2))
    found = power_spectrum(series, 0.01)
    for ours, theirs in zip(found, welch(series, 100, nperseg=count // 4 * 2, axis=0), strict=True):
        np.testing.assert_allclose(ours, theirs)


@pytest.mark.parametrize("gap", [0.0, 0.0137, 1e6])
def test_a_spectrum_has_the_waves_frequency_and_power_across_any_gap(gap):
    wave = waves.wave(WAVE.t + gap * (WAVE.t > 2.6))
    frequencies, density = replace(wave, spacing=waves.SPACING).spectrum(wave.probe(0.2, 0.1)["v"][:, 0])
    assert peak_frequency(frequencies, density) == pytest.approx(waves.FREQUENCY, abs=0.01)
    assert density.sum() * frequencies[1] == pytest.approx(0.8**2 / 2, rel=0.01)


def test_a_short_steady_drifting_or_random_series_has_no_peak():
    noise = np.random.default_rng(0).normal(size=(10, 500))
    for series in (np.sin(np.arange(20.0)), np.ones(100), np.arange(100.0), np.full(100, np.nan), *noise):
        assert np.isnan(peak_frequency(*power_spectrum(series, 1.0)))


def test_a_pressure_gradient_pushes_a_body_as_archimedes_says():
    # The pressure is read half a cell from each face, which makes the body a cell longer in that direction.
    along_y = -6 * np.cos(2 * np.pi * waves.FREQUENCY * WAVE.t) * 0.1 * 0.05
    assert WAVE.force()[:, 0] == pytest.approx(10 * 0.11 * 0.04, rel=0.01)
    assert WAVE.force()[:, 1] == pytest.approx(along_y, abs=3e-4)


def test_a_wall_or_a_flow_with_no_pressure_has_no_force():
    wall = WAVE.space.grid.mask.copy()
    wall[:20, 35] = False
    assert force.pressure_of(replace(WAVE.space, grid=Grid(waves.X, waves.Y, wall))) is None
    with pytest.raises(InputError, match="named p or pressure"):
        waves.wave(fields=[*waves.FIELDS[:2], Field("T", "K")]).force()


def test_the_force_is_the_solvers_own_drag_and_lift():
    body = {"shape": "circle", "centre": [0.05, 0.043], "diameter": 0.02}
    inflow = {"speed": 2.0, "low": 1.0, "high": 3.0, "acceleration": 50.0, "smoothing": 0.005}
    flow = {"size": [0.16, 0.09], "cells": [96, 54], "viscosity": 3e-4, "density": 1.2}
    tunnel, t, snapshots, forces = (
        Tunnel(flow | {"body": body, "inflow": inflow}),
        0.15 + np.arange(12) / 200,
        [],
        [],
    )
    for each in t:
        tunnel.advance(each)
        snapshots.append(tunnel.snapshot(pressure=True))
        forces.append(tunnel.force)
    space = waves.space_of(tunnel.grid, [Field(name, UNITS[name]) for name in "uvp"], np.array(snapshots))
    excerpt, sizes = waves.excerpt_of(space, t, np.eye(len(t)), 1.2 * 3e-4), np.abs(forces).max(0)
    assert (np.abs(excerpt.force() - forces) < 0.06 * sizes).all()
    assert (replace(excerpt, viscosity=0.0).force()[:, 0] < 0.9 * np.array(forces)[:, 0]).all()


def test_a_sensor_is_expected_to_read_the_flow_or_else_its_regression():
    model = SensorModel(np.tile([1.0, 2.0, 0.0], (3, 1)), np.full(3, 7.0), np.ones(3))
    u, speed, tap = Sensors(WAVE.quantities, model).expected(WAVE.coefficients).T
    at_b = waves.exact(0.5, 0.3, WAVE.t)
    assert u == pytest.approx(3.5, abs=0.004)
    assert speed == pytest.approx(np.hypot(at_b["u"], at_b["v"]), abs=0.004)
    assert tap == pytest.approx(8 + 2 * WAVE.coefficients[:, 1])


def test_the_likely_error_averages_to_the_bound_and_is_least_at_a_working_sensor():
    weights = WAVE.quantities.probe([0.1] * 3, 0.1).modes[:, :, 1].T  # three that read v there
    sensors = Sensors(WAVE.quantities, SensorModel(weights, np.zeros(3), np.array([0.01, 1.0, 1.0])))
    at_sensor = []
    for working in (True, False):
        left = sensors.likely_error(np.full(3, working)).covariance
        errors = replace(WAVE, error_covariance=left).fields("error")
        assert np.nanmean([errors["u"], errors["v"]]) == pytest.approx(WAVE.error[-1], rel=0.03)
        at_sensor.append(errors["v"][5, 9] / np.nanmean(errors["v"]))
    assert at_sensor[0] < 0.6 and at_sensor[1] == pytest.approx(1, abs=0.02)


@given(st.lists(st.floats(-1e6, 1e6, width=32) | st.just(np.nan), max_size=8))
def test_a_range_is_never_empty_and_takes_in_its_values(values):
    values = np.array(values)
    low, high = round_range(values)
    slack = 1e-9 * (high - low)
    assert low < high and not ((values < low - slack) | (values > high + slack)).any()
    assert np.less(*fitted_range(values))


def test_a_number_shows_the_digits_that_change():
    assert [number(101325.271, 0.5), number(3.14159), number(0.0), number(2.5e-7, 1.0)] == [
        "101325.3",
        "3.14",
        "0",
        "2.5e-07",
    ]
