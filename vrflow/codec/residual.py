"""What lies under a residual: the sum of modes, on the residual's own grid."""

import numpy as np

from vrflow.codec.texture import Singles
from vrflow.fields import Bools


def resample(planes: Singles, shape: tuple[int, ...]) -> Singles:
    """At the cell centres of another grid over the same extent, as a GPU samples it.

    `shape` is that of the result's last axes.
    """
    for axis, size in enumerate(shape, -len(shape)):
        have = planes.shape[axis]
        if have != size:
            position = np.clip((np.arange(size) + 0.5) * have / size - 0.5, 0, have - 1)
            lower = position.astype(np.intp)
            share = (position - lower).astype(np.float32).reshape(-1, *[1] * (-1 - axis))
            below, above = planes.take(lower, axis), planes.take(lower + 1, axis, mode="clip")
            planes = below + share * (above - below)
    return planes


def resample_fluid(planes: Singles, mask: Bools, shape: tuple[int, ...]) -> tuple[Singles, Bools]:
    """As `resample`, from the fluid's cells alone, and with the mask on that grid."""
    share = resample(mask.astype(np.float32), shape)
    fluid = share >= 0.5
    scale = np.divide(fluid, np.maximum(share, 0.5), dtype=np.float32)
    return resample(np.where(mask, planes, 0), shape) * scale, fluid
