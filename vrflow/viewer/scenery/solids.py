"""Meshes, particles, markers and the shapes of the pointer tools."""

from typing import Any

import numpy as np
from vispy import gloo

from vrflow.fields import Floats
from vrflow.protocol.layers import Markers, Mesh, Particles, Pointer
from vrflow.protocol.receiving.scene_state import DecodedArrays
from vrflow.protocol.updates import Marks
from vrflow.viewer.drawing import CameraInputs, Drawing, SceneState
from vrflow.viewer.gpu import Gpu, buffer, quad_corners, quad_indices, rgba
from vrflow.viewer.space import normals_of, unit

_LONGEST_FLIGHT = 0.25  # wall seconds for which a particle keeps its velocity
_SIDES = 14
# From the tip back to the hand: (distance, radius), both as shares of the tool's length.
_PROFILES = {
    "wand": [(0, 0), (0.02, 0.014), (0.05, 0.008), (0.6, 0.012), (0.62, 0.028), (0.98, 0.028), (1, 0)],
    "nozzle": [(0.02, 0), (0, 0.11), (0.02, 0.14), (0.24, 0.14), (0.3, 0.08), (0.98, 0.08), (1, 0)],
}


class _Solid:
    def __init__(self, gpu: Gpu, points: Floats, faces: np.ndarray) -> None:
        self._gpu = gpu
        self.values = buffer(np.zeros(len(points)))
        self._inputs = {
            "a_position": buffer(points),
            "a_normal": buffer(normals_of(points, faces)),
            "a_value": self.values,
        }
        self._triangles = gloo.IndexBuffer(faces.astype(np.uint32).ravel())

    def draw(self, color: str, model: Floats, **inputs: Any) -> None:
        inputs |= self._inputs
        self._gpu.draw("mesh", "triangles", self._triangles, u_color=rgba(color), u_model=model.T, **inputs)


class MeshDrawing(Drawing):
    def __init__(self, state: SceneState, layer: Mesh) -> None:
        super().__init__(state)
        self._layer = layer
        self.opaque = rgba(layer.color)[3] == 1
        self._solid = _Solid(state.gpu, layer.points, layer.faces) if layer.triangles else None
        self._columns: object = None

    def advance(self) -> None:
        columns = self._state.layer_data.get(self._layer.id)
        if self._solid and columns is not self._columns:
            self._columns, self.scale = columns, None
            if isinstance(columns, DecodedArrays) and "value" in columns.values:
                self._solid.values.set_subdata(columns.values["value"].view(self._solid.values.dtype))
                self.scale = self._layer.scale

    def draw(self, camera_inputs: CameraInputs) -> None:
        if self._solid:
            self._solid.draw(
                self._layer.color, np.eye(4), **camera_inputs, **self._colormaps.inputs(self.scale)
            )


class ParticlesDrawing(Drawing):
    def __init__(self, state: SceneState, layer: Particles) -> None:
        super().__init__(state)
        self._layer = layer
        self.opaque = rgba(layer.color)[3] == 1
        self._columns: object = None
        self._buffers: dict[str, gloo.VertexBuffer] = {}

    def advance(self) -> None:
        columns = self._state.layer_data.get(self._layer.id)
        if columns is self._columns:
            return
        self._columns, self._buffers, self.scale = columns, {}, None
        if isinstance(columns, DecodedArrays) and columns.integers.size:
            given = {"size": self._layer.size} | columns.values
            table = np.empty((columns.integers.shape[1], 8), np.float32)
            for index, name in enumerate(("x", "y", "z", "size", "vx", "vy", "vz", "value")):
                table[:, index] = given.get(name, 0.0)
            self._buffers = {"a_place": buffer(table[:, :4]), "a_motion": buffer(table[:, 4:])}
            self.scale = self._layer.scale if "value" in given else None

    def draw(self, camera_inputs: CameraInputs) -> None:
        if self._buffers and isinstance(self._columns, DecodedArrays):
            elapsed = min(max(self._state.wall - self._columns.wall, 0.0), _LONGEST_FLIGHT)
            inputs = camera_inputs | self._buffers | self._colormaps.inputs(self.scale)
            self._gpu.draw("spheres", "points", u_elapsed=elapsed, u_color=rgba(self._layer.color), **inputs)


