"""From snapshots on disk to the coefficients and readings that the networks learn from."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import msgspec
import numpy as np
import torch
from torch import Tensor

from vrflow.codec.basis import Basis
from vrflow.fields import Field, Floats
from vrflow.progress import progress
from vrflow.training.prepare.splits import Segment, snapshots_in
from vrflow.training.prepare.textures import Textures, mean_squares

_GAP_ITERATIONS = 4

# A segment, rows of its run and their snapshots, to readings.
Probe = Callable[[Segment, slice, Floats], Floats]


@dataclass(frozen=True, eq=False)
class Series:
    """Snapshots in reduced form, one segment after another."""

    t: Tensor  # (n,) float64, on the CPU
    segment: Tensor  # (n,) which segment a row belongs to, on the CPU
    coefficients: Tensor  # (n, modes)
    truncation: Tensor  # (n,) the root-mean-square of what the basis leaves out, in texture units
    readings: Tensor  # (n, channels) in SI units, NaN where missing
    extremes: Tensor  # (2, fields) the lowest and highest texture values
    measured: Tensor  # (n,) false for a row that was estimated between snapshots, on the CPU

    def to(self, device: torch.device) -> "Series":
        moved = {key: getattr(self, key).to(device) for key in ("coefficients", "truncation", "readings")}
        return replace(self, **moved)

    def segments(self) -> list[slice]:
        ends = torch.unique_consecutive(self.segment, return_counts=True)[1].cumsum(0).tolist()
        return [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]


def reduce_segments(segments: list[Segment], fields: list[Field], basis: Basis, probe: Probe) -> Series:
    """On the CPU, where bricks take so little work that reading is the larger part."""
    textures = Textures(fields, basis.mask, torch.device("cpu"))
    # Results go into arrays made once. Small ones kept between the large temporaries would fragment the
    # heap, until it had grown to the size of the dataset.
    count, done, read = snapshots_in(segments), 0, 0
    coefficients, truncation = torch.empty(count, basis.shape[0]), torch.empty(count)
    extremes = torch.empty(2, count, len(textures.fields))
    readings = np.empty(0, np.float32)

    def probed(segment: Segment) -> Iterator[Floats]:
        nonlocal readings, read
        for rows, piece in segment.pieces():
            yield piece
            found = probe(segment, rows, piece)
            if not read:
                readings = np.empty((count, found.shape[1]), np.float32)
            readings[read : read + len(found)] = found
            read += len(found)

    with progress("Projecting the snapshots", count) as advance:
        for segment in segments:
            for texture in textures.batches(probed(segment)):
                if (squares := mean_squares(texture)).isnan().any():
                    texture = _fill_gaps(texture, basis)
                    squares = mean_squares(texture)
                rows, done = slice(done, done + len(texture)), done + len(texture)
                overlaps = basis.overlaps(texture.numpy().reshape(-1, *basis.shape[1:]))
                coefficients[rows] = found = torch.from_numpy(overlaps @ basis.inverse_gram)
                held = (found * torch.from_numpy(overlaps)).sum(1) / texture.shape[1]
                # Whatever is not in the basis is orthogonal to it, so the energies subtract.
                truncation[rows] = (squares - held).clamp(min=0).sqrt()
                by_field = texture.view(len(texture), len(textures.fields), -1)
                extremes[0, rows], extremes[1, rows] = by_field.amin(2), by_field.amax(2)
                advance(len(texture))
    return Series(
        torch.from_numpy(np.concatenate([segment.t for segment in segments])),
        torch.repeat_interleave(torch.tensor([len(segment.t) for segment in segments])),
        coefficients,
        truncation,
        torch.from_numpy(readings),
        torch.stack([extremes[0].amin(0), extremes[1].amax(0)]),
        torch.ones(count, dtype=torch.bool),
    )


def _fill_gaps(texture: Tensor, basis: Basis) -> Tensor:
    """Replace missing values by what the basis makes of the rest."""
    missing = texture.isnan()
    texture = torch.where(missing, texture.nanmean(0).nan_to_num(), texture)
    for _ in range(_GAP_ITERATIONS):
        fitted = basis.expand(basis.project(texture.numpy().reshape(-1, *basis.shape[1:])))
        texture = torch.where(missing, torch.from_numpy(fitted).flatten(1), texture)
    return texture


def with_ranges(fields: list[Field], series: Series) -> list[Field]:
    ranged = []
    for field, (low, high) in zip(fields, series.extremes.T.tolist(), strict=True):
        if high - low < 1e-6:  # a constant field still needs a range for the codec's bound
            low, high = low - 1, high + 1
        limits = {"low": field.offset + field.scale * low, "high": field.offset + field.scale * high}
        ranged.append(msgspec.structs.replace(field, **limits))
    return ranged
