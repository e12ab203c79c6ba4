"""How the de-icing scene looks, in the terms of docs/scenery.md. Nothing here takes part in the physics."""

from vrflow.scenes.deicing.look.aircraft import airframe
from vrflow.scenes.deicing.look.apron import COLORMAPS, ground
from vrflow.scenes.deicing.look.materials import SKIN, TYPE_I, TYPE_IV, coats, mesh
from vrflow.scenes.deicing.look.setting import layers, mounts
from vrflow.scenes.deicing.look.truck import BASKET_RADIUS, PIVOT_HEIGHT, Truck
from vrflow.scenes.deicing.look.weather import outdoors, spray, steam

__all__ = [
    "BASKET_RADIUS",
    "COLORMAPS",
    "PIVOT_HEIGHT",
    "SKIN",
    "TYPE_I",
    "TYPE_IV",
    "Truck",
    "airframe",
    "coats",
    "ground",
    "layers",
    "mesh",
    "mounts",
    "outdoors",
    "spray",
    "steam",
]
