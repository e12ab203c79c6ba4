"""The inputs of shaders/outdoors.hlsl."""

import math
from typing import Any

import numpy as np

from vrflow.protocol.updates import Lamp, Mount, Outdoors
from vrflow.viewer.gpu import rgba
from vrflow.viewer.scenery.mounts import axes_of
from vrflow.viewer.space import unit

DAYLIGHT = Outdoors(layer="")
_PERIOD = 120  # wall seconds, after which the shaders' motions repeat
_NO_LAMP = {"u_lamp": (0, -1e3, 0, 1), "u_lamp_axis": (0, -1, 0, 0.5), "u_lamp_color": (0, 0, 0)}


def light_inputs(outdoors: Outdoors, mounts: list[Mount], client: str, wall: float) -> dict[str, Any]:
    return {
        "u_zenith": (*rgba(outdoors.zenith)[:3], outdoors.clouds),
        "u_horizon": (*rgba(outdoors.horizon)[:3], outdoors.visibility),
        "u_sun": unit(outdoors.sun),
        "u_sunlight": rgba(outdoors.sunlight)[:3],
        "u_seconds": wall % _PERIOD,
    } | (_shining(outdoors.lamp, mounts, client) if outdoors.lamp else _NO_LAMP)


def _shining(lamp: Lamp, mounts: list[Mount], client: str) -> dict[str, Any]:
    position, direction = np.array(lamp.position), unit(lamp.direction)
    if lamp.mount:
        named = [mount for mount in mounts if mount.name == lamp.mount]
        if not named:
            return _NO_LAMP
        mount = next((each for each in named if each.rider == client), named[0])
        axes = axes_of(mount.yaw, mount.pitch)
        position, direction = mount.position + position * (mount.stretch, 1, 1) @ axes, direction @ axes
    return {
        "u_lamp": (*position, lamp.reach),
        "u_lamp_axis": (*direction, math.cos(lamp.angle)),
        "u_lamp_color": rgba(lamp.color)[:3],
    }
