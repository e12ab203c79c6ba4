"""What every network that gives coefficients is scaled by and scored on."""

import torch
from torch import Tensor

from vrflow.models.modal import Coefficients
from vrflow.training.prepare.windows import Windows

_ERROR_LOSS_WEIGHT = 0.03
_EVENNESS = 0.75  # at 1, every window counts by its error over the one that the network claims for it
_VALIDATION_ROWS = 4096


def scale_outputs(outputs: Coefficients, relative: Tensor) -> None:
    spread = relative.std(0)
    outputs.mean.copy_(relative.mean(0))
    outputs.spread.copy_(spread.clamp(min=1e-4 * float(spread.max())))


class FieldError:
    """The error of predicted coefficients as the root-mean-square error of the field they stand for.

    It is not squared, so that the many easy windows count beside the few hard ones, as they do in a
    mean absolute error.
    """

    def __init__(self, windows: Windows, metric: Tensor | None = None) -> None:
        self._series, self._metric = windows.series, metric
        self._least = 1e-4 * float(windows.series.coefficients.std(0).norm())

    def errors(self, predicted: Tensor, targets: Tensor) -> Tensor:
        difference = predicted - self._series.coefficients[targets]
        if self._metric is not None:
            difference = (difference @ self._metric).float()
        return (
            difference.square().sum(-1) + self._series.truncation[targets].square() + self._least**2
        ).sqrt()

    def loss(
        self, predicted: Tensor, claimed: Tensor, targets: Tensor, weights: Tensor | float = 1.0
    ) -> Tensor:
        errors = self.errors(predicted, targets)
        # The pinball loss makes the claimed error the 90th percentile of the real one.
        surprise = errors.detach().log() - claimed.log()
        pinball = torch.maximum(0.9 * surprise, -0.1 * surprise).mean()
        # Windows that are spoiled beyond help would otherwise drown the sound ones.
        mean = (errors * weights * claimed.detach().float() ** -_EVENNESS).mean()
        return mean / mean.detach() + _ERROR_LOSS_WEIGHT * pinball


def validation_batch(windows: Windows) -> tuple[Tensor, Tensor]:
    """Rows spread evenly, each once clean and once spoiled."""
    rows = windows.spread_rows(min(_VALIDATION_ROWS, 8 * len(windows)))
    return rows.repeat(2), torch.cat([windows.clean(rows), windows.spoiled(rows)])
