"""Reading an array snapshot by snapshot in bounded memory, whatever the order of its axes."""

import math
import tempfile
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path

import h5py
import numpy as np

from vrflow.data.importers.arrays.axes import AxisOrder
from vrflow.data.importers.containers import Array
from vrflow.fields import Floats

BLOCK_VALUES = 1 << 21
MAX_SLAB_VALUES = 1 << 24
_VALUES_IN_CACHE = 1 << 16


def snapshots(
    array: Array, order: AxisOrder, rows: int, scratch: Path, window: Mapping[str, slice]
) -> Iterator[Floats]:
    """Blocks of `rows` snapshots, float32: (rows, components, *space). `window` narrows the array's axes."""
    positions = [axis for axis, size in enumerate(array.shape) if size != 1]
    axis_of = dict(zip(order.letters, positions, strict=True))
    wanted = {a: range(array.shape[axis])[window.get(a, slice(None))] for a, axis in axis_of.items()}

    def read(**parts: slice) -> Floats:
        index: list[slice | int] = [0] * len(array.shape)
        for letter, axis in axis_of.items():
            part = wanted[letter][parts.get(letter, slice(None))]
            index[axis] = slice(part.start, part.stop)
        values = array.read(tuple(index), np.float32)
        return np.moveaxis(values, order.letters.index("t"), 0) if "t" in axis_of else values[None]

    count, sides = order.size("t", array), {a: len(part) for a, part in wanted.items() if a != "t"}
    grain = _grain(array, axis_of)
    if grain.get("t", 1) == 1 or math.prod(sides.values()) * grain["t"] <= MAX_SLAB_VALUES:
        # Whole chunks, so that none is decompressed twice.
        span = math.ceil(rows / grain.get("t", 1)) * grain.get("t", 1)
        pieces = (_arranged(read(t=slice(start, start + span)), order) for start in range(0, count, span))
        yield from _regrouped(pieces, rows)
        return
    # Time runs fastest in the file, so each block would read all of it. Turn it round on disk instead.
    spans, slowest_first = dict(sides), list(sides)[:: -1 if array.column_major else 1]
    for a in sorted(slowest_first, key=lambda a: grain[a] / sides[a] if array.chunks else 0):
        room = MAX_SLAB_VALUES * sides[a] // (count * math.prod(spans.values()))
        spans[a] = min(sides[a], max(1, room // grain[a]) * grain[a])
    tiles = product(*([slice(at, at + spans[a]) for at in range(0, sides[a], spans[a])] for a in sides))
    with tempfile.TemporaryFile(dir=scratch) as stream, h5py.File(stream, "w") as file:
        chunks = (min(rows, count), *spans.values())
        turned = file.create_dataset("values", (count, *sides.values()), np.float32, chunks=chunks)
        for tile in tiles:
            turned[:, *tile] = _contiguous(read(**dict(zip(sides, tile, strict=True))))
        for start in range(0, count, rows):
            yield _arranged(turned[start : start + rows], order)


def _grain(array: Array, axis_of: Mapping[str, int]) -> dict[str, int]:
    """The least that is worth reading along each axis."""
    if array.chunks:
        return {letter: array.chunks[axis] for letter, axis in axis_of.items()}
    slowest = [letter for letter in axis_of if letter != "c"][-1 if array.column_major else 0]
    return {a: array.shape[axis] if a in ("t", "c") and a != slowest else 1 for a, axis in axis_of.items()}


def _regrouped(pieces: Iterator[Floats], rows: int) -> Iterator[Floats]:
    rest = None
    for piece in pieces:
        piece = piece if rest is None else np.concatenate([rest, piece])
        whole = len(piece) // rows * rows
        yield from (piece[start : start + rows] for start in range(0, whole, rows))
        rest = piece[whole:] if whole < len(piece) else None
    if rest is not None:
        yield rest


def _arranged(block: Floats, order: AxisOrder) -> Floats:
    letters = "t" + order.letters.replace("t", "")
    if order.flat_shape:
        step = -1 if order.flat_order == "F" else 1
        block, letters = block.reshape(-1, *order.flat_shape[::step]), "t" + order.flat_letters[::step]
    if "c" not in letters:
        block, letters = block[..., None], letters + "c"
    return _contiguous(block.transpose([letters.index(letter) for letter in "tczyxs" if letter in letters]))


def _contiguous(values: Floats) -> Floats:
    """Copied in tiles that fit the processor's cache, which turns a volume round several times as fast."""
    if values.flags.c_contiguous:
        return values
    tiles = [(values, copy := np.empty(values.shape, values.dtype))]
    while tiles:
        source, target = tiles.pop()
        if source.size <= _VALUES_IN_CACHE:
            target[...] = source
        else:
            longest = int(np.argmax(source.shape))
            tiles += zip(*(np.array_split(each, 2, longest) for each in (source, target)), strict=True)
    return copy
