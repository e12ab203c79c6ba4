"""Whether a body suits its channel, and what to change if it does not."""

from collections.abc import Sequence

import numpy as np

from vrflow.fields import AXES, Floats
from vrflow.solvers.bodies import Body, Mesh

_CLEARANCE_CELLS = 3
_NO_VOLUME = 1e-7  # of the cube on its longest side
_UNITS = {"millimetres": 0.001, "centimetres": 0.01, "inches": 0.0254, "metres": 1.0}


def check_fit(body: Body, size: Sequence[float], spacing: Sequence[float]) -> None:
    surface, margin = body.surface(), _CLEARANCE_CELLS * np.array(spacing)
    low, high = surface.bounds
    if len(low) != len(size):
        shapes = "sphere, wing or mesh" if len(size) == 3 else "circle, naca or outline"
        raise ValueError(f"a channel with {len(size)} axes takes a body whose shape is {shapes}")
    if (low < margin).any() or (high > size - margin).any():
        raise ValueError(
            f"the body spans {_spans(low, high)}, but must stay {_CLEARANCE_CELLS} cells inside the "
            f"{_by(size)} m channel{_advice(body, size, margin)}"
        )
    if (high - low < margin).all():
        raise ValueError(
            f"the body, {_by(high - low)} m, is under {_CLEARANCE_CELLS} cells across; "
            f"check its size, or use more cells{_advice(body, size, margin)}"
        )
    if isinstance(body, Mesh) and len(edges := surface.open_edges()):
        raise ValueError(
            f"the mesh is not closed, so it has no inside: {len(edges):,} of its edges border a hole, one "
            f"of them at ({_listed(surface.vertices[edges[0]].mean(0))}) m in the channel; "
            "export it as a solid, or fill its holes"
        )
    if isinstance(body, Mesh) and abs(surface.volume()) < _NO_VOLUME * (high - low).max() ** 3:
        raise ValueError(
            "the mesh encloses nothing, as if each face had a back; export it with one-sided faces"
        )


def _advice(body: Body, channel: Sequence[float], least: Floats) -> str:
    """A mesh's file has neither units nor a place: the scale, or else the position, that would suit."""
    if not isinstance(body, Mesh):
        return ""
    (low, high), room = body.surface().bounds, np.array(channel) - 2 * least
    if not (high - low).any():  # it has shrunk to a point beside its position, so its size is lost
        return ""
    middle = np.array(channel) * [0.3, 0.5, 0.5]

    def suits(scale: float) -> bool:
        size = (high - low) * scale / body.scale
        return bool((size <= room).all() and (size >= least).any())

    if suits(body.scale):
        position = np.clip(middle, (high - low) / 2 + least, None) - (low + high) / 2 + body.position
        return f". It would fit with position = [{_listed(position)}]"
    for unit, scale in _UNITS.items():
        if suits(scale):
            return f". If its file is in {unit}, set scale = {scale:g}"
    return f". It would fit with scale = {body.scale / 3 / ((high - low) / room).max():.2g}"


def _spans(low: Floats, high: Floats) -> str:
    *first, last = (f"{axis} {a:g} to {b:g} m" for axis, a, b in zip(AXES, low, high, strict=False))
    return f"{', '.join(first)} and {last}"


def _by(lengths: Sequence[float] | Floats) -> str:
    return " x ".join(f"{length:g}" for length in lengths)


def _listed(point: Floats) -> str:
    return ", ".join(f"{coordinate:.4g}" for coordinate in point)
