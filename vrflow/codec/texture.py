"""The texture coder: a mask, quantised wavelet coefficients, and fixes for cells that miss the bound.

It carries a basis (many textures, no fixes), a residual and a plain texture (one each).
"""

import struct
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from vrflow.codec import wavelet
from vrflow.codec.integers import Ints, Positions, pack_nonzero, pack_sparse, unpack_sparse
from vrflow.errors import InputError, ProtocolError
from vrflow.fields import Bools, Floats

MAGIC = b"VRT1"
HALF_MAX = 65504.0
MAX_VALUES = 1 << 28
MAX_SIDE = 0xFFFF
# A small blob may not ask for much memory: past the free values, it needs a byte for each 1,024.
FREE_VALUES = 1 << 23
VALUES_PER_BYTE = 1024

_HEADER = struct.Struct("<4sHHHHH")
_LARGEST_INTEGER = 1 << 22  # leaves the lifting steps room in 32 bits, and is exact in a float32
_CHUNK_CELLS = 1 << 17  # planes are transformed a cacheful at a time
_ROUNDING = 0.38  # under a half: a coefficient that barely reaches the next level is not worth its bits
_STEP_PER_BOUND = 2.2  # a coarser step needs more fixes, a finer one more coefficients

Singles = NDArray[np.float32]
Entries = tuple[Positions, Ints]


def to_half(values: Singles) -> Singles:
    """Round to the nearest half float, ties to even. It is several times quicker than numpy's cast."""
    clipped = np.clip(values, -HALF_MAX, HALF_MAX)
    # Adding 1.5 * 2^13 times the value's own power of two pushes out the 13 bits that a half lacks.
    power = clipped.view(np.int32) & 0x7F800000
    np.maximum(power, 113 << 23, out=power)
    power += (13 << 23) | (1 << 22)
    clipped += power.view(np.float32)
    clipped -= power.view(np.float32)
    return clipped


def encode_textures(textures: Floats, steps: Floats, mask: Bools) -> bytes:
    """(count, fields, ny, nx), with a root-mean-square error of about `steps` (count, fields) / 12^0.5."""
    planes = _planes(textures, mask)
    units = _units(planes, np.ravel(steps))
    positions, values = [np.zeros(0, np.int64)], [np.zeros(0, np.int32)]
    for chunk in _chunks(len(planes), mask.size):
        quantised = _quantise(planes[chunk], units[chunk]).ravel()
        found = np.flatnonzero(quantised)
        positions.append(found + chunk.start * mask.size)
        values.append(quantised[found])
    coefficients = pack_sparse(np.concatenate(positions), np.concatenate(values), memory=8)
    blob = _assemble(textures.shape, 0, units, mask, coefficients, pack_nonzero(np.zeros(0, np.int32)))
    if textures.size > most_values(blob):
        raise InputError(f"{textures.size} texture values are past the limit of {most_values(blob)}")
    return blob


def encode_texture(target: Floats, bounds: Floats, mask: Bools, base: Singles | None = None) -> bytes:
    """One (fields, *shape) texture: `base + decoded` is within `bounds` (fields,) of `target`.

    That holds whether or not the sum is rounded to a half float. With no base, zeros stay zeros. A value
    too large for any half float to come within the bound is off by that rounding as well.

    A volume's slices follow one another as the rows of one plane.
    """
    mask = mask.reshape(-1, mask.shape[-1])
    target = target.reshape(-1, *mask.shape)
    wanted = _planes(target[None], mask)
    under = np.float32(0) if base is None else np.where(mask, base.reshape(target.shape), np.float32(0))
    planes = wanted - under
    units = _units(planes, _STEP_PER_BOUND * np.asarray(bounds))
    quantised = _quantise(planes, units)
    integers = wavelet.inverse(quantised * wavelet.weights(*mask.shape), *mask.shape)
    limits = np.asarray(bounds, np.float32)[:, None, None] * np.float32(0.999)  # room for a GPU's sums

    def errors(integers: Ints) -> Singles:
        shown = under + _scaled(integers, units)
        unrounded = np.abs(shown - wanted)
        return unrounded if base is None else np.maximum(unrounded, np.abs(to_half(shown) - wanted))

    limits = np.maximum(limits, np.abs(to_half(wanted) - wanted))
    zeros = (wanted == 0) & (integers != 0) & mask if base is None else np.zeros(wanted.shape, bool)
    missed = (errors(integers) > limits) & mask & ~zeros
    shortfall = np.where(missed, planes / units[:, None, None] - integers, 0)
    for fix_weight in (160, 64, 16, 4, 1):  # the coarsest with which the bound holds in half floats
        fixes = np.rint(shortfall / fix_weight).astype(np.int32)
        if not ((errors(integers + fixes * fix_weight) > limits) & missed).any():
            break
    listed = np.flatnonzero(zeros | (fixes != 0))
    packed_fixes = pack_sparse(listed, fixes.ravel()[listed])
    return _assemble((1, *target.shape), fix_weight, units, mask, pack_nonzero(quantised), packed_fixes)


