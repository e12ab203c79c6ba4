"""Measuring on validation data how wrong a trained model is, and how far its sensors may disagree."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from vrflow.codec.basis import Basis
from vrflow.data.scene_file import Timing
from vrflow.fields import Floats, scored_fields
from vrflow.models.flow_model import FlowModel
from vrflow.models.grid_model import GridModel
from vrflow.pipeline.calibration import Calibration
from vrflow.pipeline.error_bound import EVIDENCE, BoundFit, gather_evidence
from vrflow.protocol.timeline import interpolate
from vrflow.training.bound_fit import fit_bound
from vrflow.training.prepare.reduction import Series
from vrflow.training.prepare.splits import Segment
from vrflow.training.prepare.textures import Textures, known_mean
from vrflow.training.prepare.windows import Windows, channel_spread

FEWEST_TRUTHS = 6
_MOST_TRUTHS = 3000
_MOST_VALUES = 1 << 14  # of each snapshot
_FEWEST_JUDGED = 720
_BATCH = 256
_RANGE_MARGIN = 0.1

Model = FlowModel | GridModel
Draw = Callable[[Tensor], Tensor]  # rows to their windows


def fit_expected_readings(model: Model, series: Series) -> None:
    """Regress the readings on the coefficients, which also serves probes that read no field."""
    readings = torch.where(series.readings.isnan(), known_mean(series.readings), series.readings).double()
    coefficients = series.coefficients.double()
    centred = coefficients - coefficients.mean(0)
    gram = centred.T @ centred
    damping = 1e-9 * gram.trace() * torch.eye(len(gram)).to(gram)
    weight = torch.linalg.solve(gram + damping, centred.T @ readings)
    model.reading_weight.copy_(weight)
    model.reading_bias.copy_(readings.mean(0) - coefficients.mean(0) @ weight)


@dataclass(frozen=True)
class WindowErrors:
    """Per window: the network's own error, and the real mean absolute and mean square errors in SI units."""

    raw: Floats
    absolute: Floats
    square: Floats
    evidence: Floats  # (windows, EVIDENCE) at the nearest knot, if it was asked for


