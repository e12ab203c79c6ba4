"""A field network with what makes it a servable model: a forecast and an error estimate."""

from typing import Any

import msgspec
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from vrflow.codec.basis import Basis
from vrflow.data.scene_file import ModelSpec
from vrflow.fields import Grid, sensor_of_channel
from vrflow.models.branches import Sizes
from vrflow.models.flronet import FieldNetwork, combine
from vrflow.models.modal import KnotForecaster
from vrflow.models.pod import projector
from vrflow.models.voronoi import Probes, Sensors, quantities_of
from vrflow.models.weights import restore

_SYMPTOMS = 8


class GridModel(nn.Module):
    """`spec.network["sizes"]` holds the keyword arguments. Call `attach` once it is on its device."""

    error_weight: Tensor
    reading_weight: Tensor
    reading_bias: Tensor

    def __init__(
        self, spec: ModelSpec, modes: int, field: dict[str, Any], forecaster: dict[str, Any], movable: bool
    ) -> None:
        super().__init__()
        self.spec, self.movable = spec, movable
        shape = (len(spec.fields), len(spec.y), len(spec.x))
        self.grid = Grid(np.array(spec.x), np.array(spec.y), np.ones(shape[1:], bool))
        left, right, bottom, top = self.grid.extent
        self.field = FieldNetwork(
            spec.kind,
            msgspec.convert(field, Sizes),
            spec.timing.frames,
            shape,
            (top - bottom) / (right - left),
            int(sensor_of_channel(spec.layout).max()) + 1,
            quantities_of(spec.layout),
        )
        self.forecaster = KnotForecaster(modes, **forecaster)
        self.register_buffer("error_weight", torch.zeros(_SYMPTOMS))
        self.register_buffer("reading_weight", torch.zeros(modes, len(spec.layout)))
        self.register_buffer("reading_bias", torch.zeros(len(spec.layout)))

    def attach(self, basis: Basis) -> None:
        spec, device, quantities = self.spec, self.error_weight.device, self.field.quantities
        self.modes = torch.from_numpy(basis.modes).to(device)
        self._projector = projector(self.modes.flatten(1)).T.contiguous()
        self.sensors = Sensors.of(spec.layout, self.grid, quantities, device)
        self.probes = Probes(spec.fields, quantities, device) if self.movable else None
        self.canvas = self.field.canvas()
        self.frame_times = torch.linspace(-1, 0, spec.timing.frames, device=device)[None]
        self.leads = torch.tensor(spec.timing.leads / spec.timing.window, dtype=torch.float32, device=device)

    def project(self, planes: Tensor) -> Tensor:
        """(..., fields, ny, nx), on the basis's grid or a finer one, to (..., modes)."""
        finer = planes.shape[-1] // self.modes.shape[-1]
        flat = planes.flatten(0, -4)
        flat = functional.avg_pool2d(flat, finer) if finer > 1 else flat
        return (self._projector @ flat.flatten(1).T).T.unflatten(0, planes.shape[:-3])

    def _planes(self, window: Tensor, sensors: Sensors) -> Tensor:
        with torch.autocast("cuda", torch.float16, enabled=window.is_cuda):
            return self.field(window, sensors, self.canvas)

    def frames(self, window: Tensor, sensors: Sensors) -> Tensor:
        """What the branches make of each frame, on the basis: (n, frames, branches, modes)."""
        return self.project(self._planes(window, sensors))

    def recall(self, window: Tensor, frames: Tensor, frame_times: Tensor, times: Tensor) -> Tensor:
        """The field at `times` (n, instants), in the form that `frames` have."""
        return combine(self.field.weights(frame_times, ~window.isnan().all(-1), times), frames)

    def expected(self, history: Tensor, sensors: Sensors) -> Tensor:
        """What the sensors should have read: (n, frames, channels)."""
        if sensors.moved is None or self.probes is None:
            return history @ self.reading_weight + self.reading_bias
        planes = self.modes.flatten(0, 1)[None]
        sampled = functional.grid_sample(planes, sensors.places[None], "bilinear", "border", False)
        textures = torch.einsum("ntm,mfns->ntsf", history, sampled[0].unflatten(0, self.modes.shape[:2]))
        return self.probes(textures, sensors)

    def symptoms(self, window: Tensor, history: Tensor, expected: Tensor, sensors: Sensors) -> Tensor:
        """(n, symptoms), of which the logarithm of the error is taken to be a linear function."""
        size = history[:, -1].norm(dim=1) + 1e-3
        change = history.diff(dim=1).norm(dim=2).mean(1) / size
        spread = (sensors.slots.sum(1) * self.field.spread).sum(1)
        misfit = ((window - expected).abs() / spread).nanmean((1, 2)).nan_to_num() / size
        missing = window.isnan().float()
        lost = 1 - (1 - missing[:, -1]).sum(1) / len(self.spec.layout)
        moved = 0 * size if sensors.moved is None else sensors.moved[:, 0].expand_as(size)
        logs = [(values + 1e-3).log() for values in (size, change, misfit.clamp(max=10))]
        lost = lost.clamp(min=0)
        return torch.stack([torch.ones_like(size), *logs, lost, lost**2, missing.mean((1, 2)), moved], 1)

    def error(self, symptoms: Tensor) -> Tensor:
        return (symptoms @ self.error_weight).clamp(-20, 10).exp().unsqueeze(1)

    def conclude(
        self, window: Tensor, lag: Tensor, frames: Tensor, frame_times: Tensor, sensors: Sensors
    ) -> tuple[Tensor, Tensor, Tensor]:
        """As `FlowModel.forward`, given the window's `frames` on the basis and their times."""
        times = torch.cat([self.frame_times.expand(len(lag), -1), self.leads[:2] + lag], 1)
        past = self.recall(window, frames, frame_times, times)
        history, present = past[:, :-2], past[:, -2:]
        expected = self.expected(history, sensors)
        error = self.error(self.symptoms(window, history, expected, sensors))
        future, errors = self.forecaster(history, error.expand(-1, history.shape[1]), self.leads[2:] + lag)
        return torch.cat([present, future], 1), torch.cat([error, error, errors], 1), expected

    def forward(self, window: Tensor, lag: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        frames = torch.cat([self.frames(piece, self.sensors) for piece in _pieces(window)])
        return self.conclude(window, lag, frames, self.frame_times, self.sensors)

    def with_newest(self, window: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """As `forward` with no lag, and then the whole newest fields (n, fields, ny, nx)."""
        frames, lag = [], window.new_zeros(len(window), 1)
        newest = window.new_empty(len(window), *self.modes.shape[1:])
        for piece, into in zip(_pieces(window), _pieces(newest), strict=True):
            planes = self._planes(piece, self.sensors)
            frames.append(self.project(planes))
            into.copy_(self.recall(piece, planes, self.frame_times, lag[: len(piece)])[:, 0])
        return *self.conclude(window, lag, torch.cat(frames), self.frame_times, self.sensors), newest


def _pieces(batch: Tensor) -> tuple[Tensor, ...]:
    return batch.split(16 if batch.is_cuda else 1)


def load_grid_model(spec: ModelSpec, weights: bytes) -> GridModel:
    return restore(lambda: GridModel(spec, **spec.network["sizes"]), weights)
