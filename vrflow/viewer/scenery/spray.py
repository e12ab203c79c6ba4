"""Spray and steam, which the client moves by itself."""

import math
from typing import Any

import numpy as np
from msgspec.structs import replace

from vrflow.fields import Floats
from vrflow.protocol.layers import Emitter, Pointer
from vrflow.protocol.updates import Source, Sources
from vrflow.viewer.drawing import CameraInputs, Drawing, SceneState
from vrflow.viewer.gpu import quads, rgba, texture
from vrflow.viewer.scenery.solids import ToolShapes
from vrflow.viewer.scenery.sound import Voice
from vrflow.viewer.space import Placement, unit

_ROW = 1024  # texels in a row of points
_MOST_DROPS = 1 << 17
_HALF_AS_LOUD = 3.0  # metres
_UNKNOWN_TOOL = Pointer(id="", shape="nozzle", length=0.3)  # a spectator's scene lists no pointers


class SprayDrawing(Drawing):
    """A drop's row is as the pass `spray` has it, but with its age in place of its birth."""

    def __init__(self, state: SceneState, layer: Emitter, shapes: ToolShapes) -> None:
        super().__init__(state)
        self._layer, self._shapes = layer, shapes
        self._tool = next((tool for tool in state.tools if tool.id == layer.tool), _UNKNOWN_TOOL)
        self._random = np.random.default_rng(0)
        self.voice = Voice(0.0, 0.0)  # of its loudest source
        self._drops = np.empty((0, 20), np.float32)
        self._poses: dict[str, Floats] = {}  # of each source in the last picture
        self._others: list[Source] = []
        self._quads: dict[str, Any] = {}
        self._rows = 0
        self._inputs: dict[str, Any] = {}

    def advance(self) -> None:
        state, layer = self._state, self._layer
        elapsed, self.voice = min(state.elapsed, layer.life), Voice(0.0, 0.0)
        update = state.layer_data.get(layer.id)
        sources = update if isinstance(update, Sources) else Sources(layer=layer.id, sources=[])
        self._others = [
            source for source in sources.sources if layer.tool and source.client != state.client_id
        ]
        self._drops[:, 3] += elapsed
        born, last_poses, self._poses = [self._drops[self._drops[:, 3] < layer.life]], self._poses, {}
        for source in sources.sources if self._client.connected else ():
            pose, trigger = self._pose(source)
            loudness = source.sound * trigger / (1 + math.dist(pose[0], self._camera.eye) / _HALF_AS_LOUD)
            self.voice = max(self.voice, Voice(loudness, source.speed))
            source = replace(source, wind=np.add(source.wind, sources.wind))
            self._poses[source.client] = pose
            last = last_poses.get(source.client, pose) if source.client else pose  # nobody's source may jump
            born.append(self._emit(source, trigger * elapsed, elapsed, last, pose))
        self._drops = np.concatenate(born)[-_MOST_DROPS:]
        self._inputs = self._textures() | self._air() if len(self._drops) else {}

    def draw(self, camera_inputs: CameraInputs) -> None:
        layer = self._layer
        if self._inputs:
            constants = {"u_gravity": layer.gravity, "u_width": layer.size, "u_growth": layer.growth}
            inputs = self._state.light | self._inputs | camera_inputs
            self._gpu.draw("spray", "triangles", **constants, **inputs)

    def draw_tools(self, camera_inputs: CameraInputs) -> None:
        for source in self._others:
            self._shapes.draw(
                camera_inputs, self._tool, np.array(source.position), np.array(source.direction)
            )

    def labels(self) -> list[tuple[Any, str]]:
        length = self._tool.length
        return [(s.position - length * unit(s.direction), s.label) for s in self._others if s.label]

    def _pose(self, source: Source) -> tuple[Floats, float]:
        held = self._state.held
        if not self._layer.tool or source.client != self._state.client_id:
            return np.array([source.position, unit(source.direction)]), source.trigger
        if held and held.tool.id == self._layer.tool:
            return np.array([held.tip, held.direction]), held.trigger
        return np.array([source.position, source.direction]), 0.0

    def _emit(self, source: Source, open_for: float, elapsed: float, last: Floats, pose: Floats) -> Floats:
        """The drops since the last picture, from along the way that the source has moved."""
        count = int(np.clip(self._layer.rate * open_for + self._random.random(), 0, _MOST_DROPS))
        drops = self._random.random((count, 20), np.float32)
        poses = pose + drops[:, 3, None, None] * (last - pose)
        drops[:, :3], drops[:, 4:7] = poses[:, 0], unit(poses[:, 1])
        drops[:, 3] *= elapsed
        drops[:, [7, 10, 11]] = source.reach, source.angle, source.speed
        drops[:, 12:16] = *source.wind, self._layer.drag if source.drag is None else source.drag
        drops[:, 16:] = rgba(source.color or self._layer.color)
        return drops

    def _textures(self) -> dict[str, Any]:
        rows = 1 << math.ceil(math.log2(math.ceil(len(self._drops) / _ROW)))
        if rows != self._rows:
            self._rows, self._quads = rows, quads(rows * _ROW) | {"u_table": (_ROW, rows)}
        table = np.zeros((rows * _ROW, 20), np.float32)  # with no reach, the spare ones are not drawn
        table[: len(self._drops)] = self._drops
        table[:, 3] *= -1  # the shader takes each drop's birth, on a clock that stands at 0
        drops = texture(table.reshape(rows, 5 * _ROW, 4))
        return self._quads | {"u_drops": drops, "u_first": 0, "u_time": 0, "u_life": self._layer.life}

    def _air(self) -> dict[str, Any]:
        state, layer = self._state, self._layer
        if layer.stream and (frame := state.frame(layer.stream)):
            air = self._fields.velocity(frame)
            units = {"u_units": (*air.offset[:2], *air.scale[:2]), "u_metres": air.size[:2]}
            return {"u_pair": air.target.texture} | units | Placement.of(layer.plane, frame.stream).inputs
        still = {"u_pair": self._gpu.blank, "u_units": (0, 0, 0, 0), "u_metres": (1, 1)}
        return still | Placement(np.zeros(3), *np.eye(3)).inputs
