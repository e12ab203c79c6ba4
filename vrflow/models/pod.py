"""Proper orthogonal decomposition of more snapshots than memory holds."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor

_OVERSAMPLING = 48
_ROWS_IN_CACHE = 4096
_NOISE_FLOOR = 1e-12  # energies below this share of the largest are float32 rounding


def fit_pod(passes: Sequence[Iterable[Tensor]], rank: int, seed: int = 0) -> tuple[Tensor, Tensor]:
    """Up to `rank` modes (rank, values) and their coefficients' root-mean-square amplitudes (rank,).

    Each pass yields the snapshots in blocks (n, values). Two or three passes are enough, and the early
    ones may thin the data out. The modes are orthogonal with a root-mean-square of 1. No mean is
    removed, so a mean flow is part of their span. Memory is O(rank * values).
    """
    subspace = None
    for blocks in passes:
        image, count = None, 0
        for block in blocks:
            if subspace is None:
                shape = (block.shape[1], min(rank + _OVERSAMPLING, block.shape[1]))
                subspace = torch.randn(shape, generator=torch.Generator().manual_seed(seed)).to(block)
            elif image is None:  # a random start is near enough to orthogonal as it is
                subspace = torch.linalg.qr(subspace).Q
            if image is None:
                image = torch.zeros_like(subspace)
                gram = subspace.new_zeros((subspace.shape[1],) * 2, dtype=torch.float64)
            projected = block @ subspace
            image.addmm_(block.T, projected)
            gram += projected.double().T @ projected.double()
            count += len(block)
        subspace = image
    if image is None:
        raise ValueError("POD needs at least one snapshot")
    # The image is the data applied to `projected`. Whitening that gains half an iteration for free.
    energies, directions = _principal(gram)
    return _leading_modes(image @ (directions / energies.sqrt()).float(), count, rank)


def fits_at_once(count: int, rank: int) -> bool:
    """Whether so many snapshots take no more memory than `fit_pod` would."""
    return count <= 3 * (rank + _OVERSAMPLING)


def exact_pod(blocks: Iterable[Tensor], count: int, rank: int) -> tuple[Tensor, Tensor]:
    """As `fit_pod`, from one pass over `count` snapshots that it holds at once."""
    held, filled = torch.empty(0), 0
    for block in blocks:
        held = held if filled else block.new_empty(count, block.shape[1])
        held[filled : filled + len(block)] = block
        filled += len(block)
    return _leading_modes(held[:filled].T, filled, rank)


def _leading_modes(image: Tensor, count: int, rank: int) -> tuple[Tensor, Tensor]:
    """`image` (values, n) holds `count` snapshots, or orthonormal mixes of them."""
    energies, directions = _principal(_gram(image))
    energies, directions = energies[:rank], directions[:, :rank]
    values = len(image)
    modes = (directions * (values / energies).sqrt()).float().T @ image.T
    return modes, (energies / (count * values)).sqrt().float()


def _gram(columns: Tensor) -> Tensor:
    gram = columns.new_zeros((columns.shape[1],) * 2, dtype=torch.float64)
    for part in map(Tensor.double, columns.split(_ROWS_IN_CACHE)):
        gram.addmm_(part.T, part)
    return gram


def _principal(gram: Tensor) -> tuple[Tensor, Tensor]:
    energies, directions = torch.linalg.eigh(gram)
    keep = energies > _NOISE_FLOOR * energies[-1]
    return energies[keep].flip(0), directions[:, keep].flip(1)


def projector(modes: Tensor) -> Tensor:
    """(values, rank): snapshots times this are their least-squares coefficients."""
    return modes.T @ torch.linalg.pinv(_gram(modes.T), hermitian=True, rtol=1e-13).to(modes)
