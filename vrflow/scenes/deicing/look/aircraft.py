"""The aircraft, but for its wings and tailplane. It follows the dimensions that spray collides with."""

import numpy as np
from numpy.typing import ArrayLike

from vrflow.fields import Floats
from vrflow.protocol.layers import Mesh
from vrflow.scenes.deicing.aircraft import shape
from vrflow.scenes.deicing.look.materials import DARK, GLASS, LIVERY, METAL, WARNING, WHITE, mesh
from vrflow.scenes.deicing.look.shapes import both_sides, revolve, sheet, tube, wheel
from vrflow.scenes.deicing.wing import ENGINE_LENGTH, ENGINE_RADIUS, INLET

_ZONES = dict(shape.NO_SPRAY)
_DOORS_X = (-6.75, 7.1)
_LIFT = 0.012  # m, of what is drawn on the fuselage
# In engine lengths and radii.
_ENGINE = {
    "cowl": [(0.05, 0.95), (0.12, 0.99), (0.3, 1.02), (0.55, 0.98), (0.75, 0.86), (0.9, 0.7), (0.9, 0.4)],
    "lip": [(0.05, 0.76), (0.015, 0.78), (0.0, 0.84), (0.015, 0.9), (0.05, 0.95)],
    "duct": [(0.19, 0.0), (0.19, 0.78), (0.05, 0.76)],
    "spinner": [(0.06, 0.0), (0.09, 0.13), (0.16, 0.24)],
    "exhaust": [(0.88, 0.52), (1.05, 0.38), (1.05, 0.22), (1.22, 0.0)],
}


def airframe() -> list[Mesh]:
    engine = {
        name: revolve(np.multiply(profile, (ENGINE_LENGTH, ENGINE_RADIUS)), INLET, 28)
        for name, profile in _ENGINE.items()
    }
    x, y, z, chord = shape.LEFT_WING.tip
    winglet = _blade((x + 0.2, y, z, chord - 0.2), (x + 1.2, y + 1.0, z + 0.3, 0.4))
    pylon = _blade((INLET[0] + 1.0, 2.05, INLET[2], 1.9), (1.0, 2.4, INLET[2], 1.6))
    stripe = _on_fuselage(np.linspace(-6.2, 6.5, 2)[:, None], np.linspace(2.9, 3.05, 3))
    painted = [_blade(shape.FIN.root, shape.FIN.tip), *both_sides([winglet, engine["cowl"], stripe])]
    struts, tyres = _undercarriage()
    probes, outlines, openings = _fittings()
    bare = [engine["lip"], engine["spinner"], engine["exhaust"], pylon, *_fan(), *struts, *probes]
    body, seams = _fuselage()
    return [
        mesh("fuselage", WHITE, [body], seams=[seams]),
        mesh("livery", LIVERY, painted),
        mesh("windows", GLASS, both_sides(_windows())),
        mesh("fittings", METAL, both_sides(bare)),
        mesh("openings", DARK, both_sides([engine["duct"], *tyres, *openings])),
        mesh("placards", WARNING, both_sides(outlines)),
    ]


def _fuselage() -> tuple[Floats, Floats]:
    nose = shape.NOSE_X + 3.4 * np.linspace(0, 1, 18) ** 2
    x = np.concatenate([nose, [-6.8, 6.3], np.linspace(6.5, shape.TAIL_X, 13)])
    height, radius = shape.fuselage(x)
    radius[-1] = 0
    body = revolve(np.stack([x, radius], 1), (0, 0, 0), 48)
    body[..., 1] += height
    seams = sheet((x - 0.5) / 1.8, np.linspace(0.5, 6.5, 49)[:, None], 0)[..., :2]
    return body, seams


def _on_fuselage(x: ArrayLike, y: ArrayLike, lift: float = _LIFT) -> Floats:
    height, radius = shape.fuselage(x)
    return sheet(x, y, np.sqrt(np.maximum((radius + lift) ** 2 - np.subtract(y, height) ** 2, 0)))


