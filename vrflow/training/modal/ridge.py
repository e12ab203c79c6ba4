"""Fitting the linear map, with the penalties and directions that validation chooses."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from vrflow.data.scene_file import Timing
from vrflow.models.flow_model import FlowModel
from vrflow.models.linear import LinearMap
from vrflow.training.modal.mixing import TRIED_NOISE, Trial, fit_mix
from vrflow.training.modal.regression import (
    FAINT_SAMPLE,
    FAINT_SHARE,
    Design,
    Regression,
    all_directions,
    principal_directions,
    thin_directions,
)
from vrflow.training.prepare.windows import Windows

_PENALTIES = (10.0 ** np.arange(-11, 1.1, 0.5)).tolist()  # on inputs of unit size
_MOST_ROWS, _MOST_CHECKED_ROWS = 8192, 2048
_FEWEST_ROWS = 4
_FORGETTING = (0, 0.5, 1.5)  # for each window of age: how much more the penalty holds back older readings
_MOST_WEIGHTS = 4 << 20
_WORTHWHILE = 0.98  # the error must fall to this share of the networks' alone
_WIDEST_KEPT_WHOLE = 512  # inputs; a wider window keeps only the directions that validation needs
_FEWEST_DIRECTIONS = 64
_NEGLIGIBLE = 1.01  # times the error with all of them
_FEWEST_TRIALS = 256


class _Examples:
    """Complete windows, and the coefficients at each knot after them, where the data reaches that far."""

    def __init__(self, windows: Windows, timing: Timing, most: int) -> None:
        series = windows.series
        rows = windows.spread_rows(min(len(windows.scored), most))
        window = windows.clean(rows)
        complete = ~window.isnan().flatten(1).any(1)
        self.window, self._coefficients, self.truncation = (
            window[complete],
            series.coefficients,
            series.truncation.mean(),
        )
        ends = rows[complete].cpu().numpy()
        places = np.empty((len(ends), len(timing.leads)))
        bounds = np.empty((len(ends), 2), np.int64)
        for span in series.segments():
            t = series.t[span].numpy() - float(series.t[span.start])
            inside = (ends >= span.start) & (ends < span.stop)
            wanted = t[ends[inside] - span.start, None] + timing.leads
            places[inside] = np.interp(wanted, t, np.arange(span.start, span.stop), np.nan, np.nan)
            bounds[inside] = span.start, span.stop - 1
        self._bounds = torch.from_numpy(bounds).to(windows.device)
        self._places = torch.from_numpy(places.round(4)).to(windows.device)

    def knot(self, index: int) -> tuple[Tensor, Tensor]:
        """Which windows have this knot, and its coefficients."""
        known = self._places[:, index].isfinite()
        place = self._places[known, index]
        # A cubic through four rows, since a straight line between two would err more than the networks do.
        first, last = self._bounds[known].T
        rows = (place.floor().long()[:, None] + torch.arange(-1, 3).to(first)).clamp(
            first[:, None], last[:, None]
        )
        x = place.frac()
        weights = [
            -x * (x - 1) * (x - 2) / 6,
            (x * x - 1) * (x - 2) / 2,
            -x * (x + 1) * (x - 2) / 2,
            x * (x * x - 1) / 6,
        ]
        shares = torch.stack(weights, 1).float()
        return known, functional.embedding_bag(
            rows, self._coefficients, mode="sum", per_sample_weights=shares
        ).double()


class Ridge:
    def __init__(self, model: FlowModel, timing: Timing, training: Windows, validation: Windows) -> None:
        self._model, self._knots = model, range(len(timing.leads))
        self.candidate: LinearMap | None = None  # what `choose` fitted, whether or not it was worth keeping
        self._training = _Examples(training, timing, _MOST_ROWS)
        self._validation = _Examples(validation, timing, _MOST_CHECKED_ROWS)
        flat = self._training.window.flatten(1).double()
        # Noise grows with a reading's size, so in these units it is alike in every direction.
        size = (flat - model.reconstructor.centre).square().mean(0).sqrt()
        channels, self._noise_like = training.series.readings.shape[1], validation.noise_like
        size = size * training.noise_sizes.repeat_interleave(channels) if timing.memory else size
        self._mean, self._unit = flat.mean(0), torch.where(size > 1e-7 * flat.abs().mean(0), size, torch.inf)
        self._ages = torch.from_numpy(timing.ages / timing.window).to(flat).repeat_interleave(channels)
        # The penalty may treat the channels alike in those units, in their own, or in units of their spread.
        spread = (flat - self._mean).square().mean(0).sqrt()
        ratios = [(self._unit / unit).nan_to_num(0, 0) for unit in (self._unit, 1, spread)]
        self._scalings = [ratio / ratio.mean() for ratio in ratios]
        self._scaling, self._kept = self._scalings[0], len(self._mean)
        self._wide = False
        self._penalties: list[float] = []
        self._learned, self._checked = self._inputs(self._training), self._inputs(self._validation)

    def _inputs(self, examples: _Examples) -> Tensor:
        return (examples.window.flatten(1).double() - self._mean) / self._unit

    def _span(self, inputs: Tensor, scaling: Tensor) -> Tensor:
        """What the weights may be a mix of: each input or, in a wide window, its strongest directions."""
        if not self._wide:
            return scaling.diag()
        return scaling[:, None] * principal_directions(inputs * scaling)[:, -self._kept :]

    def _misses(self, span: Tensor, knots: Sequence[int]) -> Tensor:
        """The validation error (knots, penalties)."""
        design, rows, misses = Design(self._learned, span), self._checked @ span, []
        for knot in knots:
            known, truth = self._validation.knot(knot)
            regression = Regression(design, *self._training.knot(knot))
            misses.append(regression.misses(rows[known], truth, _PENALTIES))
        return torch.stack(misses)

    def _best(self, scalings: list[Tensor]) -> Tensor:
        return min(scalings, key=lambda each: float(self._misses(self._span(self._learned, each), [1]).min()))

    def _trimmed(self, span: Tensor) -> Tensor:
        """The fewest last columns that estimate the present and the horizon about as well as all do."""
        counts = [_FEWEST_DIRECTIONS << step for step in range(self._kept.bit_length())]
        counts = [*(count for count in counts if 1.2 * count < self._kept), self._kept]
        misses = torch.stack([self._misses(span[:, -count:], (1, -1)).amin(1) for count in counts])
        enough = (misses / misses.amin(0)).amax(1).clamp(min=_NEGLIGIBLE).argmin()
        return span[:, -counts[int(enough)] :]

    def choose(self) -> LinearMap | None:
        """The linear map with its shares, or None where the networks do as well alone."""
        checks, modes, width = self._validation, len(self._model.reading_weight), len(self._mean)
        if any(e.knot(k)[0].sum() < _FEWEST_ROWS for e in (self._training, checks) for k in (0, -1)):
            return None
        affordable = max(_MOST_WEIGHTS // (len(self._knots) * modes), 2 * _FEWEST_DIRECTIONS)
        self._wide = wide = width > min(affordable, _WIDEST_KEPT_WHOLE)
        self._kept = min(*self._learned.shape, affordable // 2) if wide else width
        self._scaling = self._best(self._scalings)
        self._scaling = self._best([self._scaling * torch.exp(-rate * self._ages) for rate in _FORGETTING])
        span = self._span(self._learned, self._scaling)
        span = self._trimmed(span) if wide else span
        self._kept = span.shape[1]
        self._penalties = [_PENALTIES[best] for best in self._misses(span, self._knots).argmin(1).tolist()]
        count = 2 * self._kept + FAINT_SAMPLE if 2 * self._kept < width else width
        self.candidate = linear = LinearMap(width, len(self._knots), modes, count).to(self._mean.device)
        self._fill(linear, self._learned, span, self._training)
        return linear if self._share_out(linear) < _WORTHWHILE else None

    def _share_out(self, linear: LinearMap) -> float:
        checks = self._validation
        truth = checks.window.new_full(
            (len(checks.window), len(self._knots), len(self._model.reading_weight)), torch.nan
        )
        for knot in self._knots:
            known, coefficients = checks.knot(knot)
            truth[known, knot] = coefficients.float()
        copies = -(-_FEWEST_TRIALS // len(checks.window))
        clean = checks.window.repeat(copies, 1, 1)
        size = (clean - self._model.reconstructor.centre.view(clean.shape[1:])).abs()
        noisy = (clean + noise * size * self._noise_like(clean) for noise in TRIED_NOISE)
        trials = (Trial(window, self._knots_of(window)) for window in noisy)
        return fit_mix(linear, trials, truth.repeat(copies, 1, 1), checks.truncation)

    def _knots_of(self, window: Tensor) -> Tensor:
        parts = window.split(_FEWEST_TRIALS)  # few enough that the activations stay in cache
        return torch.cat([self._model(part, part.new_zeros(len(part), 1))[0] for part in parts])

    def regression(self, window: Tensor) -> Tensor:
        """The present by the candidate alone."""
        assert self.candidate is not None
        filled = torch.where(window.isnan(), self.candidate.mean.view(window.shape[1:]), window)
        return self.candidate.predict(filled)[0][:, 1]

    def errors_by_knot(self) -> Tensor:
        """(knots,) the whole model's validation error as a share of the mean flow's, or NaN."""
        checks, mean = self._validation, self._training.knot(1)[1].mean(0)
        found, truths = self._knots_of(checks.window), map(checks.knot, self._knots)
        return torch.stack(
            [
                (found[known, k] - truth).norm() / (mean - truth).norm()
                for k, (known, truth) in enumerate(truths)
            ]
        )

    def refit(self, linear: LinearMap) -> None:
        """Once validation has done its job, it can be learned from too."""
        inputs = torch.cat([self._learned, self._checked])
        self._fill(linear, inputs, self._span(inputs, self._scaling), self._training, self._validation)

    def _fill(self, linear: LinearMap, inputs: Tensor, span: Tensor, *sets: _Examples) -> None:
        design, solutions = Design(inputs, span), []
        for knot, penalty in enumerate(self._penalties):
            known, targets = map(torch.cat, zip(*(examples.knot(knot) for examples in sets), strict=True))
            solutions.append(Regression(design, known, targets).solve(penalty))
        weights = torch.cat([weight for weight, _ in solutions], 1)
        if 2 * self._kept < inputs.shape[1]:
            columns, faint = thin_directions(inputs, span), FAINT_SAMPLE
            linear.weight[faint:] = columns[:, faint:].T @ weights
        else:
            columns, faint = all_directions(inputs), max(1, int(FAINT_SHARE * inputs.shape[1]))
            linear.weight.copy_(columns.T @ weights)
        linear.faint[:faint] = 1 / faint
        linear.mean.copy_(self._mean)
        linear.rotation.copy_(columns / self._unit[:, None])
        linear.energies.copy_((inputs @ columns).square().mean(0) + min(self._penalties))
        linear.bias.copy_(torch.cat([bias for _, bias in solutions]))
