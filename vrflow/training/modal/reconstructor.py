"""Training the modal FLRONet."""

from pathlib import Path

import torch
from torch import Tensor

from vrflow.fields import VELOCITY_QUANTITIES, Layout
from vrflow.models.modal import Reconstructor
from vrflow.training.fit import Outcome, Schedule, fit
from vrflow.training.forecaster import History
from vrflow.training.loss import FieldError, scale_outputs, validation_batch
from vrflow.training.prepare.reduction import Series
from vrflow.training.prepare.textures import known_mean
from vrflow.training.prepare.windows import Windows

_MOST_SCALED_VALUES = 16 << 20
_BLOCK = 1024
_SMALLEST_SPREAD = 0.15  # of a velocity channel's typical size, so that noise on a quiet one stays small


def scale_reconstructor(network: Reconstructor, series: Series, layout: Layout) -> None:
    """Set the fixed scalings of the inputs and outputs from the training data."""
    readings = series.readings
    frames = len(network.mean) // len(layout)
    moving = torch.tensor([channel.quantity in VELOCITY_QUANTITIES for channel in layout]).to(readings.device)
    mean = known_mean(readings)
    filled = torch.where(readings.isnan(), mean, readings)
    low, high = filled.amin(0), filled.amax(0)
    typical = known_mean(readings.abs())
    size = typical[moving].nanmean().nan_to_num()
    span = torch.maximum(high - low, moving * size)
    for buffer, values in (
        (network.low, low - 2 * span),
        (network.high, high + 2 * span),
        (network.centre, mean * ~moving),
        (network.speed_weights, moving),
        (network.typical, moving * typical),
    ):
        buffer.copy_(values.repeat(frames))
    step = 1 + frames * readings.numel() // _MOST_SCALED_VALUES
    centred, _, speed = network.observe(filled[::step].unsqueeze(1).expand(-1, frames, -1))
    relative = centred / speed
    spread = torch.maximum(relative.std(0), network.speed_weights * _SMALLEST_SPREAD * size)
    network.mean.copy_(relative.mean(0))
    network.spread.copy_(torch.where(spread > 0, spread, 1))
    scale_outputs(network.coefficients, series.coefficients[::step] / speed)


def fit_reconstructor(
    network: Reconstructor,
    training: Windows,
    validation: Windows,
    batch: int,
    schedule: Schedule,
    checkpoint: Path | None = None,
) -> Outcome:
    score, check = FieldError(training), FieldError(validation)
    weights = torch.tensor([1.4, 0.6], device=training.device)  # the newest frame matters most

    def loss() -> Tensor:
        rows = training.draw_mostly_snapshots(batch)
        targets = torch.cat([rows[:, None], training.rows_in_window(rows, 1)], 1)
        predicted, claimed = network(training.spoiled(rows), training.times(rows, targets))
        return score.loss(predicted, claimed, targets, weights)

    rows, window = validation_batch(validation)
    now = rows[:, None]

    def validate() -> float:
        return float(check.errors(network(window, validation.times(rows, now))[0], now).mean())

    return fit("reconstructor", network, loss, validate, schedule, checkpoint)


@torch.no_grad()
def refine_between_snapshots(network: Reconstructor, training: Windows, validation: Windows) -> None:
    """Blend the network's estimates into the rows between snapshots, each side weighed by its error."""

    def present(windows: Windows, rows: Tensor) -> Tensor:
        now = torch.zeros(1, 1, device=rows.device)
        return torch.cat([network(windows.clean(some), now)[0][:, 0] for some in rows.split(_BLOCK)])

    if training.series.measured.all():
        return
    error = FieldError(validation).errors(present(validation, validation.scored), validation.scored)
    variance = error.square().mean()
    for windows in (training, validation):
        series = windows.series
        rows = (~series.measured).nonzero()[:, 0].to(windows.device)
        share = series.truncation[rows].square() / (series.truncation[rows].square() + variance)
        series.coefficients[rows] = series.coefficients[rows].lerp(present(windows, rows), share[:, None])
        series.truncation[rows] = torch.minimum(series.truncation[rows], variance.sqrt())


def history_of(network: Reconstructor, frames: int) -> History:
    def history(window: Tensor) -> tuple[Tensor, Tensor]:
        with torch.no_grad():
            return network(window, torch.linspace(-1, 0, frames, device=window.device)[None])

    return history
