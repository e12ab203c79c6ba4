"""What the drawings of a scene's layers have in common."""

from typing import Any

from vrflow.client.client import Client
from vrflow.client.frame import Frame
from vrflow.protocol.layers import Pointer, Scale, Slice
from vrflow.protocol.messages import Scene
from vrflow.protocol.updates import Mount, Mounts, Outdoors
from vrflow.viewer.camera import Camera
from vrflow.viewer.flow.cuts import MovableCut
from vrflow.viewer.flow.fields import FieldTextures
from vrflow.viewer.gpu import Colormaps, Gpu
from vrflow.viewer.hand import Hand, Held
from vrflow.viewer.scenery.light import DAYLIGHT, light_inputs
from vrflow.viewer.scenery.mounts import eased

CameraInputs = dict[str, Any]  # the camera, as shaders/drawing.hlsl declares it


class SceneState:
    """One scene, and the moment that the next picture shows."""

    def __init__(self, client: Client, gpu: Gpu) -> None:
        self.client, self.gpu = client, gpu
        self.scene: Scene = client.scene
        self.streams = {stream.name: stream for stream in self.scene.streams}
        self.fields, self.colormaps = FieldTextures(gpu), Colormaps(gpu, self.scene.colormaps)
        self.camera = Camera(self.scene.viewpoint)
        slices = [layer for layer in self.scene.layers if isinstance(layer, Slice)]
        self.cuts = {layer.id: MovableCut(layer, self.streams[layer.views[0].stream]) for layer in slices}
        in_world = {layer.id: self.cuts[layer.id] for layer in slices if not layer.panel}
        self.hand = Hand(client, self.scene, self.camera, in_world)
        self.frames: dict[str, Frame | None] = {}  # of the streams in this picture
        self.layer_data: dict[str, object] = {}  # of the layers, all from one moment
        self.main_frame: Frame | None = None  # of the main stream, which the status and the clock speak of
        self.wall, self._ahead = client.wall(), 0.0
        self.elapsed = 0.0  # wall seconds since the last picture
        self.mounts: list[Mount] = []
        self._sky: Outdoors | None = None
        self.outdoors: Outdoors | None = None  # none while the sky is hidden
        self.light: dict[str, Any] = {}

    @property
    def tools(self) -> list[Pointer]:
        return self.hand.tools

    @property
    def held(self) -> Held | None:
        return self.hand.held

    @property
    def client_id(self) -> str:
        return self.client.welcome.client

    def begin(self, ahead: float) -> None:
        """Start on a picture that will be seen `ahead` wall seconds from now."""
        last, self.wall = self.wall, self.client.wall() + ahead
        self.frames, self._ahead, self.elapsed, self.main_frame = {}, ahead, max(self.wall - last, 0.0), None
        self.layer_data = {layer.id: self.client.layer(layer.id) for layer in self.scene.layers}
        self.main_frame = next((self.frame(s.name) for s in self.scene.streams if not s.optional), None)
        self._set_scenery()

    def _set_scenery(self) -> None:
        """While a scene is sent again, its last mounts and sky stay, so that a rider is not set down."""
        for data in self.layer_data.values():
            if isinstance(data, Mounts):
                self.mounts = eased(self.mounts, data.mounts, self.elapsed)
            elif isinstance(data, Outdoors):
                self._sky = data
        self.camera.ride(next((mount for mount in self.mounts if mount.rider == self.client_id), None))
        self.outdoors = self._sky if self._sky and self._sky.layer not in self.client.hidden else None
        self.light = light_inputs(self.outdoors or DAYLIGHT, self.mounts, self.client_id, self.wall)

    def frame(self, stream: str) -> Frame | None:
        """At the main frame's very time if the stream has knots there, and otherwise at its own."""
        if stream not in self.frames:
            t = self.main_frame.t if self.main_frame and not self.main_frame.stale else None
            frame = None if t is None else self.client.sample(stream, t=t)
            self.frames[stream] = (
                frame if frame and frame.t == t else self.client.sample(stream, ahead=self._ahead)
            )
        return self.frames[stream]


class Drawing:
    opaque = False
    scale: Scale | None = None  # for a colour bar

    def __init__(self, state: SceneState) -> None:
        self._state, self._client, self._camera = state, state.client, state.camera
        self._gpu, self._fields, self._colormaps = state.gpu, state.fields, state.colormaps

    def advance(self) -> None:
        """Take in new data, and run the passes that draw into textures."""

    def draw(self, camera_inputs: CameraInputs) -> None:
        raise NotImplementedError

    def labels(self) -> list[tuple[Any, str]]:
        """Text to write beside points of the world."""
        return []
