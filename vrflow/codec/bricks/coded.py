"""A basis in bricks as integers, and those as bytes. docs/encodings.md has the format."""

import math
import struct
from dataclasses import dataclass

import numpy as np

from vrflow.codec.bricks.tiling import Tiling
from vrflow.codec.integers import Ints, pack, pack_nonzero, unpack, unpack_sparse, unzigzag, zigzag
from vrflow.codec.texture import Singles, most_values, to_half
from vrflow.errors import InputError, ProtocolError
from vrflow.fields import Bools

MAGIC = b"VRB1"
MAX_LEVEL = 24  # 2^-24 is the smallest half float

_HEADER = struct.Struct("<4s8HI")
_LENGTH = struct.Struct("<I")
_SMOOTH_TRIED = 200  # rows of each level


@dataclass(frozen=True, eq=False)
class CodedBricks:
    """A row is one brick's local mode. Rows go brick after brick, and a value is `integer * 2^-level`."""

    tiling: Tiling
    mask: Bools
    ranks: Ints  # (bricks,) how many rows each has
    local: Ints  # (rows, fields * cells)
    row_levels: Ints  # (rows,) of `local`
    mix: Ints  # (rows, modes): how much of the row each of the flow's modes holds
    mode_levels: Ints  # (modes,) of `mix`

    @property
    def fields(self) -> int:
        return self.local.shape[1] // self.tiling.cells


def values_of(integers: Ints, levels: Ints) -> Singles:
    values = integers.astype(np.float32)
    values *= np.ldexp(np.float32(1), -levels)
    return to_half(values)


def joined(first: CodedBricks, second: CodedBricks) -> CodedBricks:
    """The modes of both, unchanged. They share a tiling."""
    mix = np.zeros(np.add(first.mix.shape, second.mix.shape), np.int32)
    rows, modes = first.mix.shape
    mix[:rows, :modes], mix[rows:, modes:] = first.mix, second.mix
    owners = [np.repeat(np.arange(first.tiling.bricks), each.ranks) for each in (first, second)]
    order = np.concatenate(owners).argsort(kind="stable")
    return CodedBricks(
        first.tiling,
        first.mask,
        first.ranks + second.ranks,
        np.concatenate([first.local, second.local])[order],
        np.concatenate([first.row_levels, second.row_levels])[order],
        mix[order],
        np.concatenate([first.mode_levels, second.mode_levels]),
    )


def pack_bricks(coded: CodedBricks) -> bytes:
    tiling, (rows, modes) = coded.tiling, coded.mix.shape
    if max(modes, *tiling.shape) > 0xFFFF:
        raise InputError(f"a grid of shape {tiling.shape} is past the limit of 65535 along an axis")
    # Rows of one level have integers of one size, so side by side they share a Huffman table well.
    order = _by_level(coded.row_levels)
    local = coded.local[order].reshape(rows, coded.fields, *tiling.sides)
    smooth = _count_smooth(local, coded.row_levels[order])
    local[:smooth] = _differences(local[:smooth])
    counts = np.concatenate([coded.ranks, coded.mode_levels]), coded.row_levels
    lists = [pack(each.astype(np.uint32)) for each in counts]
    lists += [pack(zigzag(each).ravel(), memory=6) for each in (local, coded.mix[order].T)]
    sizes = [*_three(tiling.shape), *_three(tiling.sides)]
    blob = b"".join(
        [
            _HEADER.pack(MAGIC, modes, coded.fields, *sizes, smooth),
            pack_nonzero((~coded.mask).astype(np.int32)),
            *(_LENGTH.pack(len(each)) + each for each in lists),
        ]
    )
    if (size := _size(tiling, coded.fields, rows, modes)) > most_values(blob):
        raise InputError(f"a basis of {size} values is past the limit of {most_values(blob)}")
    return blob


