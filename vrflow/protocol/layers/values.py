"""The values that streams, layers and controls share."""

from typing import Annotated, Literal

import msgspec
import numpy as np
from msgspec import Meta
from numpy.typing import ArrayLike

Role = Literal["viewer", "trainee", "instructor", "sensor"]
WATCHERS: tuple[Role, ...] = ("viewer", "trainee", "instructor")
ACTORS: tuple[Role, ...] = ("trainee", "instructor")

Vector = tuple[float, float, float]
Color = Annotated[str, Meta(pattern=r"^#([0-9a-fA-F]{6}|[0-9a-fA-F]{8})\Z")]
Hash = Annotated[str, Meta(pattern=r"^[0-9a-f]{64}\Z")]
Population = Annotated[int, Meta(ge=0, le=1 << 20)]
Corner = Literal["top-left", "top-right", "bottom-left", "bottom-right"]
# msgspec cannot check the size of an item, so Python does that by hand and the generated readers by this.
PackedFloats = Annotated[bytes, Meta(extra={"item_bytes": 4})]
PackedTriples = Annotated[bytes, Meta(extra={"item_bytes": 12})]

MAX_BLOB_BYTES = 256 << 20


class Record(msgspec.Struct, frozen=True, kw_only=True):
    pass


class Blob(Record, frozen=True):
    """Bytes that a client fetches by their SHA-256."""

    hash: Hash
    size: Annotated[int, Meta(ge=1, le=MAX_BLOB_BYTES)]


class Plane(Record, frozen=True):
    """Puts the grid point (a, b, c) at `origin + a * x + b * y + c * z`. Only a volume uses `z`."""

    origin: Vector = (0.0, 0.0, 0.0)
    x: Vector = (1.0, 0.0, 0.0)
    y: Vector = (0.0, 1.0, 0.0)
    z: Vector = (0.0, 0.0, 1.0)


class Panel(Record, frozen=True):
    """A corner of a flat screen; in VR, a place relative to the user's feet (x right, y up, -z ahead)."""

    corner: Corner = "top-left"
    position: Vector = (-0.6, 1.5, -1.0)
    width: float = 0.5


class Scale(Record, frozen=True):
    """Values to colours. With a label, it has a colour bar."""

    colormap: str = "viridis"
    low: float = 0.0
    high: float = 1.0
    label: str = ""
    units: str = ""


class BaseLayer(Record, frozen=True, kw_only=True, tag_field="kind", tag=str.lower):
    id: str
    label: str = ""
    roles: tuple[Role, ...] = WATCHERS


def floats(values: ArrayLike) -> bytes:
    return np.asarray(values, "<f4").tobytes()


def indices(values: ArrayLike) -> bytes:
    return np.asarray(values, "<u4").tobytes()
