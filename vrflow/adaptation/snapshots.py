"""A rig's snapshots on a scene's grid, and the modes that they add to its basis."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, sparse

from vrflow.codec.basis import Basis, decode_basis, encode_bricks
from vrflow.codec.bricks import coded
from vrflow.codec.bricks.fitting import fit_bricks
from vrflow.data.dataset import Dataset, Run, check_axes
from vrflow.errors import InputError
from vrflow.fields import Bools, Field, Floats, Grid, scored_fields
from vrflow.protocol.layers import MAX_MODES

_LEAST_VALID = 0.7  # of a cell's interpolation weights
_LEAST_SEEN = 0.25  # of the snapshots, for a cell to count as measured
_GAP_REACH, _FADE = 2.0, 4.0  # cells
_EXTENSION_DAMPING = 0.05
_MOST_NEW_MODES = 48
_LEFT_OUT = 3e-4  # of the snapshots' size: modes are added until no more than this is left
_VALUES_IN_CACHE = 4096


class Regridder:
    """Reads a dataset's snapshots as a scene's textures. What the dataset lacks or masks is NaN."""

    def __init__(self, dataset: Dataset, fields: list[Field], grid: Grid) -> None:
        for index, field in enumerate(fields):
            units = dataset.units.get(field.name)
            if units is None and index in scored_fields(fields):
                raise InputError(
                    f"{dataset.path} lacks the scene's field {field.name}: it has {', '.join(dataset.units)}"
                )
            if units and field.units and units != field.units:
                raise InputError(
                    f"{dataset.path} has {field.name} in {units}, and the scene in {field.units}"
                )
        check_axes(dataset, grid)
        points = grid.centres(np.arange(grid.mask.size))
        cells, weights = dataset.grid.stencil(*points.T)
        weights *= (
            dataset.grid.mask.ravel()[cells] & (grid.mask.ravel() & dataset.grid.holds(points))[:, None]
        )
        if not (weights.sum(1) >= _LEAST_VALID).any():
            raise InputError(
                f"{dataset.path} spans {dataset.grid.span}, and has no fluid in common with the scene, "
                f"which spans {grid.span}"
            )
        self._matrix = sparse.csr_array(
            (weights.ravel().astype(np.float32), cells.ravel(), np.arange(0, cells.size + 1, cells.shape[1])),
            (len(points), dataset.grid.mask.size),
        )
        self._names, self._fields, self._shape = dataset.field_names, fields, grid.shape

    def __call__(self, run: Run, row: int) -> Floats:
        """(fields, *shape)"""
        snapshot = dict(zip(self._names, run.read(slice(row, row + 1))[0], strict=True))
        texture = np.full((len(self._fields), *self._shape), np.nan, np.float32)
        for plane, field in zip(texture, self._fields, strict=True):
            if field.name in snapshot:
                values = (snapshot[field.name].ravel() - field.offset) / field.scale
                valid = np.isfinite(values)
                total, weight = self._matrix @ np.where(valid, values, 0), self._matrix @ valid
                np.divide(total, weight, out=plane.reshape(-1), where=weight >= _LEAST_VALID)
        return texture


@dataclass(frozen=True, eq=False)
class Extension:
    basis: Basis  # with the new modes last
    truth: Floats  # (snapshots, modes)
    measured: Bools  # (fields, *shape)


def extend(basis: Basis, amplitudes: Floats, textures: Floats, estimates: Floats) -> Extension:
    """`estimates` (snapshots, modes) are the model's, and stand in where `textures` have no value.

    `amplitudes` are the usual sizes of the old modes' coefficients.
    """
    differences = textures - basis.expand(estimates)
    measured = np.isfinite(differences).mean(0) >= _LEAST_SEEN
    _fill_gaps(differences, measured)
    if (unmeasured := basis.mask & ~measured).any():
        _continue(
            differences, basis.expand(_extrapolated(basis, differences, measured)), measured, unmeasured
        )
    remainders = basis.expand(-basis.project(differences))
    remainders += differences
    allowed = _LEFT_OUT * float(np.linalg.norm(estimates, axis=1).mean())
    extended = _with_new_modes(basis, amplitudes, remainders, allowed)
    truth = extended.project(differences).astype(np.float64)
    truth[:, : basis.shape[0]] += estimates
    return Extension(extended, truth, measured)


def _overlaps(a: Floats, b: Floats) -> Floats:
    """`a @ b.T`, summed in doubles."""
    parts = (slice(start, start + _VALUES_IN_CACHE) for start in range(0, a.shape[1], _VALUES_IN_CACHE))
    return sum((a[:, part] @ b[:, part].T for part in parts), np.zeros((len(a), len(b))))


def _fill_gaps(differences: Floats, measured: Bools) -> None:
    """A gap takes its cell's usual difference, and its neighbours' departure from theirs. The rest is 0."""
    known = np.isfinite(differences) & measured
    differences[~known] = 0
    usual = differences.sum(0) / np.maximum(known.sum(0), 1).astype(np.float32)
    for difference, valid in zip(differences, known, strict=True):
        if (gaps := measured & ~valid).any():
            total, weight = (
                ndimage.gaussian_filter(values, [0] + [_GAP_REACH] * (values.ndim - 1))
                for values in ((difference - usual) * valid, valid.astype(np.float32))
            )
            difference[gaps] = (usual + total / (weight + 0.01))[gaps]


def _extrapolated(basis: Basis, differences: Floats, measured: Bools) -> Floats:
    """Coefficients that carry `differences` (n, fields, *shape) beyond what was measured.

    They count as far as those of the measured part's middle are borne out by its rim.
    """
    damping = _EXTENSION_DAMPING * np.diag(basis.gram().diagonal())

    def fitted(part: Bools) -> Floats:
        return np.linalg.solve(basis.gram(part) + damping, basis.overlaps(differences * part).T).T

    values, places = np.flatnonzero(measured), np.argwhere(measured)[:, 1:]
    outward = np.abs((places - places.mean(0)) / (places.std(0) + 1)).max(1).argsort(kind="stable")
    rim = np.zeros_like(measured)
    rim.flat[values[np.array_split(outward, 2)[1]]] = True
    guess = basis.expand(fitted(measured & ~rim))[:, rim]
    share = np.vdot(guess, differences[:, rim]) / (np.vdot(guess, guess) + 1e-30)
    return np.clip(share, 0, 1) * fitted(measured)


def _continue(differences: Floats, smooth: Floats, measured: Bools, unmeasured: Bools) -> None:
    """Beyond what was measured the differences turn gradually into `smooth`, so that no seam shows."""
    for field, (inside, outside) in enumerate(zip(measured, unmeasured, strict=True)):
        planes, guesses = differences[:, field], smooth[:, field]
        planes[:, outside] = guesses[:, outside]
        if inside.any():
            distance, nearest = ndimage.distance_transform_edt(~inside, return_indices=True)
            edge = (slice(None), *nearest[:, outside])
            planes[:, outside] += (planes[edge] - guesses[edge]) * np.exp(-distance[outside] / _FADE)


def _with_new_modes(basis: Basis, amplitudes: Floats, remainders: Floats, allowed: float) -> Basis:
    flat = remainders.reshape(len(remainders), -1)
    energies, mixes = (part[..., ::-1] for part in np.linalg.eigh(_overlaps(flat, flat) / flat.size))
    needed = int((np.cumsum(energies[::-1]) > allowed**2).sum())
    count = min(needed, _MOST_NEW_MODES, MAX_MODES - basis.shape[0])
    if not count:
        return basis
    sizes = np.sqrt(energies[:count])
    modes = np.tensordot((mixes[:, :count] / sizes / len(flat) ** 0.5).T.astype(np.float32), remainders, 1)
    blob = basis.blob
    if not blob.startswith(coded.MAGIC):  # a scene of 0.2.0 holds its modes whole
        blob = encode_bricks(basis.modes, amplitudes, basis.mask, _LEFT_OUT * np.linalg.norm(amplitudes) / 3)
    old = coded.unpack_bricks(blob)
    new = fit_bricks([modes], sizes, basis.mask, old.tiling, allowed)
    return decode_basis(coded.pack_bricks(coded.joined(old, new)))
