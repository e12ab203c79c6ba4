"""Fitting a `Corrected` model in closed form. Every choice is made by errors on examples left out."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from torch import Tensor, nn

from vrflow.adaptation.readings import Indices, bridged, cubic
from vrflow.adaptation.ridge import DAMPINGS, Ridge
from vrflow.data.scene_file import ModelSpec, Timing
from vrflow.fields import VELOCITY_QUANTITIES, Bools, Floats, Layout, has_velocity
from vrflow.models.adapted import Corrected, ModalModel, Outputs, StateCorrection, WindowCorrection
from vrflow.models.modal import SPEED_FLOOR

M = TypeVar("M", bound=nn.Module)
Map = tuple[float, Floats]  # a knot's share, and its weight (axes + 1, modes) with the bias last
Maps = dict[int, Map]

_MOST_ANCHORS = _MOST_AXES = 64
_MOST_DIRECTIONS = 48
_MOST_ORIGINS, _FEWEST_ORIGINS = 320, 12
_WIDTHS = (0.1, 0.3, 1.0)  # of a kernel's square, in mean squared distances between the snapshots' states
_KERNEL_DAMPINGS = DAMPINGS[:6]  # with less, the weights would magnify a GPU's rounding
_PACES = np.linspace(0.85, 1.05, 21)  # a quicker one would need the forecast far past its horizon
_MOST_PAIRS, _FEWEST_PAIRS = 48, 5
_SHARES = np.linspace(0, 1, 5)
_SKETCH = 24  # random directions of the outputs, along which a forecast's settings are compared
_RARITY_DAMPING, _RARITY_MARGIN = 1e-5, 2.0
_BATCH = 128


def filled(module: M, **buffers: ArrayLike) -> M:
    for name, values in buffers.items():
        module.get_buffer(name).copy_(torch.tensor(np.asarray(values).astype(np.float32)))
    return module


def quantity_units(layout: Layout, windows: Floats) -> tuple[Floats, Floats]:
    """Each channel's centre, which is 0 for a velocity, and its unit, from (n, rows, channels).

    A quantity has one unit, so that a channel in a quiet place does not have its noise magnified.
    """
    given = np.ma.masked_invalid(windows.astype(np.float64))
    kinds = np.array(["" if c.quantity in VELOCITY_QUANTITIES else c.quantity for c in layout])
    variances = given.var((0, 1)).filled(0) + (1e-4 * given.mean((0, 1)).filled(0)) ** 2 * (kinds == "")
    units = np.sqrt([variances[kinds == kind].mean() for kind in kinds])
    return np.where(kinds == "", 0, given.mean((0, 1)).filled(0)), np.where(units > 1e-20, units, 1)


@dataclass(frozen=True, eq=False)
class Examples:
    """Windows in order of time, with what the model before this adaptation makes of them."""

    t: Floats
    windows: Tensor
    found: Outputs

    @classmethod
    def of(cls, model: ModalModel, t: Floats, windows: Floats) -> "Examples":
        given = torch.from_numpy(windows.astype(np.float32))
        parts = [model.outputs(part, part.new_zeros(len(part), 1)) for part in given.split(_BATCH)]
        return cls(t, given, Outputs(*map(torch.cat, zip(*parts, strict=True))))

    def __getitem__(self, rows: np.ndarray) -> "Examples":
        return Examples(self.t[rows], self.windows[rows], Outputs(*(part[rows] for part in self.found)))

    def __len__(self) -> int:
        return len(self.t)

    def corrected(self, model: Corrected) -> Outputs:
        return model.correct(self.windows, torch.zeros(len(self), 1), self.found)


@dataclass(frozen=True, eq=False)
class CorrectionFitter:
    inner: ModalModel
    spec: ModelSpec
    reading_weight: Floats  # (modes, channels), with the new modes

    def fit(
        self, snapshots: Examples, truth: Floats, log: Examples, knots: Indices, origins: Bools | bool = True
    ) -> Corrected:
        """`truth` is (snapshots, modes). The forecast at `knots` is learned from the corrected `log`, and
        from its `origins` alone."""
        model = Corrected(self.inner, self.spec.timing, truth.shape[1], 1, 1, 1)
        filled(model, reading_weight=self.reading_weight, reading_bias=self.inner.reading_bias)
        filled(model, added_spread=np.sqrt(np.mean(truth[:, len(self.inner.reading_weight) :] ** 2, 0)))
        model.by_state, unseen = self._by_state(snapshots.found.knots[:, 1], truth)
        size = model.by_state.size(snapshots.found.knots[:, 1]).numpy()
        filled(
            model, sizes_seen=np.quantile(size, np.linspace(0, 1, len(model.sizes_seen)), method="nearest")
        )
        self._fit_readings(model, snapshots, truth)
        filled(model, retiming=self._retiming(model, snapshots.t, truth, log))
        windows = _completed(model, snapshots)
        model.by_window = self._axes(windows.numpy(), truth.shape[1])
        along = model.by_window.features(windows)[0].numpy()
        maps = {1: _mix(along, truth, unseen)}
        teachable = len(knots) and len(log) > _FEWEST_ORIGINS
        if teachable and (lessons := self._forecast_lessons(model, log, knots, origins, maps[1])):
            maps |= _blend(*lessons, knots)
        model.by_window = self._with_maps(model.by_window, maps, along.std(0))
        return model

    def _by_state(self, states: Tensor, truth: Floats) -> tuple[StateCorrection, Floats]:
        """Also what it makes of each snapshot when that is left out."""
        count = min(len(states), _MOST_ANCHORS)
        part = StateCorrection(
            states.shape[1], truth.shape[1], self.spec.timing.frames, len(self.spec.layout), count
        )
        typical, moving = float(states.norm(dim=1).mean()), has_velocity([f.name for f in self.spec.fields])
        filled(part, proportional=moving, least_size=typical * (SPEED_FLOOR if moving else 1) + 1e-12)
        size = part.size(states).double().numpy()
        places = states.numpy() / size
        targets = truth / size
        targets[:, : places.shape[1]] -= places
        distances = cdist(places, places, "sqeuclidean")
        anchors = _spread_out(distances, count)
        # Snapshots of a steady flow differ by noise alone, which is no measure of how far they reach.
        spread = max(float(distances.mean()), 1e-3)
        candidates = []
        for width in _WIDTHS:
            kernels = np.exp(-distances[:, anchors] / (width * spread))
            energies, mixes = np.linalg.eigh(kernels[anchors])
            whitening = mixes / np.sqrt(np.maximum(energies, 1e-9 * energies[-1]))
            ridge = Ridge(kernels @ whitening, constant=False)
            candidates.append((*ridge.best(targets, _KERNEL_DAMPINGS), width, ridge, whitening))
        _, damping, width, ridge, whitening = min(candidates, key=lambda candidate: candidate[0])
        centre, weight = places.mean(0), whitening @ ridge.fit(targets, damping)[0]
        filled(part, centre=centre, anchors=(places[anchors] - centre).T, weight=weight)
        return filled(part, sharpness=1 / (width * spread)), truth - size * ridge.misses(targets, damping)

    def _fit_readings(self, model: Corrected, examples: Examples, truth: Floats) -> None:
        """From the snapshots alone, so that the misfit between them still shows the flow's error."""
        part, frames = model.by_state, examples.windows[:, self.spec.timing.memory :]
        now = examples.found.knots[:, 1]
        size, kernels = part.size(now), part.kernels(now)
        ridge = Ridge((kernels / size).double().numpy(), constant=False)

        def fitted(misfit: Tensor) -> Floats:
            known = np.ma.masked_invalid((misfit / size).numpy())
            wanted = np.where(np.ma.getmaskarray(known), known.mean(0).filled(0), known.data)
            # Channel by channel, or the many that have only noise to fit would damp one that has a bias.
            best = np.argmin([np.square(ridge.misses(wanted, each)).sum(0) for each in _KERNEL_DAMPINGS], 0)
            return np.sum([ridge.fit(wanted * (best == n), d)[0] for n, d in enumerate(_KERNEL_DAMPINGS)], 0)

        filled(part, to_readings=fitted(frames[:, -1] - model.read(torch.from_numpy(truth).float(), kernels)))
        filled(part, to_frames=fitted((frames - _expected(model, examples)).flatten(1)))

    def _retiming(self, model: Corrected, t: Floats, truth: Floats, log: Examples) -> Floats:
        """(knots, knots), for the pace at which forecasts come nearest to the snapshots that follow them."""
        leads, pace = self.spec.timing.leads, 1.0
        ahead = t - log.t[:, None]
        pairs = np.argwhere((ahead > leads[-1] / 4) & (ahead <= leads[-1]))
        if len(pairs) >= _FEWEST_PAIRS:
            origins, later = pairs[:: -(-len(pairs) // _MOST_PAIRS)].T
            forecasts = model.by_state(log.found.knots[origins])[0].numpy()
            four, weights = cubic(leads, _PACES[:, None] * ahead[origins, later])
            found = np.einsum("pnf,pnfm->pnm", weights, forecasts[np.arange(len(later))[:, None], four])
            pace = _PACES[np.linalg.norm(found - truth[later], axis=2).mean(1).argmin()]
        four, weights = cubic(leads, np.where(leads > 0, pace * leads, leads))
        retiming = np.zeros((len(leads), len(leads)))
        np.put_along_axis(retiming, four, weights, 1)
        return retiming

    def _axes(self, windows: Floats, modes: int) -> WindowCorrection:
        """The directions along which the snapshots' windows differ, and how rare a step along each is."""
        timing, layout = self.spec.timing, self.spec.layout
        units, given = quantity_units(layout, windows)[1], np.ma.masked_invalid(windows.astype(np.float64))
        mean = given.mean(0)
        scale = np.where(np.ma.getmaskarray(mean), 0, 1 / units)
        left, sizes, right = np.linalg.svd(((given - mean) * scale).filled(0).reshape(len(given), -1), False)
        count, energies = min(len(sizes), len(given) - 1, _MOST_AXES), sizes**2
        floor = max(_RARITY_DAMPING * energies[0], energies[count:].max(initial=0), 1e-12)
        influence = left**2 @ (energies / (energies + floor)) + 1 / len(given)
        usual = _RARITY_MARGIN * np.quantile(influence / np.maximum(1 - influence, 1e-9), 0.95)
        return filled(
            WindowCorrection(timing, len(layout), modes, count, 1),
            mean=mean.filled(0).ravel(),
            scale=scale.ravel(),
            axes=right[:count].T,
            rarity=1 / (energies[:count, None] + floor) / usual,
            rarity_beside=1 / floor / usual,
        )

    def _with_maps(self, part: WindowCorrection, maps: Maps, spreads: Floats) -> WindowCorrection:
        """`spreads` (axes,) are those of the features, by which the outputs' main directions are found."""
        (_, axes), modes, timing = part.axes.shape, part.directions.shape[1], self.spec.timing
        shares, weights = np.zeros((len(part.share), 1)), np.zeros((axes + 1, len(part.share), modes))
        for knot, (share, weight) in maps.items():
            shares[knot], weights[:, knot] = share, weight
        used = (weights[:, list(maps)] * np.append(spreads, 1)[:, None, None]).reshape(-1, modes)
        directions = np.linalg.eigh(used.T @ used)[1].T[::-1][: min(len(used), _MOST_DIRECTIONS)]
        reduced = (weights @ directions.T).reshape(axes + 1, -1)
        whole = WindowCorrection(timing, len(self.spec.layout), modes, axes, len(directions))
        fitted = {"weight": reduced[:-1], "bias": reduced[-1], "directions": directions, "share": shares}
        return filled(whole, **(dict(part.named_buffers()) | fitted))

    def _forecast_lessons(
        self, model: Corrected, log: Examples, knots: Indices, allowed: Bools | bool, to_present: Map
    ) -> tuple[Floats, Floats, Floats] | None:
        """Of familiar windows: the features, what came later, and its forecast so far."""
        share, weight = to_present
        timing, size = self.spec.timing, model.by_state.size(log.found.knots[:, 1])
        along, familiar = model.by_window.features(_completed(model, log))
        familiar *= model.alike(model.strayed(size))
        later = log.t[:, None] + timing.leads
        steps = np.concatenate([[np.inf], np.diff(log.t), [np.inf]])[np.searchsorted(log.t, later)]
        covered = (bridged(log.t, later, timing) & (steps <= timing.horizon)).all(1)
        origins = np.flatnonzero(allowed & covered & (familiar.numpy()[:, 0] > 0.5))
        if len(origins) < _FEWEST_ORIGINS:
            return None
        origins = origins[:: -(-len(origins) // _MOST_ORIGINS)]
        reach = int(steps[origins].max() / timing.knot_spacing) + 4
        early = model.by_state(model.retiming[:reach] @ log.found.knots)[0]
        mapped = torch.from_numpy(along.numpy() @ weight[:-1] + weight[-1]).float()
        present = (early[:, 1] + familiar * (mapped - share * early[:, 1])).numpy()
        came = _between(log.t, present, early.numpy(), later[origins][:, knots], timing)
        so_far = model.by_state(model.retiming[knots] @ log.found.knots[origins])[0].numpy()
        return along.numpy()[origins], came, so_far


def _expected(model: Corrected, examples: Examples) -> Tensor:
    now = examples.found.knots[:, 1]
    alike = model.alike(model.strayed(model.by_state.size(now)))
    history, kernels = model.by_state(examples.found.history)
    return model.expected(history, kernels, alike * model.by_state.kernels(now))


def _completed(model: Corrected, examples: Examples) -> Tensor:
    """What the snapshots never showed stays NaN, so that it does not count when it is served."""
    unseen = examples.windows.isnan().all(0)
    return model.completed(examples.windows, _expected(model, examples)).masked_fill(unseen, torch.nan)


def _spread_out(distances: Floats, count: int) -> list[int]:
    """Each is the farthest from those before it."""
    chosen, nearest = [0], distances[0].copy()
    while len(chosen) < count:
        nearest[chosen] = -1
        chosen.append(int(nearest.argmax()))
        nearest = np.minimum(nearest, distances[chosen[-1]])
    return chosen


def _between(t: Floats, present: Floats, early: Floats, times: Floats, timing: Timing) -> Floats:
    """The flow at `times` between estimates, which may be too far apart for a cubic.

    It is the forecast of the estimate before, whose first knots are `early`, bent to meet both neighbours.
    """
    leads = timing.leads[: early.shape[1]]

    def forecast(rows: Indices, ahead: Floats) -> Floats:
        four, weights = cubic(leads, ahead.clip(0, leads[-1]))
        return np.einsum("...f,...fm->...m", weights, early[rows[..., None], four])

    rows = (np.searchsorted(t, times) - 1).clip(0, len(t) - 2)
    start, end = present - early[:, 1], present[1:] - forecast(np.arange(len(t) - 1), np.diff(t))
    share = ((times - t[rows]) / np.diff(t)[rows]).astype(np.float32)[..., None]
    return forecast(rows, times - t[rows]) + (1 - share) * start[rows] + share * end[rows]


def _mix(features: Floats, truth: Floats, unseen: Floats) -> Map:
    """The present as a weighted mean of the correction by state and of plain regression, which err apart.

    `unseen` is what the first makes of each snapshot without it. A regression on that, as in `_blend`, would
    learn misses that the whole fit no longer has.
    """
    ridge = Ridge(features.astype(np.float64), constant=True)
    damping = ridge.best(truth, DAMPINGS[1:])[1]
    by_state, by_window = truth - unseen, ridge.misses(truth, damping)
    losses = [np.linalg.norm(by_state + s * (by_window - by_state), axis=1).mean() for s in _SHARES]
    share = float(_SHARES[np.argmin(losses)])
    return share, share * np.vstack(ridge.fit(truth, damping))


def _blend(features: Floats, wanted: Floats, so_far: Floats, knots: Indices) -> Maps:
    """For each knot, how much of `so_far` (n, knots, modes) to drop, and the regression of what is then left.

    Dropping all of it gives plain regression, and dropping none with infinite damping leaves it as it is.
    """
    ridge, both = Ridge(features.astype(np.float64), constant=True), np.stack([wanted - so_far, so_far], 1)
    if len(knots) > 1:
        both = both @ np.random.default_rng(0).standard_normal((both.shape[-1], _SKETCH), np.float32)
    losses = np.empty((len(DAMPINGS), len(_SHARES), len(knots)))
    for loss, damping in zip(losses, DAMPINGS, strict=True):
        misses = ridge.misses(both.reshape(len(both), -1), damping).reshape(both.shape)
        loss[:] = [np.linalg.norm(misses[:, 0] + share * misses[:, 1], axis=-1).mean(0) for share in _SHARES]
    maps = {}
    for index, knot in enumerate(knots.tolist()):
        row, column = divmod(int(losses[..., index].argmin()), len(_SHARES))
        share = float(_SHARES[column])
        maps[knot] = (
            share,
            np.vstack(ridge.fit(wanted[:, index] - (1 - share) * so_far[:, index], DAMPINGS[row])),
        )
    return maps
