"""A grid cut into equal bricks. The last along each axis may overhang it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Tiling:
    """Bricks, and the cells within one, are numbered as the grid's cells are: x runs fastest."""

    shape: tuple[int, ...]  # of the grid
    sides: tuple[int, ...]  # of a brick

    @cached_property
    def counts(self) -> tuple[int, ...]:
        return tuple(-(-cells // side) for cells, side in zip(self.shape, self.sides, strict=True))

    @property
    def bricks(self) -> int:
        return math.prod(self.counts)

    @property
    def cells(self) -> int:
        """In one brick."""
        return math.prod(self.sides)

    def locate(self, cells: NDArray[np.integer]) -> tuple[Indices, Indices]:
        """For indices into the flattened grid: the brick, and the cell within it."""
        outer, inner = zip(*map(np.divmod, np.unravel_index(cells, self.shape), self.sides), strict=True)
        return np.asarray(np.ravel_multi_index(outer, self.counts)), np.asarray(
            np.ravel_multi_index(inner, self.sides)
        )

    def cut(self, textures: np.ndarray) -> np.ndarray:
        """(n, fields, *shape) to (bricks, n, fields * cells), with zeros beyond the grid."""
        overhang = [(0, -cells % side) for cells, side in zip(self.shape, self.sides, strict=True)]
        if any(beyond for _, beyond in overhang):
            textures = np.pad(textures, [(0, 0), (0, 0), *overhang])
        lengths = [length for pair in zip(self.counts, self.sides, strict=True) for length in pair]
        split = _in_lines(textures.reshape(*textures.shape[:2], *lengths))
        bricks = np.ascontiguousarray(split.transpose(self._order)).view(textures.dtype)
        return bricks.reshape(self.bricks, len(textures), textures.shape[1] * self.cells)

    def join(self, bricks: np.ndarray) -> np.ndarray:
        """The inverse of `cut`."""
        count, fields = bricks.shape[1], bricks.shape[2] // self.cells
        split = _in_lines(bricks.reshape(*self.counts, count, fields, *self.sides))
        whole = np.ascontiguousarray(split.transpose(np.argsort(self._order))).view(bricks.dtype)
        whole = whole.reshape(count, fields, *np.multiply(self.counts, self.sides))
        return np.ascontiguousarray(whole[tuple(map(slice, (count, fields, *self.shape)))])

    @property
    def _order(self) -> list[int]:
        end = 2 + 2 * len(self.shape)
        return [*range(2, end, 2), 0, 1, *range(3, end, 2)]


def _in_lines(values: np.ndarray) -> np.ndarray:
    """With the last axis as one item, which numpy copies far quicker than a few numbers at a time."""
    return np.ascontiguousarray(values).view(f"V{values.shape[-1] * values.itemsize}")
