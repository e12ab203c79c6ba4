"""What a scene's logic is given, and what it can do. docs/scenes.md shows how to write one.

Logic does no I/O and reads no clock: all that it knows arrives through its methods, in an order that
recordings keep. Seed any randomness, and the recorded inputs give the same result again.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import msgspec

from vrflow.codec.basis import Basis
from vrflow.config import Settings, validate
from vrflow.data.scene_file import SceneFile
from vrflow.errors import SceneError
from vrflow.fields import Field, Floats, Grid
from vrflow.protocol.layers import Control, Layer, Mesh, Particles, Record, Viewpoint
from vrflow.protocol.messages import Event
from vrflow.protocol.people import Hand, Person
from vrflow.protocol.updates import Hidden, LayerData, Setting
from vrflow.scenes.archive import Archive
from vrflow.scenes.kept import Kept
from vrflow.scenes.sampling import Flow, FlowSpace

FLOW, TRUTH = "flow", "truth"  # the streams that the server itself provides
DOUBLE_CLICK = 0.6  # wall seconds within which a second press is taken for a slip of the finger

_Sent = TypeVar("_Sent", bound=msgspec.Struct)


@dataclass(frozen=True)
class Moment:
    t: float  # scene seconds since the server started; unlike a sender's clock, it never jumps
    dt: float  # since the last tick; uneven, so step physics at a fixed rate of its own
    flow: Flow | None  # none until there is an estimate
    stale: bool  # readings have stopped, and `flow` stands at its last knot
    utc: float  # seconds since 1970, for dating a document
    kept: Kept | None = None  # the last stretch of the flow and its readings; a server always gives one
    looking_back: Mapping[str, float] = field(default_factory=dict)  # scene times shown, by person's id
    wall: float = 0.0  # seconds since the server started, which is the position in its recording

    def flow_of(self, person: str) -> Flow | None:
        """What this person's picture shows, at its `scene_time`. None if that time is no longer kept."""
        if person not in self.looking_back or self.kept is None or self.flow is None:
            return self.flow
        estimate = self.kept.estimate_at(self.looking_back[person])
        return Flow(self.flow.model, estimate, estimate.t) if estimate else None


@dataclass(frozen=True)
class Setup:
    scene: SceneFile
    model: FlowSpace  # the grid, fields, sensors and basis of the stream FLOW
    options: Mapping[str, Any] = field(default_factory=dict)  # the [scene] keys that are the logic's own
    steerable: bool = False  # the readings come from the tunnel, which follows `Logic.wind`
    truth: bool = False  # the stream TRUTH exists
    scenario: Mapping[str, Any] | None = None  # the table in `serve --scenario`
    scenario_name: str = ""  # its file, for messages
    archive: Archive = field(default_factory=Archive)
    frame_seconds: float = 0.0  # of wall time between ticks, when the server keeps up; 0 if unknown
    suited_speed: float | None = None  # scene seconds in a wall second, at which the eye can follow the flow
    recording: str = ""  # the name of the file in `serve --record`


@dataclass(frozen=True)
class OwnStream:
    """Fields that the logic computes itself."""

    grid: Grid
    fields: list[Field]
    basis: Basis | None = None


@dataclass(frozen=True)
class Instruments:
    """Asks a live server for those of docs/instruments.md, on a slice whose views then stay as they are."""

    layer: str
    viscosity: float = 0.0  # dynamic, for the force on a body


@dataclass(frozen=True)
class Columns:
    """A mesh's or particles' data: arrays of one length, each sent to within half its step."""

    layer: str
    columns: Mapping[str, Floats]
    steps: Mapping[str, float]

    def check(self, layer: Layer | None) -> None:
        """Refuse what every client would hang up on."""
        lengths = {len(values) for values in self.columns.values()}
        if isinstance(layer, Mesh) and lengths != {len(layer.points)}:
            raise SceneError(
                f"each column of {self.layer} needs a value for its {len(layer.points)} vertices"
            )
        if isinstance(layer, Particles) and any(lengths) and not self.columns.keys() >= {"x", "y", "z"}:
            raise SceneError(f"the particles {self.layer} need the columns x, y and z")


@dataclass(frozen=True)
class Coefficients:
    """(knots, modes) for an own stream, from this tick on and `spacing` scene seconds apart."""

    stream: str
    values: Floats
    spacing: float


@dataclass(frozen=True)
class Picture:
    """(fields, ny, nx) in SI units for an own stream with no basis. It is encoded off the tick."""

    stream: str
    fields: Floats


Shown = LayerData | Hidden | Setting | Columns | Coefficients | Picture


def _sendable(what: _Sent) -> _Sent:
    """With Python's numbers for numpy's. A wrong type stops here, as every client would hang up on it."""
    try:
        plain = msgspec.msgpack.encode(what, enc_hook=lambda value: value.tolist())
        return msgspec.msgpack.decode(plain, type=type(what))
    except (msgspec.ValidationError, AttributeError) as error:
        raise SceneError(f"{type(what).__name__} cannot be sent: {error}") from error


class Logic:
    """Subclass it, describe the scene in `__init__`, and override what the scene reacts to."""

    takes_scenario = False
    Options: type[Settings] | None = None  # the [scene] keys of its own

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        source = f"the [scene] table of {setup.scene.name}, against {type(self).__name__}.Options"
        self.options: Any = validate(setup.options, self.Options, source) if self.Options else setup.options
        self.viewpoint = Viewpoint()
        self.layers: list[Layer] = []
        self.controls: list[Control] = []
        self.streams: dict[str, OwnStream] = {}  # fixed once `__init__` ends
        self.colormaps: dict[str, list[str]] = {}  # beyond the protocol's own
        self.instruments: Instruments | None = None
        # The server reads these after every tick.
        self.wind: tuple[float, float] | None = None  # the tunnel's target, in m/s and degrees
        self.switched_off: Collection[int] = ()  # channels whose readings are withheld from the model
        self.scores: dict[str, object] = {}  # by person's id, for the instructor's list
        self.revision = 0  # raise it after changing the viewpoint, layers or controls
        self.outbox: list[tuple[Shown | Event, str | None]] = []

    def show(self, what: Shown, to: str | None = None) -> None:
        """Replace a layer's, stream's or control's data for all, or for one person's id.

        It stays until replaced, so late joiners get it. A person's own takes the place of the shared.
        Leave arrays unchanged once shown.
        """
        if isinstance(what, Columns):
            what.check(next((layer for layer in self.layers if layer.id == what.layer), None))
        self.outbox.append((_sendable(what) if isinstance(what, Record) else what, to))

    def tell(self, text: str, kind: str = "scene", level: Any = "info", to: str | None = None) -> None:
        """Show a message once to all who are there, or to one person's id."""
        self.outbox.append((_sendable(Event(kind=kind, text=text, level=level)), to))

    def join(self, person: Person) -> None:
        """Someone arrived, or came back under the same id. What they alone were shown is gone."""

    def leave(self, person: Person) -> None:
        """Their link ended. They may come back."""

    def question(self, person: Person, control: str, value: float | str | None) -> str:
        """What to tell them if this would lose work. `control` is then called only once they repeat it."""
        return ""

    def control(self, person: Person, control: str, value: float | str | None) -> None:
        """The value is valid and the control theirs to use. Raise `InputError` to refuse it all the same.

        Clients see no change until it is shown as a `Setting`.
        """

    def pose(self, person: Person, hand: Hand) -> None:
        pass

    def tick(self, moment: Moment) -> None:
        pass

    def close(self) -> None:
        """The server is stopping: the last chance to keep a document."""