class Validator:
    """Scores a model against validation snapshots, on a fixed sample of their values."""

    def __init__(
        self,
        segments: list[Segment],
        windows: Windows,
        textures: Textures,
        basis: Basis,
        timing: Timing,
        most: int = _MOST_TRUTHS,
    ) -> None:
        """`most` snapshots are used, or fewer; a slow model needs a small number."""
        self._most = most = min(max(most, FEWEST_TRUTHS), _MOST_TRUTHS)
        self._windows, self._series, self._timing = windows, windows.series, timing
        scored = scored_fields(textures.fields)
        self._units, self._scale = textures.fields[scored[0]].units, textures.fields[scored[0]].scale
        values = (basis.mask.size * np.array(scored)[:, None] + np.flatnonzero(basis.mask)).ravel()
        sample = np.sort(np.random.default_rng(0).permutation(values)[:_MOST_VALUES])
        self._sample = torch.from_numpy(sample).to(textures.device)
        stride = -(-len(windows.scored) // most)
        spans = zip(segments, windows.series.segments(), strict=True)
        self._rows = torch.cat(
            [
                span.start + windows.series.measured[span].nonzero()[s.lead_in :: stride, 0]
                for s, span in spans
            ]
        )
        self._truth, done = torch.empty(len(self._rows), len(sample), device=textures.device), 0
        for segment in segments:
            for _, block in segment.pieces(segment.lead_in, stride):
                self._truth[done : done + len(block)] = textures(block)[:, self._sample]
                done += len(block)
        self._modes = torch.from_numpy(basis.at_values(sample)).to(textures.device)
        self._fluctuation = self._scale * float(
            (self._truth - known_mean(self._truth)).square_().nanmean().sqrt()
        )

    def scores(self, model: Model) -> dict[str, Any]:
        """What a scene keeps of a model's errors on clean readings."""
        now, ahead = (self._errors(model, lead, self._windows.clean) for lead in (0.0, self._timing.horizon))
        return {
            "units": self._units,
            "mean_absolute_error": float(now.absolute.mean()),
            "mean_absolute_error_at_horizon": float(ahead.absolute.mean()),
            "unexplained": float(np.sqrt(now.square.mean()) / max(self._fluctuation, 1e-30)),
        }

    def error_of(self, estimate: Callable[[Tensor], Tensor]) -> float:
        """The mean absolute error of a rival, from windows to coefficients, on the fullest windows."""
        window = self._windows.clean(self._rows.to(self._windows.device))
        gaps = window.isnan().sum((1, 2))
        fullest = gaps <= gaps.median()
        return self._scale * float(
            (estimate(window[fullest]) @ self._modes - self._truth[fullest]).abs().nanmean()
        )

    def calibrate(self, model: Model, training: Series) -> Calibration:
        readings = training.readings
        low, high = torch.where(readings.isnan(), known_mean(readings), readings).aminmax(dim=0)
        spread = channel_spread(readings)
        margin = _RANGE_MARGIN * (high - low) + 0.01 * torch.maximum(low.abs(), high.abs())
        misfit = self._misfit(model).double().cpu().numpy()
        return Calibration(
            (low - margin).tolist(),
            (high + margin).tolist(),
            spread.tolist(),
            misfit.tolist(),
            self._bound(model, misfit),
        )

    def _bound(self, model: Model, misfit: Floats) -> BoundFit:
        """It must hold under loss and under noise each, and in the training's mix heavy losses are rare."""
        windows, random = self._windows, np.random.default_rng(0)
        faults = [windows.with_losses, windows.with_noise]
        samples = [self._errors(model, 0.0, windows.clean, misfit)] * 4  # nothing in it is random
        samples += [self._errors(model, 0.0, draw, misfit) for draw in (*faults, *faults, windows.spoiled)]
        for draw in (windows.clean, windows.clean, *faults, windows.spoiled):
            leads = random.uniform(self._timing.knot_spacing, self._timing.horizon, len(self._rows))
            samples.append(self._errors(model, leads, draw, misfit))
        parts = zip(*((sample.evidence, sample.raw, sample.absolute) for sample in samples), strict=True)
        evidence, guessed, real = map(np.concatenate, parts)
        return fit_bound(evidence, guessed, real, len(self._rows))

    def _errors(
        self, model: Model, leads: Floats | float, draw: Draw, misfit: Floats | None = None
    ) -> WindowErrors:
        """Estimate each snapshot from the last row that is at least `leads` seconds before it."""
        series, rows = self._series, self._rows.clone()
        wanted = series.t[rows] - torch.as_tensor(leads) + 1e-3 * self._timing.knot_spacing
        for span in series.segments():
            inside = (self._rows >= span.start) & (self._rows < span.stop)
            rows[inside] = span.start + (torch.searchsorted(series.t[span], wanted[inside]) - 1).clamp(min=0)
        window = draw(rows.to(self._windows.device))
        ahead = series.t[self._rows] - series.t[rows]
        batches = zip(window.split(_BATCH), ahead.split(_BATCH), self._truth.split(_BATCH), strict=True)
        parts = [vars(self._batch(model, *batch, misfit)).values() for batch in batches]
        return WindowErrors(*map(np.concatenate, zip(*parts, strict=True)))

    def _batch(
        self, model: Model, window: Tensor, ahead: Tensor, truth: Tensor, misfit: Floats | None
    ) -> WindowErrors:
        if isinstance(model, GridModel):
            *outputs, newest = model.with_newest(window)
        else:
            outputs, newest = model(window, window.new_zeros(len(window), 1)), None
        knots, raw, expected, given = (
            part.cpu().numpy() for part in (*outputs, window[:, self._timing.memory :])
        )
        knot_leads = self._timing.leads
        found, guessed, evidence = (
            np.empty_like(knots[:, 0]),
            np.empty(len(raw)),
            np.zeros((len(raw), EVIDENCE)),
        )
        for i, lead in enumerate(ahead.tolist()):
            found[i] = interpolate(knot_leads, knots[i], lead)[1]
            guessed[i] = np.interp(lead, knot_leads, raw[i])  # a cubic could dip below zero
            if misfit is not None:
                nearest = np.abs(knot_leads - lead).argmin()
                evidence[i] = gather_evidence(knots[i], raw[i], given[i], expected[i], misfit)[nearest]
        served = torch.from_numpy(found).to(self._modes) @ self._modes
        if newest is not None:  # at the newest reading a grid model serves all that it drew, not its knots
            now = (ahead == 0).to(served.device)
            served[now] = newest.flatten(1)[:, self._sample][now].to(served)
        error = served.sub_(truth).mul_(self._scale).abs_()
        mean = torch.nanmean if error.sum().isnan() else torch.mean
        absolute, square = mean(error, 1).cpu().numpy(), mean(error.square_(), 1).cpu().numpy()
        usable = np.isfinite(absolute) & ~np.isnan(given).all((1, 2))
        return WindowErrors(
            np.maximum(guessed, 1e-12)[usable], absolute[usable], square[usable], evidence[usable]
        )

    def _misfit(self, model: Model) -> Tensor:
        rows = self._windows.spread_rows(6 * min(self._most, max(len(self._rows), _FEWEST_JUDGED)))
        misfits = torch.empty(len(rows), self._series.readings.shape[1], device=rows.device)
        for some, misfit in zip(rows.split(_BATCH), misfits.split(_BATCH), strict=True):
            window = self._windows.clean(some)
            # A channel that has been left out is judged by an estimate made without it.
            left_out = torch.rand_like(window[:, :1]) < 0.3 * torch.rand_like(window[:, :1, :1])
            _, raw, expected = model(window.masked_fill(left_out, torch.nan), window.new_zeros(len(some), 1))
            misfit.copy_((window[:, -1] - expected[:, -1]).abs() / raw[:, 1:2])
        return misfits.nanquantile(0.999, dim=0).nan_to_num()
