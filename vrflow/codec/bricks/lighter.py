"""A lighter copy of a basis, which takes the same coefficients."""

import math

import numpy as np

from vrflow.codec.basis import Basis, encode_bricks
from vrflow.codec.bricks.fitting import GROUP, choose_tiling
from vrflow.codec.residual import resample_fluid
from vrflow.fields import Floats

_MEAN_RANK = 8  # with fewer rows to a brick, a coarser grid errs less
_TOLERANCE = 1e-4  # of the flow: the bytes are what limits the bricks
_VALUES_AT_ONCE = 1 << 24
_SHRINK = 0.99


def lighter(basis: Basis, amplitudes: Floats, most_bytes: float) -> bytes:
    """With fewer rows and, if that is not enough, on a coarser grid over the same extent.

    `amplitudes` (modes,) are in proportion to the root-mean-squares of the coefficients.
    """
    modes, fields = basis.shape[:2]
    shape = _affordable_shape(basis, most_bytes)
    coarse, count = (
        np.empty((modes, fields, *shape), np.float32),
        _VALUES_AT_ONCE // basis.mask.size // fields,
    )
    for some in np.array_split(np.arange(modes), math.ceil(modes / max(count, 1))):
        coarse[some], mask = resample_fluid(basis.expand(np.eye(modes)[some]), basis.mask, shape)
    return encode_bricks(coarse, amplitudes, mask, _TOLERANCE * float(np.linalg.norm(amplitudes)), most_bytes)


def _affordable_shape(basis: Basis, most_bytes: float) -> tuple[int, ...]:
    (modes, fields, *whole), share = basis.shape, 1.0
    while True:
        shape = tuple(max(round(cells * share), min(cells, GROUP)) for cells in whole)
        tiling = choose_tiling(shape, fields, modes)
        row_bytes = 2 * (fields * tiling.cells + GROUP * math.ceil(modes / GROUP))
        if _MEAN_RANK * tiling.bricks * row_bytes <= most_bytes or tiling.bricks == 1:
            return shape
        share *= _SHRINK
