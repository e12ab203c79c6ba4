"""Reading a dataset on another grid. Textures need evenly spaced cells, which a dataset need not have."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from vrflow.data.dataset import Dataset, Run, check_axes
from vrflow.data.scene_file import ModelSpec
from vrflow.errors import InputError
from vrflow.fields import AXES, Floats, Grid

_MOST_REFINEMENT = 4  # times the cells


class _Resampler:
    """Linear interpolation among the fluid cells, one axis at a time."""

    def __init__(self, old: Grid, axes: Sequence[Floats]) -> None:
        self._mask = old.mask
        self._steps: list[tuple[np.ndarray, ...]] = []
        for centres, points in zip(old.axes[::-1], axes[::-1], strict=True):
            position = np.interp(points, centres, np.arange(len(centres)))
            # On a centre both neighbours are that cell, so that one with no weight cannot pass its NaN on.
            ends = np.floor(position + 1e-9), np.ceil(position - 1e-9)
            self._steps.append((*(end.astype(np.intp) for end in ends), (position % 1).astype(np.float32)))
        self.fluid = self._spread(old.mask.astype(np.float32), self._steps)

    def __call__(self, read: Callable[[slice], Floats], slab: slice) -> Floats:
        """`read` gives a slab of the old grid."""
        below, above, share = (each[slab] for each in self._steps[0])
        needed = slice(below[0], above[-1] + 1)
        steps = [(below - below[0], above - below[0], share), *self._steps[1:]]
        values = self._spread(np.where(self._mask[needed], read(needed), np.float32(0)), steps)
        return values / np.maximum(self.fluid[slab], np.float32(1e-12))

    @staticmethod
    def _spread(values: Floats, steps: Sequence[tuple[np.ndarray, ...]]) -> Floats:
        for axis, (below, above, share) in enumerate(steps, -len(steps)):
            lower = values.take(below, axis)
            values = lower + share.reshape(-1, *[1] * (-1 - axis)) * (values.take(above, axis) - lower)
        return values


@dataclass(frozen=True, eq=False)
class _ResampledRun(Run):
    resample: _Resampler

    def read(self, rows: slice, slab: slice = slice(None)) -> Floats:
        return self.resample(partial(super().read, rows), slab)


def _even(axis: Floats, refinement: float) -> Floats:
    count = min(round((axis[-1] - axis[0]) / np.diff(axis).min()) + 1, int(refinement * len(axis)))
    plain = np.linspace(axis[0], axis[-1], len(axis))
    return plain if _alike(plain, axis) else np.linspace(axis[0], axis[-1], count)


def _alike(a: Floats, b: Floats) -> bool:
    return len(a) == len(b) and bool(np.abs(a - b).max() <= 0.02 * (a[1] - a[0]))


def on_even_grid(dataset: Dataset) -> Dataset:
    refinement = _MOST_REFINEMENT ** (1 / len(dataset.grid.axes))
    return _on_grid(dataset, [_even(axis, refinement) for axis in dataset.grid.axes])


def as_model_sees(dataset: Dataset, spec: ModelSpec) -> Dataset:
    """The model's fields alone, in its order and on its grid."""
    names = [field.name for field in spec.fields]
    if missing := [name for name in names if name not in dataset.units]:
        raise InputError(
            f"{dataset.path} lacks the scene's field {missing[0]}: it has {', '.join(dataset.units)}"
        )
    check_axes(dataset, spec.grid())
    for name, ours, theirs in zip(AXES, spec.axes, dataset.grid.axes, strict=False):
        slack = np.diff(theirs).max()
        if theirs[0] > ours[0] + slack or theirs[-1] < ours[-1] - slack:
            raise InputError(
                f"{dataset.path} spans {name} {theirs[0]:g} to {theirs[-1]:g} m, which does not cover the "
                f"scene's {ours[0]:g} to {ours[-1]:g} m"
            )
    order = [dataset.field_names.index(name) for name in names]
    runs = [
        Run(run.name, run.t, run.split, run.inputs, [run.arrays[i] for i in order]) for run in dataset.runs
    ]
    narrowed = Dataset(dataset.path, dataset.grid, {name: dataset.units[name] for name in names}, runs)
    return _on_grid(narrowed, spec.grid().axes)


def _on_grid(dataset: Dataset, axes: Sequence[Floats]) -> Dataset:
    old = dataset.grid
    if all(map(_alike, axes, old.axes)):
        return dataclasses.replace(dataset, grid=Grid.of(axes, old.mask))
    resample = _Resampler(old, axes)
    runs: list[Run] = [_ResampledRun(**vars(run), resample=resample) for run in dataset.runs]
    return dataclasses.replace(dataset, grid=Grid.of(axes, resample.fluid >= 0.5), runs=runs)
