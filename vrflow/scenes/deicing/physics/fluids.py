"""The two fluids, and the mix that the air's temperature calls for."""

from functools import cache
from typing import NamedTuple

import numpy as np

from vrflow.scenes.deicing.physics.patch import FREEZING_POINTS

FLUIDS = ("Type I", "Type IV")
TYPE_I, TYPE_IV = range(len(FLUIDS))
KG_PER_LITRE = 1.02
TYPE_IV_GLYCOL = 0.5  # as it comes, which is a concentration of 100%
MARGIN = 10.0  # K by which Type I must freeze below the air's temperature
ALLOWANCE = 15  # per cent of glycol above the leanest mix, beyond which it is wasted
MIXES = range(0, 65, 5)  # per cent of glycol


class Fluid(NamedTuple):
    """As it leaves a nozzle."""

    kind: int  # an index in FLUIDS
    celsius: float
    glycol: float  # by mass


def freezes_at(mix: float) -> float:
    return float(np.interp(mix / 10, range(len(FREEZING_POINTS)), FREEZING_POINTS))


@cache
def leanest_mix(air_celsius: float) -> int:
    return next(mix for mix in MIXES if freezes_at(mix) <= air_celsius - MARGIN)
