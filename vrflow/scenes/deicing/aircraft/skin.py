"""The upper surfaces of the wings and the tailplane, and the grid of patches on them.

A place on a part is (`out`, `aft`), both 0 to 1, with `aft` measured along the skin.
"""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vrflow.fields import Floats
from vrflow.scenes.deicing.aircraft.shape import LEFT_WING, PARTS, Part
from vrflow.solvers.bodies import Naca

# The critical surfaces, by where each ends as a share of the way from the leading edge to the trailing.
SURFACES = {"leading edge": 0.15, "upper surface": 0.75, "control surfaces": 1.0}
_ENDS = np.array([(part.root, part.tip) for part in PARTS])
# Work and the check are followed bay by bay. Bays are numbered from root to tip, part after part.
_BAY_WIDTH = 1.5  # m
_BAY_COUNTS = np.array([round(part.span / _BAY_WIDTH) for part in PARTS])
_FIRST_BAYS = _BAY_COUNTS.cumsum() - _BAY_COUNTS
BAY_PARTS = np.repeat(np.arange(len(PARTS)), _BAY_COUNTS)


def bay_at(part: ArrayLike, out: ArrayLike) -> NDArray[np.intp]:
    index = np.asarray(part)
    return _FIRST_BAYS[index] + (np.minimum(out, 0.9999) * _BAY_COUNTS[index]).astype(int)


class Place(NamedTuple):
    part: int  # an index in PARTS
    out: float
    aft: float


class Section:
    """The aerofoil that every part has, in chords from its leading edge."""

    def __init__(self, naca: Naca) -> None:
        self.naca = naca
        outline = (naca.outline() - naca.leading_edge) / naca.chord
        nose = int(outline[:, 0].argmin())
        self.upper, self.lower = outline[nose::-1], outline[nose:]
        arc = np.concatenate([[0], np.hypot(*np.diff(self.upper, axis=0).T).cumsum()])
        self.length, self._aft = float(arc[-1]), arc / arc[-1]  # of the upper skin
        along, (x, y) = np.linspace(0, 1, 513), self.upper.T
        climb = np.arctan2(np.gradient(y), np.gradient(x))
        # By share of the chord: the upper and lower skin's height, `aft`, and the upper skin's angle.
        self.profile = np.stack(
            [np.interp(along, *curve) for curve in ((x, y), self.lower.T, (x, self._aft), (x, climb))]
        )

    def height(self, aft: Floats) -> Floats:
        return np.interp(aft, self._aft, self.upper[:, 1])

    def point(self, part: ArrayLike, out: ArrayLike, aft: ArrayLike) -> Floats:
        """(..., 3) positions of places."""
        root, tip = np.moveaxis(_ENDS[np.asarray(part)], -2, 0)
        x, y, z, chord = np.moveaxis(root + np.asarray(out)[..., None] * (tip - root), -1, 0)
        along, up = (np.interp(np.asarray(aft), self._aft, coordinate) for coordinate in self.upper.T)
        return np.stack(np.broadcast_arrays(x + chord * along, y + chord * up, z), -1)

    def under(self, position: Floats) -> tuple[Place, Floats]:
        """The place that is under or over `position`, or else at the nearest edge, and its own position."""
        root, tip = _ENDS[:, 0], _ENDS[:, 1]
        out = ((position[2] - root[:, 2]) / (tip - root)[:, 2]).clip(0, 1)
        x, y, z, chord = (root + out[:, None] * (tip - root)).T
        along = ((position[0] - x) / chord).clip(0, 1)
        up, _, aft, _ = self.profile[:, np.rint(along * (self.profile.shape[1] - 1)).astype(int)]
        points = np.stack([x + chord * along, y + chord * up, z], 1)
        part = int(((points - position) ** 2).sum(1).argmin())
        return Place(part, float(out[part]), float(aft[part])), points[part]


