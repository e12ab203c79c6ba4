"""Placing sensors where they tell most."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import ndimage

from vrflow.codec.basis import Basis
from vrflow.errors import InputError
from vrflow.fields import AXES, Bools, Field, Floats, Grid, Layout, channel_at, scored_fields

Box = Sequence[float]  # two opposite corners in metres, one after the other. With no z, it has every z.

MOST_SENSORS = 512
_MODES = 64
_MOST_CANDIDATES = 12_000
_LEAST_CHOICE = 4  # cells for each sensor
_SENSOR_NOISE = 0.1  # of the fluctuation; it keeps sensors off spots where only a faint signal is informative


def place_sensors(
    count: int,
    grid: Grid,
    fields: list[Field],
    basis: Basis,
    swings: Iterable[Floats],
    cells: np.ndarray,
) -> Layout:
    """One by one, take the point whose readings most reduce the expected error of the whole field.

    `swings` are blocks (n, values) of textures less their mean, and `cells` are the `candidate_cells`.
    """
    read = scored_fields(fields)
    places = np.array(read)[:, None] * grid.mask.size + cells
    parts = [
        (basis.project(part.reshape(-1, *basis.shape[1:]))[:, :_MODES], part[:, places]) for part in swings
    ]
    coefficients, seen = map(np.concatenate, zip(*parts, strict=True))
    belief = coefficients.T.astype(np.float64) @ coefficients / len(seen)
    sees = np.moveaxis(basis.at(cells)[:_MODES, read], 0, -1)
    unexplained = np.square(np.moveaxis(seen, 0, -1) - sees @ coefficients.T).mean(2)
    chosen = _most_telling(
        count, sees.astype(np.float64), belief, unexplained + _SENSOR_NOISE**2 * np.trace(belief)
    )
    return tuple(
        channel_at(f"p{number:02d}_{name}", position, name)
        for number, position in enumerate(grid.centres(cells[chosen]), 1)
        for name in (fields[index].name for index in read)
    )


def _most_telling(count: int, sees: Floats, belief: Floats, noise: Floats) -> list[int]:
    """A Kalman filter's greedy choice among points of a few channels each.

    `sees` is (channels, points, modes), `belief` the modes' covariance and `noise` (channels, points).
    """
    # For each point: the covariance of its readings, and the same weighted by what they say of the modes.
    linked = sees @ belief
    spread = np.einsum("apm,bpm->abp", linked, sees) + np.eye(len(sees))[..., None] * noise
    worth = np.einsum("apm,bpm->abp", linked, linked)
    chosen: list[int] = []
    for _ in range(count):
        benefit = _trace_of_quotient(worth, spread)
        benefit[chosen] = -1
        chosen.append(best := int(benefit.argmax()))
        # Each channel takes a term of rank one from the belief, and so from both tables.
        for channel, variance in zip(sees[:, best], noise[:, best], strict=True):
            learned = belief @ channel / np.sqrt(channel @ belief @ channel + variance)
            seen, tied = sees @ learned, sees @ (belief @ learned - learned @ learned / 2 * learned)
            spread -= seen[:, None] * seen
            worth -= seen[:, None] * tied + tied[:, None] * seen
            belief = belief - np.outer(learned, learned)
    return chosen


def _trace_of_quotient(above: Floats, below: Floats) -> Floats:
    """Of `inverse(below) @ above`, both (n, n, points). LAPACK would take far longer on so many so small."""
    both = np.concatenate([below, above], 1)
    for row in range(len(both)):
        pivot = both[row] / both[row, row]
        both -= both[:, row, None] * pivot
        both[row] = pivot
    return np.trace(both[:, len(both) :])


def check_count(count: int) -> None:
    if not 1 <= count <= MOST_SENSORS:
        raise InputError(f"cannot place {count} sensors: the count must be from 1 to {MOST_SENSORS}")


def candidate_cells(
    count: int, grid: Grid, fields: list[Field], blocks: Iterable[Floats], excluded: Sequence[Box] = ()
) -> np.ndarray:
    """The flat indices of the cells that may take a sensor. `blocks` hold snapshots."""
    free = ndimage.binary_erosion(grid.mask, np.ones([3] * grid.mask.ndim))
    for box in excluded:
        free &= ~_covered(box, grid)
    known = np.zeros(grid.shape)
    for block in blocks:
        known += np.isfinite(block[:, scored_fields(fields)]).sum(0).mean(0)
    counts = np.sort(known[free & (known > 0)])
    if len(counts) < count:
        raise InputError(
            f"cannot place {count} sensors: only {len(counts)} cells have data and are clear of the edge, "
            "of bodies and of any exclusions" + f"; {_extent(grid)}" * bool(excluded)
        )
    # Sensors stay where the data is about as complete as it gets, with enough such cells to choose from.
    least = min(0.9 * np.quantile(counts, 0.9), counts[-min(len(counts), _LEAST_CHOICE * count)])
    cells = np.flatnonzero(free & (known >= least))
    return np.random.default_rng(0).permutation(cells)[:_MOST_CANDIDATES]


def _covered(box: Box, grid: Grid) -> Bools:
    words = ",".join(f"{each:g}" for each in box)
    if len(box) not in (4, 2 * len(grid.axes)):
        raise InputError(f"--exclude {words} has {len(box)} numbers; {_extent(grid)}")
    covered = np.ones(grid.shape, bool)
    for index, (axis, ends) in enumerate(zip(grid.axes, np.reshape(box, (2, -1)).T, strict=False)):
        covered &= ((axis >= ends.min()) & (axis <= ends.max())).reshape(-1, *[1] * index)
    if not covered.any():
        raise InputError(f"--exclude {words} covers no cell; {_extent(grid)}")
    return covered


def _extent(grid: Grid) -> str:
    corners = ",".join(f"{name.upper()}{end}" for end in (0, 1) for name in AXES[: len(grid.axes)])
    return f"a box is {corners} in metres, and the grid spans {grid.span}"
