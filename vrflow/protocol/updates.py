"""What frames carry. Each update replaces the last one of its type for the same stream, layer or control."""

from typing import Annotated, Literal

from msgspec import Meta, field

from vrflow.protocol.layers import Blob, Color, PackedFloats, Population, Record, Vector, View
from vrflow.protocol.layers.scenery import Share

MAX_KNOTS = 256
HEALTH = ("good", "dead", "stuck", "spiking")  # by the bytes of `Status.health`

Finite = Annotated[float, Meta(ge=-1e30, le=1e30)]
Positive = Annotated[float, Meta(gt=0, le=1e30)]
Count = Annotated[int, Meta(ge=0, lt=1 << 31)]
Level = Literal["good", "info", "warning", "error"]


class _Update(Record, frozen=True, kw_only=True, tag_field="type", tag=str.lower):
    pass


class Clock(_Update, frozen=True, kw_only=True):
    """The map from the server's wall clock to scene time."""

    wall: Finite
    scene: Finite
    rate: Positive = 1.0
    paused: bool = False
    epoch: int = 0  # changes when scene time jumps

    def scene_time(self, wall: float) -> float:
        return self.scene if self.paused else self.scene + (wall - self.wall) * self.rate


class Condition(Record, frozen=True):
    """One thing that the user is told about the picture."""

    word: str  # or a few, for a status line
    level: Level = "info"
    detail: str = ""  # a sentence to put across the picture, when it cannot be trusted


class Status(_Update, frozen=True, kw_only=True):
    stream: str
    stale: bool = False
    outside: bool = False
    health: bytes = b""  # a byte for each channel
    conditions: list[Condition] = field(default_factory=list)  # of the main stream, the weightiest first


class Knots(_Update, frozen=True, kw_only=True):
    """A stream's coefficients at evenly spaced scene times. The last five are a codec.knots.Coded."""

    stream: str
    start: Finite
    spacing: Positive
    error: PackedFloats  # float32 for each knot, or empty
    step: Positive
    shift: Count | None  # none in a keyframe
    coarse: Annotated[bytes, Meta(min_length=1, max_length=MAX_KNOTS)]
    sums: Annotated[list[Count], Meta(max_length=4)]
    data: bytes


class Texture(_Update, frozen=True, kw_only=True):
    """A residual or, in a stream with no basis, the whole of the fields."""

    stream: str
    t: Finite
    error: float | None = None
    data: bytes


class Arrays(_Update, frozen=True, kw_only=True):
    """Columns of numbers for a mesh's vertices or for particles."""

    layer: str
    wall: Finite
    delta: bool
    count: Population
    columns: Annotated[list[str], Meta(max_length=8)]
    steps: list[Positive]
    data: bytes


class Source(Record, frozen=True, kw_only=True):
    client: str = ""  # the id of the client that holds it
    label: str = ""
    position: Vector
    direction: Vector
    trigger: float
    angle: float  # radians from the axis to the cone's edge
    speed: float
    reach: float = 1000.0  # drops end this far from where they started
    drag: float | None = None  # these two take the place of the layer's
    color: Color | None = None
    wind: Vector = (0.0, 0.0, 0.0)  # added to the update's
    sound: Share = 0.0  # the loudness of its hiss, at full trigger
    rumble: Share = 0.0  # of the controller that holds it


class Sources(_Update, frozen=True, kw_only=True):
    layer: str
    sources: list[Source]
    wind: Vector = (0.0, 0.0, 0.0)  # added to the stream's velocity


class Mount(Record, frozen=True, kw_only=True, omit_defaults=True):
    """A place for meshes, whose x is stretched, then raised by `pitch`, then turned about y by `yaw`."""

    name: str
    position: Vector
    yaw: Finite = 0.0  # radians, from x towards -z
    pitch: Finite = 0.0
    stretch: Positive = 1.0
    rider: str = ""  # the id of the client whose user stands on it


class Mounts(_Update, frozen=True, kw_only=True):
    layer: str
    mounts: Annotated[list[Mount], Meta(max_length=256)]


class Lamp(Record, frozen=True, kw_only=True):
    mount: str = ""  # whose axes the next two are in; with none, the world's
    position: Vector
    direction: Vector
    color: Color = "#fff4e0"
    angle: Positive = 0.6  # radians from the axis to the beam's edge
    reach: Positive = 8.0  # m at which it is half as bright


class Outdoors(_Update, frozen=True, kw_only=True):
    layer: str
    zenith: Color = "#6f9bd1"
    horizon: Color = "#d5dfea"  # and the fog's
    sun: Vector = (-0.36, 0.8, 0.48)  # towards it
    sunlight: Color = "#fff4e0"
    clouds: Share = 0.0
    visibility: Positive = 2000.0  # m
    lamp: Lamp | None = None
    wind: Vector = (0.0, 0.0, 0.0)  # carries what falls
    snow: Share = 0.0
    rain: Share = 0.0


class Mark(Record, frozen=True, kw_only=True):
    position: Vector
    size: float = 0.01
    color: Color = "#ffffff"
    label: str = ""
    arrow: Vector | None = None


class Marks(_Update, frozen=True, kw_only=True):
    layer: str
    marks: list[Mark]


class Words(_Update, frozen=True, kw_only=True):
    layer: str
    text: str


class Curve(Record, frozen=True, kw_only=True):
    label: str = ""
    color: Color = "#ffffff"
    y: PackedFloats  # float32, evenly spread over the x range; NaN leaves a gap

    def __post_init__(self) -> None:
        if len(self.y) % 4:
            raise ValueError("a curve takes 4 bytes a point")


class Curves(_Update, frozen=True, kw_only=True):
    layer: str
    x_range: tuple[float, float]
    y_range: tuple[float, float]
    curves: list[Curve]


class Document(Record, frozen=True, kw_only=True):
    name: str  # a file name
    media: str  # such as "text/html"
    blob: Blob


class Row(Record, frozen=True, kw_only=True):
    cells: list[str]
    color: Color | None = None
    documents: list[Document] = field(default_factory=list)


class Rows(_Update, frozen=True, kw_only=True):
    layer: str
    rows: list[Row]


class Hidden(_Update, frozen=True, kw_only=True):
    layers: list[str]


class Setting(_Update, frozen=True, kw_only=True):
    control: str
    value: float | str | None = None
    enabled: bool = True
    views: list[View] = field(default_factory=list)  # to draw in place of those of a choice's `layer`


LayerData = Sources | Mounts | Outdoors | Marks | Words | Curves | Rows
Update = Clock | Status | Knots | Texture | Arrays | LayerData | Hidden | Setting
