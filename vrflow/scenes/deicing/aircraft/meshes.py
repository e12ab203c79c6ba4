"""The aircraft and the apron as meshes. Only the wing's upper skin takes part in the physics."""

import numpy as np
from numpy.typing import ArrayLike

from vrflow.fields import Floats
from vrflow.protocol.layers import Mesh, Scale, Vector, floats, indices
from vrflow.scenes.deicing.wing import (
    ENGINE_LENGTH,
    ENGINE_RADIUS,
    FUSELAGE_HEIGHT,
    FUSELAGE_RADIUS,
    INLET,
    ROOT_Z,
    SPAN,
    WINDOW_HEIGHT,
    Wing,
    station,
)

SKIN = "skin"
TARGETS = [SKIN, "wing", "nacelle", "lip", "fan", "fuselage"]  # what a mouse can point at
SKIN_OUT, SKIN_AFT = np.meshgrid(np.linspace(0, 1, 91), np.linspace(0, 1, 37) ** 1.25, indexing="ij")

_ALUMINIUM, _WHITE, _LIVERY, _DARK = "#76869a", "#e4e8ee", "#1d4f9c", "#14181f"


def meshes(wing: Wing, skin_scale: Scale) -> list[Mesh]:
    """A sheet is a grid of points (a, b, 3), and each mesh joins the sheets of one colour."""
    engine, mirror = _engine(), np.array([1, 1, -1])
    tip = station(ROOT_Z + SPAN)
    winglet = _aerofoil(
        wing,
        (tip[0] + 0.2, tip[1], ROOT_Z + SPAN),
        1.2,
        (tip[0] + 1.2, tip[1] + 1.0, ROOT_Z + SPAN + 0.3),
        0.4,
    )
    fin = _aerofoil(wing, (7.4, 3.9, 0.0), 3.6, (11.0, 8.2, 0.0), 1.5)
    tailplane = _aerofoil(wing, (9.4, 3.5, 0.3), 2.2, (11.3, 3.9, 4.4), 0.9)
    pylon = _aerofoil(wing, (INLET[0] + 1.0, 2.05, INLET[2]), 1.9, (0.85, 2.42, INLET[2]), 1.6)
    under = _wing_skin(wing, slice(wing.nose, None), ROOT_Z, ROOT_Z + SPAN)
    fairing, whole = (_wing_skin(wing, slice(None), 0.5, z) for z in (ROOT_Z, ROOT_Z + SPAN))
    struts, tyres = _undercarriage()
    parts = {
        "wing": (_ALUMINIUM, [under, fairing, whole * mirror, tailplane, tailplane * mirror, pylon, *struts]),
        "seams": (_DARK, [*_seams(wing), *_windows(), *tyres]),
        "fuselage": (_WHITE, [_fuselage()]),
        "livery": (_LIVERY, [fin, winglet, winglet * mirror, _stripe()]),
        "nacelle": (_LIVERY, [engine["nacelle"], engine["nacelle"] * mirror]),
        "lip": ("#e03a30", [engine["lip"]]),
        "fan": (_DARK, [engine["duct"]]),
        "blades": ("#9aa5b1", [engine["spinner"], engine["exhaust"], *_blades()]),
        "apron": ("#2a303a", [_patch((-40, 40), (-40, 40), 0.0)]),
        "markings": (
            "#c9a227",
            [_patch((-30, 20), (-0.1, 0.1), 0.01), _patch((-30, 20), (12.5, 12.65), 0.01)],
        ),
    }
    skin = _mesh(SKIN, _ALUMINIUM, [wing.point(SKIN_OUT, SKIN_AFT)], skin_scale)
    return [skin, *(_mesh(name, color, sheets) for name, (color, sheets) in parts.items())]


