"""What clients animate in the air: spray, steam, flying snow and drips."""

import numpy as np

from vrflow.fields import Floats
from vrflow.protocol.layers import Vector
from vrflow.protocol.updates import Source, Sources
from vrflow.scenes.deicing import look
from vrflow.scenes.deicing.display import layout
from vrflow.scenes.deicing.job.procedure import CLEAN, SNOW
from vrflow.scenes.deicing.job.trainee import Nozzle
from vrflow.scenes.deicing.physics.fluids import TYPE_I
from vrflow.scenes.deicing.physics.patch import ICES
from vrflow.scenes.deicing.physics.spray import GRAVITY, Air, launches, position_of
from vrflow.scenes.deicing.physics.surface import Surface
from vrflow.scenes.geometry import vector

_DYES = (look.TYPE_I, look.TYPE_IV)
_RUMBLES = dict(zip((*ICES, SNOW, CLEAN), (0.7, 1.0, 0.45, 0.25, 0.05), strict=True))
_FASTEST = 16.0  # m/s, at which a nozzle is loudest
_MOST_PLUMES, _MOST_DRIPS = 6, 16
_STEAMS_FROM, _STEAMS_FULLY = 15.0, 45.0  # K of the skin above the air
_DRIPS_FULLY = 0.02  # kg in a turn, off a metre of edge
_FLIES_FULLY = 0.003  # kg in a step


def spray(nozzle: Nozzle, air: Air, fluid: int = TYPE_I, client: str = "") -> tuple[Source, np.ndarray]:
    """A source whose drops land where the parcels do, and those parcels' landings.

    The parcels meet a wind that bends round the wing, and a client's drops meet one that is the same
    everywhere. So this finds the one wind that would carry them as far in the same time.
    """
    position, direction, trigger, pattern = nozzle
    landings = air.carry(position, direction, pattern, 0)
    seconds, lag = landings["seconds"], pattern.drag_time
    coasting = -lag * np.expm1(-seconds / lag)  # the seconds' worth of its first velocity that a drop keeps
    drift = (position_of(landings) - position).sum(0) - coasting @ launches(direction, pattern, 0)
    wind = drift / max((seconds - coasting).sum(), 1e-9) + (0.0, GRAVITY * lag, 0.0)
    source = Source(
        client=client,
        position=vector(position),
        direction=vector(direction),
        trigger=trigger,
        angle=pattern.half_angle,
        speed=pattern.speed,
        reach=round(float(np.sort(landings["distance"])[-4]) + 0.05, 2),
        drag=1 / lag,
        color=_DYES[fluid],
        wind=vector(wind.clip(-30, 30).round(2)),
        sound=min(pattern.speed / _FASTEST, 1.0),
        rumble=min(0.6 * trigger * pattern.speed / _FASTEST, 1.0),
    )
    return source, landings


def wand(client: str, tip: Floats, direction: Vector, feel: str) -> Source:
    rumble = _RUMBLES.get(feel, 0.0)
    return Source(
        client=client,
        position=vector(tip),
        direction=direction,
        trigger=0.0,
        angle=0.0,
        speed=0.0,
        rumble=rumble,
    )


def debris(nozzle: Nozzle, landings: np.ndarray, dislodged: float) -> Source:
    """Snow and ice fly on from where the spray lands."""
    x, _, z = nozzle.direction
    onwards = np.array([x, 0.45, z])
    return Source(
        position=vector(np.median(position_of(landings), 0) + 0.1 * onwards),
        direction=vector(onwards / np.linalg.norm(onwards)),
        trigger=min(dislodged / _FLIES_FULLY, 1.0),
        angle=0.5,
        speed=0.3 * nozzle.pattern.speed,
    )


def steam(surface: Surface, air: float, wind: Vector) -> Sources:
    """From the warmest skin, looked at every half a metre or so."""
    skin = surface.skin
    stride = max(round(0.5 / skin.sizes[0, 1]), 1), max(skin.shape[1] // 4, 1)
    every = tuple(slice(step // 2, None, step) for step in stride)
    heat = (surface.grid["skin"][every] - air - _STEAMS_FROM) / (_STEAMS_FULLY - _STEAMS_FROM)
    warmest = np.sort(np.argsort(-heat, axis=None)[:_MOST_PLUMES])
    rows, columns = np.unravel_index(warmest[heat.flat[warmest] > 0], heat.shape)
    places = skin.section.point(
        skin.part[every[0]][rows], skin.out[every[0]][rows], skin.aft[every[1]][columns]
    )
    strengths = heat[rows, columns].clip(0, 1).round(1).tolist()
    return look.steam(list(zip(places.round(2), strengths, strict=True)), wind)


def run_off(surface: Surface, flowing: bool, wind: Vector, rng: np.random.Generator) -> Sources:
    """From some of the places where fluid leaves an edge, and from others the next time."""
    skin, spilled = surface.skin, surface.spilled.ravel() * flowing
    rate = spilled / skin.sizes[0, 1] / _DRIPS_FULLY
    chosen = np.flatnonzero(rng.random(len(rate)) < np.sqrt(rate) * skin.sizes[0, 1] / 0.15)
    rows, sides = np.divmod(rng.permutation(chosen)[:_MOST_DRIPS], 2)
    edge = surface.grid[rows, -sides]
    thickened = edge["gel"] > (edge["water"] + edge["glycol"]) / 2
    places = skin.section.point(skin.part[rows], skin.out[rows], sides).round(2).tolist()
    sources = [
        Source(
            position=(x, y, z),
            direction=(0.0, -1.0, 0.0),
            trigger=1.0,
            angle=0.8,
            speed=0.3,
            color=_DYES[dye],
        )
        for (x, y, z), dye in zip(places, thickened.tolist(), strict=True)
    ]
    return Sources(layer=layout.RUN_OFF, sources=sources, wind=wind)
