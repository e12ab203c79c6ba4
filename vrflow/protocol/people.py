"""Who takes part in a scene, and what they hold. Scenes' logic and recordings share these."""

import msgspec

from vrflow.protocol.layers import Role, Vector


class Person(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str  # the same after a reconnection, and the `client` of a spray's source
    name: str  # as typed, so never markup
    role: Role
    formerly: tuple[str, ...] = ()  # the ids of those whom the instructor has merged into them


class Hand(msgspec.Struct, frozen=True):
    """A pointer's tip in the world. Its numbers are finite, and `direction` has length 1."""

    tool: str
    t: float  # when it was there, on the clock of `Moment.t`: never later than the next tick
    position: Vector
    direction: Vector
    trigger: float  # 0 to 1
    held: bool = True  # false once, with no trigger, when the tool is put down or its link falls silent
    drive: Vector = (0.0, 0.0, 0.0)  # a rider's wished velocity in the world's axes, each from -1 to 1
