"""What a layout's sensors would have read in a dataset's fields, which can stand in for a log."""

import logging
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from vrflow.data.dataset import Dataset, open_dataset
from vrflow.data.layout import check_layout
from vrflow.data.logs.channels import Readings
from vrflow.errors import InputError
from vrflow.fields import SPEED, Floats, Layout, Sampler, conversions, stamped_late
from vrflow.progress import progress


class VirtualSensors:
    """`advice` ends the message about a channel that reads none of the dataset's fields."""

    def __init__(self, dataset: Dataset, layout: Layout, advice: str) -> None:
        names = dataset.field_names
        velocity = np.isin(names, dataset.velocity)
        readable = names + [SPEED] * bool(velocity.any())
        for channel in layout:
            if channel.quantity not in readable:
                raise InputError(
                    f"the channel {channel.name} reads {channel.quantity!r}, but {dataset.path} gives only "
                    f"{', '.join(readable)}; {advice}"
                )
        self._sampler = Sampler(dataset.grid, names, layout, dataset.velocity)
        self._solid: tuple[Any, ...] = (..., *np.nonzero(~dataset.grid.mask))
        # The flow stops at a wall, but a scalar has no value behind it, so the fluid cells alone count.
        self._in_solid = np.where(velocity, 0, np.nan)[:, None]

    def __call__(self, snapshots: Floats) -> Floats:
        """(n, fields, *shape), which it writes over, to (n, channels) in SI units with NaN where missing."""
        snapshots[self._solid] = self._in_solid
        with np.errstate(invalid="ignore"):
            readings = self._sampler(snapshots)
        if not np.isfinite(readings).all() and (infinite := np.isinf(snapshots)).any():
            snapshots[infinite] = np.nan
            return self._sampler(snapshots)
        return readings


def sample_dataset(path: Path, layout: Layout) -> tuple[Readings, datetime | None]:
    """As `read_log`, from the first run that is marked "test", or else from the first. With its date."""
    with open_dataset(path) as dataset:
        sensors = VirtualSensors(dataset, layout, "so it cannot stand in for a log")
        check_layout(layout, dataset.grid, path)
        run = min(dataset.runs, key=lambda run: run.split != "test")
        if len(dataset.runs) > 1:
            logging.getLogger(__name__).warning(
                "%s has %d runs; reading %s", path, len(dataset.runs), run.name
            )
        readings = np.empty((len(run.t), len(layout)))
        with progress("Sampling", len(run.t)) as advance:
            for rows, block in run.blocks():
                readings[rows] = sensors(block)
                advance(len(block))
    gain, offset = conversions(layout)
    t, values = stamped_late(run.t, (readings - offset) / gain, layout)
    return (t.astype(np.float64), values.astype(np.float32)), dataset.origin
