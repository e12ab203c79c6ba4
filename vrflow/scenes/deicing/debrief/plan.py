"""The aircraft from above, with the fluid that landed, the ice left, the nozzles' paths and the faults."""

import base64
import io

import numpy as np
from PIL import Image

from vrflow.fields import Floats
from vrflow.scenes.deicing.aircraft import shape
from vrflow.scenes.deicing.job.log import Stroke
from vrflow.scenes.deicing.marking.results import Fault
from vrflow.scenes.deicing.physics.fluids import FLUIDS, KG_PER_LITRE, TYPE_IV
from vrflow.scenes.deicing.physics.surface import Surface
from vrflow.scenes.deicing.physics.survey import State

ICE_COLOR, FAULT_COLOR = "#7b2cbf", "#d11149"
_WIDTH = 860  # of the picture, in its own units
_DETAIL = 40  # pixels to a metre of a map
_MARGIN = 1.2  # m
_BADGE = 11  # the radius of a fault's number
_MOST_POINTS = 6000  # of all the paths
_PATHS = ("#1b2430", "#0b5d2a")  # by fluid
_SHADES = (
    {0: "#eef1f5", 2: "#ffe3bf", 5: "#ffbe73", 10: "#f08a24", 20: "#b3540a"},  # L/m2 of Type I
    {0: "#eef1f5", 0.5: "#d5f0d0", 1: "#9bdc9a", 2: "#52b96a", 3: "#2a8a4a"},  # mm of Type IV
)
_UNITS = ("L/m²", "mm")


class _View:
    """The nose is up the page, so the left wing is to the left. It takes in all the `points` (x, z)."""

    def __init__(self, points: Floats) -> None:
        self._low, self._high = points.min(0) - _MARGIN, points.max(0) + _MARGIN
        height, width = self._high - self._low
        self.scale = _WIDTH / max(width, 0.9 * height)
        self.height, self._left = height * self.scale, self._high[1] + (_WIDTH / self.scale - width) / 2

    def at(self, x: Floats | float, z: Floats | float) -> Floats:
        return np.stack(np.broadcast_arrays(self._left - z, x - self._low[0]), -1) * self.scale

    def points(self, x: Floats, z: Floats) -> str:
        return " ".join(f"{across:.0f},{down:.0f}" for across, down in self.at(x, z).tolist())


def plans(surface: Surface, strokes: list[Stroke], faults: list[Fault]) -> str:
    """One for each fluid that was used. The first has the faults, numbered as they are listed."""
    corners = [np.stack(_planform(part), 1) for part in surface.skin.parts.values()]
    placed = [fault.position[::2] for fault in faults if fault.position]
    view = _View(np.vstack([*corners, np.clip(np.reshape(placed, (-1, 2)), -20, 20), [(0.0, 0.0)]]))
    stride = 1 + sum(len(stroke.points) for stroke in strokes) // _MOST_POINTS
    pictures = []
    for fluid in sorted({0} | {stroke.fluid for stroke in strokes}):
        paths = "".join(
            f'<polyline points="{view.points(*np.transpose(stroke.points[::stride] + stroke.points[-1:]))}"/>'
            for stroke in strokes
            if stroke.fluid == fluid
        )
        maps = "".join(_map(surface, part, fluid, view) for part in surface.skin.parts)
        pictures.append(f"""<h2>{FLUIDS[fluid]}{"" if fluid else ", the ice left and the faults"}</h2>
<svg viewBox="0 0 {_WIDTH} {view.height:.0f}" role="img" aria-label="Where {FLUIDS[fluid]} landed">
{_aircraft(view)}{maps}
<g class="path" stroke="{_PATHS[fluid]}">{paths}</g>{"" if fluid else _badges(faults, view)}</svg>
<p>{_legend(fluid)}""")
    return "".join(pictures)


def _planform(part: shape.Part, first: float = 0.0) -> tuple[Floats, Floats]:
    x, _, z, chord = part.station([first, 1, 1, first])
    return x + chord * (0, 0, 1, 1), z


