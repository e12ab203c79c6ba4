"""The pressure equation in a box with no flux through its sides."""

from collections.abc import Sequence
from functools import partial, reduce

import numpy as np
from scipy import fft

from vrflow.fields import Floats
from vrflow.solvers import kernels
from vrflow.solvers.threads import Threads

# Up to this many multiplications, a layer's transform is quicker as a product with a matrix. BLAS would
# share a larger product among threads of its own.
_SMALL_PRODUCT = 1_000_000


class Poisson:
    """A direct solver: cosine transforms leave one tridiagonal system for each wave, along the first axis."""

    def __init__(self, shape: Sequence[int], spacing: Sequence[float], threads: Threads) -> None:
        """Both in the order of an array's axes."""
        self._threads, self._coupling = threads, 1 / spacing[0] ** 2
        along = zip(shape[1:], spacing[1:], strict=True)
        waves = reduce(
            np.add.outer, [(2 / h * np.sin(np.pi * np.arange(n) / (2 * n))) ** 2 for n, h in along]
        )
        diagonal = np.tile(-waves.ravel() - 2 * self._coupling, (shape[0], 1))
        diagonal[[0, -1]] += self._coupling
        diagonal[-1, 0] -= self._coupling  # fixes the free constant
        for j in range(1, shape[0]):
            diagonal[j] -= self._coupling**2 / diagonal[j - 1]
        self._pivots = (1 / diagonal).astype(np.float32)
        self._matrices: dict[bool, tuple[Floats, Floats]] = {}  # by whether they transform back
        if len(shape) == 3 and waves.size * max(shape[1:]) <= _SMALL_PRODUCT:
            left, right = (fft.dct(np.eye(n), axis=0, norm="ortho").astype(np.float32) for n in shape[1:])
            self._matrices = {False: (left.copy(), right.T.copy()), True: (left.T.copy(), right.copy())}

    def solve(self, values: Floats) -> None:
        """Replace a float32 source that sums to zero by the field whose Laplacian it is."""
        columns, count = values.reshape(self._pivots.shape), self._pivots.size // len(values)
        self._threads.share(partial(self._transform, values, False), 0, len(values))
        solve = partial(kernels.solve_columns, columns, self._pivots, self._coupling)
        self._threads.share(solve, 0, count)
        self._threads.share(partial(self._transform, values, True), 0, len(values))

    def _transform(self, values: Floats, back: bool, first: int, last: int) -> None:
        layers = values[first:last]
        if matrices := self._matrices.get(back):
            np.matmul(matrices[0], layers @ matrices[1], out=layers)
            return
        for axis in range(1, layers.ndim):
            waves = (fft.idct if back else fft.dct)(layers, axis=axis, overwrite_x=True)
            if not np.may_share_memory(waves, layers):
                layers[...] = waves
