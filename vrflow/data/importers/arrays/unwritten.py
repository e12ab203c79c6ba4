"""Snapshots for which a writer made room, and which it never wrote."""

import math

import numpy as np

from vrflow.data.importers.arrays.reading import BLOCK_VALUES
from vrflow.data.importers.containers import Array
from vrflow.fields import Bools


def written(array: Array, axis: int) -> Bools:
    """Along the axis of time. An array of zeros alone is a field that is zero."""
    count = array.shape[axis]
    known = array.stored(axis) if array.stored else np.ones(count, bool)
    # Only a chunk of its own shows that a snapshot of zeros is meant. Elsewhere, those at the end are not.
    if known.any() and not (array.stored and array.chunks and array.chunks[axis] == 1):
        known[_end_of_values(array, axis, int(np.flatnonzero(known)[-1]) + 1) :] = False
    return known if known.any() else ~known


def _end_of_values(array: Array, axis: int, end: int) -> int:
    # One value usually settles it, where a whole snapshot may lie all over the file.
    if array.read(tuple(end - 1 if a == axis else size // 2 for a, size in enumerate(array.shape))).any():
        return end
    span, most = 1, max(1, BLOCK_VALUES * array.shape[axis] // math.prod(array.shape))
    while end:
        start = max(0, end - span)
        piece = np.moveaxis(array.cut(axis, start, end).read((slice(None),) * len(array.shape)), axis, 0)
        if len(held := np.flatnonzero(piece.reshape(end - start, -1).any(1))):
            return start + int(held[-1]) + 1
        end, span = start, min(most, 8 * span)
    return 0
