"""Every message, under a base class that states its direction."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta, field

from vrflow.protocol.layers import Color, Control, Hash, Layer, Record, Role, Stream, Vector, Viewpoint
from vrflow.protocol.updates import Finite, Update

VERSION = 2
SENDER_VERSIONS = (1, 2)  # what a sensor sends and is sent is the same in these
MAX_TEXT = 128  # characters of a name, code, token or id that a client sends
MAX_CHANNELS = 4096
READINGS_A_SECOND = 100_000  # rows from one sender
CHUNK_BYTES = 64 << 10
CHUNKS_IN_FLIGHT = 8

Short = Annotated[str, Meta(max_length=MAX_TEXT)]
Stops = Annotated[list[Color], Meta(min_length=2, max_length=256)]
Tick = Annotated[int, Meta(ge=0, lt=1 << 53)]


class ToServer(Record, frozen=True, kw_only=True, tag_field="type", tag=str.lower):
    pass


class ToClient(Record, frozen=True, kw_only=True, tag_field="type", tag=str.lower):
    pass


class Hello(ToServer, frozen=True, kw_only=True):
    protocol: int
    role: Role | None = None  # none leaves the choice to the server
    code: Short = ""
    name: Short = ""
    resume: Short = ""
    plain: bool = False  # whole textures in place of a basis and knots
    rate: Annotated[float, Meta(ge=0, le=1e6)] = 0.0  # the most frames a second; 0 is the server's rate
    pin: Short = ""  # with `name`, it signs a trainee in who has been here before
    every_knot: bool = False  # even where pictures are too far apart to use them


class Ack(msgspec.Struct, frozen=True, array_like=True):
    """To the server: every frame up to this tick has been applied."""

    tick: Tick


class Ping(ToServer, frozen=True, kw_only=True):
    t: Finite  # the client's own clock


class Fetch(ToServer, frozen=True, kw_only=True):
    hash: Hash
    offset: Tick


class Subscribe(ToServer, frozen=True, kw_only=True):
    stream: Short
    on: bool = True


class Set(ToServer, frozen=True, kw_only=True):
    control: Short
    value: float | str | None = None


class Pose(ToServer, frozen=True, kw_only=True):
    tool: Short
    wall: float  # the server's wall clock, as the client reckons it
    position: Vector  # of the tip
    direction: Vector
    trigger: float
    drive: Vector = (0.0, 0.0, 0.0)  # a rider's wished velocity in the world's axes, each from -1 to 1


class _Timed(ToServer, frozen=True, kw_only=True):
    """What helps to put several senders on one time."""

    wall: float | None = None  # when it was sent, on the server's wall clock as the client reckons it
    clock: Short = ""  # the same name for senders whose `t` is on one clock


class Reading(_Timed, frozen=True, kw_only=True):
    t: float  # seconds on the sender's own clock
    values: Annotated[dict[str, float | None], Meta(max_length=MAX_CHANNELS)]


class Readings(_Timed, frozen=True, kw_only=True):
    channels: Annotated[list[str], Meta(min_length=1, max_length=MAX_CHANNELS)]
    t: bytes  # float64 for each row
    values: bytes  # float32, row after row; NaN is missing

    def __post_init__(self) -> None:
        if len(self.t) % 8 or 2 * len(self.values) != len(self.t) * len(self.channels):
            raise ValueError(
                f"{len(self.t)} bytes of times and {len(self.values)} of values "
                f"do not make rows of {len(self.channels)} channels"
            )


class Bye(ToServer, frozen=True, kw_only=True):
    pass


class Welcome(ToClient, frozen=True, kw_only=True):
    protocol: int = VERSION
    instance: str  # new each time that the server starts
    client: str  # this client's id, which others may see
    resume: str  # a secret that brings the same id back
    role: Role
    name: str = ""
    rate: float  # the server's ticks a second
    channels: list[str] = field(default_factory=list)  # the names that readings may use
    pin: str = ""  # a trainee's secret, with which they find their results on another device


class Refusal(ToClient, frozen=True, kw_only=True):
    """The last message of a connection."""

    reason: Literal["version", "size", "code", "busy", "protocol", "timeout", "replaced", "shutdown"]
    text: str
    retry: bool = False  # the same hello may work later


class Scene(ToClient, frozen=True, kw_only=True):
    title: str
    viewpoint: Viewpoint = Viewpoint()
    colormaps: dict[str, Stops] = field(default_factory=dict)
    streams: list[Stream] = field(default_factory=list)
    layers: list[Layer] = field(default_factory=list)
    controls: list[Control] = field(default_factory=list)

    @property
    def main_stream(self) -> Stream | None:
        """The one whose time and status the user is told."""
        return next((stream for stream in self.streams if not stream.optional), None)


class FrameMessage(msgspec.Struct, frozen=True, array_like=True):
    """To the client: what has changed since its last frame."""

    tick: Tick
    wall: Finite
    ack: bool  # the server waits for an Ack
    updates: list[Update]


class Pong(ToClient, frozen=True, kw_only=True):
    t: Finite  # the ping's
    wall: Finite


class Chunk(ToClient, frozen=True, kw_only=True):
    hash: Hash
    offset: Tick
    data: bytes  # empty if the server has no such blob for this client


class Event(ToClient, frozen=True, kw_only=True):
    """Something to tell the user once. Unlike an update, it is never dropped."""

    kind: str  # "rejected" answers a message that changed nothing; scenes name their own
    text: str
    level: Literal["info", "warning", "error"] = "info"


Upstream = Hello | Ping | Fetch | Subscribe | Set | Pose | Reading | Readings | Bye
Downstream = Welcome | Refusal | Scene | Pong | Chunk | Event
