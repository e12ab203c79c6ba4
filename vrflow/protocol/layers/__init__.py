"""What a scene is made of: streams, layers and controls. The world is right-handed, y up, in metres."""

from vrflow.protocol.layers.controls import Button, Choice, Control, Number, Pointer, Shape, Slider
from vrflow.protocol.layers.flow import FlowLayer, Slice, Tracers, View
from vrflow.protocol.layers.panels import PanelLayer, Plot, Table, Text
from vrflow.protocol.layers.scenery import Emitter, Markers, Mesh, Particles, SceneryLayer, Viewpoint
from vrflow.protocol.layers.streams import MAX_MODES, Channel, Stream
from vrflow.protocol.layers.values import (
    ACTORS,
    MAX_BLOB_BYTES,
    WATCHERS,
    Blob,
    Color,
    Corner,
    Hash,
    PackedFloats,
    Panel,
    Plane,
    Population,
    Record,
    Role,
    Scale,
    Vector,
    floats,
    indices,
)

Layer = SceneryLayer | FlowLayer | PanelLayer

__all__ = [
    "ACTORS",
    "MAX_BLOB_BYTES",
    "MAX_MODES",
    "WATCHERS",
    "Blob",
    "Button",
    "Channel",
    "Choice",
    "Color",
    "Control",
    "Corner",
    "Emitter",
    "FlowLayer",
    "Hash",
    "Layer",
    "Markers",
    "Mesh",
    "Number",
    "PackedFloats",
    "Panel",
    "PanelLayer",
    "Particles",
    "Plane",
    "Plot",
    "Pointer",
    "Population",
    "Record",
    "Role",
    "Scale",
    "SceneryLayer",
    "Shape",
    "Slice",
    "Slider",
    "Stream",
    "Table",
    "Text",
    "Tracers",
    "Vector",
    "View",
    "Viewpoint",
    "floats",
    "indices",
]
