"""A synthetic flow of any size."""

from typing import NamedTuple

import numpy as np

from vrflow.data.dataset import write_dataset
from vrflow.fields import Grid

_WEAKEST = 0.85**30  # of the first wave's size


class Case(NamedTuple):
    nx: int
    ny: int
    sensors: int
    snapshots: int
    nz: int = 0

    @property
    def cells(self):
        return (self.nx, self.ny, self.nz)[: 2 + bool(self.nz)]

    def __str__(self):
        return f"{' x '.join(map(str, self.cells))} cells, {self.sensors} sensors, {self.snapshots} snapshots"


class Flow:
    """Travelling waves of random direction, whose frequencies mix three unrelated ones."""

    def __init__(self, case, waves=30, harmonics=2):
        random, self.names = np.random.default_rng(case), "uvw"[: len(case.cells)]
        axes = [np.linspace(0, count / case.nx, count) for count in case.cells]
        centre = [0.2, *(axis[-1] / 2 for axis in axes[1:])]
        squares = sum(np.ix_(*[(axis - at) ** 2 for axis, at in zip(axes, centre, strict=True)][::-1]))
        self.grid = Grid(*axes[:2], squares > 0.05**2, *axes[2:])
        self._rates = random.integers(-harmonics, harmonics + 1, (waves, 3)) @ random.uniform(5, 15, 3)
        phases = np.exp(2j * np.pi * random.random((len(axes), waves)))
        self._sizes = 0.3 * np.geomspace(1, _WEAKEST, waves) * phases
        along, *across = (np.exp(1j * np.outer(axis, random.normal(0, 8, waves))) for axis in axes)
        self._along = np.ascontiguousarray(along.conj(), np.complex64).view(np.float32).T
        self._across = (across[1][:, None] * across[0] if case.nz else across[0]).astype(np.complex64)

    def at(self, t, strength=1):
        sizes = (strength * self._sizes * np.exp(-1j * np.outer(t, self._rates))[:, None]).astype(
            np.complex64
        )
        across = sizes[:, :, None] * self._across.reshape(-1, len(self._rates))
        fields = (across.view(np.float32) @ self._along).reshape(len(t), -1, *self.grid.shape)
        fields[:, 0] += 1
        return fields

    def write(self, path, runs, strength=1):
        """`runs` maps a split to its times."""
        with write_dataset(path, self.grid, dict.fromkeys(self.names, "m/s")) as writer:
            for split, times in runs.items():
                run = writer.add_run(split, split)
                for t in np.array_split(times, 1 + len(times) * self.grid.mask.size // (4 << 20)):
                    run.append(t, dict(zip(self.names, self.at(t, strength).swapaxes(0, 1), strict=True)))
