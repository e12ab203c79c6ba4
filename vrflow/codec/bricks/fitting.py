"""Finding each brick's local modes, and how many of them it keeps."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from vrflow.codec.bricks.coded import MAX_LEVEL, CodedBricks, values_of
from vrflow.codec.bricks.tiling import Tiling
from vrflow.codec.integers import Ints
from vrflow.codec.texture import Singles
from vrflow.fields import Bools, Floats

GROUP = 4  # rows come in fours, as the channels of a GPU's texel do
MOST_BYTES = 256 << 20

_FEWEST_VALUES = 96  # in a brick
_VALUES_AT_ONCE = 1 << 21
_KEPT_AT_FIRST = 1 / 64  # of the allowed energy: a group with less is never wanted
_ROUNDING = 0.25  # the energy that rounding adds, as a share of what the dropped rows had
_COARSEST_MIX = 3  # a level. Any coarser, and a faint mode would lose its shape.
_NOISE_FLOOR = 1e-13  # of a brick's largest energy


def choose_tiling(shape: tuple[int, ...], fields: int, modes: int) -> Tiling:
    """A basis is smallest where a row of the mix is about as long as a local mode."""
    side = max(4, 2 * round((max(modes, _FEWEST_VALUES) / fields) ** (1 / len(shape)) / 2))
    return Tiling(shape, tuple(min(side, cells) for cells in shape))


@dataclass(eq=False)
class _Brick:
    """Its modes, weighted by their amplitudes, are about `mix.T @ local`."""

    local: Singles  # (rows, values), each with a root-mean-square of 1
    mix: Singles  # (rows, modes)
    energies: Floats  # (groups,) of every group, kept or not
    first: Singles  # (values,) the flow's first mode, exactly

    def keep(self, least: float) -> None:
        # A brick's last row is added later, so its first group has one fewer here.
        rows = GROUP * max(1, int((self.energies > least).sum())) - 1
        if rows < len(self.local):
            self.local, self.mix = self.local[:rows].copy(), self.mix[:rows].copy()


def fit_bricks(
    slabs: Iterable[Floats],
    amplitudes: Floats,
    mask: Bools,
    tiling: Tiling,
    tolerance: float,
    most_bytes: float = MOST_BYTES,
) -> CodedBricks:
    """Bricks that miss a flow by a root-mean-square of about `tolerance`, or by more to fit `most_bytes`.

    `slabs` hold the modes (modes, fields, *shape), cut across the grid's first axis between whole bricks.
    `amplitudes` (modes,) are the root-mean-squares of their coefficients. The bytes are those of half floats.
    """
    bricks: list[_Brick] = []
    allowed = tolerance**2 * mask.size / tiling.cells  # the sum of the bricks' mean squares
    least, done = _KEPT_AT_FIRST * allowed / tiling.bricks, 0
    weights = np.maximum(amplitudes, 1e-7 * amplitudes.max()).astype(np.float32)
    padded = GROUP * math.ceil(len(weights) / GROUP)
    for slab in slabs:
        most_groups = most_bytes / (2 * GROUP * (slab.shape[1] * tiling.cells + padded))
        for start in range(0, slab.shape[2], tiling.sides[0]):
            layer = slab[:, :, start : start + tiling.sides[0]]
            layer, done = layer * mask[done : done + layer.shape[2]], done + layer.shape[2]
            cut = Tiling(layer.shape[2:], tiling.sides).cut(layer.astype(np.float32, copy=False))
            for part in np.array_split(cut, min(len(cut), math.ceil(cut.size / _VALUES_AT_ONCE))):
                bricks += _decompose(part, weights, least)
            # Bricks only ever lose rows, so that a flow of any roughness stays within the memory.
            if sum(len(brick.local) for brick in bricks) > 1.5 * GROUP * max(most_groups, len(bricks)):
                least = _trim(bricks, least, 0.0, most_groups)
    least = _trim(bricks, least, allowed / (1 + _ROUNDING), most_groups)
    left = sum(float(brick.energies[1:][brick.energies[1:] <= least].sum()) for brick in bricks)
    rows = max(1, sum(len(brick.local) for brick in bricks))
    each = _ROUNDING * max(left, allowed / (1 + _ROUNDING)) / (2 * rows)
    return _quantise(bricks, weights, mask, tiling, math.sqrt(each))


def _decompose(modes: Singles, weights: Singles, least: float) -> list[_Brick]:
    """(bricks, modes, values), each by the smaller of its two Gram matrices."""
    weighted = modes.astype(np.float64) * (weights[:, None] / math.sqrt(modes.shape[2]))
    wide = modes.shape[1] < modes.shape[2]
    all_energies, all_vectors = np.linalg.eigh(weighted @ weighted.mT if wide else weighted.mT @ weighted)
    bricks = []
    for own, energies, vectors, plain in zip(weighted, all_energies, all_vectors, modes, strict=True):
        energies = energies[energies > _NOISE_FLOOR * energies[-1] + 1e-60][::-1]
        groups = np.bincount((np.arange(len(energies)) + 1) // GROUP, energies).astype(np.float64)
        rows = min(len(energies), GROUP * max(1, int((groups > least).sum())) - 1)
        local = vectors[:, ::-1][:, :rows].T
        local = (local / np.sqrt(energies[:rows, None])) @ own if wide else local
        local, mix = (each.astype(np.float32) for each in (local * math.sqrt(own.shape[1]), local @ own.T))
        bricks.append(_Brick(local, mix, groups, plain[0].copy()))
    return bricks


def _trim(bricks: list[_Brick], least: float, allowed: float, most_groups: float) -> float:
    """Drop the weakest groups of all bricks, and give the energy up to which they went."""
    energies = np.sort(np.concatenate([brick.energies[1:] for brick in bricks]))
    unneeded = int(np.searchsorted(np.cumsum(energies), allowed))
    dropped = min(max(unneeded, math.ceil(len(energies) + len(bricks) - most_groups)), len(energies))
    least = max(least, float(energies[dropped - 1]) if dropped else 0.0)
    for brick in bricks:
        brick.keep(least)
    return least


def _levels(steps: Floats, coarsest: int = 0) -> Ints:
    return np.clip(np.rint(-np.log2(steps)), coarsest, MAX_LEVEL).astype(np.int32)


def _rounded(values: Floats, levels: Ints) -> tuple[Ints, Singles]:
    """The integers, and the half floats that they stand for."""
    integers = np.rint(np.clip(np.ldexp(values, levels), -(2.0**30), 2.0**30)).astype(np.int32)
    return integers, values_of(integers, levels)


def _quantise(
    bricks: list[_Brick], weights: Singles, mask: Bools, tiling: Tiling, error: float
) -> CodedBricks:
    """Rounding a row, or its part of the mix, adds a root-mean-square of about `error` to the flow."""
    step = error * math.sqrt(12)
    mode_levels = _levels(step / math.sqrt(len(weights)) / weights, _COARSEST_MIX)
    rows: list[tuple[Ints, Ints, Ints]] = []
    for brick in bricks:
        if not len(brick.local):
            rows.append((brick.local.astype(np.int32), mode_levels[:0], brick.mix.astype(np.int32)))
            continue
        levels = _levels(step / np.linalg.norm(brick.mix, axis=1), 1).clip(max=12)
        local, shown = _rounded(brick.local, levels[:, None])
        # Fitted to the rounded rows, the mix makes up for some of their rounding.
        overlaps = (shown @ shown.T).astype(np.float64) + 1e-6 * np.eye(len(shown))
        wanted = np.linalg.solve(overlaps, shown @ brick.local.T) @ (brick.mix / weights)
        mix, mixed = _rounded(wanted, mode_levels)
        # The first mode is the mean flow, whose rounding would show as seams. One more row carries that.
        lost = brick.first - mixed[:, 0] @ shown
        size = np.sqrt(np.mean(lost**2, keepdims=True)) * (np.arange(len(weights)) == 0)
        last_mix, held = _rounded(size, mode_levels)
        last_level = _levels(step / np.maximum(held[:1] * weights[0], 1e-30), 1).clip(max=12)
        last = _rounded(lost / (held[0] or np.inf), last_level)[0]
        rows.append((np.vstack([local, last]), np.append(levels, last_level), np.vstack([mix, last_mix])))
    local, levels, mix = map(np.concatenate, zip(*rows, strict=True))
    ranks = np.array([len(row[0]) for row in rows], np.int32)
    return CodedBricks(tiling, mask, ranks, local, levels, mix, mode_levels)
