"""Fitting a model to moved, added or removed sensors, on flows that it imagines."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from msgspec.structs import replace
from scipy.spatial.distance import cdist

from vrflow.adaptation.correction import Examples, filled, quantity_units
from vrflow.adaptation.ridge import DAMPINGS, Ridge
from vrflow.codec.basis import Basis
from vrflow.data.flow_space import FlowSpace
from vrflow.data.scene_file import ModelSpec
from vrflow.fields import SPEED, Bools, Floats, Layout, has_velocity, positions, velocity_of
from vrflow.models.adapted import ModalModel, Refitted

_NOISE = 0.02  # of a quantity's spread: the map must not lean on what real sensors cannot resolve
_MOST_PATTERNS, _NEIGHBOURS = 24, 10
_TOLERANCES = (0.0, 0.05, 0.1, 0.2, 0.4, np.inf)  # of a channel's spread, past which it is left out
_TRIED = 192  # windows


def matches(old: Layout, new: Layout) -> Floats:
    """(old, new): 1 where a new channel is the first to read what an old one did, at the same place."""
    slack = 1e-6 * np.abs([c.position for c in old]).max()
    kept = np.zeros((len(old), len(new)))
    for row, was in enumerate(old):
        for column, now in enumerate(new):
            same = was.quantity == now.quantity and math.dist(was.position, now.position) <= slack
            kept[row, column] = same and not (kept[row].any() or kept[:, column].any())
    return kept


def nearest(channels: Layout, others: Layout, count: int) -> np.ndarray:
    """(channels, count) indices into `others`."""
    distances = cdist(*([channel.position for channel in layout] for layout in (channels, others)))
    return distances.argsort(1, kind="stable")[:, :count]


def readable(spec: ModelSpec, layout: Layout) -> np.ndarray:
    """Which channels of `layout` the scene can tell the readings of."""
    names = [field.name for field in spec.fields]
    in_fields = [c.quantity in names or (c.quantity == SPEED and has_velocity(names)) for c in layout]
    return np.array(in_fields) | matches(spec.layout, layout).any(0)


@dataclass(frozen=True, eq=False)
class Refit:
    model: Refitted
    readings: Floats  # (n, channels) that the new sensors have in the imagined flows, NaN if that is unknown
    neighbours: np.ndarray  # (channels, a few) old channels near each new one
    with_old: Examples  # some of those flows, through the old sensors and through the new
    with_new: Examples

    @property
    def changes(self) -> Floats:
        """(n, modes) that the new sensors make to the estimates."""
        return (self.with_new.found.knots - self.with_old.found.knots)[:, 1].numpy()


def refit(inner: ModalModel, spec: ModelSpec, basis: Basis, layout: Layout, flows: Examples) -> Refit:
    kept, known, timing = matches(spec.layout, layout), readable(spec, layout), spec.timing
    states = flows.found.history.numpy()
    frames = _read(spec, basis, layout, states)
    frames = np.where(kept.any(0), flows.windows[:, timing.memory :].nan_to_num().numpy() @ kept, frames)
    readings, old = frames[:, -1], flows.windows[:, -1].double().numpy()
    centre, unit = quantity_units(layout, frames)
    scaled = np.nan_to_num((readings - centre) / unit)
    patterns = np.linalg.svd(scaled, full_matrices=False)[2][: np.clip(known.sum() // 3, 1, _MOST_PATTERNS)].T
    noisy = scaled + _NOISE * known * np.random.default_rng(0).standard_normal(scaled.shape)
    weight, bias, unexplained = _guesses(spec.layout, layout, old, noisy, kept.sum(1) == 0)
    is_kept, needs = kept.any(1), np.abs(weight) / (np.abs(weight).sum(0) + 1e-30)
    by_modes = Ridge(states[:, -1].astype(np.float64), constant=True)
    reading_weight, reading_bias = _linear_readings(spec, basis, layout, by_modes, readings)
    model = filled(
        Refitted(inner, timing, len(layout), patterns.shape[1]),
        centre=centre,
        unit=unit,
        leading=patterns[:, :1],
        patterns=patterns,
        weight=np.where(is_kept, kept.T * unit[:, None], weight),
        bias=np.where(is_kept, kept @ centre, bias),
        kept=kept,
        reading_weight=np.where(kept.any(0), inner.reading_weight.numpy() @ kept, reading_weight),
        reading_bias=np.where(kept.any(0), inner.reading_bias.numpy() @ kept, reading_bias),
    )
    rows = np.linspace(0, len(flows) - 1, _TRIED).astype(int)
    tried = flows[rows]
    windows = np.full((len(tried), len(timing.ages), len(layout)), np.nan)
    windows[:, timing.memory :] = frames[rows]
    if timing.memory:  # a mean of readings is carried over as a frame is, the other way round
        back = Ridge(old, constant=True).fit(np.nan_to_num(readings), 1e-7)
        windows[:, : timing.memory] = tried.windows[:, : timing.memory].numpy() @ back[0] + back[1]
    windows[..., ~known] = np.nan
    # The model was trained to do without a sensor, which may serve it better than a poor guess at one.
    candidates = {}
    for tolerance in _TOLERANCES:
        guessed = ~is_kept & (unexplained < tolerance)
        if (is_kept | guessed).any() and guessed.tobytes() not in candidates:
            chosen = np.where(is_kept, kept.T, needs * guessed)
            found = Examples.of(filled(model, needs=chosen), tried.t, windows).found
            miss = (found.knots - tried.found.knots).norm(dim=2)
            candidates[guessed.tobytes()] = float(miss[:, 1].mean()), chosen, found, miss
    _, chosen, found, miss = min(candidates.values(), key=lambda candidate: candidate[0])
    unnoticed = (miss - (found.errors - tried.found.errors)).mean(0) / found.knots[:, 1].norm(dim=1).mean()
    filled(model, needs=chosen, added_errors=torch.relu(unnoticed))
    return Refit(
        model, readings, nearest(layout, spec.layout, 2), tried, Examples.of(model, tried.t, windows)
    )


def _guesses(
    old: Layout, new: Layout, wanted: Floats, readings: Floats, gone: Bools
) -> tuple[Floats, Floats, Floats]:
    """The weight (new, old), bias and unexplained share of each old channel that is `gone`.

    Only its neighbours count, so that a new sensor that fails spoils few of the old ones.
    """
    weight, (bias, unexplained) = np.zeros((len(new), len(old))), np.zeros((2, len(old)))
    neighbours = nearest(old, new, _NEIGHBOURS)
    for index in np.flatnonzero(gone):
        near, target = neighbours[index], wanted[:, [index]]
        ridge = Ridge(readings[:, near], constant=True)
        miss, damping = ridge.best(target, DAMPINGS[2:6])
        weight[near, index], (bias[index],) = (part.ravel() for part in ridge.fit(target, damping))
        unexplained[index] = miss / (np.abs(target - target.mean()).mean() + 1e-30)
    return weight, bias, unexplained


def field_readings(spec: ModelSpec, basis: Basis, layout: Layout) -> tuple[Floats, Floats]:
    """The weight (modes, channels) and the bias of channels that read a field. Others get zeros."""
    space = FlowSpace.of(spec, basis)
    reads = np.array([[channel.quantity == name for name in space.names] for channel in layout])
    return (space.probe(*positions(layout, space.grid).T).modes * reads).sum(
        2, np.float64
    ), reads @ space.offsets


def _read(spec: ModelSpec, basis: Basis, layout: Layout, states: Floats) -> Floats:
    """(..., modes) to (..., channels), NaN for a channel that reads none of the fields."""

    def of(channels: Layout) -> Floats:
        weight, bias = field_readings(spec, basis, channels)
        return states @ weight + bias

    names, quantities = [field.name for field in spec.fields], np.array([c.quantity for c in layout])
    readings = np.where(np.isin(quantities, names), of(layout), np.nan)
    if has_velocity(names) and SPEED in quantities:
        parts = [
            of(tuple(replace(channel, quantity=name) for channel in layout))
            for name in velocity_of(spec.fields)
        ]
        readings = np.where(quantities == SPEED, np.linalg.norm(parts, axis=0), readings)
    return readings


def _linear_readings(
    spec: ModelSpec, basis: Basis, layout: Layout, by_modes: Ridge, readings: Floats
) -> tuple[Floats, Floats]:
    """A speed is not linear in the modes, so it is regressed on them, as it is in training."""
    weight, bias = field_readings(spec, basis, layout)
    if (speeds := np.array([channel.quantity == SPEED for channel in layout]) & ~np.isnan(readings[0])).any():
        weight[:, speeds], bias[speeds] = by_modes.fit(
            readings[:, speeds], by_modes.best(readings[:, speeds])[1]
        )
    return weight, bias
