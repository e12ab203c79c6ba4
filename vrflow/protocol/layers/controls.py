"""What a user may set, press and hold."""

from typing import Annotated, Literal

from msgspec import Meta, field

from vrflow.protocol.layers.values import (
    ACTORS,
    Color,
    Record,
    Role,
)

Shape = Literal["wand", "nozzle"]


class _Control(Record, frozen=True, kw_only=True, tag_field="kind", tag=str.lower):
    id: str
    label: str = ""
    group: str = ""
    roles: tuple[Role, ...] = ACTORS


class Slider(_Control, frozen=True, kw_only=True):
    low: float
    high: float
    step: float = 0.0
    units: str = ""


class Number(Slider, frozen=True, kw_only=True):
    """Like a slider, but typed in and sent once."""


class Button(_Control, frozen=True, kw_only=True):
    pass


class Choice(_Control, frozen=True, kw_only=True):
    options: Annotated[list[str], Meta(min_length=1)]
    layer: str = ""  # a slice: the client sets this to the view that its user picks, and does not offer it


class Pointer(_Control, frozen=True, kw_only=True):
    """A tool in the hand. A mouse holds it `standoff` short of the point of `surfaces` under the cursor."""

    shape: Shape = "wand"
    color: Color = "#ffd040"
    length: float = 0.2  # from the hand to the tip
    surfaces: list[str] = field(default_factory=list)  # mesh and slice layers
    standoff: float = 0.0
    standoffs: tuple[float, float] | None = None  # between which a mouse's wheel moves it


Control = Slider | Number | Button | Choice | Pointer
