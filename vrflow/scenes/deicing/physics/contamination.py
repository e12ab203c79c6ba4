"""The ice and snow that an attempt starts with. The same seed gives the same."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import map_coordinates

from vrflow.fields import Floats
from vrflow.scenes.deicing.aircraft.shape import LEFT_WING, PARTS
from vrflow.scenes.deicing.aircraft.skin import Place, Skin
from vrflow.scenes.deicing.physics.patch import CLEAR_ICE, ICES
from vrflow.scenes.deicing.scenario import Scenario
from vrflow.scenes.deicing.wing import INLET

CLEAR_ICE_RADIUS = 0.35  # m, of a sheet of it
_CLEAR_DROPLET = 2.5e-3  # m: the largest that the droplet model knows, and so the slowest to melt


def _clear_ice_places(scenario: Scenario) -> Iterator[Place]:
    """Over the cold fuel of each wing's inner half. An assessment's are not those that were practised."""
    for index, part in enumerate(PARTS):
        if part.name in scenario.parts and part.span == LEFT_WING.span:
            rng = np.random.default_rng([scenario.seed, 2 if scenario.coached else 3, index])
            for out, aft in rng.uniform((0.12, 0.25), (0.5, 0.6), (scenario.ice.clear_patches, 2)).tolist():
                yield Place(index, out, aft)


def contaminate(patches: np.ndarray, skin: Skin, scenario: Scenario) -> Floats:
    """Fill the (rows, columns) `patches`. Returns each droplet's radius in metres: thicker ice has larger."""
    ice, rng, radius = (
        scenario.ice,
        np.random.default_rng([scenario.seed, 0]),
        np.empty(skin.shape, np.float32),
    )
    patches["kind"] = ICES.index(scenario.ice_kind)
    for index, part in skin.parts.items():
        rows = skin.rows_of(index)
        out, aft = np.meshgrid(skin.out[rows], skin.aft, indexing="ij")
        x, _, z, _ = part.station(out)
        mottle = map_coordinates(rng.uniform(-1, 1, (19, 6)), [18 * out, 5 * aft], mode="nearest").clip(-1, 1)
        grain = rng.uniform(-1, 1, out.shape)
        load = ice.load_kg_m2 * (1 + ice.patchiness * (0.7 * mottle + 0.25 * grain))
        load *= 1 + (ice.leading_edge_factor - 1) * np.exp(-((aft / 0.15) ** 2))
        over_engine = np.exp(-((np.abs(z) - INLET[2]) ** 2) - (aft / 0.5) ** 2) * (x < INLET[0] + 5)
        load *= 1 + (ice.engine_factor - 1) * over_engine
        rank = 0.6 * (load - load.min()) / (np.ptp(load) or 1) + 0.2 * (1 + grain)
        radius[rows] = 1e-3 * (ice.radius_mm[0] + rank * (ice.radius_mm[1] - ice.radius_mm[0]))
        patches["load"][rows] = load
        # Snow lies thin on the steep nose.
        patches["snow"][rows] = ice.snow_kg_m2 * (1 - 0.7 * ice.patchiness * mottle) * (1 - skin.slope**2)
    for place in _clear_ice_places(scenario):
        sheet = skin.around(place, CLEAR_ICE_RADIUS)
        sheet = sheet[patches["kind"].flat[sheet] != CLEAR_ICE]
        patches["bloom"].flat[sheet], patches["kind"].flat[sheet] = patches["load"].flat[sheet], CLEAR_ICE
        patches["load"].flat[sheet] += ice.clear_kg_m2
        radius.flat[sheet] = _CLEAR_DROPLET
    return radius.ravel()