def _mesh(name: str, color: str, sheets: list[Floats], scale: Scale | None = None) -> Mesh:
    triangles, first = [], 0
    for sheet in sheets:
        number = first + np.arange(sheet.size // 3).reshape(sheet.shape[:2])
        quads = np.stack([number[:-1, :-1], number[1:, :-1], number[1:, 1:], number[:-1, 1:]], -1)
        triangles.append(quads[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3))
        first += number.size
    vertices = floats(np.concatenate([sheet.reshape(-1, 3) for sheet in sheets]))
    packed = indices(np.concatenate(triangles))
    return Mesh(
        id=name, label=name.capitalize(), vertices=vertices, triangles=packed, color=color, scale=scale
    )


def _sheet(x: ArrayLike, y: ArrayLike, z: ArrayLike) -> Floats:
    return np.stack(np.broadcast_arrays(x, y, z), -1).astype(float)


def _patch(x: tuple[float, float], z: tuple[float, float], height: float) -> Floats:
    return _sheet(np.array(x), height, np.array(z)[:, None])


def _revolve(profile: ArrayLike, origin: Vector, sides: int = 32) -> Floats:
    """Turn (x, radius) pairs about a line along x."""
    (x, radius), angle = np.transpose(profile), np.linspace(0, 2 * np.pi, sides + 1)[:, None]
    return _sheet(x, -radius * np.cos(angle), -radius * np.sin(angle)) + origin


def _wing_skin(wing: Wing, part: slice, inner: float, outer: float) -> Floats:
    z = np.array([[inner], [outer]])
    (x, y, chord), outline = station(z), np.vstack([wing.outline, wing.outline[:1]])[part][::-1]
    return _sheet(x + chord * outline[:, 0], y + chord * outline[:, 1], z)


def _aerofoil(wing: Wing, root: Vector, root_chord: float, tip: Vector, tip_chord: float) -> Floats:
    """A thin, symmetric blade between two leading-edge points, closed at its tip."""
    along = np.append(wing.outline[::8, 0], 1.0).clip(0, 1)
    half = 0.11 * np.sqrt(along) * (1 - along) * np.where(np.arange(len(along)) <= along.argmin(), 1, -1)
    across = np.cross(np.subtract(tip, root), [1, 0, 0])
    chordwise, thick = np.outer(along, [1, 0, 0]), np.outer(half, across / np.linalg.norm(across))
    return np.stack(
        [
            root + root_chord * (chordwise + thick),
            tip + tip_chord * (chordwise + thick),
            tip + tip_chord * chordwise,
        ]
    )


def _seams(wing: Wing) -> list[Floats]:
    """The edges of the slat, the flaps and the aileron, drawn just above the skin."""
    lift, width = np.array([0, 0.003, 0]), np.array([-0.5, 0.5])
    spanwise = [wing.point(np.array([[0.0], [1.0]]), aft + 0.009 * width) for aft in (0.15, 0.75)]
    chordwise = [
        wing.point(out + 0.002 * width[:, None], np.linspace(0.75, 1, 6)) for out in (0.33, 0.68, 0.96)
    ]
    return [seam + lift for seam in spanwise + chordwise]


def _fuselage() -> Floats:
    nose, tail = np.linspace(1, 0, 12) ** 0.6, np.linspace(0, 1, 8)
    x = np.concatenate([-7 - 3.4 * nose, 6.5 + 6 * tail])
    radius = FUSELAGE_RADIUS * np.concatenate([np.sqrt(1 - nose**2), 1 - 0.88 * tail**1.6])
    body = _revolve(np.stack([x, radius], 1), (0, FUSELAGE_HEIGHT, 0), 48)
    body[..., 1] += np.concatenate([-0.45 * nose**2, 0.85 * tail**1.6])
    return body


def _on_fuselage(x: ArrayLike, y: Floats) -> Floats:
    return _sheet(x, y, np.sqrt((FUSELAGE_RADIUS + 0.012) ** 2 - (y - FUSELAGE_HEIGHT) ** 2))


def _windows() -> list[Floats]:
    angle, radius = np.linspace(0, 2 * np.pi, 17), np.array([[0.0], [1.0]])
    rounded = radius / (np.cos(angle) ** 4 + np.sin(angle) ** 4) ** 0.25
    along, up = 0.13 * rounded * np.cos(angle), 0.18 * rounded * np.sin(angle)
    return [_on_fuselage(x + along, WINDOW_HEIGHT + up) for x in np.arange(-5.8, 6.3, 0.6)]


def _stripe() -> Floats:
    return _on_fuselage(np.array([[-7.0], [6.5]]), WINDOW_HEIGHT - np.array([0.45, 0.38, 0.31]))


def _engine() -> dict[str, Floats]:
    """Profiles are in engine lengths and radii."""
    profiles = {
        "nacelle": [
            (0.05, 0.95),
            (0.12, 0.99),
            (0.3, 1.02),
            (0.55, 0.98),
            (0.75, 0.86),
            (0.9, 0.7),
            (0.9, 0.4),
        ],
        "lip": [(0.05, 0.76), (0.015, 0.78), (0.0, 0.84), (0.015, 0.9), (0.05, 0.95)],
        "duct": [(0.19, 0.0), (0.19, 0.78), (0.05, 0.76)],
        "spinner": [(0.06, 0.0), (0.09, 0.13), (0.16, 0.24)],
        "exhaust": [(0.88, 0.52), (1.05, 0.38), (1.05, 0.22), (1.22, 0.0)],
    }
    return {
        name: _revolve(np.multiply(points, (ENGINE_LENGTH, ENGINE_RADIUS)), INLET)
        for name, points in profiles.items()
    }


def _blades() -> list[Floats]:
    radius, edge = ENGINE_RADIUS * np.linspace(0.22, 0.76, 4)[:, None], np.array([0.0, 1.0])
    angles = [turn + 0.2 * edge + 0.7 * radius for turn in np.linspace(0, 2 * np.pi, 18, endpoint=False)]
    return [
        _sheet(0.36 + 0.08 * edge, radius * np.cos(angle), radius * np.sin(angle)) + INLET for angle in angles
    ]


def _undercarriage() -> tuple[list[Floats], list[Floats]]:
    struts, tyres = [], []
    for x, z, radius in ((2.3, 2.2, 0.48), (2.3, -2.2, 0.48), (-7.2, 0.0, 0.34)):
        struts.append(_revolve([(radius, 0.08), (2.2, 0.1)], (0, 0, 0), 10)[..., [1, 0, 2]] + (x, 0, z))
        tyre = [
            (-0.12, 0),
            (-0.14, 0.8 * radius),
            (-0.08, radius),
            (0.08, radius),
            (0.14, 0.8 * radius),
            (0.12, 0),
        ]
        tyres += [
            _revolve(tyre, (0, 0, 0), 20)[..., [2, 1, 0]] + (x, radius, z + side) for side in (-0.25, 0.25)
        ]
    return struts, tyres
