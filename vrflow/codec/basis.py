"""A flow's modes as one blob, which the scene file stores and clients download."""

import hashlib
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vrflow.codec.bricks import coded
from vrflow.codec.bricks.fitting import MOST_BYTES, choose_tiling, fit_bricks
from vrflow.codec.bricks.tiling import Indices, Tiling
from vrflow.codec.texture import Singles, decode_textures, encode_textures
from vrflow.fields import Bools, Floats

_VALUES_IN_CACHE = 4096
_VALUES_AT_ONCE = 1 << 20
_BRICKS_AT_ONCE = 512


class _Batch(NamedTuple):
    """Bricks of one rank, whose rows lie side by side."""

    bricks: Indices
    rows: slice
    local: Singles  # (bricks, rank, fields * cells)
    mix: Singles  # (bricks, rank, modes)


class Basis:
    """In a brick, the modes are `mix[rows].T @ local[rows]`, over its `ranks` rows from its `starts`.

    Both hold half-float values, in texture units.
    """

    def __init__(
        self,
        tiling: Tiling,
        mask: Bools,
        ranks: NDArray[np.integer],
        local: Singles,
        mix: Singles,
        blob: bytes,
    ) -> None:
        """The rows come in the order of their bricks' ranks, and for one rank in that of the bricks."""
        self.tiling, self.ranks, self.local, self.mix = tiling, ranks, local, mix
        self.blob, self.hash = blob, blob_hash(blob)
        self.mask = mask  # true in the fluid; the modes are zero elsewhere
        self.shape = (mix.shape[1], local.shape[1] // tiling.cells, *mask.shape)  # modes, fields, the grid
        order = ranks.argsort(kind="stable")
        self.starts = np.empty(len(ranks), np.intp)
        self.starts[order] = np.cumsum(ranks[order]) - ranks[order]
        self._batches = []
        for same in np.split(order, np.flatnonzero(np.diff(ranks[order])) + 1):
            for bricks in np.array_split(same, -(-len(same) // _BRICKS_AT_ONCE)):
                first, size = int(self.starts[bricks[0]]), (len(bricks), int(ranks[bricks[0]]))
                rows = slice(first, first + size[0] * size[1])
                parts = (each[rows].reshape(*size, each.shape[1]) for each in (local, mix))
                self._batches.append(_Batch(bricks, rows, *parts))

    @classmethod
    def whole(cls, modes: Floats, mask: Bools, blob: bytes) -> "Basis":
        """(modes, fields, *shape) as a single brick."""
        local = modes.astype(np.float32, copy=False).reshape(len(modes), modes.shape[1] * mask.size)
        mix = np.eye(len(modes), dtype=np.float32)
        return cls(Tiling(mask.shape, mask.shape), mask, np.array([len(modes)]), local, mix, blob)

    @property
    def bytes_read(self) -> int:
        """By a GPU, for one expansion."""
        rows = int((-(-self.ranks // 4) * 4).sum())
        return 2 * rows * (self.local.shape[1] + -(-self.shape[0] // 4) * 4)

    @cached_property
    def modes(self) -> Singles:
        """(modes, fields, *shape), all at once. That suits a plane, but not a volume."""
        return self.expand(np.eye(self.shape[0]))

    def pieces(self) -> Iterator[Singles]:
        """The modes (bricks, modes, fields, cells) in a few bricks at a time, in no order."""
        count = max(1, _VALUES_AT_ONCE // max(1, self.shape[0] * self.local.shape[1]))
        for batch in self._batches:
            for start in range(0, len(batch.bricks), count):
                modes = batch.mix[start : start + count].mT @ batch.local[start : start + count]
                yield modes.reshape(len(modes), *self.shape[:2], self.tiling.cells)

    def at(self, cells: NDArray[np.integer]) -> Singles:
        """(modes, fields, *cells.shape) at indices into the flattened grid."""
        modes, fields = self.shape[:2]
        bricks, within = self.tiling.locate(cells.ravel())
        found, order = np.empty((cells.size, fields, modes), np.float32), bricks.argsort()
        local = self.local.reshape(len(self.local), fields, self.tiling.cells)
        for same in np.split(order, np.flatnonzero(np.diff(bricks[order])) + 1) if cells.size else ():
            start, rank = self.starts[bricks[same[0]]], self.ranks[bricks[same[0]]]
            rows = local[start : start + rank, :, within[same]].T.reshape(len(same) * fields, rank)
            found[same] = (rows @ self.mix[start : start + rank]).reshape(len(same), fields, modes)
        return np.ascontiguousarray(found.T).reshape(modes, fields, *cells.shape)

    def at_values(self, values: NDArray[np.integer]) -> Singles:
        """(modes, n) at indices into a flattened texture."""
        fields, cells = np.divmod(values, self.mask.size)
        return np.ascontiguousarray(self.at(cells)[:, fields, np.arange(len(values))])

    def expand(self, coefficients: Floats) -> Singles:
        """(..., modes) to (..., fields, *shape), in texture units."""
        given = np.asarray(coefficients, np.float32)
        count = int(np.prod(given.shape[:-1]))
        rows = given.reshape(count, self.shape[0])
        # For one flow, waking BLAS's threads takes many times as long as the product.
        weights = np.vecdot(rows, self.mix)[None] if count == 1 else rows @ self.mix.T
        bricks = np.empty((self.tiling.bricks, count, self.local.shape[1]), np.float32)
        for batch in self._batches:
            own = weights[:, batch.rows].reshape(count, *batch.local.shape[:2])
            bricks[batch.bricks] = own.swapaxes(0, 1) @ batch.local
        return self.tiling.join(bricks).reshape(*given.shape[:-1], *self.shape[1:])

    def overlaps(self, textures: Floats) -> NDArray[np.float64]:
        """(..., fields, *shape) to (..., modes): their sums of products with each mode."""
        leading = textures.shape[: textures.ndim - len(self.shape) + 1]
        flat = np.ascontiguousarray(textures, np.float32).reshape(-1, self.shape[1] * self.mask.size)
        total = np.zeros((len(flat), self.shape[0]))
        for batch in self._batches:
            # Gathered a batch at a time: cutting up all the textures first takes longer than the products.
            places = self._places[batch.bricks]
            values = flat.take(places, 1, mode="clip")
            values[:, places < 0] = 0
            rows = batch.local @ values.transpose(1, 2, 0)
            total += rows.reshape(-1, len(total)).T @ self.mix[batch.rows]
        return total.reshape(*leading, self.shape[0])

    @cached_property
    def _places(self) -> Indices:
        """(bricks, fields * cells): where each value is in a flattened texture, or -1 beyond the grid."""
        numbers = np.arange(1, self.shape[1] * self.mask.size + 1).reshape(1, *self.shape[1:])
        return self.tiling.cut(numbers)[:, 0] - 1

    def gram(self, weights: Floats | Bools | None = None) -> NDArray[np.float64]:
        """(modes, modes) the modes' sums of products, with `weights` (fields, *shape) for the values."""
        total = np.zeros((self.shape[0],) * 2)
        cut = None if weights is None else self.tiling.cut(np.broadcast_to(weights, self.shape[1:])[None])
        for batch in self._batches:
            products = np.zeros((*batch.local.shape[:2], batch.local.shape[1]))
            for start in range(0, self.local.shape[1], _VALUES_IN_CACHE):
                part = batch.local[..., start : start + _VALUES_IN_CACHE].astype(np.float64)
                weighted = part if cut is None else part * cut[batch.bricks, :, start : start + part.shape[2]]
                products += weighted @ part.mT
            total += self.mix[batch.rows].T @ (products @ batch.mix).reshape(self.mix[batch.rows].shape)
        return total

    def project(self, textures: Floats) -> Singles:
        """The least-squares coefficients of (..., fields, *shape) in texture units."""
        return (self.overlaps(textures) @ self.inverse_gram).astype(np.float32)

    @cached_property
    def inverse_gram(self) -> Floats:
        """Turns overlaps into coefficients. Stored modes are not quite orthogonal."""
        return np.linalg.pinv(self.gram(), hermitian=True, rtol=1e-9)


def blob_hash(blob: bytes) -> str:
    return hashlib.sha256(blob).hexdigest()


def encode_basis(modes: Floats, steps: Floats, mask: Bools) -> bytes:
    """A plane's (modes, fields, ny, nx) as whole textures, with a quantiser step (modes,) each.

    The step applies to wavelet coefficients, so a smooth mode's error is well under step / 12^0.5.
    """
    return encode_textures(modes, np.repeat(steps, modes.shape[1]), mask)


def encode_bricks(
    modes: Floats, amplitudes: Floats, mask: Bools, tolerance: float, most_bytes: float = MOST_BYTES
) -> bytes:
    """(modes, fields, *shape) in bricks, as `fit_bricks` makes them."""
    tiling = choose_tiling(mask.shape, modes.shape[1], len(modes))
    return coded.pack_bricks(fit_bricks([modes], amplitudes, mask, tiling, tolerance, most_bytes))


def decode_basis(blob: bytes) -> Basis:
    if blob[:4] != coded.MAGIC:
        return Basis.whole(*decode_textures(blob), blob)
    bricks = coded.unpack_bricks(blob)
    order = np.repeat(bricks.ranks, bricks.ranks).argsort(kind="stable")
    local, mix = (np.empty(each.shape, np.float32) for each in (bricks.local, bricks.mix))
    count = max(1, (_VALUES_AT_ONCE >> 4) // bricks.local.shape[1])
    for start in range(0, len(order), count):
        rows = order[start : start + count]
        local[start : start + count] = coded.values_of(bricks.local[rows], bricks.row_levels[rows, None])
        mix[start : start + count] = coded.values_of(bricks.mix[rows], bricks.mode_levels)
    return Basis(bricks.tiling, bricks.mask, bricks.ranks, local, mix, blob)
