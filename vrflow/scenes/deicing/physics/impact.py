"""Where spray lands it wets the skin, pushes snow ahead of it, and lifts ice that heat has loosened."""

import math

import numpy as np
from numba import njit

from vrflow.fields import Floats
from vrflow.scenes.deicing.physics.patch import LANDED, LATENT, MASS_IN, MASS_OUT, RAN_OFF, capacity

_SPLASH = 0.07  # m: how far a parcel spreads where it lands, at the least
_PUSH = 0.35  # m: how far it throws snow
_SNOW_MOVED, _ICE_LIFTED = 6.0, 2.0  # kg for each kg of spray at full force
_BLOOM_TAKEN = 0.2  # kg for each kg of Type I, which is about what it melts
_BONDS = np.array([0.1, 0.25, 0.45])  # by kind of ice: the liquid fraction at which it starts to come loose
_LOOSENING = 0.15  # and how much more frees it


@njit(cache=True)
def land(
    patches: np.ndarray,
    sizes: Floats,
    starts: np.ndarray,
    landings: np.ndarray,
    mass: float,
    fluid: tuple[bool, float, float],
    air: float,
    now: float,
    ledger: Floats,
) -> float:
    """Spread parcels of `mass` kg over the patches round their places. Returns the kg that they dislodge.

    `fluid` is whether it is Type IV, its temperature at the nozzle and its share of glycol.
    """
    (thickened, celsius, glycol), columns, dislodged = fluid, patches.shape[1], 0.0
    for parcel in landings:
        if parcel.part < 0 or starts[parcel.part] == starts[parcel.part + 1]:
            continue
        first, end = starts[parcel.part], starts[parcel.part + 1]
        row, column = first + parcel.out * (end - first) - 0.5, parcel.aft * columns - 0.5
        length, width = sizes[min(max(round(row), first), end - 1)]
        row_reach, column_reach = max(_SPLASH / width, 1.0) + 0.5, max(_SPLASH / length, 1.0) + 0.5
        near_rows = range(max(math.ceil(row - row_reach), first), min(int(row + row_reach) + 1, end))
        near_columns = range(
            max(math.ceil(column - column_reach), 0), min(int(column + column_reach) + 1, columns)
        )
        total = 0.0
        for j in near_rows:
            for i in near_columns:
                total += (1 - abs(j - row) / row_reach) * (1 - abs(i - column) / column_reach)
        heat = capacity(1 - glycol, glycol) * (air + (celsius - air) * parcel.warmth)
        ledger[LANDED] += mass * heat
        ledger[MASS_IN] += mass
        rows_on = round(parcel.push_out * max(_PUSH / width, 1.0))
        columns_on = round(parcel.push_aft * max(_PUSH / length, 1.0))
        for j in near_rows:
            area = sizes[j, 0] * width
            for i in near_columns:
                share = (1 - abs(j - row) / row_reach) * (1 - abs(i - column) / column_reach) / total
                amount, patch = mass * share / area, patches[j, i]
                patch.water += amount * (1 - glycol)
                patch.glycol += amount * glycol
                patch.heat += amount * heat
                patch.wetting += amount
                if thickened:
                    patch.gel += amount
                else:
                    patch.coverage += amount
                    patch.heated_at, patch.bloom = now, max(patch.bloom - _BLOOM_TAKEN * amount, 0.0)

                snow = min(patch.snow, _SNOW_MOVED * parcel.force * amount)
                loose = min(max((patch.liquid - _BONDS[patch.kind]) / _LOOSENING, 0.0), 1.0)
                ice = min(patch.load, _ICE_LIFTED * parcel.force * amount * loose)
                if snow + ice == 0:
                    continue
                dislodged += (snow + ice) * area
                patch.snow -= snow
                patch.load -= ice
                if first <= j + rows_on < end and 0 <= i + columns_on < columns:
                    ahead = patches[j + rows_on, i + columns_on]
                    ahead.snow += snow * sizes[j, 0] / sizes[j + rows_on, 0]
                    ahead.cleaned &= snow == 0  # so this is not taken for a failure of its fluid
                    snow = 0.0
                ledger[MASS_OUT] += (snow + ice) * area
                ledger[RAN_OFF] += LATENT * (ice * (patch.absorbed - 1) - snow) * area
                if patch.load == 0:
                    patch.liquid, patch.absorbed, patch.awake = 0.0, 0.0, False
    return dislodged
