"""What a client holds of a scene, built from the updates in its frames."""

from dataclasses import dataclass, field

import numpy as np

from vrflow.codec.arrays import decode_arrays
from vrflow.codec.integers import Ints
from vrflow.codec.knots import Coded, decode_knots
from vrflow.codec.texture import Singles
from vrflow.errors import ProtocolError
from vrflow.fields import Bools
from vrflow.protocol import scene_checks, update_keys
from vrflow.protocol.layers import Mesh, Stream
from vrflow.protocol.messages import Scene
from vrflow.protocol.receiving.conditions import (
    BEHIND,
    BEHIND_SHOWN_FROM,
    BEHIND_STEP,
    CONNECTED,
    NOT_LIVE,
    filled,
)
from vrflow.protocol.textures import decode_texture
from vrflow.protocol.timeline import Timeline
from vrflow.protocol.updates import (
    Arrays,
    Clock,
    Condition,
    Hidden,
    Knots,
    LayerData,
    Setting,
    Status,
    Texture,
    Update,
)


@dataclass(frozen=True, eq=False)
class DecodedArrays:
    """A mesh's or particle layer's data."""

    wall: float  # on the server's clock
    values: dict[str, Singles]  # (count,) each
    integers: Ints = field(repr=False)


@dataclass(frozen=True, eq=False)
class DecodedTexture:
    """A texture update: a residual, or all of a stream with no basis."""

    t: float
    error: float | None
    planes: Singles = field(repr=False)  # (fields, *shape) in texture units
    mask: Bools = field(repr=False)


@dataclass
class StreamState:
    stream: Stream
    status: Status
    timeline: Timeline = field(default_factory=Timeline)
    texture: DecodedTexture | None = None
    integers: Ints | None = None  # of the last knots


class SceneState:
    def __init__(self, scene: Scene, earlier: "SceneState | None" = None) -> None:
        """`earlier` is the same server's last state, whose streams play on until new knots come."""
        scene_checks.check(scene)
        self.scene = scene
        self.clock: Clock | None = earlier.clock if earlier else None
        self.streams = {s.name: StreamState(s, Status(stream=s.name, stale=True)) for s in scene.streams}
        for name, state in earlier.streams.items() if earlier else ():
            if name in self.streams and self.streams[name].stream == state.stream:
                self.streams[name] = state
        self.layers: dict[str, DecodedArrays | LayerData] = {}
        self.settings: dict[str, Setting] = {}
        self.hidden: frozenset[str] = frozenset()
        self._keys = set(update_keys.keys_of(scene, self.streams))
        self._vertices = {layer.id: len(layer.points) for layer in scene.layers if isinstance(layer, Mesh)}

    def apply(self, update: Update) -> None:
        kind, subject = key = update_keys.key_of(update)
        if key not in self._keys:
            raise ProtocolError(f"a {kind} update is for {subject!r:.60}, and nothing in the scene takes it")
        match update:
            case Knots():
                self._knots(self.streams[subject], update)
            case Clock():
                if self.clock and self.clock.epoch != update.epoch:
                    for state in self.streams.values():
                        state.timeline, state.texture = Timeline(), None
                self.clock = update
            case Status():
                self.streams[subject].status = update
            case Texture():
                self._texture(self.streams[subject], update)
            case Arrays():
                self.layers[subject] = self._columns(update)
            case Setting():
                if update.views:
                    scene_checks.check_views(self.scene, update)
                self.settings[subject] = update
            case Hidden():
                self.hidden = frozenset(update.layers)
            case _:
                self.layers[subject] = update

    def conditions(self, behind: float) -> list[Condition]:
        if not (main := self.scene.main_stream):
            return [CONNECTED]
        status = self.streams[main.name].status
        said = status.conditions or [NOT_LIVE if status.stale and main.channels else CONNECTED]
        if behind < BEHIND_SHOWN_FROM:
            return said
        return [*said, filled(BEHIND, round(1000 * BEHIND_STEP * round(behind / BEHIND_STEP)))]

    def _knots(self, state: StreamState, update: Knots) -> None:
        count = len(update.coarse)
        if len(update.error) not in (0, 4 * count):
            raise ProtocolError(f"{count} knots come with {len(update.error)} bytes of error estimates")
        coded = Coded(update.shift, update.coarse, update.sums, update.data)
        state.integers = decode_knots(coded, state.stream.modes, state.integers)
        error = np.frombuffer(update.error, "<f4") if update.error else np.full(count, np.nan, np.float32)
        rate = self.clock.rate if self.clock else 1.0
        state.timeline.add(update.start, update.spacing, state.integers * update.step, error, rate)

    def _texture(self, state: StreamState, update: Texture) -> None:
        planes, mask = decode_texture(state.stream, update)
        state.texture = DecodedTexture(update.t, update.error, planes, mask)

    def _columns(self, update: Arrays) -> DecodedArrays:
        held = self.layers.get(update.layer)
        if len(update.steps) != len(update.columns):
            raise ProtocolError(f"{len(update.columns)} columns come with {len(update.steps)} steps")
        if update.count != self._vertices.get(update.layer, update.count):
            raise ProtocolError(f"the mesh {update.layer} does not have {update.count} vertices")
        if update.count and update.layer not in self._vertices and not {"x", "y", "z"} <= {*update.columns}:
            raise ProtocolError(f"the particles {update.layer} lack one of the columns x, y and z")
        previous = None
        if update.delta:
            if not isinstance(held, DecodedArrays) or list(held.values) != update.columns:
                raise ProtocolError("an arrays delta came before any keyframe with its columns")
            previous = held.integers
        integers = decode_arrays(update.data, (len(update.columns), update.count), previous)
        values = integers.astype(np.float32)
        values *= np.array(update.steps, np.float32)[:, None]
        return DecodedArrays(update.wall, dict(zip(update.columns, values, strict=True)), integers)
