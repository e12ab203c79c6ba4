"""Whole snapshots for the grid models to learn from: as many excerpts of a dataset as memory allows."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from vrflow.codec.basis import Basis
from vrflow.data.dataset import Dataset
from vrflow.data.scene_file import ModelSpec
from vrflow.fields import Floats
from vrflow.models.grid_model import GridModel
from vrflow.models.voronoi import Sensors, centres
from vrflow.pipeline.engines.frame_cache import LARGEST_SHIFT
from vrflow.training.prepare.probes import make_probe
from vrflow.training.prepare.reduction import Probe, reduce_segments
from vrflow.training.prepare.splits import Segment, excerpts, snapshots_in, split_dataset
from vrflow.training.prepare.textures import Textures
from vrflow.training.prepare.windows import Windows

_POOL_BYTES = {"cpu": 1 << 30, "cuda": 4 << 30}
_VALUES_READ_A_SECOND = {"cpu": 4e7, "cuda": 2e8}
_FEWEST_POOLED = 600
_SPOILED_SHARE, _SHIFTED_SHARE, _MOVED_SHARE = 0.6, 0.5, 0.25


@dataclass(frozen=True, eq=False)
class Batch:
    window: Tensor  # (n, frames, channels)
    frame_times: Tensor  # (n, frames) in windows after the newest
    sensors: Sensors


class Pool(Windows):
    """Windows whose snapshots are at hand too, so that frames can be shifted and sensors moved."""

    def __init__(
        self, segments: list[Segment], spec: ModelSpec, basis: Basis, probe: Probe, on: Textures
    ) -> None:
        count, filled = snapshots_in(segments), 0
        self.snapshots = torch.empty((count, *basis.shape[1:]), dtype=torch.float16, device=on.device)

        def keep(segment: Segment, rows: slice, block: Floats) -> Floats:
            nonlocal filled
            self.snapshots[filled : filled + len(block)] = on(block).view(block.shape)
            filled += len(block)
            return probe(segment, rows, block)

        series = reduce_segments(segments, on.fields, basis, keep).to(on.device)
        super().__init__(series, spec.timing, spec.layout, [segment.lead_in for segment in segments])
        self.segments, self.fluid = segments, torch.from_numpy(basis.mask).to(on.device)
        self._cells = self.fluid.flatten().nonzero()[:, 0]
        self._given: Tensor | None = None
        # Cutting excerpts makes far more half-empty windows than a stream ever sees.
        weights = self._cumulative.double().diff(prepend=self._cumulative.new_zeros(1).double())
        weights = weights * torch.where(self._lags[:, 0] < 1e5, 1, 0.2)
        self._cumulative = (weights.cumsum(0) / weights.sum()).float()

    def clean(self, rows: Tensor, strides: Tensor | int = 1) -> Tensor:
        return super().clean(rows, strides) if self._given is None else self._given

    def draw(self, rows: Tensor, model: GridModel) -> Batch:
        """Windows as varied as `model` will meet them."""
        n, frames = len(rows), self._lags.shape[1]
        shifts = (2 * self._random(n, frames) - 1) * LARGEST_SHIFT * self._coarsest
        shifts = shifts * (self._random(n, 1) < _SHIFTED_SHARE * (not model.field.joint))
        shifts = shifts * (model.frame_times < 0)
        read = (rows[:, None] - (self._lags[rows] + shifts).round().long()).clamp(max=len(self) - 1)
        absent, read = read < self._start[rows, None], read.clamp(min=0)
        window, sensors = self.series.readings[read], model.sensors
        if model.probes:
            sensors, moving, elsewhere = self._move(read, model)
            window = torch.where(moving[:, None, self._sensor], elsewhere, window)
        self._given = window = window.masked_fill(absent.unsqueeze(-1), math.nan)
        window = torch.where(self._random(n, 1, 1) < _SPOILED_SHARE, self.spoiled(rows), window)
        self._given = None
        regular = absent | model.field.joint
        return Batch(window, torch.where(regular, model.frame_times, self.times(rows, read)), sensors)

    def _move(self, read: Tensor, model: GridModel) -> tuple[Sensors, Tensor, Tensor]:
        """Send some or all sensors to random cells. Also gives which went, and what they read there."""
        assert model.probes
        n, home, (ny, nx) = len(read), model.sensors, self.fluid.shape
        share = 1.5 * self._random(n, 1) * (self._random(n, 1) < _MOVED_SHARE)
        moving = self._random(n, self._sensors) < share
        cells = self._cells[torch.randint(len(self._cells), moving.shape, device=self.device)]
        away = torch.stack([centres(nx, self.device)[cells % nx], centres(ny, self.device)[cells // nx]], -1)
        places = torch.where(moving.unsqueeze(-1), away, home.places)
        values = self.snapshots.flatten(2)[read[:, :, None], :, cells[:, None]]
        sensors = dataclasses.replace(home, places=places, moved=moving.float().mean(1, keepdim=True))
        return sensors, moving, model.probes(values, home)


@dataclass(frozen=True, eq=False)
class Pools:
    training: Pool
    validation: Pool
    textures: Textures
    basis: Basis
    logged: bool  # the readings were recorded, so there is no knowing what a moved sensor would read


def fill_pools(
    dataset: Dataset,
    spec: ModelSpec,
    basis: Basis,
    device: torch.device,
    logs: Sequence[Path] = (),
    seconds: float = math.inf,
) -> Pools:
    """`dataset` is on the grid of `spec`. Fewer snapshots are read if that would take over `seconds`."""
    values = min(_POOL_BYTES[device.type] / 2, seconds * _VALUES_READ_A_SECOND[device.type])
    count = int(max(values, min(_FEWEST_POOLED * math.prod(basis.shape[1:]), _POOL_BYTES["cpu"] / 2)))
    count = max(count // math.prod(basis.shape[1:]), 40)
    textures, probe = (
        Textures(spec.fields, basis.mask, device),
        make_probe(dataset, spec.layout, logs),
    )
    training, validation = split_dataset(dataset)
    reach = spec.timing.window + spec.timing.horizon
    pools = [
        Pool(excerpts(segments, share, reach), spec, basis, probe, textures)
        for segments, share in ((training, count * 7 // 8), (validation, count // 8))
    ]
    return Pools(pools[0], pools[1], textures, basis, bool(logs))
