"""Sharing one step of the solver among threads. Its kernels, numpy and scipy all release the GIL."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numba

_CELLS_FOR_A_THREAD = 100_000  # with fewer, waking it takes longer than its share of the work


def core_count() -> int:
    """The cores that this process may use."""
    return int(numba.config.NUMBA_DEFAULT_NUM_THREADS)  # type: ignore[attr-defined]


class Threads:
    def __init__(self, most: int | None, cells: int) -> None:
        self.count = max(1, min(most or core_count(), cells // _CELLS_FOR_A_THREAD))
        self._pool = ThreadPoolExecutor(max(1, self.count - 1), "vrflow solver")

    def share(self, work: Callable[[int, int], object], first: int, last: int) -> None:
        """Call `work` on even pieces of that range, and wait for them all."""
        if self.count == 1:
            work(first, last)
            return
        own, *pieces = pairwise(first + (last - first) * n // self.count for n in range(self.count + 1))
        others = [self._pool.submit(work, *piece) for piece in pieces]
        work(*own)
        for other in others:
            other.result()
