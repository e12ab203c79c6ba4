"""Snapshots in the units that a basis has, and the survey that finds those units."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from vrflow.data.dataset import Dataset
from vrflow.errors import InputError
from vrflow.fields import Field, Floats
from vrflow.training.prepare.splits import Segment, thinned

_BATCH_VALUES = 16 << 20
_SURVEY_SIZE, _SURVEY_VALUES = 400, 64 << 20


def known_mean(values: Tensor) -> Tensor:
    """`values.nanmean(0)`, which takes ten times as long where nothing is missing."""
    mean = values.mean(0)
    return values.nanmean(0) if mean.isnan().any() else mean


class Textures:
    """Turns snapshots into flat textures: each field offset and scaled, and zero outside the fluid."""

    def __init__(self, fields: list[Field], mask: np.ndarray, device: torch.device) -> None:
        self.fields = fields
        self._offset = torch.tensor([field.offset for field in fields], device=device)[:, None]
        self._scale = torch.tensor([field.scale for field in fields], device=device)[:, None]
        self._solid = torch.from_numpy(np.flatnonzero(~mask)).to(device)
        self.device = device
        self._batch = torch.empty(0, len(fields) * mask.size, device=device)

    def __call__(self, snapshots: Floats) -> Tensor:
        """(n, fields, *shape) to (n, values). Missing values stay NaN."""
        textures = (torch.from_numpy(snapshots).to(self.device).flatten(2) - self._offset).div_(self._scale)
        return textures.index_fill_(2, self._solid, 0).nan_to_num_(math.nan, math.nan, math.nan).flatten(1)

    def batches(self, pieces: Iterable[Floats]) -> Iterator[Tensor]:
        """The textures of `pieces`, joined for efficient matrix products. Each batch overwrites the last."""
        values, filled = self._batch.shape[1], 0
        if not len(self._batch):
            # On a large grid, a batch of few rows would leave the products waiting for memory.
            rows = max(_BATCH_VALUES // values, min(64, 3 * _BATCH_VALUES // values), 4)
            self._batch = self._batch.new_empty(rows, values)
        for piece in pieces:
            for part in self(piece).split(len(self._batch)):
                if filled + len(part) > len(self._batch):
                    yield self._batch[:filled]
                    filled = 0
                self._batch[filled : filled + len(part)] = part
                filled += len(part)
        if filled:
            yield self._batch[:filled]


def mean_squares(batch: Tensor, about: Tensor | None = None) -> Tensor:
    """(n,) float64. A few rows at a time, so that no temporary is large."""
    parts = batch.split(len(batch) if batch.is_cuda else max(1, (1 << 18) // batch.shape[1]))
    return torch.cat([(part if about is None else part - about).square().mean(1) for part in parts]).double()


class Survey(NamedTuple):
    fields: list[Field]
    mean: Floats  # (fields, *shape), which stands in for missing values
    variance: Floats  # the same shape, in texture units


def survey(dataset: Dataset, segments: list[Segment]) -> Survey:
    shape = (len(dataset.units), *dataset.grid.shape)
    count, total, squares = np.zeros((3, len(dataset.units), dataset.grid.mask.size))
    origin = None
    for block in thinned(segments, max(50, min(_SURVEY_SIZE, _SURVEY_VALUES // count.size))):
        block = block.reshape(len(block), *count.shape)
        valid = np.isfinite(block) & dataset.grid.mask.ravel()
        if origin is None:  # sums round a nearby value keep 101325 Pa from drowning its fluctuation
            origin = np.where(valid, block, 0).sum((0, 2), np.float64) / np.maximum(valid.sum((0, 2)), 1)
            origin = origin.astype(np.float32)[:, None]
        for shifted, known in zip(np.where(valid, block - origin, 0), valid, strict=True):
            count += known
            total += shifted
            squares += np.square(shifted, dtype=np.float64)
    assert origin is not None
    counts = count.sum(1)
    if not counts.all():
        raise InputError(
            f"{dataset.path}: the field {dataset.field_names[counts.argmin()]} has no finite value"
        )
    shift = total.sum(1) / counts
    means, variances = origin.ravel() + shift, np.maximum(squares.sum(1) / counts - shift**2, 0)
    moving = np.isin(dataset.field_names, dataset.velocity)
    scales = np.sqrt(variances)
    if moving.any():  # one scale and no offset, so that a vector keeps its direction and still air is zero
        scales[moving] = np.sqrt(np.mean((variances + means**2)[moving]))
    fields = [
        Field(name, units, 0.0 if is_velocity else float(np.float32(mean)), float(np.float32(scale)) or 1.0)
        for (name, units), is_velocity, mean, scale in zip(
            dataset.units.items(), moving, means, scales, strict=True
        )
    ]
    mean, squares = total / np.maximum(count, 1), squares / np.maximum(count, 1)
    variance = np.maximum(squares - mean**2, 0) / [[field.scale**2] for field in fields]
    return Survey(fields, *(each.astype(np.float32).reshape(shape) for each in (origin + mean, variance)))
