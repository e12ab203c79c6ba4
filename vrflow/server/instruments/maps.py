"""The streams on which the maps of the mean, the rms and the likely error travel."""

import math
from collections.abc import Mapping

import numpy as np
from scipy import ndimage

from vrflow.fields import VORTICITY, Field, Floats, Grid
from vrflow.instruments.keeping import Statistic
from vrflow.instruments.quantities import Quantities, Values
from vrflow.protocol.layers import Scale
from vrflow.scenes.logic import OwnStream

MOST_CELLS = {2: math.inf, 3: 1 << 15}  # by the number of axes: a map is coded inside the tick

_SCATTER_SHARE = 0.02  # of a quantity's range, on which the coding error of its rms and likely error is set


class Maps:
    """`scales` has the colours of each quantity that can be viewed."""

    def __init__(self, quantities: Quantities, scales: Mapping[str, Scale]) -> None:
        self._quantities, self._scales, self.grid = quantities, scales, (grid := quantities.space.grid)
        if (share := (MOST_CELLS[len(grid.axes)] / grid.mask.size) ** (1 / len(grid.axes))) < 1:
            self._zoom = [max(2, int(cells * share)) / cells for cells in grid.shape]
            self._fluid = self._coarser(grid.mask.astype(np.float32))
            self.grid = Grid.spanning(grid.extent, self._fluid >= 0.5)

    def stream(self, statistic: Statistic) -> OwnStream:
        return OwnStream(self.grid, [self._field(name, statistic) for name in self._names(statistic)])

    def fields(self, statistic: Statistic, values: Values | None) -> Floats:
        """(fields, *shape) of that stream, which is blank with no `values`."""
        names = self._names(statistic)
        if not values:
            return np.full((len(names), *self.grid.shape), np.nan, np.float32)
        if self.grid is self._quantities.space.grid:
            return np.stack([values[name] for name in names])
        sums = np.stack([self._coarser(np.nan_to_num(values[name])) for name in names])
        return sums / np.where(self.grid.mask, self._fluid, np.nan)

    def _coarser(self, values: Floats) -> Floats:
        return np.asarray(ndimage.zoom(values, self._zoom, order=1, mode="nearest", grid_mode=True))

    def _names(self, statistic: Statistic) -> list[str]:
        """Only a client knows its cut, so it finds a volume's mean vorticity from the mean velocity."""
        spins = self._quantities.vectors.get(VORTICITY, [])
        left_out = [*spins, VORTICITY] if spins and statistic == "mean" else spins
        return [name for name in self._quantities.units if name not in left_out]

    def _field(self, name: str, statistic: Statistic) -> Field:
        space, scale = self._quantities.space, self._scales.get(name, Scale())
        if statistic == "mean" and name in space.names:
            return space.fields[space.names.index(name)]
        middle, reach = (scale.low + scale.high) / 2, abs(scale.high - scale.low) / 2 or 1.0
        if statistic != "mean":
            middle, reach = 0.0, _SCATTER_SHARE * reach
        return Field(
            name, self._quantities.units[name], middle, 1.001 * reach, middle - reach, middle + reach
        )
