"""All the scenery but the aircraft, as one list of layers and one of mounts."""

from vrflow.protocol.layers import Layer, Motion, Sky, Vector
from vrflow.protocol.updates import Mounts
from vrflow.scenes.deicing.look import apron, truck, weather, windsocks

MOTION = "motion"


def layers() -> list[Layer]:
    """List them after the aircraft, which then hides the ground before it is shaded."""
    return [
        *truck.meshes(),
        *windsocks.meshes(),
        *apron.meshes(),
        Motion(id=MOTION, label="Trucks and windsocks"),
        Sky(id=weather.SKY, label="Sky"),
        weather.STEAM,
    ]


def mounts(trucks: list[truck.Truck], wind: Vector, t: float) -> Mounts:
    parts = [mount for each in trucks for mount in truck.mounts(each)]
    return Mounts(layer=MOTION, mounts=parts + windsocks.mounts(trucks, wind, t))
