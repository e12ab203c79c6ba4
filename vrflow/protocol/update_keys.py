"""Which updates belong to a scene. An update replaces the last one with its key."""

from collections.abc import Iterable

from vrflow.protocol import layers
from vrflow.protocol.messages import Scene
from vrflow.protocol.updates import Update

Key = tuple[str, str]  # an update's type, and the stream, layer or control that it is for

UPDATE_OF_LAYER = {
    layers.Mesh: "arrays",
    layers.Particles: "arrays",
    layers.Emitter: "sources",
    layers.Markers: "marks",
    layers.Motion: "mounts",
    layers.Sky: "outdoors",
    layers.Text: "words",
    layers.Plot: "curves",
    layers.Table: "rows",
}


def key_of(update: Update) -> Key:
    subject = (
        getattr(update, "stream", None) or getattr(update, "layer", None) or getattr(update, "control", "")
    )
    return str(update.__struct_config__.tag), str(subject)


def keys_of(scene: Scene, streams: Iterable[str], plain: bool = False) -> list[Key]:
    """The updates that a client of this scene may get, the clock first."""
    kinds = ("status", "plain") if plain else ("status", "knots", "texture")
    return [
        ("clock", ""),
        *((kind, name) for name in streams for kind in kinds),
        ("hidden", ""),
        *(("setting", control.id) for control in scene.controls),
        *((UPDATE_OF_LAYER[type(x)], x.id) for x in scene.layers if type(x) in UPDATE_OF_LAYER),
    ]
