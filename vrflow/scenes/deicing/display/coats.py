"""What lies on each part, at the vertices of its mesh."""

import numpy as np
from numba import njit

from vrflow.fields import Floats
from vrflow.scenes.deicing import look
from vrflow.scenes.deicing.aircraft.meshes import SKINS, vertex_places
from vrflow.scenes.deicing.aircraft.shape import PARTS
from vrflow.scenes.deicing.physics.patch import ICES, TRACE
from vrflow.scenes.deicing.physics.surface import Surface
from vrflow.scenes.deicing.scenario import Scenario
from vrflow.scenes.logic import Columns

_AMOUNTS = ("frost", "rime", "glaze", "snow", "wet", "gel")  # the first three in the order of ICES


class Coats:
    def __init__(self, surface: Surface, scenario: Scenario) -> None:
        self._bloom = ICES.index(scenario.ice_kind)
        self.surface, places = surface, [vertex_places(part) for part in PARTS]
        self._counts = [out.size for out, _ in places]
        self._patches = {
            part: surface.skin.patch_at(part, *places[part]).ravel() for part in surface.skin.parts
        }

    def columns(self, part: int, air: float, thermal: bool) -> Columns:
        """A part that is not to be treated is clean, and as cold as the air."""
        sampled = np.zeros((len(_AMOUNTS) + 1, self._counts[part]), np.float32)
        sampled[-1] = air
        if part in self._patches:
            _sample(self.surface.patches, self._patches[part], self._bloom, sampled)
        amounts = dict(zip(_AMOUNTS, sampled, strict=False))
        return look.coats(SKINS[part], value=sampled[-1] if thermal else None, **amounts)


@njit(cache=True)
def _sample(patches: np.ndarray, which: np.ndarray, kind_of_bloom: int, sampled: Floats) -> None:
    """Ice and snow show exactly where they count."""
    for vertex, index in enumerate(which):
        patch = patches[index]
        ice = patch.load * (1 - patch.liquid)
        if ice + patch.snow >= TRACE:
            sampled[patch.kind, vertex], sampled[3, vertex] = ice, patch.snow
            sampled[kind_of_bloom, vertex] += min(patch.bloom, ice)
        sampled[4, vertex] = max(patch.water + patch.glycol - patch.gel, 0.0) + patch.load * patch.liquid
        sampled[5, vertex], sampled[6, vertex] = patch.gel, patch.skin