class MarkersDrawing(Drawing):
    def __init__(self, state: SceneState, layer: Markers) -> None:
        super().__init__(state)
        self._layer = layer
        self._marks: Marks | None = None
        self._built: object = None
        self._inputs: dict[str, Any] = {}

    def advance(self) -> None:
        marks = self._state.layer_data.get(self._layer.id)
        self._marks = marks if isinstance(marks, Marks) else None
        # The barbs of an arrow face the eye.
        if (seen := (marks, self._camera.axes.tobytes())) != self._built:
            self._built, self._inputs = seen, self._strokes()

    def draw(self, camera_inputs: CameraInputs) -> None:
        if self._inputs:
            self._gpu.draw("marks", "triangles", **self._inputs, **camera_inputs)

    def labels(self) -> list[tuple[Any, str]]:
        return (
            [(mark.position, mark.label) for mark in self._marks.marks if mark.label] if self._marks else []
        )

    def _strokes(self) -> dict[str, Any]:
        rows: list[tuple[float, ...]] = []
        for mark in self._marks.marks if self._marks else ():
            color = rgba(mark.color)
            if mark.arrow:
                tip, length = np.add(mark.position, mark.arrow), float(np.linalg.norm(mark.arrow))
                back = -unit(mark.arrow) * min(2 * mark.size, 0.4 * length)
                side = 0.5 * np.cross(back, self._camera.axes[2])
                tails = mark.position, tip + back + side, tip + back - side
                for width, ink in ((0.6, (0.1, 0.1, 0.1, color[3])), (0.35, color)):  # the first is a rim
                    rows += [(*tail, *tip, width * mark.size, *ink) for tail in tails]
            rows.append((*mark.position, *mark.position, mark.size, *color))
        if not rows:
            return {}
        table = np.repeat(rows, 4, 0)
        return {
            "indices": quad_indices(len(rows)),
            "a_tail": buffer(table[:, :3]),
            "a_head": buffer(table[:, 3:7]),
            "a_color": buffer(table[:, 7:]),
            "a_corner": buffer(quad_corners(len(rows))),
        }


class ToolShapes:
    def __init__(self, state: SceneState) -> None:
        self._colormaps = state.colormaps
        self._solids = {shape: _Solid(state.gpu, *_revolved(profile)) for shape, profile in _PROFILES.items()}

    def draw(self, camera_inputs: CameraInputs, tool: Pointer, tip: Floats, direction: Floats) -> None:
        back = -unit(direction)
        side = unit(np.cross(back, np.eye(3)[np.abs(back).argmin()]))
        model = np.eye(4)
        model[:3] = np.column_stack([tool.length * np.array([side, np.cross(back, side), back]).T, tip])
        self._solids[tool.shape].draw(tool.color, model, **camera_inputs, **self._colormaps.inputs(None))


def _revolved(profile: Any) -> tuple[Floats, np.ndarray]:
    """Points and triangles round the z axis. Each band has its own points, so that edges stay sharp."""
    z, radius = np.repeat(profile, 2, 0)[1:-1].T[..., None]
    angle = np.linspace(0, 2 * np.pi, _SIDES, endpoint=False)
    points = np.stack(np.broadcast_arrays(radius * np.cos(angle), radius * np.sin(angle), z), -1)
    rings = np.arange(points.size // 3).reshape(-1, 2, _SIDES)
    turned = np.roll(rings, -1, 2)
    quads = np.stack([rings[:, 0], turned[:, 0], turned[:, 1], rings[:, 1]], -1)
    return points.reshape(-1, 3), quads[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
