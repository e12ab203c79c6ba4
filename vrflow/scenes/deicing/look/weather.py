"""The sky by day and night, and what hangs in the air under it."""

import math
from collections.abc import Sequence

from msgspec.structs import replace
from numpy.typing import ArrayLike

from vrflow.protocol.layers import Emitter, Vector
from vrflow.protocol.updates import Lamp, Outdoors, Source, Sources
from vrflow.scenes.deicing.look.materials import TYPE_I
from vrflow.scenes.deicing.look.truck import BASKET
from vrflow.scenes.geometry import vector

SKY = "sky"
STEAM = Emitter(
    id="steam",
    label="Steam",
    rate=14,
    life=2.2,
    size=0.3,
    growth=0.55,
    color="#ffffff78",
    drag=1.2,
    gravity=(0.0, 0.9, 0.0),
)

# Frost forms under a clear sky, and is met at sunrise.
_DAWN = Outdoors(
    layer=SKY, zenith="#5f8fcf", horizon="#d3dbe6", sun=(-0.62, 0.42, 0.66), sunlight="#fff0d8", clouds=0.3
)
_OVERCAST = replace(_DAWN, zenith="#a6b0bd", horizon="#ccd2d9", sunlight="#7d7c78", clouds=1.0)
# The "sun" of a night is the apron's floodlights.
_NIGHT = Outdoors(
    layer=SKY,
    zenith="#070b16",
    horizon="#232838",
    sun=(-0.62, 0.35, 0.7),
    sunlight="#5c4e3c",
    clouds=1.0,
    lamp=Lamp(mount=BASKET, position=(0.3, 2.1, 0.45), direction=(1.0, -0.85, -0.05), angle=1.1, reach=5.0),
)
_HEAVY = 3.0  # mm of water an hour, which fills the air


def outdoors(*, night: bool, wind: Vector, snow: float = 0.0, drizzle: float = 0.0) -> Outdoors:
    """Snow and drizzle are in mm of water an hour."""
    return replace(
        _NIGHT if night else _OVERCAST if snow or drizzle else _DAWN,
        wind=wind,
        snow=min(math.sqrt(snow / _HEAVY), 1.0),
        rain=min(math.sqrt(drizzle / _HEAVY), 1.0),
        visibility=2000 / (1 + 3 * snow + drizzle),
    )


def spray(name: str, tool: str) -> Emitter:
    """Each of its sources brings its own drag, wind and colour."""
    return Emitter(id=name, label="Spray", tool=tool, rate=9000, life=1.0, size=0.009, color=TYPE_I)


def steam(plumes: Sequence[tuple[ArrayLike, float]], wind: Vector) -> Sources:
    """Each plume is its position and a strength from 0 to 1."""
    sources = [
        Source(position=vector(at), direction=(0.0, 1.0, 0.0), trigger=strength, angle=1.4, speed=0.9)
        for at, strength in plumes
    ]
    return Sources(layer=STEAM.id, sources=sources, wind=wind)
