"""Fields on a grid that change in time."""

from typing import Annotated

from msgspec import Meta, field

from vrflow.fields import Field
from vrflow.protocol.layers.values import Blob, Record

MAX_MODES = 4096
Side = Annotated[int, Meta(ge=1, le=0xFFFF)]


class Channel(Record, frozen=True):
    """What clients are told of a layout's channel."""

    name: str
    x: float
    y: float
    quantity: str
    gain: float = 1.0
    offset: float = 0.0


class Stream(Record, frozen=True, kw_only=True):
    """Fields on a uniform grid that change in time."""

    name: str
    fields: Annotated[list[Field], Meta(min_length=1)]
    nx: Side
    ny: Side
    extent: tuple[float, float, float, float]  # the cells' outer edges: left, right, bottom, top
    basis: Blob | None = None
    modes: Annotated[int, Meta(ge=0, le=MAX_MODES)] = 0
    bound: float = 0.001  # the largest coding error, as a share of each field's range
    optional: bool = False  # sent only to clients that subscribe
    channels: list[Channel] = field(
        default_factory=list
    )  # the sensors behind it, in the order of `Status.health`
    unexplained: float | None = None  # the share of the flow's fluctuation that they missed in validation
    validated_error: float | None = None  # the largest error bound that validation tried
