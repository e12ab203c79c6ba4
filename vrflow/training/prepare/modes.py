"""From snapshots on disk to a basis in bricks."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from vrflow.codec.bricks.coded import pack_bricks
from vrflow.codec.bricks.fitting import choose_tiling, fit_bricks
from vrflow.data.dataset import Dataset
from vrflow.errors import InputError
from vrflow.fields import Floats
from vrflow.models.pod import exact_pod, fit_pod, fits_at_once, projector
from vrflow.progress import progress
from vrflow.training.prepare.splits import Segment, snapshots_in, thinned
from vrflow.training.prepare.textures import Survey, Textures, mean_squares
from vrflow.training.recipe import Recipe

LARGEST_RANK = 255  # one more output carries the error, and GPUs like round sizes
_LEFT_OUT = 3e-4  # of the fluctuation: modes are added until no more than this is left
_COARSEST = 0.1  # of the fluctuation: more truncation than this allows no coarser bricks
_UNSEEN = 32  # snapshots
_PASS_SIZES = (1500, 6000, 30000)  # snapshots in each pass of the POD
_MOST_WHOLE = 1 << 18  # values in a snapshot; a larger grid is sampled
_SAMPLED_VALUES, _MOST_SAMPLED = 100_000, 3000  # of each snapshot; snapshots
_EVEN_SHARE = 0.25  # of the sample, which goes anywhere. The rest goes where the flow varies.
_SLAB_VALUES = 1 << 28
_BRICKS_SHARE = 0.5  # of the error that `rounding` allows, since the bricks' is smooth and adds up in places

Blocks = Callable[[int, int], Iterable[Tensor]]  # a count of snapshots and a seed, to flat textures


class _Modes(NamedTuple):
    modes: Tensor  # (modes, values)
    amplitudes: Floats
    allowed: float  # the root-mean-square error that storing them may add


def fit_basis(
    dataset: Dataset,
    segments: list[Segment],
    validation: list[Segment],
    textures: Textures,
    found: Survey,
    recipe: Recipe,
    affordable: int,
) -> bytes:
    """The POD basis. About `affordable` snapshots are read, but each pass has two for every mode."""
    mask, fill, most = dataset.grid.mask, textures(found.mean[None]), recipe.rank or LARGEST_RANK
    count = snapshots_in(segments)

    def blocks(size: int, seed: int) -> Iterator[Tensor]:
        return _filled(textures.batches(thinned(segments, size, seed)), fill)

    unseen = _filled(textures.batches(thinned(validation, _UNSEEN)), fill)
    if found.mean.size <= _MOST_WHOLE:
        sizes = [min(size, count) for size in _PASS_SIZES]
        if sum(sizes) > affordable:
            sizes = [min(size, max(2 * most, size * affordable // sum(sizes))) for size in sizes]
        modes, amplitudes, allowed = _decompose(dataset, blocks, sizes, count, unseen, fill, recipe)
        tiling = choose_tiling(mask.shape, len(found.fields), len(modes))
        slabs: Iterable[Floats] = [modes.cpu().numpy().reshape(len(modes), *found.mean.shape)]
    else:
        # How the modes move in time shows in a sample of the cells. One more pass then gives them everywhere.
        count = min(count, _MOST_SAMPLED, max(2 * most, affordable // 2))
        shares, amplitudes, allowed = _from_a_sample(
            dataset, blocks(count, 0), count + len(segments), unseen, fill, found, recipe
        )
        tiling = choose_tiling(mask.shape, len(found.fields), len(amplitudes))
        slabs = _in_slabs(segments, count, shares, found, mask, tiling.sides[0])
    return pack_bricks(fit_bricks(slabs, amplitudes, mask, tiling, allowed, 1e6 * recipe.basis_megabytes))


def _filled(textures: Iterable[Tensor], fill: Tensor) -> Iterator[Tensor]:
    for texture in textures:
        yield torch.where(texture.isnan(), fill, texture, out=texture) if texture.sum().isnan() else texture


def _decompose(
    dataset: Dataset,
    blocks: Blocks,
    sizes: list[int],
    count: int,
    unseen: Iterable[Tensor],
    mean: Tensor,
    recipe: Recipe,
) -> _Modes:
    """In passes of `sizes` snapshots, out of `count`. The `unseen` ones show how finely to store them."""
    most, energy, fluctuation = recipe.rank or LARGEST_RANK, 0.0, 0.0
    sizes = [count] if (exact := fits_at_once(count, most)) else sizes
    with progress("Finding the modes", sum(sizes)) as advance:

        def measured(size: int, seed: int) -> Iterator[Tensor]:
            nonlocal energy, fluctuation
            sums, seen = np.zeros(2), 0
            for texture in blocks(size, seed):
                sums += [float(mean_squares(texture).sum()), float(mean_squares(texture, mean).sum())]
                seen += len(texture)
                advance(len(texture))
                yield texture
            energy, fluctuation = sums / seen

        passes = list(map(measured, sizes, _PASS_SIZES))
        modes, amplitudes = exact_pod(passes[0], count, most) if exact else fit_pod(passes, most)
    if not fluctuation > 1e-12 * energy:
        raise InputError(f"{dataset.path}: the fields never change, so there is nothing to learn")
    energies = amplitudes.double().cpu().numpy() ** 2
    # Summed from the small end: the difference from the total would be lost in float32 rounding.
    beyond = max(energy - energies.sum(), 0) if len(energies) == most else 0
    left, enough = beyond + np.append(np.cumsum(energies[::-1])[::-1][1:], 0), _LEFT_OUT**2 * fluctuation
    kept = len(energies) if recipe.rank else min(len(energies), 1 + int((left > enough).sum()))
    # Modes can hold every snapshot of a short record, and still miss much of the next one.
    modes, project = modes[:kept], projector(modes[:kept])
    missed = torch.cat([mean_squares(batch - batch @ project @ modes) for batch in unseen]).median()
    truncation = min(max(left[kept - 1], float(missed), enough), _COARSEST**2 * fluctuation) ** 0.5
    return _Modes(modes, np.sqrt(energies[:kept]), _BRICKS_SHARE * recipe.rounding * truncation)


def _from_a_sample(
    dataset: Dataset,
    blocks: Iterable[Tensor],
    most: int,
    unseen: Iterable[Tensor],
    mean: Tensor,
    found: Survey,
    recipe: Recipe,
) -> tuple[Tensor, Floats, float]:
    """As `_decompose`, but each mode as its shares (snapshots, modes) of the up to `most` in `blocks`."""
    values, weights = (torch.from_numpy(each).to(mean.device) for each in _sample(found, dataset.grid.mask))
    held, done = mean.new_empty(most, len(values)), 0
    with progress("Sampling the snapshots", most) as advance:
        for block in blocks:
            torch.index_select(block, 1, values, out=held[done : done + len(block)]).mul_(weights)
            done += len(block)
            advance(len(block))
    held, mean = held[:done], mean[:, values] * weights
    unseen = (batch[:, values] * weights for batch in unseen)
    modes, amplitudes, allowed = _decompose(
        dataset, lambda *_: held.split(256), [done] * 3, done, unseen, mean, recipe
    )
    sizes = torch.tensor(amplitudes).to(held)
    return projector((held @ projector(modes) / sizes).T) / sizes, amplitudes, allowed


def _sample(found: Survey, mask: np.ndarray) -> tuple[np.ndarray, Floats]:
    """Indices into a flat texture, and weights with which their mean square is the whole texture's."""
    fluid, variance = np.broadcast_to(mask, found.mean.shape).ravel(), found.variance.ravel()
    shares = _EVEN_SHARE * fluid / fluid.sum() + (1 - _EVEN_SHARE) * variance / (variance.sum() + 1e-30)
    chances = np.minimum(_SAMPLED_VALUES * shares, 1)
    values = np.flatnonzero(np.random.default_rng(0).random(len(chances)) < chances)
    return values, np.sqrt(len(values) / len(chances) / chances[values]).astype(np.float32)


def _in_slabs(
    segments: list[Segment], count: int, shares: Tensor, found: Survey, mask: np.ndarray, side: int
) -> Iterator[Floats]:
    """The modes that take `shares` (snapshots, modes) of the thinned snapshots, whole bricks at a time."""
    layer = shares.shape[1] * side * found.mean[:, 0].size
    depth = side * max(1, _SLAB_VALUES // layer)
    with progress("Cutting the modes into bricks", math.ceil(len(mask) / depth) * len(shares)) as advance:
        for slab in (slice(start, start + depth) for start in range(0, len(mask), depth)):
            textures, mean = Textures(found.fields, mask[slab], shares.device), found.mean[:, slab]
            modes, done = shares.new_zeros(shares.shape[1], mean.size), 0
            for block in _filled(textures.batches(thinned(segments, count, 0, slab)), textures(mean[None])):
                modes.addmm_(shares[done : done + len(block)].T, block)
                done += len(block)
                advance(len(block))
            yield modes.cpu().numpy().reshape(len(modes), *mean.shape)
