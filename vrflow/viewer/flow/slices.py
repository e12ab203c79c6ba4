"""Pictures of a stream: on a plane, in a panel, or beside the main picture."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace
from vispy import gloo

from vrflow.fields import SPEED, VORTICITY
from vrflow.protocol.layers import Choice, Slice, View
from vrflow.viewer.drawing import CameraInputs, Drawing, SceneState
from vrflow.viewer.flow.fields import FieldTexture

_DERIVED = {SPEED: 1, VORTICITY: 2}
_FLAT = {"u_camera": np.eye(4), "u_corner": (-1, -1, 0), "u_across": (2, 0, 0), "u_up": (0, 2, 0)}


@dataclass(frozen=True)
class ViewTextures:
    """A view, with its textures for this picture. It has none until its streams have data."""

    view: View
    field: FieldTexture | None = None
    minus: FieldTexture | None = None
    quantity: int = 0


class SliceDrawing(Drawing):
    def __init__(self, state: SceneState, layer: Slice) -> None:
        super().__init__(state)
        self.layer, self.cut = layer, state.cuts[layer.id]
        self.view = layer.views[0]
        # Views of a stream that is sent only on request, such as the truth, are there to compare with.
        self.comparisons = [view for view in layer.views[1:] if self._on_request(view) and not layer.panel]
        self.comparing = not state.streams[self.view.stream].is_volume  # whose truth costs far more
        self.shown: list[ViewTextures] = []  # the chosen view, then those beside it
        choices = [each for each in state.scene.controls if isinstance(each, Choice)]
        self._control = next((each.id for each in choices if each.layer == layer.id), "")
        self._reported: object = None

    def advance(self) -> None:
        setting = self._client.setting(self._control)
        if (state := (setting.value, self.view.label)) != self._reported and self._client.connected:
            self._reported = state
            if setting.enabled and setting.value not in (None, self.view.label):
                self._client.set(self._control, self.view.label)
        replaced = dict(zip(self.layer.views, setting.views, strict=False))
        chosen, *others = (replaced.get(view, view) for view in (self.view, *self.comparisons))
        self.cut.fit(self._state.streams[chosen.stream])
        beside = [self._matched(view, chosen) for view in others if self.comparing]
        self.shown = [self._show(view) for view in (chosen, *beside)]
        self.scale = None if self.layer.panel else chosen.scale
        self.opaque = self.layer.opacity >= 1 and self._colormaps.is_opaque(chosen.scale)

    def draw(self, camera_inputs: CameraInputs) -> None:
        if not self.layer.panel:
            gloo.set_state(polygon_offset_fill=True, polygon_offset=(1, 2))
            self._draw(self.shown[0], camera_inputs | self.cut.rectangle.inputs)
            gloo.set_state(polygon_offset_fill=False)

    def next_view(self) -> None:
        views = self.layer.views
        self.view = views[(views.index(self.view) + 1) % len(views)]

    def fill_viewport(self, shown: ViewTextures) -> None:
        self._draw(shown, _FLAT)

    def _on_request(self, view: View) -> bool:
        return any(self._state.streams[name].optional for name in (view.stream, view.minus) if name)

    def _matched(self, view: View, chosen: View) -> View:
        """The truth is shown in the same quantity and colours as the estimate."""
        fields = [[field.name for field in self._state.streams[v.stream].fields] for v in (view, chosen)]
        if view.minus or chosen.minus or fields[0] != fields[1]:
            return view
        return replace(view, quantity=chosen.quantity, scale=chosen.scale)

    def _show(self, view: View) -> ViewTextures:
        state, stream = self._state, self._state.streams[view.stream]
        own = any(field.name == view.quantity for field in stream.fields)
        names, quantity = ((view.quantity,), 0) if own else (stream.velocity, _DERIVED[view.quantity])
        sampled = [state.frame(name) for name in (view.stream, view.minus) if name]
        frames = [frame for frame in sampled if frame]
        if len(frames) < len(sampled):
            return ViewTextures(view)
        # A difference needs fields of one scene time. The truth is exact only at its residual's: between
        # its knots, interpolating it costs more than the estimate's whole error.
        exact = frames[-1].texture if view.minus else None
        t = exact.t if exact else min(frame.t for frame in frames)
        fields = [
            self._fields.texture(frame, names)
            if frame.t == t
            else self._fields.texture(self._client.sample(frame.stream.name, t=t) or frame, names, True)
            for frame in frames
        ]
        return ViewTextures(view, fields[0], fields[1] if view.minus else None, quantity)

    def _draw(self, shown: ViewTextures, place: CameraInputs) -> None:
        if shown.field:
            minus = shown.minus or shown.field
            self._gpu.draw(
                "cut",
                "triangle_strip",
                a_uv=self._gpu.quad,
                u_minus=minus.target.texture,
                u_minus_offset=minus.offset,
                u_minus_scale=minus.scale,
                u_minus_shape=minus.slices.inputs["u_shape"],
                QUANTITY=shown.quantity,
                MINUS=shown.minus is not None,
                u_look=(self.layer.opacity, 0, 1),
                **place,
                **self.cut.inputs,
                **shown.field.inputs,
                **self._colormaps.inputs(shown.view.scale),
            )