class Skin:
    """Patches in (rows, columns). Rows run from root to tip, part after part, and columns run aft.

    A wing has about `count` of them, and a part that is not among `names` has none.
    """

    def __init__(self, section: Section, count: int, names: Collection[str]) -> None:
        columns = round(math.sqrt(count / 3))
        wing_rows = math.ceil(count / columns)
        counts = np.array([round(wing_rows * p.span / LEFT_WING.span) * (p.name in names) for p in PARTS])
        self.section, self.shape = section, (int(counts.sum()), columns)
        self.parts: dict[int, Part] = {index: part for index, part in enumerate(PARTS) if counts[index]}
        self.starts = np.concatenate([[0], counts.cumsum()])  # each part's first row, and then the end
        self.aft = (np.arange(columns) + 0.5) / columns
        self.surface = np.searchsorted(list(SURFACES.values()), self.aft)  # (columns,) index in SURFACES
        # (columns,) the sine of the climb, going aft
        self.slope = np.diff(section.height(np.linspace(0, 1, columns + 1))) * columns / section.length

        # By row.
        self.part = np.repeat(np.arange(len(PARTS)), counts)
        self.out = (np.arange(len(self.part)) - self.starts[self.part] + 0.5) / counts[self.part]
        root_chord, tip_chord = _ENDS[self.part, :, 3].T
        length = (root_chord + self.out * (tip_chord - root_chord)) * section.length / columns
        width = np.array([part.span for part in PARTS])[self.part] / counts[self.part]
        self.sizes = np.stack([length, width], 1)  # of a patch: along the chord, and along the span
        self.patch_area = length * width
        self.bay = bay_at(self.part, self.out)

        self._area_in_part = (self.part == np.arange(len(PARTS))[:, None]) * self.patch_area
        self._in_surface = (self.surface[:, None] == np.arange(len(SURFACES))).astype(np.float32)
        self.part_area = self._area_in_part.sum(1) * columns
        self.area = float(self.part_area.sum())

    def rows_of(self, part: int) -> slice:
        return slice(self.starts[part], self.starts[part + 1])

    def patch_at(self, part: ArrayLike, out: ArrayLike, aft: ArrayLike) -> NDArray[np.intp]:
        """Indices among all the patches, row after row. The parts must have patches."""
        first, rows = self.starts[np.asarray(part)], np.diff(self.starts)[np.asarray(part)]
        row = first + (np.asarray(out) * rows).astype(int).clip(0, rows - 1)
        return row * self.shape[1] + (np.asarray(aft) * self.shape[1]).astype(int).clip(0, self.shape[1] - 1)

    def around(self, place: Place, radius: float) -> NDArray[np.intp]:
        """The patches within `radius` metres, nearest first. The one at the place is always among them."""
        rows = np.arange(self.starts[place.part], self.starts[place.part + 1])
        across = np.abs(self.out[rows] - place.out) * PARTS[place.part].span
        near = across <= max(radius, across.min())
        rows, columns = rows[near], self.shape[1]
        distance = np.hypot(across[near, None], self.sizes[rows, :1] * columns * (self.aft - place.aft))
        within = distance <= max(radius, distance.min())
        return (rows[:, None] * columns + np.arange(columns))[within][distance[within].argsort()]

    def area_by_surface(self, chosen: NDArray[np.bool_]) -> Floats:
        """The m2 of some of the (rows, columns), as (PARTS, SURFACES)."""
        return self._area_in_part @ (chosen @ self._in_surface)

    def area_by_part(self, chosen: NDArray[np.bool_]) -> Floats:
        return self.area_by_surface(chosen).sum(1)

    def area_by_bay(self, chosen: NDArray[np.bool_]) -> Floats:
        return np.bincount(self.bay, chosen.sum(1) * self.patch_area, len(BAY_PARTS)).astype(float)

    def middle(self, chosen: NDArray[np.bool_], part: int) -> Floats:
        """The position of the middlemost of the `chosen` patches on a part."""
        rows, columns = np.nonzero(chosen[self.rows_of(part)])
        row = rows[len(rows) // 2]
        in_row = columns[rows == row]
        return self.section.point(part, self.out[self.starts[part] + row], self.aft[in_row[len(in_row) // 2]])