def decode_textures(blob: bytes, most: int = MAX_VALUES) -> tuple[Singles, Bools]:
    """(count, fields, ny, nx) half-float values, and the (ny, nx) mask."""
    if len(blob) < _HEADER.size or blob[:4] != MAGIC:
        raise ProtocolError(f"a texture starts with {bytes(blob[:4])!r}, not with {MAGIC!r} and a header")
    _, count, fields, ny, nx, fix_weight = _HEADER.unpack_from(blob)
    planes, cells = count * fields, ny * nx
    if not fields * cells:
        raise ProtocolError(f"a texture has the empty shape {fields} x {ny} x {nx}")
    size, limit = max(planes, 1) * cells, min(most, most_values(blob))
    if size > limit:
        raise ProtocolError(f"a texture of {len(blob)} bytes has {size} values, past the limit of {limit}")
    offset = _HEADER.size + 4 * planes
    solid, _, offset = unpack_sparse(blob, cells, offset)
    units = np.frombuffer(blob, "<f4", planes, _HEADER.size)
    if not ((units > 0) & (units <= HALF_MAX)).all():
        raise ProtocolError(f"a texture's unit is not above 0 and at most {HALF_MAX:g}")
    positions, values, offset = unpack_sparse(blob, planes * cells, offset)
    fix_positions, fix_values, offset = unpack_sparse(blob, planes * cells, offset)
    if offset != len(blob):
        raise ProtocolError(f"a texture has {len(blob) - offset} bytes after its end")

    textures = np.empty((planes, cells), np.float32)
    for chunk in _chunks(planes, cells):
        coefficients = np.zeros((chunk.stop - chunk.start, cells), np.int32)
        places, quantised = _within((positions, values), chunk, cells)
        coefficients.ravel()[places] = quantised
        coefficients *= wavelet.weights(ny, nx)
        integers = wavelet.inverse(coefficients, ny, nx).reshape(-1)
        places, fixes = _within((fix_positions, fix_values), chunk, cells)
        integers[places] = np.where(fixes == 0, 0, integers[places] + fixes * fix_weight)
        textures[chunk] = _scaled(integers.reshape(-1, 1, cells), units[chunk])[:, 0]
        textures[chunk, solid] = 0
    mask = np.ones(cells, bool)
    mask[solid] = False
    return textures.reshape(count, fields, ny, nx), mask.reshape(ny, nx)


def most_values(blob: bytes) -> int:
    return min(MAX_VALUES, FREE_VALUES + VALUES_PER_BYTE * len(blob))


def _chunks(planes: int, cells: int) -> Iterator[slice]:
    size = max(1, _CHUNK_CELLS // cells)
    return (slice(start, min(start + size, planes)) for start in range(0, planes, size))


def _within(entries: Entries, chunk: slice, cells: int) -> Entries:
    positions, values = entries
    first, last = np.searchsorted(positions, (chunk.start * cells, chunk.stop * cells))
    return positions[first:last] - chunk.start * cells, values[first:last]


def _planes(textures: Floats, mask: Bools) -> Singles:
    if max(textures.shape) > MAX_SIDE:
        raise InputError(f"a texture of shape {textures.shape} is past the limit of {MAX_SIDE} along an axis")
    planes = np.where(mask, textures, 0).astype(np.float32, copy=False).reshape(-1, *mask.shape)
    if planes.size and not max(planes.max(), -planes.min()) <= HALF_MAX:
        raise InputError("a texture holds a value that is not a number or is too large for a half float")
    return planes


def _units(planes: Singles, steps: Floats) -> Singles:
    peaks = np.maximum(planes.max((1, 2)), -planes.min((1, 2)))
    return np.clip(
        np.maximum(steps / wavelet.UNITS_PER_STEP, peaks / _LARGEST_INTEGER), 1e-20, HALF_MAX
    ).astype("<f4")


def _quantise(planes: Singles, units: Singles) -> Ints:
    coefficients = wavelet.forward(np.rint(planes / units[:, None, None]).astype(np.int32))
    levels = coefficients.astype(np.float32)
    levels /= wavelet.weights(*planes.shape[1:]).astype(np.float32)
    levels += np.copysign(np.float32(_ROUNDING), levels)
    return levels.astype(np.int32)


def _scaled(integers: Ints, units: Singles) -> Singles:
    values = integers.astype(np.float32)
    values *= units[:, None, None]
    return to_half(values)


def _assemble(shape: tuple[int, ...], fix_weight: int, units: Singles, mask: Bools, *lists: bytes) -> bytes:
    solid = pack_nonzero((~mask).astype(np.int32))
    return b"".join([_HEADER.pack(MAGIC, *shape, fix_weight), units.tobytes(), solid, *lists])
