"""What a patch of skin holds. Everything is per square metre.

Heat is counted from liquid at 0 C. Heat and mass only ever move from one store to another, so the books in a
ledger close exactly.
"""

import numpy as np
from numba import njit

from vrflow.solvers.droplet.shapes import WATER

LATENT, WATER_CAPACITY, GLYCOL_CAPACITY = WATER.latent_heat, WATER.liquid_capacity, 2500.0
SKIN_CAPACITY = 4900.0  # J/m2/K: 2 mm of aluminium
TRACE = 0.02  # kg/m2: less ice and snow than this cannot be seen, and does not count
NEVER = -1.0  # in place of a time

ICES = ("frost", "frozen drizzle", "clear ice")
FROST, FROZEN_DRIZZLE, CLEAR_ICE = range(len(ICES))

PATCH = np.dtype(
    [
        *(
            (name, np.float64)
            for name in (
                "water",  # kg/m2 in the film
                "glycol",
                "gel",  # kg/m2 of those two that came as Type IV
                "heat",  # J/m2 in the film
                "skin",  # C
                "snow",  # kg/m2 that lies loose
                "load",  # kg/m2 of the droplet that stands for the ice, frozen or not
                "liquid",  # the share of that which has melted
                "absorbed",  # latent heats that it has taken in
            )
        ),
        *(
            (name, np.float32)
            for name in (
                "bloom",  # kg/m2 of the load that is other ice on top of clear ice, and hides it
                "wetting",  # kg/m2 of spray since the patch's last step
                "coverage",  # kg/m2 of Type I in all
                "heated_at",  # s: when Type I last landed
                "coated_at",  # s: when Type IV arrived, unless it has been washed off since
                "thickest",  # the most `gel` since then, or since Type I last rinsed it
                "waited",  # s from the one to the other
            )
        ),
        ("kind", np.uint8),  # of the ice: an index in ICES
        ("awake", np.bool_),  # its droplet is being stepped
        ("cleaned", np.bool_),  # it has been free of ice and snow
        ("buried", np.bool_),  # Type IV has been laid on ice or snow here
    ],
    align=True,
)
# The entries of a ledger: four in joules, and three in kg.
LANDED, RAN_OFF, TO_AIR, TO_ICE, MASS_IN, MASS_OUT, GLYCOL_OUT = LEDGER = range(7)

FREEZING_POINTS = np.array([0.0, -3.0, -8.0, -14.0, -22.0, -34.0, -48.0])  # by tenths of glycol


@njit(cache=True)
def freezing_point(glycol: float, water: float) -> float:
    position = min(10 * glycol / (glycol + water + 1e-4), 5.999)
    below = int(position)
    return FREEZING_POINTS[below] + (position - below) * (FREEZING_POINTS[below + 1] - FREEZING_POINTS[below])


@njit(cache=True)
def capacity(water: float, glycol: float) -> float:
    return water * WATER_CAPACITY + glycol * GLYCOL_CAPACITY
