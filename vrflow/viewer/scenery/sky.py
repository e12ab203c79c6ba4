"""The sky, and the snow and rain that fall from it."""

import itertools

import numpy as np
from vispy import gloo

from vrflow.viewer.drawing import CameraInputs, SceneState
from vrflow.viewer.gpu import buffer, quads

_BOX = 12  # metres, as the pass `fall` has it
_MOST_FLAKES = 6000
_CUBE_STRIP = [6, 7, 4, 5, 1, 7, 3, 6, 2, 4, 0, 1, 2, 3]


class SkyDrawing:
    def __init__(self, state: SceneState) -> None:
        self._state = state
        self._corners = buffer(np.array(list(itertools.product((-1, 1), repeat=3)))[_CUBE_STRIP])
        self._drift = np.zeros(3)
        self._flakes, self._quads = 0, quads(1)

    def advance(self) -> None:
        if outdoors := self._state.outdoors:
            self._drift = (self._drift + self._state.elapsed * np.array(outdoors.wind)) % _BOX
            flakes = round(_MOST_FLAKES * min(outdoors.snow + outdoors.rain, 1))
            if flakes != self._flakes:
                self._flakes, self._quads = flakes, quads(max(flakes, 1))

    def draw_behind(self, camera_inputs: CameraInputs) -> None:
        """After the opaque things, which spare it most of its pixels."""
        if self._state.outdoors:
            self._draw("sky", "triangle_strip", a_corner=self._corners, **camera_inputs)

    def draw_fall(self, camera_inputs: CameraInputs) -> None:
        if (outdoors := self._state.outdoors) and self._flakes:
            weather = {"u_amounts": (outdoors.snow, outdoors.rain), "u_wind": outdoors.wind}
            self._draw("fall", "triangles", u_drift=self._drift, **weather, **self._quads, **camera_inputs)

    def _draw(self, name: str, mode: str, indices: gloo.IndexBuffer | None = None, **inputs: object) -> None:
        state = self._state
        state.gpu.draw(name, mode, indices, u_head=state.camera.eye, **state.light, **inputs)
