"""From a stream's error bound to what the coders may spend. docs/codec.md gives the reasoning."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from vrflow.codec.basis import Basis
from vrflow.codec.texture import Singles
from vrflow.errors import InputError
from vrflow.fields import Field, Floats

DEFAULT_BOUND = 0.001
SIGMAS = 7.0  # a sum of independent roundings passes this many standard deviations under 1 time in 10^10


def to_texture(values: Floats, fields: Sequence[Field]) -> Singles:
    """(fields, ny, nx) in SI units to texture units."""
    return np.stack([(v - f.offset) / f.scale for v, f in zip(values, fields, strict=True)], dtype=np.float32)


def with_holdable_range(field: Field) -> Field:
    """Half floats cannot hold the default bound on a range that is narrow for its distance from the offset.

    Such a field, a constant one for example, has its range stretched to take in the offset.
    """
    if DEFAULT_BOUND * field.range >= 1.25 * _half_rounding([field])[0] * abs(field.scale):
        return field
    least = 2.0**-14 * abs(field.scale)
    return replace(
        field, low=min(field.low, field.offset - least), high=max(field.high, field.offset + least)
    )


def texture_bounds(fields: Sequence[Field], bound: float) -> Floats:
    """(fields,) the largest error allowed, in texture units."""
    bounds = np.array([bound * field.range / abs(field.scale) for field in fields])
    for field, allowed, rounding in zip(fields, bounds, _half_rounding(fields), strict=True):
        if not 1.1 * rounding <= allowed < np.inf:
            finest = 1.1 * rounding * abs(field.scale) / field.range if field.range > 0 else np.inf
            raise InputError(
                f"the error bound {bound:g} cannot be held for {field.name}: "
                f"half floats allow no less than {1.05 * finest:.2g} of its range"
            )
    return bounds


def knot_step(basis: Basis, fields: Sequence[Field], bound: float) -> float:
    """The quantiser step of coefficients with which the bound holds at every cell."""
    error_per_step = np.zeros(len(fields))
    for modes in basis.pieces():
        likely = SIGMAS * np.sqrt(np.einsum("bmfc,bmfc->bfc", modes, modes) / 12)
        worst = np.minimum(np.abs(modes, out=modes).sum(1) / 2, likely)
        error_per_step = np.maximum(error_per_step, worst.max((0, 2)))
    allowed = 0.999 * texture_bounds(fields, bound) - _half_rounding(fields)
    return float((allowed / np.maximum(error_per_step, 1e-6)).min())


def _half_rounding(fields: Sequence[Field]) -> Floats:
    """The most that rounding to a half float moves a value inside each field's range."""
    peaks = [max(abs(f.low - f.offset), abs(f.high - f.offset)) / abs(f.scale) for f in fields]
    return 2.0 ** (np.ceil(np.log2(np.maximum(peaks, 2.0**-13))) - 12)
