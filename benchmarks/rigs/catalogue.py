"""The rigs. Each has runs to train on, one to tune on, and one that is held out.

Anything may be chosen by the tuning runs. Nothing may be chosen by the held-out ones, and the seeds, speeds
and places here are fixed so that they stay the same.
"""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np

from benchmarks.rigs import flows, openfoam
from benchmarks.rigs.flows import CYLINDER, ELLIPSE, Run, kept, probes, solve
from vrflow.config import find_config
from vrflow.data.scene_file import load_scene
from vrflow.fields import Grid, Layout
from vrflow.solvers.plan import load_simulation, plan_runs
from vrflow.solvers.tunnel import Tunnel

_LEAD_IN = 200  # readings before the first snapshot that is scored


@dataclass(frozen=True, eq=False)
class Rig:
    grid: Grid
    layout: Layout
    training: Callable[[], Iterable[Run]]
    tuning: Run
    held_out: Callable[[], Run]
    flow: str  # rigs with the same name here have the same training runs
    shipped: bool = False  # the shipped cylinder serves it, with no training
    logged: bool = False  # it trains on its logs, and not on samples of its fields
    noise: float = 0.0  # m/s, which its training runs lack. The peers are told of it, and vrflow is not.
    whole: Callable[[bool], Run] | None = (
        None  # the tuning or held-out run with every snapshot, if that has more
    )


def _scored(run, stride=3):
    return run.part(_LEAD_IN / len(run.t), 1, _LEAD_IN).thinned(stride)


def _noisy(run, noise, seed):
    return run.read_as(run.readings + noise * np.random.default_rng(seed).standard_normal(run.readings.shape))


# The shipped cylinder, on rigs that differ from its simulation.


def _cylinder_training(layout):
    for plan in plan_runs(load_simulation(find_config("cylinder"))):
        if plan.split == "train" and not plan.rig:
            yield solve(CYLINDER, plan.speeds, layout, settle=flows.STEP)


def _cylinder(folder, name="same", changes=None, speeds=(3.3, 3.9), misread=None):
    layout, grid = load_scene("cylinder").model().layout, Tunnel(CYLINDER).grid

    def run(speed):
        make = partial(solve, CYLINDER | (changes or {}), np.full(800, speed), layout, grid=grid)
        made = kept(folder / f"cylinder-{name}-{speed}.npz", lambda: _scored(make()))
        return made.read_as(misread(made.readings.copy(), speed)) if misread else made

    training = partial(_cylinder_training, layout)
    return Rig(grid, layout, training, run(speeds[0]), partial(run, speeds[1]), "cylinder", shipped=True)


def _body(**changes):
    return {"body": CYLINDER["body"] | changes}


def _openfoam(folder):
    layout, grid = load_scene("cylinder").model().layout, Tunnel(CYLINDER).grid

    def run(speed):
        return kept(
            folder / f"openfoam-{speed}.npz",
            lambda: flows.sampled(grid, *openfoam.solve(grid, speed, 0.2, 0.6), layout),
        )

    training = partial(_cylinder_training, layout)
    return Rig(
        grid,
        layout,
        training,
        _scored(run(3.3), 1),
        lambda: _scored(run(3.7), 1),
        "cylinder",
        shipped=True,
        whole=lambda held_out: run(3.7 if held_out else 3.3),
    )


_IN_THE_WAKE = [32, 33, 46, 47]  # the channels of two sensors


def _gain(readings, speed):
    readings[:, _IN_THE_WAKE[0]] *= 1.1
    return readings


def _drift(readings, speed):
    readings[:, _IN_THE_WAKE[0]] += np.linspace(0, 0.15 * speed, len(readings))
    return readings


def _late(readings, speed):
    rows, tenth = np.arange(len(readings)), 0.1 * 0.02 / (0.23 * speed) / flows.STEP  # of a period
    for channel in _IN_THE_WAKE:
        readings[:, channel] = np.interp(rows - tenth, rows, readings[:, channel])
    return readings


def _only(sensors, readings, speed):
    return np.where(np.isin(np.arange(readings.shape[1]), _IN_THE_WAKE[: 2 * sensors]), readings, np.nan)


# Scenes that are trained with the defaults.

_TWO_PROBES = probes([(0.11, 0.08), (0.15, 0.058)])
_MANY_PROBES = probes(np.random.default_rng(0).uniform((0.085, 0.02), (0.23, 0.12), (32, 2)))
_WALL_TAPS = probes([(0.10, 0.003), (0.13, 0.137), (0.17, 0.003)], "p")


