"""Sheets, which are grids of points (a, b, 3). A mesh is smooth within a sheet, and sharp between two."""

import numpy as np
from numpy.typing import ArrayLike

from vrflow.fields import Floats


def sheet(x: ArrayLike, y: ArrayLike, z: ArrayLike) -> Floats:
    return np.stack(np.broadcast_arrays(x, y, z), -1).astype(float)


def level(x: ArrayLike, z: ArrayLike, height: float) -> Floats:
    return sheet(x, height, np.array(z)[:, None])


def revolve(profile: ArrayLike, origin: ArrayLike, sides: int = 32, axis: ArrayLike = (1, 0, 0)) -> Floats:
    """Turn (along, radius) pairs about a line through `origin`."""
    (along, radius), angle = np.transpose(profile), np.linspace(0, 2 * np.pi, sides + 1)[:, None]
    first = np.divide(axis, np.linalg.norm(axis))
    third = np.cross(first, (0, 1, 0) if abs(first[1]) < 0.99 else (1, 0, 0))
    third = np.divide(third, np.linalg.norm(third))
    points = sheet(along, -radius * np.cos(angle), -radius * np.sin(angle))
    return points @ [first, np.cross(third, first), third] + np.asarray(origin)


def tube(start: ArrayLike, end: ArrayLike, radius: float, sides: int = 8) -> Floats:
    span = np.subtract(end, start)
    return revolve([(0, radius), (float(np.linalg.norm(span)), radius)], start, sides, span)


def wheel(centre: ArrayLike, radius: float, width: float) -> Floats:
    """Its axle runs along z."""
    profile = np.array([(-0.4, 0), (-0.5, 0.8), (-0.3, 1), (0.3, 1), (0.5, 0.8), (0.4, 0)])
    return revolve(profile * (width, radius), centre, 16, (0, 0, 1))


def prism(outline: ArrayLike, left: float, right: float) -> list[Floats]:
    """Four corners (x, y) in turn, drawn out along z."""
    corners, ends = np.asarray(outline, float), np.array([[left], [right]])
    walls = [sheet(corners[[at - 1, at], 0], corners[[at - 1, at], 1], ends) for at in range(4)]
    x, y = corners[[[0, 1], [3, 2]]].transpose(2, 0, 1)
    return [*walls, sheet(x, y, left), sheet(x, y, right)]


def box(x: tuple[float, float], y: tuple[float, float], z: tuple[float, float]) -> list[Floats]:
    return prism([(x[0], y[0]), (x[1], y[0]), (x[1], y[1]), (x[0], y[1])], *z)


def both_sides(sheets: list[Floats]) -> list[Floats]:
    return [*sheets, *(each[::-1] * (1, 1, -1) for each in sheets)]
