"""The 3-D picture: every layer that has a place in the world."""

from typing import Any

from vispy import gloo

from vrflow.protocol import layers
from vrflow.viewer.drawing import Drawing, SceneState
from vrflow.viewer.flow.slices import SliceDrawing
from vrflow.viewer.flow.tracers import TracersDrawing
from vrflow.viewer.flow.vortices import VorticesDrawing
from vrflow.viewer.scenery.sky import SkyDrawing
from vrflow.viewer.scenery.solids import MarkersDrawing, MeshDrawing, ParticlesDrawing, ToolShapes
from vrflow.viewer.scenery.sound import Voice
from vrflow.viewer.scenery.spray import SprayDrawing
from vrflow.viewer.scenery.surfaces import SurfaceDrawing

_DRAWINGS: dict[type, Any] = {
    layers.Mesh: MeshDrawing,
    layers.Slice: SliceDrawing,
    layers.Tracers: TracersDrawing,
    layers.Vortices: VorticesDrawing,
    layers.Particles: ParticlesDrawing,
    layers.Markers: MarkersDrawing,
}
_GRIP = (0.45, -0.7)  # right and up. A tool along the ray would be seen end on, and hide what it points at.


class Stage:
    def __init__(self, state: SceneState) -> None:
        self._state, self._client, self._shapes = state, state.client, ToolShapes(state)
        self.drawings: dict[str, Drawing] = {}
        for layer in state.scene.layers:
            if isinstance(layer, layers.Emitter):
                self.drawings[layer.id] = SprayDrawing(state, layer, self._shapes)
            elif isinstance(layer, layers.Mesh) and layer.finish and layer.triangles:
                self.drawings[layer.id] = SurfaceDrawing(state, layer, layer.finish)
            elif type(layer) in _DRAWINGS:
                self.drawings[layer.id] = _DRAWINGS[type(layer)](state, layer)
        self.slices = [drawing for drawing in self.drawings.values() if isinstance(drawing, SliceDrawing)]
        self.visible: list[Drawing] = []
        self._sky = SkyDrawing(state)

    @property
    def voices(self) -> list[Voice]:
        sprays = [each for each in self.visible if isinstance(each, SprayDrawing)]
        return [spray.voice for spray in sprays if spray.voice.loudness]

    @property
    def compared(self) -> SliceDrawing | None:
        """The slice whose truth and error stand beside the picture."""
        return next((s for s in self.slices if len(s.shown) > 1 and s in self.visible), None)

    def next_views(self) -> None:
        for drawing in self.slices:
            drawing.next_view()

    def toggle_comparisons(self) -> None:
        for drawing in self.slices:
            drawing.comparing = not drawing.comparing

    def advance(self) -> None:
        hidden = self._client.hidden
        self.visible = [drawing for name, drawing in self.drawings.items() if name not in hidden]
        for drawing in self.visible:
            drawing.advance()
        self._sky.advance()
        for stream in self._state.streams.values():
            if stream.optional:
                self._client.subscribe(stream.name, stream.name in self._state.frames)

    def draw(self, ratio: float) -> None:
        """Into the current viewport, which has `ratio` pixels a point."""
        camera = self._state.camera
        camera_inputs = {
            "u_camera": camera.matrix.T,
            "u_eye": camera.eye,
            "u_focal": ratio * camera.focal,
        }
        gloo.set_state(depth_test=True, depth_mask=True)
        for drawing in self.visible:
            if drawing.opaque:
                drawing.draw(camera_inputs)
            if isinstance(drawing, SprayDrawing):
                drawing.draw_tools(camera_inputs)
        if held := self._state.held:
            slant = 0.0 if camera.through_eyes else _GRIP @ camera.axes[:2]
            self._shapes.draw(camera_inputs, held.tool, held.tip, held.direction - slant)
        gloo.set_state(depth_mask=False)
        self._sky.draw_behind(camera_inputs)
        for drawing in self.visible:
            if not drawing.opaque:
                drawing.draw(camera_inputs)
        self._sky.draw_fall(camera_inputs)
        gloo.set_state(depth_test=False, depth_mask=True)
