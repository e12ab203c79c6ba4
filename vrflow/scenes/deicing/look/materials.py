"""What things are made of, and what lies on them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vrflow.fields import Floats
from vrflow.protocol.layers import COATS, Color, Finish, Mesh, Scale, floats, indices
from vrflow.scenes.logic import Columns

TYPE_I, TYPE_IV = "#ff9628c0", "#3fd45ac0"

# How much of each coat shows as nearly two thirds of its full look: ices in kg/m², and fluids in mm.
_PLAIN_TO_SEE = {"frost": 0.12, "snow": 0.5, "rime": 0.4, "glaze": 1.5, "wet": 0.15, "gel": 0.7}
_COAT_STEP = 1 / 32
_VALUE_STEP = 0.5


class Material(NamedTuple):
    color: Color
    finish: Finish


SKIN = Material("#929ba6", Finish(metal=0.8, gloss=0.62, wet=TYPE_I, gel=TYPE_IV))
METAL = Material("#aab1b9", Finish(metal=0.8, gloss=0.55))
WHITE = Material("#eef0f3", Finish(gloss=0.75))
LIVERY = Material("#1b4a94", Finish(gloss=0.8))
WARNING = Material("#d8302a", Finish(gloss=0.6))
YELLOW = Material("#f0b81c", Finish(gloss=0.6, grain=0.25))
GLASS = Material("#111820", Finish(gloss=0.85))
DARK = Material("#23262b", Finish(gloss=0.4))
RUBBER = Material("#1d1e20", Finish(gloss=0.15, grain=0.4))


def mesh(
    name: str,
    material: Material,
    sheets: Sequence[Floats],
    *,
    seams: Sequence[Floats] | None = None,
    scale: Scale | None = None,
    mount: str = "",
) -> Mesh:
    """Joins sheets (a, b, 3), each with its `seams` (a, b, 2). Their vertices keep their order."""
    triangles, first = [], 0
    for sheet in sheets:
        number = first + np.arange(sheet.size // 3).reshape(sheet.shape[:2])
        quads = np.stack([number[:-1, :-1], number[1:, :-1], number[1:, 1:], number[:-1, 1:]], -1)
        triangles.append(quads[..., [0, 1, 2, 0, 2, 3]].ravel())
        first += number.size
    return Mesh(
        id=name,
        label=name.replace("-", " ").capitalize(),
        vertices=b"".join(map(floats, sheets)),
        triangles=b"".join(map(indices, triangles)),
        color=material.color,
        finish=material.finish,
        seams=b"".join(map(floats, seams or ())),
        scale=scale,
        mount=mount,
    )


def coats(layer: str, *, value: Floats | None = None, **amounts: Floats) -> Columns:
    """For each vertex: frost, snow, rime and glaze in kg/m², wet and gel in mm, and the scale's `value`."""
    columns: dict[str, Floats] = {
        name: -np.expm1(amounts[name] * (-1 / _PLAIN_TO_SEE[name])) for name in COATS if name in amounts
    }
    steps = dict.fromkeys(columns, _COAT_STEP)
    if value is not None:
        columns["value"], steps["value"] = value, _VALUE_STEP
    return Columns(layer, columns, steps)
