"""Fields on a grid that change in time."""

from typing import Annotated

from msgspec import Meta, field

from vrflow.fields import VELOCITY, Field, has_velocity
from vrflow.protocol.layers.values import Blob, Record

MAX_MODES = 4096
Side = Annotated[int, Meta(ge=1, le=0xFFFF)]
# The cells' outer edges: the lowest and the highest along x, y and, in a volume, z.
Extent = Annotated[tuple[float, ...], Meta(min_length=4, max_length=6)]


class Channel(Record, frozen=True):
    """What clients are told of a layout's channel."""

    name: str
    x: float
    y: float
    quantity: str
    gain: float = 1.0
    offset: float = 0.0
    z: float | None = None  # none on a plane


class Stream(Record, frozen=True, kw_only=True):
    """Fields on a uniform grid that change in time."""

    name: str
    fields: Annotated[list[Field], Meta(min_length=1)]
    nx: Side
    ny: Side
    nz: Side = 1  # a plane has 1
    extent: Extent
    has_w: bool = False  # the field w is the velocity's third component, as u and v are its first two
    basis: Blob | None = None
    modes: Annotated[int, Meta(ge=0, le=MAX_MODES)] = 0
    bound: float = 0.001  # the largest coding error, as a share of each field's range
    optional: bool = False  # sent only to clients that subscribe
    channels: list[Channel] = field(
        default_factory=list
    )  # the sensors behind it, in the order of `Status.health`
    unexplained: float | None = None  # the share of the flow's fluctuation that they missed in validation
    validated_error: float | None = None  # the largest error bound that validation tried

    @property
    def is_volume(self) -> bool:
        return self.nz > 1

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.nz, self.ny, self.nx) if self.is_volume else (self.ny, self.nx)

    @property
    def velocity(self) -> tuple[str, ...]:
        """The fields that are its components, if it has one."""
        return VELOCITY[: 2 + self.has_w] if has_velocity([each.name for each in self.fields]) else ()
