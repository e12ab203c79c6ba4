"""Seeded heating histories, and the droplet solver's answers to them."""

import itertools
import time
from collections.abc import Callable
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
import torch

from vrflow.codec.basis import Basis, decode_basis, encode_basis
from vrflow.data.dataset import SPLITS
from vrflow.fields import Field, Floats
from vrflow.models.pod import fit_pod, projector
from vrflow.progress import progress
from vrflow.solvers.droplet import Heating, History, simulate_droplet
from vrflow.solvers.droplet.cells import STEP
from vrflow.solvers.droplet.shapes import hemisphere

RADII = (0.8e-3, 2.5e-3)
CELLS = 32
STEPS, SLOW_STEPS = 160, 480
FIELDS = [
    Field("temperature", "K above melting", 0.0, 30.0, -20.0, 80.0),
    Field("liquid", "", 0.0, 1.0, 0.0, 1.0),
    Field("u", "m/s", 0.0, 1e-3, -2e-3, 2e-3),
    Field("v", "m/s", 0.0, 1e-3, -2e-3, 2e-3),
]
_SCALES = np.array([field.scale for field in FIELDS], np.float32)[:, None, None]
_SCREENING_CELLS = 6
_INTERRUPTION = 0.04  # of the drop, that freezes and melts again

Draw = Callable[[str, int], Heating]  # from a split and a run's number


def random_heating(split: str, index: int, *more_seeds: int, steps: int = STEPS) -> Heating:
    """Spells of spray, of lingering film, of dry warm skin and of cold, on a drop of random size.

    More `steps` carry the same history on.
    """
    rng = np.random.default_rng([SPLITS.index(split), index, *more_seeds])
    radius, cold = _log_uniform(rng, *RADII), rng.uniform(-20, -1)
    now = np.array([cold * rng.choice([1.0, rng.random()]), cold, 30.0])
    rows: list[np.ndarray] = []
    while len(rows) < steps:
        skin_lag = _log_uniform(rng, 0.5, 5)
        match rng.choice(["spray", "film", "dry", "cold"], p=[0.5, 0.2, 0.1, 0.2]):
            case "spray":
                spray = rng.uniform(15, 105)
                target = [spray * rng.uniform(-0.1, 0.9), spray, rng.uniform(600, 4000)]
            case "film":
                target = [rng.uniform(0, 30), rng.uniform(0, 40), _log_uniform(rng, 80, 1200)]
            case "dry":
                target = [rng.uniform(1, 50), cold, rng.uniform(20, 80)]
            case _:
                target, skin_lag = [cold * rng.random(), cold, _log_uniform(rng, 20, 1500)], skin_lag / 3
        pull = -np.expm1(-STEP / np.array([skin_lag, *_log_uniform(rng, 0.02, 0.8, 2)]))
        flicker = rng.uniform(0, 0.15) * np.array([0, 0.3, 1])
        for _ in range(round(_log_uniform(rng, 0.3, 6) / STEP)):
            now = now + pull * (target - now)
            rows.append(now * np.exp(flicker * rng.normal(size=3)))
    return Heating(radius, cold, *np.array(rows[:steps]).T)


def slow_heating(split: str, index: int) -> Heating:
    """Three spells of barely warm skin, under cold air or a lukewarm film."""
    rng = np.random.default_rng([SPLITS.index(split), index, 1])
    radius, cold = _log_uniform(rng, *RADII), rng.uniform(-12, -1)
    spells = [
        (_log_uniform(rng, 1.5, 20), cold, rng.uniform(15, 50))
        if rng.random() < 0.4
        else (_log_uniform(rng, 0.5, 12), _log_uniform(rng, 0.5, 12), _log_uniform(rng, 50, 1000))
        for _ in range(3)
    ]
    spell = np.searchsorted(np.sort(rng.integers(SLOW_STEPS, size=2)), np.arange(SLOW_STEPS))
    return Heating(radius, cold, *np.array(spells)[spell].T)


def interrupted_heating(split: str, index: int) -> Heating:
    """Random heating under which a drop partly freezes and melts again, which is hardest to predict."""
    for draw in itertools.count(2):
        heating = random_heating(split, index, draw)
        liquid = simulate_droplet(heating, STEP, _SCREENING_CELLS, until_melted=True).liquid
        refrozen = np.maximum.accumulate(liquid) - liquid
        melted_again = np.maximum.accumulate(liquid[::-1])[::-1] - liquid
        if np.minimum(refrozen, melted_again).max() > _INTERRUPTION:
            break
    return heating


def simulate_run(split: str, index: int, draw: Draw = random_heating) -> tuple[Heating, History]:
    """Most runs end once the drop has melted. One in six goes on, and may freeze again."""
    heating = draw(split, index)
    return heating, simulate_droplet(heating, STEP, CELLS, until_melted=index % 6 > 0)


def _log_uniform(rng: np.random.Generator, low: float, high: float, size: int | None = None) -> Any:
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


@dataclass(frozen=True, eq=False)
class ReducedRun:
    heating: Floats  # (steps, 5): radius, start, skin, spray, conductance
    outputs: Floats  # (steps, 2 + modes): liquid fraction, enthalpy, and coefficients over their amplitudes
    solver_seconds: float  # of CPU time


def fit_basis(runs: int, rank: int) -> tuple[Basis, Floats]:
    """The POD of the first training runs, mirrored to a whole section, and the amplitude of each mode."""
    snapshots = [simulate_run("train", index)[1].fields[::2] / _SCALES for index in range(runs)]
    blocks = [torch.from_numpy(np.concatenate(snapshots)).flatten(1)]
    modes, amplitudes = (part.numpy() for part in fit_pod([blocks] * 3, rank))
    mask = hemisphere(CELLS).inside[1:-1, 1:-1] > 0
    right = modes.reshape(rank, -1, CELLS, CELLS)
    left = right[..., ::-1] * np.array([-1 if field.name == "u" else 1 for field in FIELDS])[:, None, None]
    blob = encode_basis(
        np.concatenate([left, right], -1), 1e-3 / amplitudes, np.hstack([mask[:, ::-1], mask])
    )
    return decode_basis(blob), amplitudes


def reduced_runs(
    split: str, numbers: range, basis: Basis, amplitudes: Floats, draw: Draw = random_heating
) -> list[ReducedRun]:
    project = projector(torch.from_numpy(basis.modes[..., CELLS:]).flatten(1)).numpy() / amplitudes
    runs = []
    with progress(f"Melting the {split} droplets", len(numbers)) as advance:
        for index in numbers:
            started = time.process_time()
            heating, history = simulate_run(split, index, draw)
            seconds, steps = time.process_time() - started, len(history.liquid)
            rows = np.stack(np.broadcast_arrays(*astuple(heating)), 1)[:steps]
            coefficients = (history.fields / _SCALES).reshape(steps, -1) @ project
            outputs = np.column_stack([history.liquid, history.enthalpy, coefficients])
            runs.append(ReducedRun(rows.astype(np.float32), outputs.astype(np.float32), seconds))
            advance(1)
    return runs
