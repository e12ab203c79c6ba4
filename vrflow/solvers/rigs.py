"""Rigs that differ from a config's tunnel in the ways that a real one, or another solver, would."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta
from msgspec.structs import replace
from scipy.fft import next_fast_len

from vrflow.codec.residual import resample
from vrflow.config import Settings
from vrflow.fields import Floats
from vrflow.solvers.bodies import Body, Mesh, Outline
from vrflow.solvers.bodies.solids import packed
from vrflow.solvers.bodies.surface import Surface
from vrflow.solvers.settings import FlowSettings

Share = Annotated[float, Meta(ge=0, le=0.5)]
Factor = Annotated[float, Meta(ge=1, le=4)]


class Tolerances(Settings, frozen=True):
    """The most by which a rig differs. Each difference is drawn alone, and small ones are the most likely."""

    body_size: Share = 0.12
    body_place: Share = 0.12  # of the body's thickness
    shear: Share = 0.04
    viscosity: Factor = 2.2
    refinement: Factor = 2.0
    length: Factor = 1.4


@dataclass(frozen=True)
class Rig:
    flow: FlowSettings
    columns: int  # of its grid, over the config's own length

    def seen(self, snapshot: Floats, shape: tuple[int, ...]) -> Floats:
        """Its snapshot on the config's own grid."""
        return resample(snapshot[..., : self.columns], shape)


def draw_rig(flow: FlowSettings, most: Tolerances, random: np.random.Generator) -> Rig:
    draws = random.triangular(-1, 0, 1, 5 + len(flow.cells)).tolist()
    size, along, across, shear, viscosity, refinement, length, *aside = draws
    columns, *others = (round(count * most.refinement ** abs(refinement)) for count in flow.cells)
    longer = round(columns * most.length ** abs(length))
    longer = next_fast_len(longer, real=True) if most.length > 1 else columns
    varied = replace(
        flow,
        size=(flow.size[0] * longer / columns, *flow.size[1:]),
        cells=(longer, *others),
        viscosity=flow.viscosity * most.viscosity**viscosity,
        body=_varied(
            flow.body, 1 + most.body_size * size, most.body_place * np.array([along, across, *aside])
        ),
        inflow=replace(flow.inflow, shear=flow.inflow.shear + most.shear * shear),
    )
    return Rig(varied, columns)


def _varied(body: Body, scale: float, thicknesses: Floats) -> Body:
    """Scaled about its middle, and moved."""
    surface = body.surface()
    low, high = surface.bounds
    middle = (low + high) / 2
    points, position = surface.vertices - middle, tuple((middle + (high - low).min() * thicknesses).tolist())
    if len(middle) == 2:
        return Outline(tuple(map(tuple, points.tolist())), position, scale)
    return Mesh(*packed(Surface(points, surface.facets)), position, scale)
