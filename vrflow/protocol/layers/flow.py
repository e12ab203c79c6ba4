"""The layers that picture a stream."""

from typing import Annotated

from msgspec import Meta

from vrflow.protocol.layers.values import BaseLayer, Color, Panel, Plane, Population, Record, Scale


class View(Record, frozen=True, kw_only=True):
    """One way to colour a slice."""

    label: str
    stream: str
    quantity: str  # a field's name, "speed" or "vorticity"
    scale: Scale
    minus: str = ""  # a stream on the same grid, whose fields are subtracted first


class Slice(BaseLayer, frozen=True, kw_only=True):
    """A picture of a stream, on its plane or, given a panel, in that. The user picks the view."""

    views: Annotated[list[View], Meta(min_length=1)]
    plane: Plane = Plane()
    panel: Panel | None = None
    opacity: float = 1.0


class Tracers(BaseLayer, frozen=True, kw_only=True):
    """Points that the client carries along a stream's u and v."""

    stream: str
    plane: Plane = Plane()
    count: Population = 4000
    life: float = 0.05  # scene seconds
    size: float = 0.003
    color: Color = "#ffffffb0"
    tool: str = ""  # a pointer at whose tip they start; with none, they start anywhere


FlowLayer = Slice | Tracers
