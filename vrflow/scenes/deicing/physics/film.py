"""The heat balance of each patch: a film of fluid that runs downhill, what falls into it, and the skin."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from vrflow.fields import Floats
from vrflow.scenes.deicing.physics.patch import (
    FROZEN_DRIZZLE,
    GLYCOL_OUT,
    LATENT,
    MASS_IN,
    MASS_OUT,
    NEVER,
    RAN_OFF,
    SKIN_CAPACITY,
    TO_AIR,
    TO_ICE,
    TRACE,
    WATER_CAPACITY,
    capacity,
    freezing_point,
)
from vrflow.solvers.droplet.cells import STEP

_SKIN_DIFFUSIVITY = 5e-5
_STIRRING = 0.3  # K above melting at which a resting droplet starts to be stepped
_SOAKING = 2.0  # kg of film that a kg of snow holds
_SNOW_IN_FILM, _SNOW_ON_SKIN = 3.0, 0.02  # the shares of their spare heat that they give to snow in a second
_COATED, _WASHED_OFF = 0.15, 0.03  # kg/m2 of Type IV
_RINSING = 10.0  # s after Type I in which what it carries off no longer counts as a coat


class Surroundings(NamedTuple):
    air: float  # C
    floor: float  # the warmest that the air has been; only heat above it melts ice, so all that was sprayed
    to_air: float  # W/m2/K
    rain: float  # kg/m2/s
    snow: float
    washing: float  # kg/m2/s of a full film that rain splashes off


@njit(cache=True)
def conduct(patches: np.ndarray, rows: np.ndarray, sizes: Floats, parts: np.ndarray) -> None:
    """Let heat spread in the skin: along each of `rows`, and between it and the next."""
    for row in rows:
        along = min(_SKIN_DIFFUSIVITY * STEP / sizes[row, 0] ** 2, 0.25)
        across = min(_SKIN_DIFFUSIVITY * STEP / sizes[row, 1] ** 2, 0.25)
        for column in range(patches.shape[1]):
            patch = patches[row, column]
            if column + 1 < patches.shape[1]:
                flow = along * (patches[row, column + 1].skin - patch.skin)
                patch.skin += flow
                patches[row, column + 1].skin -= flow
            if row + 1 < len(patches) and parts[row + 1] == parts[row]:
                flow = across * (patches[row + 1, column].skin - patch.skin)
                patch.skin += flow
                patches[row + 1, column].skin -= flow * sizes[row, 0] / sizes[row + 1, 0]


@njit(cache=True)
def exchange(
    patches: np.ndarray,
    rows: np.ndarray,
    areas: Floats,
    surroundings: tuple[float, ...],
    now: float,
    ledger: Floats,
) -> tuple[np.ndarray, Floats]:
    """Trade heat between air, snow, film and skin, and freeze what is too cold.

    `surroundings` is as `Surroundings`, but a plain tuple, which numba takes in faster.
    Returns the patches whose droplets need a step, and (3, n) what each of those meets: the skin and the
    film above its melting point, and the conductance to the film.
    """
    air, floor, to_air, rain, snow, washing = surroundings
    columns, count = patches.shape[1], 0
    which, heating = np.empty(len(rows) * columns, np.intp), np.empty((3, len(rows) * columns), np.float32)
    fallen_heat = (rain * WATER_CAPACITY * air - snow * LATENT) * STEP
    for row in rows:
        area = float(areas[row])
        ledger[MASS_IN] += (rain + snow) * STEP * area * columns
        for column in range(columns):
            patch = patches[row, column]
            patch.water += rain * STEP
            patch.heat += rain * STEP * WATER_CAPACITY * air
            patch.snow += snow * STEP
            lost = to_air * (patch.skin - air) * STEP
            patch.skin -= lost / SKIN_CAPACITY
            ledger[TO_AIR] += (lost - fallen_heat) * area
            _follow_treatment(patch, now)

            flux, mass = patch.wetting / STEP, patch.water + patch.glycol
            patch.wetting = 0.0
            if washing > 0 and patch.glycol > 0:  # on bare skin the drops freeze where they land
                _shed(patch, min(washing * STEP / (mass + 0.05), 1.0), area, ledger)
            wet = 3000 * flux / (flux + 3.0) + 400 * mass / (mass + 0.4)
            if patch.snow > 0:
                _melt_snow(patch)
            film, outside = capacity(patch.water, patch.glycol), air
            if film > 1e-6:
                bare = 1.0 if patch.load == 0 else 0.3 + 0.7 * patch.liquid
                resistance = 1 / film + 1 / SKIN_CAPACITY
                settled = -math.expm1(-bare * (wet + 50) * STEP * resistance)
                given = (patch.heat / film - patch.skin) / resistance * settled
                patch.heat -= given
                patch.skin += given / SKIN_CAPACITY
                outside = (wet * patch.heat / film + to_air * air) / (wet + to_air)
                _freeze(patch, film)
            if patch.load == 0:
                continue

            melting = max(freezing_point(patch.glycol, patch.water + patch.load * patch.liquid), floor)
            if max(patch.skin, outside) - melting > _STIRRING or (patch.awake and patch.liquid > 0.002):
                which[count], heating[2, count] = row * columns + column, wet + to_air
                heating[0, count], heating[1, count] = patch.skin - melting, outside - melting
                count += 1
            elif patch.awake:
                _feed(patch, 0.0, floor, area, ledger)
                patch.liquid, patch.awake = 0.0, False
    return which[:count], heating[:, :count]


@njit(cache=True)
def _follow_treatment(patch: np.record, now: float) -> None:
    frozen = patch.snow + patch.load * (1 - patch.liquid)
    patch.cleaned |= frozen < TRACE / 2
    rinsed = patch.heated_at != NEVER and now - patch.heated_at < _RINSING
    if patch.gel < (_COATED if rinsed else _WASHED_OFF):
        patch.coated_at, patch.thickest, patch.waited = NEVER, 0.0, 0.0
    elif patch.gel > _COATED and patch.coated_at == NEVER:
        patch.coated_at, patch.waited = now, 0.0 if patch.heated_at == NEVER else now - patch.heated_at
        patch.buried |= frozen >= TRACE
    patch.thickest = patch.gel if rinsed else max(patch.thickest, patch.gel)


@njit(cache=True)
def _shed(patch: np.record, share: float, area: float, ledger: Floats) -> None:
    """Take a share of the film off the aircraft."""
    ledger[RAN_OFF] += share * patch.heat * area
    ledger[MASS_OUT] += share * (patch.water + patch.glycol) * area
    ledger[GLYCOL_OUT] += share * patch.glycol * area
    patch.water *= 1 - share
    patch.glycol *= 1 - share
    patch.gel *= 1 - share
    patch.heat *= 1 - share


@njit(cache=True)
def _draw_heat(patch: np.record, wanted: float, above: float, of_film: float, of_skin: float) -> float:
    """Take up to `wanted` J/m2 from these shares of what film and skin hold `above` a temperature."""
    in_film = of_film * max(patch.heat - capacity(patch.water, patch.glycol) * above, 0.0)
    in_skin = of_skin * max(SKIN_CAPACITY * (patch.skin - above), 0.0)
    share = min(wanted / (in_film + in_skin + 1e-30), 1.0)
    patch.heat -= share * in_film
    patch.skin -= share * in_skin / SKIN_CAPACITY
    return share * (in_film + in_skin)


@njit(cache=True)
def _melt_snow(patch: np.record) -> None:
    """Flakes are fine enough to dissolve in any film that is above its freezing point, however cold."""
    melting = freezing_point(patch.glycol, patch.water)
    heat = _draw_heat(patch, patch.snow * LATENT, melting, _SNOW_IN_FILM * STEP, _SNOW_ON_SKIN * STEP)
    melted = min(heat / LATENT, patch.snow)
    patch.snow -= melted
    patch.water += melted


@njit(cache=True)
def _freeze(patch: np.record, film: float) -> None:
    chill = freezing_point(patch.glycol, patch.water) - max(patch.heat / film, patch.skin)
    if chill > 0:
        # Freezing leaves the rest richer in glycol, so take a little at a time.
        frozen = min(0.1 * patch.water, 0.1 * chill * SKIN_CAPACITY / LATENT)
        sensible = frozen * WATER_CAPACITY * patch.heat / film
        patch.water -= frozen
        patch.heat -= sensible
        patch.skin += (frozen * LATENT + sensible) / SKIN_CAPACITY
        if patch.load == 0:
            patch.kind = FROZEN_DRIZZLE
        kept = patch.load / (patch.load + frozen + 1e-30)
        patch.load += frozen
        patch.liquid *= kept
        patch.absorbed *= kept


@njit(cache=True)
def _feed(patch: np.record, wanted: float, floor: float, area: float, ledger: Floats) -> None:
    """Bring the droplet's `absorbed` to `wanted`, as far as the patch's heat above `floor` allows."""
    heat = (wanted - patch.absorbed) * patch.load * LATENT
    if heat > 0:
        heat = _draw_heat(patch, heat, floor, 1.0, 1.0)
    else:
        patch.skin -= heat / SKIN_CAPACITY
    patch.absorbed += heat / (patch.load * LATENT)
    ledger[TO_ICE] += heat * area


@njit(cache=True)
def melt(
    patches: np.ndarray,
    areas: Floats,
    which: np.ndarray,
    liquid: Floats,
    absorbed: Floats,
    melted: float,
    floor: float,
    ledger: Floats,
) -> None:
    """Give droplets the heat that their model says they took. One that is `melted` joins the film."""
    for index, place in enumerate(which):
        row, column = divmod(place, patches.shape[1])
        patch = patches[row, column]
        _feed(patch, max(absorbed[index], 0.0), floor, areas[row], ledger)
        # Where the heat ran short, less has melted than the model expects.
        patch.liquid, patch.awake = min(liquid[index], max(patch.absorbed, 0.0)), True
        if patch.liquid >= melted:
            patch.water += patch.load
            patch.heat += patch.load * LATENT * (patch.absorbed - 1)
            patch.load, patch.liquid, patch.absorbed, patch.awake = 0.0, 0.0, 0.0, False


@njit(cache=True)
def drain(
    patches: np.ndarray,
    rows: np.ndarray,
    sizes: Floats,
    slope: Floats,
    held: Floats,
    spilled: Floats,
    ledger: Floats,
) -> None:
    """Let the film run from the crest to both edges, and note in `spilled` the kg that leave by each.

    `held` is (2, columns): the kg/m2 of Type I and of Type IV that cling, and do not run.
    """
    columns, crest = patches.shape[1], 0
    while slope[crest] >= 0:
        crest += 1
    for row in rows:
        area = sizes[row, 0] * sizes[row, 1]
        for side, (first, end, direction) in enumerate(((crest - 1, -1, -1), (crest, columns, 1))):
            water = glycol = gel = heat = 0.0
            for column in range(first, end, direction):
                patch = patches[row, column]
                water, glycol = water + patch.water, glycol + patch.glycol
                gel, heat, mass = gel + patch.gel, heat + patch.heat, water + glycol + 1e-12
                # Type IV thins as it is diluted.
                thick = min(gel / mass, 1.0) ** 2
                clinging = held[0, column] * (1 - thick) + held[1, column] * thick + _SOAKING * patch.snow
                travel = (0.12 + 0.9 * math.sqrt(abs(slope[column]))) * STEP / sizes[row, 0]
                leaving = max(1 - clinging / mass, 0.0) * travel / (1 + travel)
                patch.water, patch.glycol = water * (1 - leaving), glycol * (1 - leaving)
                patch.gel, patch.heat = gel * (1 - leaving), heat * (1 - leaving)
                water, glycol, gel, heat = water * leaving, glycol * leaving, gel * leaving, heat * leaving
            spilled[row, side] = (water + glycol) * area
            ledger[RAN_OFF] += heat * area
            ledger[MASS_OUT] += (water + glycol) * area
            ledger[GLYCOL_OUT] += glycol * area
