"""That a scene's description holds together."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from vrflow.errors import InputError, ProtocolError
from vrflow.fields import SPEED, VORTICITY
from vrflow.protocol import layers
from vrflow.protocol.colormaps import COLORMAPS
from vrflow.protocol.messages import Scene
from vrflow.protocol.updates import Setting
from vrflow.protocol.wire import decode_downstream, encode


def complete(scene: Scene) -> Scene:
    """Add the built-in colour maps that the scene names, and refuse a scene that a client would refuse."""
    used = {scale.colormap for scale in _scales(scene.layers)}
    scene = replace(
        scene, colormaps={n: COLORMAPS[n] for n in sorted(used & COLORMAPS.keys())} | scene.colormaps
    )
    try:
        decode_downstream(encode(scene))
        check(scene)
        _check_volumes(scene)
    except ProtocolError as error:
        raise InputError(f"the scene {scene.title} cannot be sent: {error}") from None
    return scene


def check(scene: Scene) -> None:
    """That every name in the scene stands for something."""
    for names in (
        [s.name for s in scene.streams],
        [x.id for x in scene.layers],
        [c.id for c in scene.controls],
    ):
        if len(set(names)) < len(names):
            raise ProtocolError(f"the name {max(names, key=names.count)!r} is used twice")
    for stream in scene.streams:
        if stream.modes and not stream.basis:
            raise ProtocolError(f"the stream {stream.name!r} has {stream.modes} modes and no basis")
        if len(stream.extent) != 2 * len(stream.shape):
            raise ProtocolError(f"the stream {stream.name!r} needs two edges for each axis in its extent")
        if stream.has_w and not {"u", "v", "w"} <= {field.name for field in stream.fields}:
            raise ProtocolError(f"the velocity of the stream {stream.name!r} lacks u, v or w")
    for kind in (layers.Motion, layers.Sky):
        if sum(isinstance(layer, kind) for layer in scene.layers) > 1:
            raise ProtocolError(f"there is more than one {kind.__name__.lower()} layer")
    for layer in scene.layers:
        if isinstance(layer, layers.Mesh) and layer.mount and not layer.finish:
            raise ProtocolError(f"the mesh {layer.id!r} has a mount, so it needs a finish")
    _check_layers(scene, scene.layers)


def check_views(scene: Scene, setting: Setting) -> None:
    """That they can take the place of a slice's own."""
    named = [
        each.layer
        for each in scene.controls
        if each.id == setting.control and isinstance(each, layers.Choice)
    ]
    slices = [each for each in scene.layers if each.id in named and isinstance(each, layers.Slice)]
    if not slices or len(slices[0].views) != len(setting.views):
        raise ProtocolError(f"{setting.control!r} chooses among no slice's {len(setting.views)} views")
    _check_layers(scene, [replace(slices[0], views=setting.views)])


def _check_layers(scene: Scene, drawn: Sequence[layers.Layer]) -> None:
    streams = {stream.name: stream for stream in scene.streams}
    for scale in _scales(drawn):
        if scale.colormap not in scene.colormaps:
            raise ProtocolError(f"there is no colour map {scale.colormap!r}")
    needs: list[tuple[str, str]] = []
    for layer in drawn:
        if isinstance(layer, layers.Slice):
            needs += [
                (s, view.quantity) for view in layer.views for s in (view.stream, view.minus or view.stream)
            ]
        elif isinstance(layer, layers.Tracers | layers.Vortices) or (
            isinstance(layer, layers.Emitter) and layer.stream
        ):
            needs.append((layer.stream, SPEED))
    for name, quantity in needs:
        if name not in streams:
            raise ProtocolError(f"there is no stream {name!r}")
        fields = {field.name for field in streams[name].fields}
        if quantity not in fields and not (quantity in (SPEED, VORTICITY) and streams[name].velocity):
            raise ProtocolError(f"the stream {name!r} has no fields that give {quantity!r}")


def _check_volumes(scene: Scene) -> None:
    """Mistakes of a scene's author that a client would take, and draw wrongly or not at all."""
    volumes = {stream.name for stream in scene.streams if stream.is_volume}
    for layer in scene.layers:
        if isinstance(layer, layers.Emitter) and layer.stream in volumes:
            raise ProtocolError(f"the air of the emitter {layer.id!r} is a volume, and must be a plane")
        if isinstance(layer, layers.Vortices) and not (layer.stream in volumes and layer.level > 0):
            raise ProtocolError(
                f"the vortices {layer.id!r} need a stream that is a volume and a level above 0"
            )
        if not isinstance(layer, layers.FlowLayer):
            continue
        if volumes.isdisjoint(each.stream for each in getattr(layer, "views", [layer])):
            continue
        axes = np.array([layer.plane.x, layer.plane.y, layer.plane.z])
        if not np.linalg.det(axes) > 0.9999 * np.linalg.norm(axes, axis=1).prod():
            raise ProtocolError(f"the plane of {layer.id!r} needs perpendicular, right-handed x, y and z")
        if isinstance(layer, layers.Slice) and not any(layer.cut.normal):
            raise ProtocolError(f"the cut of {layer.id!r} needs a normal that is not 0")


def _scales(drawn: Sequence[layers.Layer]) -> list[layers.Scale]:
    holders = [holder for layer in drawn for holder in getattr(layer, "views", [layer])]
    return [holder.scale for holder in holders if getattr(holder, "scale", None)]