def _ellipse(folder, layout, noise=0.0):
    grid = Tunnel(ELLIPSE).grid

    def run(speed, count=600):
        made = kept(folder / f"ellipse-{speed:g}.npz", partial(solve, ELLIPSE, np.full(count, speed), layout))
        return flows.sampled(grid, made.t, made.fields, layout)

    def scored(speed, seed):
        return _noisy(_scored(run(speed, 1100)), noise, seed)

    def training():
        return map(run, np.linspace(2, 4.5, 11))

    name = f"ellipse-{len(layout) // 2}"
    return Rig(grid, layout, training, scored(2.87, 1), partial(scored, 3.37, 2), name, noise=noise)


def _slow_piv(folder, taps):
    """400 snapshots, nearly a period apart, with fast taps whose noise is 2% of their spread."""

    def run(seed, count, stride):
        winds = flows.wandering(3.3, 0.05, count, seed)
        made = kept(folder / f"piv-{seed}.npz", partial(solve, ELLIPSE, winds, _WALL_TAPS, stride))
        noisy = _noisy(made, 0.02 * made.readings.std(0), seed)
        return noisy.read_as(noisy.readings[:, :taps])

    return Rig(
        Tunnel(ELLIPSE).grid,
        _WALL_TAPS[:taps],
        lambda: [run(0, 9200, 23)],
        _scored(run(1, 3000, 3), 2),
        lambda: _scored(run(2, 3000, 3), 2),
        f"piv-{taps}",
        logged=True,
    )


@cache
def _published(load):
    return load(Path(os.environ["VRFLOW_DATA"]))


def _theirs(folder, load, sensors, box, share=0.0):
    """One run: 55% trains, 15% tunes and 30% is held out. Sensors are at random cells of `box`."""
    grid, t, fields = _published(load)
    inside = np.zeros(grid.shape, bool)
    inside[box] = True
    cells = np.random.default_rng(0).permutation(np.argwhere(inside & grid.mask))[:sensors]
    layout = probes([(grid.x[column], grid.y[row]) for row, column in cells])
    whole = flows.sampled(grid, t, fields, layout)
    noise = share * float(whole.readings[: len(t) // 2].std(0).mean())
    noisy = _noisy(whole, noise, 0)
    tuning, held_out = noisy.part(0.55, 0.7, _LEAD_IN), partial(noisy.part, 0.7, 1, _LEAD_IN)
    return Rig(grid, layout, lambda: [whole.part(0, 0.55)], tuning, held_out, load.__name__, noise=noise)


RIGS = {
    "own-solver": _cylinder,
    "openfoam": _openfoam,
    "finer-grid": partial(_cylinder, name="finer", changes={"cells": [360, 210]}),
    "larger-body": partial(_cylinder, name="larger", changes=_body(diameter=0.022)),
    "off-centre": partial(_cylinder, name="moved", changes=_body(centre=[0.07, 0.072])),
    "half-viscosity": partial(_cylinder, name="thinner", changes={"viscosity": 5e-5}),
    "over-speed": partial(_cylinder, speeds=(6.8, 7.2)),
    "wrong-gain": partial(_cylinder, misread=_gain),
    "drift": partial(_cylinder, misread=_drift),
    "late-probes": partial(_cylinder, misread=_late),
    "two-left-on": partial(_cylinder, misread=partial(_only, 2)),
    "one-left-on": partial(_cylinder, misread=partial(_only, 1)),
    "ellipse-32": partial(_ellipse, layout=_MANY_PROBES),
    "two-probes": partial(_ellipse, layout=_TWO_PROBES),
    "two-noisy": partial(_ellipse, layout=_TWO_PROBES, noise=0.15),
    "two-very-noisy": partial(_ellipse, layout=_TWO_PROBES, noise=0.5),
    "slow-piv": partial(_slow_piv, taps=3),
    "slow-piv-one-tap": partial(_slow_piv, taps=1),
    "nek5000": partial(_theirs, load=flows.load_nek, sensors=3, box=np.s_[35:62, 50:150], share=0.1),
    "jet": partial(_theirs, load=flows.load_jet, sensors=16, box=np.s_[2:-2, 2:-2]),
    "fluent": partial(_theirs, load=flows.load_fluent, sensors=4, box=np.s_[:, :]),
}
PUBLISHED = ("nek5000", "jet", "fluent")  # these need VRFLOW_DATA
