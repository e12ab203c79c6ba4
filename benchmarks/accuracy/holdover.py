"""Type I's first failure in the de-icing scene, against published holdover times on aluminium.

python -m benchmarks.accuracy.holdover [--fit]

With --fit it searches for the constants on the cells in FITTED_ON and a coarse wing, and shows only those.
A cell is run at the cold end of its band of temperature, and in the middle of its range of precipitation.
"""

import sys
from functools import cache

import numpy as np
from scipy.optimize import least_squares

from vrflow.config import validate
from vrflow.data.scene_file import load_scene
from vrflow.scenes.deicing.aircraft.skin import Section, Skin
from vrflow.scenes.deicing.physics.fluids import KG_PER_LITRE, TYPE_I, Fluid, leanest_mix
from vrflow.scenes.deicing.physics.patch import TRACE
from vrflow.scenes.deicing.physics.spray import LANDING
from vrflow.scenes.deicing.physics.surface import FITTED, SLICES, STEP, Holdover, Surface
from vrflow.scenes.deicing.scenario import Scenario, Weather
from vrflow.solvers.droplet.model import load_network
from vrflow.solvers.settings import FlowSettings

# The key of the weather, and mm of water an hour.
RATES = {
    "light snow": ("snow_mm_per_hour", 0.7),
    "moderate snow": ("snow_mm_per_hour", 1.75),
    "freezing drizzle": ("drizzle_mm_per_hour", 0.9),
    "light freezing rain": ("rain_mm_per_hour", 1.9),
}
# Minutes, from a third party's copy of the FAA's guidelines for 2026-27. -20 stands for "below -10".
PUBLISHED = {
    "light snow": {-3: (11, 18), -6: (8, 14), -10: (6, 11), -20: (4, 7)},
    "moderate snow": {-3: (6, 11), -6: (5, 8), -10: (4, 6), -20: (2, 4)},
    "freezing drizzle": {-3: (9, 13), -6: (5, 9), -10: (4, 7)},
    "light freezing rain": {-3: (2, 5), -6: (2, 5), -10: (2, 5)},
}
CELLS = [(falling, air) for falling, bands in PUBLISHED.items() for air in bands]
FITTED_ON = [
    ("light snow", -3),
    ("light snow", -10),
    ("moderate snow", -6),
    ("moderate snow", -20),
    ("freezing drizzle", -3),
    ("freezing drizzle", -10),
    ("light freezing rain", -6),
]
CELSIUS, LITRES_A_M2, LONGEST = 60.0, 1.0, 1800  # the last in seconds


@cache
def shipped():
    scene = load_scene("deicing")
    return Section(validate(scene.settings["tunnel"], FlowSettings, "deicing").body), load_network(scene)


def first_failure(falling, air, constants=FITTED, droplets=10_800):
    """(minutes, and where: the share of the way aft) on a clean wing. Type I is laid evenly, in a second."""
    key, rate = RATES[falling]
    scenario = Scenario(title="Holdover", weather=Weather(air_celsius=float(air), **{key: rate}))
    section, network = shipped()
    skin = Skin(section, droplets, scenario.parts)
    surface, fluid = (
        Surface(skin, scenario, network, constants),
        Fluid(TYPE_I, CELSIUS, leanest_mix(air) / 100),
    )
    surface.patches["load"] = 0
    row = np.zeros(skin.shape[1], LANDING)
    row["aft"], row["warmth"], worst = skin.aft, 1.0, 0.0
    for step in range(round(LONGEST / STEP)):
        if step % SLICES == 0 and step * STEP < 0.999:
            for row["out"], area in zip(skin.out, skin.patch_area, strict=True):
                surface.wet(row, LITRES_A_M2 * KG_PER_LITRE * area / 10, fluid, air, step * STEP)
        surface.step(step, scenario.weather)
        if step % 90 == 0:
            frozen = surface.frozen
            if (now := float(frozen.max())) >= TRACE:
                seconds = step * STEP - (now - TRACE) / (now - worst)
                return seconds / 60, float(skin.aft[frozen.max(0).argmax()])
            worst = now
    return LONGEST / 60, np.nan


def fit():
    """Each cell's error is in half-widths of its range, from the middle, on a log scale."""

    def errors(logs):
        constants, found = Holdover(*np.exp(logs).tolist()), []
        for falling, air in FITTED_ON:
            low, high = np.log(PUBLISHED[falling][air])
            found.append(
                (2 * np.log(first_failure(falling, air, constants, 300)[0]) - low - high) / (high - low)
            )
        return found

    found = least_squares(errors, np.log((0.1, 2.0)), diff_step=0.03, max_nfev=12)
    return Holdover(*np.exp(found.x).round(2).tolist())


def show(cells, constants):
    within = []
    for falling, air in cells:
        (minutes, aft), (low, high) = first_failure(falling, air, constants), PUBLISHED[falling][air]
        hit, fitted = low <= minutes <= high, (falling, air) in FITTED_ON
        within += [(falling, air)] * hit
        print(
            f"{falling:20} {air:4} C: {minutes:5.1f} min, {aft:4.0%} of the way aft; "
            f"published {low} to {high}{', out of range' * (not hit)}{' (fitted)' * fitted}"
        )
    others = len(set(within) - set(FITTED_ON))
    print(f"{len(within)} of {len(cells)} cells are in range, and {others} of those were not fitted.")


if __name__ == "__main__":
    if "--fit" in sys.argv:
        print(constants := fit())
        show(FITTED_ON, constants)
    else:
        show(CELLS, FITTED)