def _aircraft(view: _View) -> str:
    def rods(chosen: list[shape.Rod]) -> list[tuple[Floats, Floats]]:
        return [
            (np.repeat([rod.front, rod.back], 2), side * (rod.z + rod.radius * np.array([-1, 1, 1, -1])))
            for rod in chosen
            for side in (1, -1)
        ]

    def polygons(outlines: list[tuple[Floats, Floats]], style: str) -> str:
        return (
            f"<g {style}>"
            + "".join(f'<polygon points="{view.points(*each)}"/>' for each in outlines)
            + "</g>"
        )

    x = np.linspace(shape.NOSE_X, shape.TAIL_X, 80)
    radius = shape.fuselage(x)[1]
    fuselage = np.concatenate([x, x[::-1]]), np.concatenate([radius, -radius[::-1]])
    body = [*rods([shape.NACELLE]), *(_planform(part, -0.15) for part in shape.PARTS), fuselage]
    zones = rods([rod for name, rod in shape.NO_SPRAY if rod not in shape.WHEELS])
    return polygons(body, 'fill="#dfe4ea" stroke="#aab3bf"') + polygons(
        zones, f'fill="{FAULT_COLOR}" opacity=".2"'
    )


def _map(surface: Surface, index: int, fluid: int, view: _View) -> str:
    skin, part = surface.skin, shape.PARTS[index]
    outline_x, outline_z = _planform(part)
    z = np.arange(outline_z.max() - 0.5 / _DETAIL, outline_z.min(), -1 / _DETAIL)
    x = np.arange(outline_x.min() + 0.5 / _DETAIL, outline_x.max(), 1 / _DETAIL)[:, None]
    out = (z - part.root[2]) / (part.tip[2] - part.root[2])
    nose, _, _, chord = part.station(out)
    along, profile = (x - nose) / chord, skin.section.profile
    patch = skin.patch_at(index, out, profile[2, (along.clip(0, 1) * (profile.shape[1] - 1)).astype(int)])

    # A palette of 254 shades, then ice, then nothing.
    shades = _SHADES[fluid]
    levels = np.linspace(0, max(shades), 254)
    channels = [
        np.interp(levels, list(shades), each) for each in zip(*map(_rgb, shades.values()), strict=True)
    ]
    amount = surface.patches["thickest" if fluid == TYPE_IV else "coverage"][patch] / KG_PER_LITRE
    shade = np.where(surface.where(State.ICED).flat[patch], 254, (amount / levels[1]).clip(0, 253))
    image, png = (
        Image.fromarray(np.where((along >= 0) & (along <= 1), shade, 255).astype(np.uint8)),
        io.BytesIO(),
    )
    image.putpalette(
        np.vstack([np.transpose(channels), _rgb(ICE_COLOR), (255, 255, 255)]).astype(np.uint8).tobytes()
    )
    image.save(png, "png", transparency=255, compress_level=1)
    (left, top), (width, height) = (
        view.at(outline_x.min(), outline_z.max()),
        np.multiply(image.size, view.scale / _DETAIL),
    )
    return (
        f'<image x="{left:.1f}" y="{top:.1f}" width="{width:.1f}" height="{height:.1f}" '
        f'href="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"/>'
    )


def _badges(faults: list[Fault], view: _View) -> str:
    """Each stands beside its place, at the first of a spiral of spots that is free."""
    turn = np.arange(60)
    spiral = (
        (2 + 0.12 * turn)[:, None] * _BADGE * np.stack([np.cos(2.4 * turn - 1), np.sin(2.4 * turn - 1)], 1)
    )
    taken, drawn = np.empty((0, 2)), []
    for number, fault in enumerate(faults, 1):
        if not fault.position:
            continue
        x, y = place = view.at(fault.position[0], fault.position[2])
        crowded = (np.linalg.norm((place + spiral)[:, None] - taken, axis=2) < 2 * _BADGE).any(1)
        to_x, to_y = spot = place + spiral[crowded.argmin()]
        taken = np.vstack([taken, spot])
        drawn.append(
            f'<path d="M{x:.0f} {y:.0f}L{to_x:.0f} {to_y:.0f}"/><circle cx="{x:.0f}" cy="{y:.0f}" r="2.5"/>'
            f'<circle cx="{to_x:.0f}" cy="{to_y:.0f}" r="{_BADGE}"/>'
            f'<text x="{to_x:.0f}" y="{to_y + 4.5:.0f}">{number}</text>'
        )
    return f'<g class="badges" fill="{FAULT_COLOR}" stroke="{FAULT_COLOR}">{"".join(drawn)}</g>'


def _legend(fluid: int) -> str:
    keys = {f"{amount:g} {_UNITS[fluid]}": f"background:{color}" for amount, color in _SHADES[fluid].items()}
    keys |= {
        "ice left": f"background:{ICE_COLOR}",
        "no spray": f"background:{FAULT_COLOR};opacity:.2",
        "nozzle's path": f"background:{_PATHS[fluid]};height:2px;vertical-align:4px",
    }
    return "".join(f'<span class="key" style="{style}"></span>{key}' for key, style in keys.items())


def _rgb(color: str) -> list[int]:
    return list(bytes.fromhex(color[1:]))
