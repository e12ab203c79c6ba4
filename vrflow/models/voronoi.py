"""Sensors as the grid models see them, and the Voronoi embedding that spreads them over a grid."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from vrflow.fields import SPEED, Field, Grid, Layout, sensor_of_channel, velocity_of


def quantities_of(layout: Layout) -> list[str]:
    return sorted({channel.quantity for channel in layout})


def centres(count: int, device: torch.device) -> Tensor:
    """Of `count` cells between -1 and 1."""
    return (torch.arange(count, device=device) + 0.5) * (2 / count) - 1


@dataclass(frozen=True, eq=False)
class Sensors:
    places: Tensor  # (1 or batch, sensors, 2) x and y, each from -1 to 1 between the grid's edges
    slots: Tensor  # (channels, sensors, quantities), 1 where a channel belongs
    moved: Tensor | None = None  # (1 or batch, 1) the share of sensors away from their trained places

    @classmethod
    def of(cls, layout: Layout, grid: Grid, quantities: list[str], device: torch.device) -> "Sensors":
        sensor = sensor_of_channel(layout)
        places = np.zeros((1, sensor.max() + 1, 2), np.float32)
        slots = np.zeros((len(layout), sensor.max() + 1, len(quantities)), np.float32)
        edges = np.reshape(grid.extent, (2, 2))
        for index, channel in enumerate(layout):
            places[0, sensor[index]] = 2 * ((channel.x, channel.y) - edges[:, 0]) / np.diff(edges)[:, 0] - 1
            slots[index, sensor[index], quantities.index(channel.quantity)] = 1
        return cls(torch.from_numpy(places).to(device), torch.from_numpy(slots).to(device))

    def arrange(self, readings: Tensor) -> Tensor:
        """(..., channels) to (..., sensors, quantities), NaN where there is no reading."""
        spread = readings[..., None, None] * self.slots
        return spread.nansum(-3) / (self.slots * ~spread.isnan()).sum(-3)


class Probes:
    """What sensors read where the fields have given values."""

    def __init__(self, fields: list[Field], quantities: list[str], device: torch.device) -> None:
        names = [field.name for field in fields]
        self._velocity = len(velocity_of(fields))  # these come first
        self._columns = torch.tensor([[*names, SPEED].index(name) for name in quantities], device=device)
        self._scale, self._offset = torch.tensor([(f.scale, f.offset) for f in fields], device=device).T

    def __call__(self, textures: Tensor, sensors: Sensors) -> Tensor:
        """(..., sensors, fields) in texture units to readings (..., channels)."""
        values = torch.addcmul(self._offset, textures.float(), self._scale)
        speed = values[..., : self._velocity].square().sum(-1, keepdim=True).sqrt()
        arranged = torch.cat([values, speed], -1)[..., self._columns]
        return arranged.flatten(-2)[..., sensors.slots.flatten(1).argmax(1)]


def tessellate(places: Tensor, live: Tensor, shape: tuple[int, int], aspect: float) -> Tensor:
    """The nearest of the `live` (n, sensors) to each cell: (n, ny, nx). `aspect` is height over width."""
    across = (centres(shape[1], places.device)[:, None] - places[:, None, :, 0]).square()
    up = (aspect * (centres(shape[0], places.device)[:, None] - places[:, None, :, 1])).square()
    up = torch.where(live[:, None], up, torch.inf)
    rows = max(1, (1 << (27 if places.is_cuda else 19)) // (live.numel() * shape[1]))
    return torch.cat([(band[:, :, None] + across[:, None]).min(-1).indices for band in up.split(rows, 1)], 1)


def fill(features: Tensor, nearest: Tensor) -> Tensor:
    """Give each cell its sensor's features (n, sensors, width): (n, ny, nx, width)."""
    n, sensors, _ = features.shape
    if features.requires_grad:
        # A lookup's gradient would queue thousands of additions on each sensor; a product's does not.
        chosen = nearest.flatten(1).unsqueeze(-1) == torch.arange(sensors, device=nearest.device)
        return (chosen.to(features.dtype) @ features).unflatten(1, nearest.shape[1:])
    first = sensors * torch.arange(n, device=nearest.device).view(-1, 1, 1)
    return functional.embedding(nearest + first, features.flatten(0, 1))