def _rounded(x: float, y: float, width: float, height: float, hole: float = 0.0) -> Floats:
    """A rounded rectangle on the fuselage or, with a `hole` near 1, its outline."""
    angle, share = np.linspace(0, 2 * np.pi, 65 if hole else 25), np.array([[hole], [1.0]])
    radius = share / (np.cos(angle) ** 4 + np.sin(angle) ** 4) ** (1 / 4) / 2
    return _on_fuselage(x + width * radius * np.cos(angle), y + height * radius * np.sin(angle), 2 * _LIFT)


def _windows() -> list[Floats]:
    cabin = [_rounded(x, shape.WINDOW_HEIGHT, 0.26, 0.36) for x in shape.WINDOWS_X]
    panes = []
    # Each pane of the flight deck runs from one angle to another, counted from the top of the fuselage.
    for front, back, low, high in ((-9.65, -9.15, 0.04, 0.6), (-9.45, -8.65, 0.66, 0.98)):
        x, angle = np.linspace(front, back, 5), np.linspace(low, high, 5)[:, None]
        height, radius = shape.fuselage(x)
        radius += 2 * _LIFT
        panes.append(sheet(x, height + radius * np.cos(angle), radius * np.sin(angle)))
    return cabin + panes


def _fittings() -> tuple[list[Floats], list[Floats], list[Floats]]:
    """What is of bare metal, what is outlined in red, and what is dark."""
    pitot, static, apu = (_ZONES[name] for name in ("probes", "static ports", "APU inlet"))
    metal, middle = [], (static.front + static.back) / 2
    for y in (pitot.y - 0.1, pitot.y + 0.1):
        foot = _on_fuselage(pitot.back - 0.15, y, 0.0)
        elbow = foot + np.array([-0.08, 0.0, 0.12])
        metal += [tube(foot, elbow, 0.018), tube(elbow, elbow - (0.3, 0.0, 0.0), 0.012)]
    metal.append(_rounded(middle, static.y, 0.2, 0.2))
    red = [_rounded(middle, static.y, 0.5, 0.4, 0.85), _rounded(apu.front + 0.35, apu.y, 0.7, 0.45, 0.88)]
    doors = [_rounded(x, 3.2, 0.8, 1.5, 0.965) for x in _DOORS_X]
    return metal, red, [_rounded(apu.front + 0.35, apu.y, 0.5, 0.28), *doors]


def _blade(root: tuple[float, ...], tip: tuple[float, ...]) -> Floats:
    """A thin, symmetric aerofoil, closed at its tip. Each end is its leading edge and its chord."""
    turn = np.linspace(0, 2 * np.pi, 21)
    along = (1 + np.cos(turn)) / 2
    half = 0.075 * np.sqrt(along) * (1 - along) * np.sign(np.sin(turn))
    across = np.cross(np.subtract(tip[:3], root[:3]), [1, 0, 0])
    chordwise, thick = np.outer(along, [1, 0, 0]), np.outer(half, across / np.linalg.norm(across))
    rims = [(root, chordwise + thick), (tip, chordwise + thick), (tip, chordwise)]
    return np.stack([end[:3] + end[3] * section for end, section in rims])


def _fan() -> list[Floats]:
    radius, edge = ENGINE_RADIUS * np.linspace(0.22, 0.76, 4)[:, None], np.array([0.0, 1.0])
    angles = [turn + 0.2 * edge + 0.7 * radius for turn in np.linspace(0, 2 * np.pi, 18, endpoint=False)]
    return [
        sheet(0.36 + 0.08 * edge, radius * np.cos(angle), radius * np.sin(angle)) + INLET for angle in angles
    ]


def _undercarriage() -> tuple[list[Floats], list[Floats]]:
    struts, tyres = [], []
    for gear in shape.WHEELS:
        x = (gear.front + gear.back) / 2
        struts.append(tube((x, gear.y, gear.z), (x, 2.2, gear.z), 0.09))
        # The other side's mirror image completes the nose gear.
        sides = (-0.25, 0.25) if gear.z else (0.2,)
        tyres += [wheel((x, gear.y, gear.z + side), gear.y, 0.28) for side in sides]
    return struts, tyres
