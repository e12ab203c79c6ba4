"""Tracers and spray: what the client moves by itself."""

import math
from typing import Any

import numpy as np
from msgspec.structs import replace

from vrflow.fields import VELOCITY, Floats
from vrflow.protocol.layers import Emitter, Pointer, Tracers
from vrflow.protocol.updates import Source, Sources
from vrflow.viewer.drawing import CameraInputs, Drawing, SceneState
from vrflow.viewer.fields import Pair
from vrflow.viewer.gpu import Target, buffer, quad_corners, quad_indices, rgba, texture
from vrflow.viewer.solids import ToolShapes
from vrflow.viewer.space import Placement, unit

_ROW = 1024  # texels in a row of points
_STEPS_IN_A_LIFE, _MOST_STEPS = 100, 8
_TRAIL = 0.05  # of a tracer's life
_MOST_DROPS = 1 << 17
_DAYLIGHT = {"u_zenith": (1, 1, 1, 0), "u_horizon": (1, 1, 1, 1e3), "u_lamp": (0, 0, 0, 1)}
_UNKNOWN_TOOL = Pointer(id="", shape="nozzle", length=0.3)  # a spectator's scene lists no pointers


def _quads(count: int) -> dict[str, Any]:
    """A quad for each of the first items of a texture of whole rows."""
    quads = buffer(np.column_stack([np.arange(4 * count) // 4, quad_corners(count)]))
    return {"indices": quad_indices(count), "a_quad": quads, "u_table": (_ROW, math.ceil(count / _ROW))}


class TracersDrawing(Drawing):
    def __init__(self, state: SceneState, layer: Tracers) -> None:
        super().__init__(state)
        self._layer = layer
        self._placement = Placement.of(layer.plane, state.streams[layer.stream])
        self._random = np.random.default_rng(0)
        count = max(layer.count, 1)
        states = self._random.random((math.ceil(count / _ROW), _ROW, 4))
        states[..., 2] = np.arange(states.size // 4).reshape(-1, _ROW) / count % 1
        states[..., 3] = not layer.tool
        self.states, self._spare = Target(states), Target(states)
        self._seeds = texture(states)
        self._quads = _quads(count)
        self._t: float | None = None
        self._lasting = -1.0  # scene seconds until the last of the smoke is gone
        self._pair: Pair | None = None

    def advance(self) -> None:
        layer, frame, self._pair = self._layer, self._state.frame(self._layer.stream), None
        if frame is None or not layer.count or layer.life <= 0:
            return
        elapsed, self._t = (0.0 if self._t is None else frame.t - self._t), frame.t
        # After a jump in time they go on from where they are.
        elapsed, source = min(max(elapsed, 0.0), 0.25 * layer.life), self._source()
        self._lasting = layer.life if source["u_source"] else self._lasting
        if self._lasting < 0:
            return
        self._lasting -= 0.0 if source["u_source"] else elapsed
        self._pair = self._fields.pair(frame, VELOCITY[:2])
        steps = min(max(math.ceil(elapsed * _STEPS_IN_A_LIFE / layer.life), 1), _MOST_STEPS)
        self.states, self._spare = self._spare, self.states
        self._gpu.fill(
            "trace",
            self.states,
            u_states=self._spare.texture,
            u_seeds=self._seeds,
            u_shift=self._random.random(3),
            u_steps=steps,
            u_dt=elapsed / steps,
            u_life=layer.life,
            **source,
            **self._pair.inputs,
        )

    def draw(self, camera_inputs: CameraInputs) -> None:
        layer = self._layer
        if self._pair:
            self._gpu.draw(
                "tracers",
                "triangles",
                u_states=self.states.texture,
                u_width=layer.size,
                u_trail=0.0 if layer.tool else _TRAIL * layer.life,
                u_smoke=bool(layer.tool),
                u_color=rgba(layer.color),
                **self._quads,
                **camera_inputs,
                **self._placement.inputs,
                **self._pair.inputs,
            )

    def _source(self) -> dict[str, Any]:
        held, place = self._state.held, self._placement
        if held and held.tool.id == self._layer.tool and held.trigger > 0.5:
            width = 1.5 * self._layer.size / np.linalg.norm([place.across, place.up], axis=1)
            return {"u_source": 1, "u_tips": np.tile(place.uv(held.tip), 2), "u_spread": width}
        return {"u_source": 0 if self._layer.tool else 2, "u_tips": (0, 0, 0, 0), "u_spread": (0, 0)}


class SprayDrawing(Drawing):
    """A drop's row is as the pass `spray` has it, but with its age in place of its birth."""

    def __init__(self, state: SceneState, layer: Emitter, shapes: ToolShapes) -> None:
        super().__init__(state)
        self._layer, self._shapes = layer, shapes
        self._tool = next((tool for tool in state.tools if tool.id == layer.tool), _UNKNOWN_TOOL)
        self._random = np.random.default_rng(0)
        self._wall = state.wall
        self._drops = np.empty((0, 20), np.float32)
        self._poses: dict[object, Floats] = {}  # of each source in the last picture
        self._others: list[Source] = []
        self._quads: dict[str, Any] = {}
        self._rows = 0
        self._inputs: dict[str, Any] = {}

    def advance(self) -> None:
        state, layer = self._state, self._layer
        elapsed, self._wall = min(max(state.wall - self._wall, 0.0), layer.life), state.wall
        update = state.layer_data.get(layer.id)
        sources = update if isinstance(update, Sources) else Sources(layer=layer.id, sources=[])
        self._others = [source for source in sources.sources if source.client != state.client_id]
        self._drops[:, 3] += elapsed
        born, last_poses, self._poses = [self._drops[self._drops[:, 3] < layer.life]], self._poses, {}
        for index, source in enumerate(sources.sources if self._client.connected else ()):
            pose, trigger = self._pose(source)
            source = replace(source, wind=np.add(source.wind, sources.wind))
            key = source.client or index
            self._poses[key] = pose
            born.append(self._emit(source, trigger * elapsed, elapsed, last_poses.get(key, pose), pose))
        self._drops = np.concatenate(born)[-_MOST_DROPS:]
        self._inputs = self._textures() | self._air() if len(self._drops) else {}

    def draw(self, camera_inputs: CameraInputs) -> None:
        layer = self._layer
        if self._inputs:
            constants = {"u_gravity": layer.gravity, "u_width": layer.size, "u_growth": layer.growth}
            self._gpu.draw("spray", "triangles", **constants, **_DAYLIGHT, **self._inputs, **camera_inputs)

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
        if source in self._others:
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
            self._rows, self._quads = rows, _quads(rows * _ROW)
        table = np.zeros((rows * _ROW, 20), np.float32)  # with no reach, the spare ones are not drawn
        table[: len(self._drops)] = self._drops
        table[:, 3] *= -1  # the shader takes each drop's birth, on a clock that stands at 0
        drops = texture(table.reshape(rows, 5 * _ROW, 4))
        return self._quads | {"u_drops": drops, "u_first": 0, "u_time": 0, "u_life": self._layer.life}

    def _air(self) -> dict[str, Any]:
        state, layer = self._state, self._layer
        if layer.stream and (frame := state.frame(layer.stream)):
            return (
                self._fields.pair(frame, VELOCITY[:2]).inputs | Placement.of(layer.plane, frame.stream).inputs
            )
        still = {"u_pair": self._gpu.blank, "u_units": (0, 0, 0, 0), "u_metres": (1, 1)}
        return still | Placement(*np.eye(3)).inputs
