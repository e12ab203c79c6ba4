"""How much of each knot the linear map supplies, at each level of noise that it detects."""

from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch import Tensor

from vrflow.models.linear import LEVELS, LinearMap

# As shares of a reading: one for each level, and where each level ends.
TRIED_NOISE = (0.0, 0.002, 0.008, 0.025, 0.07, 0.2)
_ENDS = (0.0007, 0.004, 0.014, 0.042, 0.12, 0.3)
_SHARES = 101
_FEWEST_WINDOWS = 16  # at a level; with fewer, the networks keep it


class Trial(NamedTuple):
    """Validation windows with one size of noise."""

    window: Tensor
    network: Tensor  # (windows, knots, modes)


class _Misses(NamedTuple):
    """With a share s, a knot's squared error is `left + s * (cross + s * change)`, or NaN with no truth."""

    level: Tensor  # (windows,) as detected
    left: Tensor  # these are (windows, knots)
    cross: Tensor
    change: Tensor

    @classmethod
    def of(cls, linear: LinearMap, trial: Trial, truth: Tensor) -> "_Misses":
        knots, noise = linear.predict(trial.window)
        change, miss = (knots - trial.network).double(), (trial.network - truth).double()
        level, dot = (noise > linear.boundaries).sum(1), torch.linalg.vecdot
        return cls(level, dot(miss, miss), 2 * dot(miss, change), dot(change, change))

    def errors(self, share: Tensor) -> Tensor:
        return (self.left + share * (self.cross + share * self.change)).clamp(min=0).sqrt()


def fit_mix(linear: LinearMap, trials: Iterable[Trial], truth: Tensor, truncation: Tensor) -> float:
    """Set the map's shares and errors. Returns the least share of the networks' error that a trial keeps.

    A gust fills the faintest directions as noise does. Each level is therefore fitted to the windows that
    land in it, whatever noise they really have.
    """
    linear.boundaries.copy_(torch.tensor(_ENDS).square())
    found = [_Misses.of(linear, trial, truth) for trial in trials]
    alone = torch.stack([each.left.sqrt().nanmean(0) for each in found]) + 1e-30
    pooled, usual = _Misses(*map(torch.cat, zip(*found, strict=True))), alone.repeat_interleave(len(truth), 0)
    tried = torch.linspace(0, 1, _SHARES).to(alone)
    for level in range(LEVELS):
        if (landed := pooled.level == level).sum() >= _FEWEST_WINDOWS:
            misses, unit = _Misses(*(part[landed] for part in pooled)), usual[landed]
            share = tried[torch.stack([(misses.errors(each) / unit).nansum(0) for each in tried]).argmin(0)]
            linear.share[level] = share
            linear.error[level] = misses.errors(share).nanquantile(0.9, dim=0).nan_to_num().hypot(truncation)
    gains = torch.stack([each.errors(linear.share[each.level]).nanmean(0) for each in found]) / alone
    return float(torch.minimum(gains[:, 1], gains.mean(1)).min())
