"""Where a body's surface meets the lines of a grid. `axes` are the points' coordinates, x first."""

from collections.abc import Iterator, Sequence

import numpy as np

from vrflow.fields import Bools, Floats
from vrflow.solvers.bodies.surface import Indices, Surface

_Line = tuple[tuple[int | slice, ...], Floats]


def inside(surface: Surface, axes: Sequence[Floats]) -> Bools:
    """Which of the grid's points lie in the body."""
    within = np.zeros([len(axis) for axis in axes[::-1]], bool)
    for line, walls in _lines(surface, axes, 0):
        within[line] = np.searchsorted(walls, axes[0]) % 2
    return within


def wall_friction(surface: Surface, axes: Sequence[Floats], component: int) -> Floats:
    """How the body brakes one component of the velocity on evenly spaced points, per unit viscosity (1/m2).

    A neighbour inside the body holds zero a whole cell away, while the wall is nearer. Shortening
    that arm of the Laplacian's stencil places the wall between grid points. Inside, the friction is infinite.
    """
    friction = np.zeros([len(axis) for axis in axes[::-1]])
    for along, points in enumerate(axes):
        spacing = points[1] - points[0]
        for line, walls in _lines(surface, axes, along):
            following, ends = np.searchsorted(walls, points), np.concatenate([[-np.inf], walls, [np.inf]])
            for gap in (points - ends[following], ends[following + 1] - points):
                friction[line] += (1 / np.clip(gap / spacing, 1e-6, 1) - 1) / spacing**2
            if along == component:
                friction[line][following % 2 == 1] = np.inf
                # A part that is thinner than a cell may hold no point, so it blocks the nearest one.
                middles = walls.reshape(-1, 2).mean(1)
                friction[line][np.rint((middles - points[0]) / spacing).astype(int)] = np.inf
    return friction


def _lines(surface: Surface, axes: Sequence[Floats], along: int) -> Iterator[_Line]:
    """Each grid line along that axis that meets the body: its index, and where it enters and leaves."""
    across = [axis for axis in range(len(axes)) if axis != along]
    corners = surface.vertices[:, [along, *across]][surface.facets]
    for place, walls in _sections(corners, surface.parts, [axes[axis] for axis in across]):
        index: tuple[int | slice, ...] = (*place[:along], slice(None), *place[along:])
        yield index[::-1], walls


def _sections(
    corners: Floats, parts: Indices, axes: Sequence[Floats]
) -> Iterator[tuple[tuple[int, ...], Floats]]:
    """Cut along the last coordinate, and again: triangles into segments, and segments into points."""
    if not axes:
        yield (), _union(corners.ravel(), parts)
        return
    low, high = corners[..., -1].min(1), corners[..., -1].max(1)
    for index in range(*np.searchsorted(axes[-1], [low.min(), high.max()])):
        height = axes[-1][index]
        if (met := (low <= height) & (height < high)).any():
            for place, walls in _sections(_cut(corners[met], height), parts[met], axes[:-1]):
                yield (*place, index), walls


def _cut(corners: Floats, height: float) -> Floats:
    """Every edge is taken from below, so that two facets that share it get the very same point."""
    below = corners[..., -1] <= height
    facet, lower, upper = np.nonzero(below[:, :, None] & ~below[:, None, :])
    start, edge = corners[facet, lower], corners[facet, upper] - corners[facet, lower]
    points = start[:, :-1] + (height - start[:, -1:]) * edge[:, :-1] / edge[:, -1:]
    return points.reshape(len(corners), -1, points.shape[1])


def _union(crossings: Floats, parts: Indices) -> Floats:
    """Parts may overlap, as a wing and a fuselage do in one file."""
    spans = crossings[np.lexsort([crossings, parts])].reshape(-1, 2)
    enters, leaves = np.sort(spans, 0).T
    apart = enters[1:] > leaves[:-1]
    return np.stack([enters[np.append(True, apart)], leaves[np.append(apart, True)]], 1).ravel()
