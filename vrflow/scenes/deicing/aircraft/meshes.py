"""The wings and the tailplane as meshes. Their upper skins carry the coats."""

import numpy as np

from vrflow.fields import Floats
from vrflow.protocol.layers import Mesh, Scale
from vrflow.scenes.deicing import look
from vrflow.scenes.deicing.aircraft.shape import PARTS, Part
from vrflow.scenes.deicing.aircraft.skin import SURFACES, Section

SKINS = [part.name.replace(" ", "-") for part in PARTS]  # the layers' ids
UNDERSIDES = "undersides"

_SPACING = 0.1  # m between vertices, on average
_PANEL = 1.5  # m between the joints that run along the chord
_JOINTS = (0.0, SURFACES["leading edge"], 0.45, SURFACES["upper surface"], 1.0)
_INSIDE_FUSELAGE = 0.3  # the z at which a fairing ends


def vertex_places(part: Part) -> tuple[Floats, Floats]:
    """`out` and `aft` of an upper skin's vertices, as a sheet."""
    rows, columns = round(part.span / _SPACING) + 1, round(part.root[3] / _SPACING) + 1
    out, aft = np.meshgrid(
        np.linspace(0, 1, rows)[:: part.side], np.linspace(0, 1, columns) ** 1.25, indexing="ij"
    )
    return out, aft


def meshes(section: Section, thermal: Scale) -> list[Mesh]:
    skins = []
    for index, (name, part) in enumerate(zip(SKINS, PARTS, strict=True)):
        out, aft = vertex_places(part)
        panels = round(part.span / _PANEL)
        seams = np.stack([np.interp(aft, _JOINTS, (0.1, 1, 2, 3, 3.9)), 0.02 + out * (panels - 0.04)], -1)
        # One colour bar serves them all.
        scale = Scale(thermal.colormap, thermal.low, thermal.high) if index else thermal
        skins.append(look.mesh(name, look.SKIN, [section.point(index, out, aft)], seams=[seams], scale=scale))
    rest = [sheet for part in PARTS for sheet in _untreated(section, part)]
    return [*skins, look.mesh(UNDERSIDES, look.SKIN, rest)]


def _untreated(section: Section, part: Part) -> list[Floats]:
    """The underside, the fairing at the root, and the cap on the tip."""
    share = np.linspace(0, 1, 17) ** 2
    upper, lower = (np.interp(share, *curve.T) for curve in (section.upper, section.lower))

    def strip(ends: tuple[float, float], heights: Floats) -> Floats:
        x, y, z, chord = part.station(np.array(ends)[:, None])
        return np.stack(np.broadcast_arrays(x + chord * share, y + chord * heights, z), -1)

    hidden = (_INSIDE_FUSELAGE - abs(part.root[2])) / part.span
    return [strip((hidden, 1), lower), strip((hidden, 0), upper), strip((1, 1), np.stack([upper, lower]))]
