"""Tracers and smoke: the passes `carry`, `trail`, `streaks` and `ribbons`."""

import math
from typing import Any

import numpy as np

from vrflow.fields import Floats
from vrflow.protocol.layers import Tracers
from vrflow.viewer.drawing import CameraInputs, Drawing, SceneState
from vrflow.viewer.gpu import Target, quads, rgba, table_of
from vrflow.viewer.space import Placement

_STEPS_IN_A_LIFE, _MOST_STEPS = 100, 8
_POINTS = 16  # of a trail
_MOST_RIBBONS = 1 << 15


class TracersDrawing(Drawing):
    def __init__(self, state: SceneState, layer: Tracers) -> None:
        super().__init__(state)
        self._layer, self.scale = layer, layer.scale
        self._placement = Placement.of(layer.plane, state.streams[layer.stream])
        self._random = np.random.default_rng(0)
        count = max(min(layer.count, _MOST_RIBBONS) if layer.trail > 0 else layer.count, 1)
        unseen = np.zeros((count, 4))
        unseen[:, 3] = np.arange(count) / count - 2
        self.states, self._spare = Target(table_of(unseen)), Target(table_of(unseen))
        self._points = self._gpu.table_target(_POINTS * count, "tracers") if layer.trail > 0 else None
        self._quads = quads((_POINTS - 1) * count if self._points else count)
        self._constants = {
            "u_count": count,
            "u_life": layer.life,
            "u_trail": layer.trail,
            "u_smoke": bool(layer.tool),
        }
        self._t: float | None = None
        self._tip: Floats | None = None
        self._lasting = -1.0  # scene seconds until the last of the smoke is gone
        self._inputs: dict[str, Any] = {}

    def advance(self) -> None:
        layer, frame, self._inputs = self._layer, self._state.frame(self._layer.stream), {}
        if frame is None or not layer.count or layer.life <= 0:
            return
        elapsed, self._t = (0.0 if self._t is None else frame.t - self._t), frame.t
        # After a jump in time they go on from where they are.
        elapsed, source = min(max(elapsed, 0.0), 0.25 * layer.life), self._source()
        on = not layer.tool or self._tip is not None
        self._lasting = layer.life if on else self._lasting
        if self._lasting < 0:
            return
        self._lasting -= 0.0 if on else elapsed
        inputs = self._fields.velocity(frame).inputs | self._constants
        steps = min(max(math.ceil(elapsed * _STEPS_IN_A_LIFE / layer.life), 1), _MOST_STEPS)
        self.states, self._spare = self._spare, self.states
        self._gpu.fill(
            "carry",
            self.states,
            u_shift=self._random.random(3),
            u_steps=steps,
            u_dt=elapsed / steps,
            u_gather=(layer.gather, layer.level),
            **self._spare.as_table("states"),
            **source,
            **inputs,
        )
        self._inputs = inputs | self.states.as_table("states")
        if self._points:
            self._gpu.fill("trail", self._points, u_rows=self._points.shape[0], **self._inputs)
            self._inputs |= self._points.as_table("points")

    def draw(self, camera_inputs: CameraInputs) -> None:
        layer = self._layer
        if self._inputs:
            self._gpu.draw(
                "ribbons" if self._points else "streaks",
                "triangles",
                u_width=layer.size,
                u_color=rgba(layer.color),
                **self._colormaps.inputs(layer.scale),
                **self._quads,
                **camera_inputs,
                **self._placement.inputs,
                **self._inputs,
            )

    def _source(self) -> dict[str, Any]:
        held, last, self._tip = self._state.held, self._tip, None
        if not (held and held.tool.id == self._layer.tool and held.trigger > 0.5):
            return {"u_tip": (0, 0, 0, 0), "u_last_tip": (0, 0, 0), "u_spread": (0, 0, 0)}
        self._tip = tip = self._placement.place_of(held.tip)
        lengths = np.linalg.norm(self._placement.edges, axis=1)
        spread = 1.5 * self._layer.size / np.where(lengths > 0, lengths, np.inf)
        return {"u_tip": (*tip, 1), "u_last_tip": tip if last is None else last, "u_spread": spread}
