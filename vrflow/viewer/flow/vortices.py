"""The vortices' surface: the passes `swirl`, `soften`, `count`, `scan`, `find` and `vortices`."""

import math

from vrflow.protocol.layers import Vortices
from vrflow.viewer.drawing import CameraInputs, Drawing, SceneState
from vrflow.viewer.flow.fields import FieldTexture, Slices
from vrflow.viewer.gpu import quads, rgba
from vrflow.viewer.space import Placement, unit

_RUN = 16  # cells


class VorticesDrawing(Drawing):
    def __init__(self, state: SceneState, layer: Vortices) -> None:
        super().__init__(state)
        self._layer, self.scale, self.opaque = layer, layer.scale, rgba(layer.color)[3] == 1
        stream, gpu = state.streams[layer.stream], state.gpu
        self._slices, self._placement = Slices(stream.shape), Placement.of(layer.plane, stream)
        self._rough, self._swirl = self._slices.target(gpu), self._slices.target(gpu)
        self._runs = [gpu.table_target(math.ceil(math.prod(stream.shape) / _RUN), "a grid") for _ in range(2)]
        self.facets, self._quads = gpu.table_target(layer.facets, "vortices"), quads(max(layer.facets, 1))
        self._drawable = stream.is_volume and layer.level > 0
        self._found: object = None  # the frame that the facets are of

    def advance(self) -> None:
        frame = self._state.frame(self._layer.stream)
        if frame is None or not self._drawable:
            self._found = None
        elif (velocity := self._fields.velocity(frame)).frame is not self._found:
            self._found = velocity.frame
            self._find(velocity)

    def draw(self, camera_inputs: CameraInputs) -> None:
        layer = self._layer
        if self._found:
            self._gpu.draw(
                "vortices",
                "triangles",
                u_swirl=self._swirl.texture,
                u_level=layer.level,
                u_color=rgba(layer.color),
                **self.facets.as_table("facets"),
                **self._colormaps.inputs(layer.scale),
                **self._slices.inputs,
                **self._placement.inputs,
                **self._quads,
                **camera_inputs,
            )

    def _find(self, velocity: FieldTexture) -> None:
        gpu, layer, runs, cells = self._gpu, self._layer, self._runs, self._slices.inputs
        gpu.fill("swirl", self._rough, u_level=layer.level, u_axis=unit(layer.axis), **velocity.inputs)
        gpu.fill("soften", self._swirl, u_swirl=self._rough.texture, **cells)
        gpu.fill("count", runs[0], u_swirl=self._swirl.texture, u_rows=runs[0].shape[0], **cells)
        stride = 1
        while stride < math.prod(runs[0].shape):
            runs.reverse()
            gpu.fill("scan", runs[0], u_stride=stride, **runs[1].as_table("runs"))
            stride *= 16
        rows = self.facets.shape[0]
        gpu.fill("find", self.facets, u_count=layer.facets, u_rows=rows, **runs[0].as_table("runs"), **cells)
