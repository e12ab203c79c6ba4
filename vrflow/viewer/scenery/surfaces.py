"""Meshes with a finish, under their coats and on their mounts."""

import numpy as np
from vispy import gloo

from vrflow.protocol.layers import COATS, Finish, Mesh
from vrflow.protocol.receiving.scene_state import DecodedArrays
from vrflow.protocol.updates import Mount
from vrflow.viewer.drawing import CameraInputs, Drawing, SceneState
from vrflow.viewer.gpu import buffer, rgba
from vrflow.viewer.space import normals_of

_UNMOUNTED = [Mount(name="", position=(0.0, 0.0, 0.0))]


class SurfaceDrawing(Drawing):
    def __init__(self, state: SceneState, layer: Mesh, finish: Finish) -> None:
        super().__init__(state)
        self._layer, self.opaque = layer, rgba(layer.color)[3] == 1
        self._triangles = gloo.IndexBuffer(layer.faces.ravel())
        count = len(layer.points)
        seams = np.frombuffer(layer.seams, "<f4").reshape(-1, 2) if layer.seams else np.zeros((count, 2))
        self._ice, self._others = buffer(np.zeros((count, 4))), buffer(np.zeros((count, 3)))
        self._inputs = {
            "a_position": buffer(layer.points),
            "a_normal": buffer(normals_of(layer.points, layer.faces)),
            "a_seams": buffer(seams),
            "a_ice": self._ice,
            "a_others": self._others,
            "u_color": rgba(layer.color),
            "u_finish": (finish.metal, finish.gloss, finish.grain, finish.glow),
            "u_wet": rgba(finish.wet)[:3],
            "u_gel": rgba(finish.gel)[:3],
        }
        self._columns: object = None
        self._coated = False

    def advance(self) -> None:
        columns = self._state.layer_data.get(self._layer.id)
        if columns is self._columns:
            return
        self._columns, given = columns, columns.values if isinstance(columns, DecodedArrays) else {}
        self._coated = not given.keys().isdisjoint(COATS)
        self.scale = self._layer.scale if "value" in given else None
        absent = np.zeros(len(self._layer.points), np.float32)
        for target, names in ((self._ice, COATS[:4]), (self._others, (*COATS[4:], "value"))):
            table = np.column_stack([given.get(name, absent) for name in names])
            target.set_subdata(table.view(target.dtype).ravel())

    def draw(self, camera_inputs: CameraInputs) -> None:
        state, name = self._state, self._layer.mount
        inputs = self._inputs | camera_inputs | state.light | self._colormaps.inputs(self.scale)
        for mount in state.mounts if name else _UNMOUNTED:
            if mount.name == name:
                place = {"u_mount": (*mount.position, mount.stretch), "u_turn": (mount.yaw, mount.pitch)}
                self._gpu.draw("surface", "triangles", self._triangles, COATS=self._coated, **place, **inputs)
