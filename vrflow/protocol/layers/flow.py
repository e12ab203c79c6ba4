"""The layers that picture a stream."""

from typing import Annotated

from msgspec import Meta

from vrflow.protocol.layers.values import (
    BaseLayer,
    Color,
    Panel,
    Plane,
    Population,
    Record,
    Scale,
    Vector,
)

MAX_FACETS = 1 << 17


class View(Record, frozen=True, kw_only=True):
    """One way to colour a slice."""

    label: str
    stream: str
    quantity: str  # a field's name, "speed" or "vorticity"
    scale: Scale
    minus: str = ""  # a stream on the same grid, whose fields are subtracted first


class Cut(Record, frozen=True):
    """A plane through a volume, in the grid's own metres and axes."""

    through: Vector = (0.0, 0.0, 0.0)
    normal: Vector = (0.0, 0.0, 1.0)  # the vorticity that it shows is about this


class Slice(BaseLayer, frozen=True, kw_only=True):
    """A picture of a stream, on its plane or, given a panel, in that. The user picks the view."""

    views: Annotated[list[View], Meta(min_length=1)]
    plane: Plane = Plane()
    panel: Panel | None = None
    opacity: float = 1.0
    cut: Cut = Cut()  # where it lies in a volume, at first
    tool: str = ""  # a pointer with which each user moves their own cut


class Tracers(BaseLayer, frozen=True, kw_only=True):
    """Points that the client carries along a stream's velocity."""

    stream: str
    plane: Plane = Plane()
    count: Population = 4000
    life: float = 0.05  # scene seconds
    size: float = 0.003
    color: Color = "#ffffffb0"
    tool: str = ""  # a pointer at whose tip they start; with none, they start anywhere
    gather: float = 0.0  # the share of them that start only where the vorticity is stronger than `level`
    level: float = 0.0  # 1/s
    trail: float = 0.0  # scene seconds of streamline behind each; with 0, a short straight streak
    scale: Scale | None = None  # colours a trail by the speed, in place of `color` but for its alpha


class Vortices(BaseLayer, frozen=True, kw_only=True):
    """The surface of a volume's vortices, which the client finds where turning outweighs strain."""

    stream: str
    plane: Plane = Plane()
    level: float = 1.0  # 1/s, of the swirl: in a core that turns as a solid does, that is its vorticity
    facets: Annotated[int, Meta(ge=0, le=MAX_FACETS)] = 32768  # the most that are drawn
    color: Color = "#c8d8ff"  # with an alpha under 1, it is like glass
    scale: Scale | None = None  # colours it by the vorticity about `axis`
    axis: Vector = (1.0, 0.0, 0.0)  # in the grid's axes


FlowLayer = Slice | Tracers | Vortices
