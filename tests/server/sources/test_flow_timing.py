"""Two senders feed the shipped cylinder, and one stamps its readings late by a time that nothing reports."""

from functools import cache

import numpy as np
import pytest

from tests.server.simulated import Simulated
from vrflow.data.scene_file import load_scene
from vrflow.fields import Sampler
from vrflow.server.sources.sender_time import Dispatch
from vrflow.solvers.tunnel import Tunnel

STEP, ROWS = 0.001, 1700
ALTERNATE, DOWNSTREAM = np.arange(64) // 2 % 2 == 1, np.arange(64) >= 32


@cache
def gusts():
    scene = load_scene("cylinder")
    tunnel, rows = Tunnel(scene.settings["tunnel"], 3.3), []
    sample = Sampler(tunnel.grid, ["u", "v"], scene.model().layout)
    for t in STEP * np.arange(ROWS):
        tunnel.set_inflow(3.3 + 0.4 * np.sin(9 * t))
        tunnel.advance(0.15 + t)
        rows.append(sample(tunnel.snapshot()))
    return np.array(rows, np.float32)


def serve(late, second=ALTERNATE, readings=None, clocks=("", ""), origin=500.0):
    """How far the second's last readings are out of step, in seconds, and the status's words and levels."""
    readings, late = gusts() if readings is None else readings, round(late / STEP)
    own = np.where(second, np.nan, readings), np.where(second, readings, np.nan)
    with Simulated(scene="cylinder", source="live", device="cpu") as server:
        viewer, intake = server.connect("viewer"), server.service.intake
        for row in range(late, ROWS):
            wall = STEP * (row - late)
            while (server.ticks + 1) / server.rate < wall:
                server.tick()
            for key, (stamp, taken) in enumerate([(wall, row), (origin + wall, row - late)]):
                intake.take(key, np.array([stamp]), own[key][taken][None], wall, Dispatch(wall, clocks[key]))
        t, values = server.service.world.kept.readings(wall - 0.15)
        column = np.flatnonzero(second)[0]
        t, values = t[np.isfinite(values[:, column])], values[np.isfinite(values[:, column])]
        taken = [np.nanargmin(np.nansum((own[1] - each) ** 2, 1)) - late for each in values]
        shift = float(np.median(t - STEP * np.array(taken)))
        return shift, {condition.word: condition.level for condition in viewer.status.conditions}


@pytest.mark.parametrize(
    ("late", "second"), [(0.0, ALTERNATE), (0.008, ALTERNATE), (0.008, DOWNSTREAM), (0.055, ALTERNATE)]
)
def test_the_flow_brings_a_late_sender_into_step_even_from_whole_periods_away(late, second):
    shift, status = serve(late, second)
    assert abs(shift) < 5e-5
    assert status["Live"] == "good" and ("Timing assumed" in status) == bool(late)


def test_one_late_channel_does_not_sway_its_sender():
    readings = gusts().copy()
    readings[3:, 46] = readings[:-3, 46]
    assert abs(serve(0.0, readings=readings)[0]) < 5e-5


def test_senders_that_name_one_clock_are_never_shifted():
    assert serve(0.002, clocks=("daq", "daq"), origin=0.0)[0] == pytest.approx(0.002, abs=1e-9)


def test_senders_that_never_fit_one_flow_are_not_called_settled():
    readings = np.where(DOWNSTREAM, gusts()[2 * np.arange(ROWS) % ROWS], gusts())
    assert serve(0.0, DOWNSTREAM, readings)[1]["Timing unsure"] == "warning"


@pytest.mark.parametrize(
    ("wind", "noise", "second"), [(1, 0.002, ALTERNATE), (0, 0.005, DOWNSTREAM), (1, 0.05, DOWNSTREAM)]
)
def test_a_flow_that_does_not_move_shifts_nothing(wind, noise, second):
    readings = wind * gusts().mean(0) + np.random.default_rng(0).normal(0, noise, (ROWS, 64))
    assert serve(0.002, second, readings.astype(np.float32))[0] == pytest.approx(0.002, abs=1e-6)