def unpack_bricks(blob: bytes) -> CodedBricks:
    if len(blob) < _HEADER.size or blob[:4] != MAGIC:
        raise ProtocolError(f"a basis starts with {bytes(blob[:4])!r}, not with {MAGIC!r} and a header")
    _, modes, fields, *sizes, smooth = _HEADER.unpack_from(blob)
    shape, sides = sizes[:3], sizes[3:]
    if not modes * fields * math.prod(sides) or any(map(int.__gt__, sides, shape)):
        raise ProtocolError(f"a basis has {modes} modes of {fields} fields on {shape} in bricks of {sides}")
    flat = shape[0] == 1
    tiling = Tiling(tuple(shape[flat:]), tuple(sides[flat:]))

    def check(rows: int) -> None:
        if (size := _size(tiling, fields, rows, modes)) > (limit := most_values(blob)):
            raise ProtocolError(f"a basis of {len(blob)} bytes has {size} values, past the limit of {limit}")

    check(0)
    solid, _, offset = unpack_sparse(blob, math.prod(shape), _HEADER.size)

    def take(count: int) -> np.ndarray:
        nonlocal offset
        start = offset + _LENGTH.size
        if start > len(blob) or (offset := start + _LENGTH.unpack_from(blob, offset)[0]) > len(blob):
            raise ProtocolError("a basis is cut short")
        return unpack(blob[start:offset], count)

    ranks, mode_levels = np.split(take(tiling.bricks + modes), [tiling.bricks])
    check(rows := int(ranks.sum(dtype=np.int64)))
    row_levels = take(rows)
    if max(mode_levels.max(), row_levels.max(initial=0)) > MAX_LEVEL or smooth > rows:
        raise ProtocolError(f"a basis has a level past {MAX_LEVEL}, or more smooth rows than its {rows}")
    local = unzigzag(take(rows * fields * tiling.cells)).reshape(rows, fields, *tiling.sides)
    mix = unzigzag(take(rows * modes)).reshape(modes, rows).T
    if offset != len(blob):
        raise ProtocolError(f"a basis has {len(blob) - offset} bytes after its end")
    for axis in range(2, local.ndim):
        lines = np.moveaxis(local[:smooth], axis, 0)
        for index in range(1, len(lines)):  # several times quicker than cumsum along so short an axis
            lines[index] += lines[index - 1]
    mask = np.ones(tiling.shape, bool)
    mask.ravel()[solid] = False
    ranks, row_levels, mode_levels = (each.astype(np.int32) for each in (ranks, row_levels, mode_levels))
    back = _by_level(row_levels).argsort()
    local = local.reshape(rows, fields * tiling.cells)
    return CodedBricks(tiling, mask, ranks, local[back], row_levels, mix[back], mode_levels)


def _size(tiling: Tiling, fields: int, rows: int, modes: int) -> int:
    """What a reader must make room for: the rows, or else one expanded texture."""
    return max(rows * (fields * tiling.cells + modes), tiling.bricks * fields * tiling.cells)


def _three(lengths: tuple[int, ...]) -> tuple[int, ...]:
    return (1, *lengths)[-3:]


def _by_level(levels: Ints) -> np.ndarray:
    return np.argsort(-levels, kind="stable")


def _differences(local: Ints) -> Ints:
    for axis in range(2, local.ndim):
        local = np.diff(local, axis=axis, prepend=np.int32(0))
    return local


def _count_smooth(local: Ints, levels: Ints) -> int:
    """How many of the rows, finest first, are smaller as differences between neighbours."""
    ends, gains = np.cumsum(np.unique(-levels, return_counts=True)[1]).tolist(), [0.0]
    for start, end in zip([0, *ends], ends, strict=False):
        tried = local[start : end : -(-(end - start) // _SMOOTH_TRIED)]
        plain, differenced = (len(pack(zigzag(each).ravel())) for each in (tried, _differences(tried)))
        gains.append(gains[-1] + (plain - differenced) * (end - start) / len(tried))
    return [0, *ends][int(np.argmax(gains))]
