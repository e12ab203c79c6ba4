"""The limits on sensors' readings and the error bound, made right for an adapted model."""

import math

import msgspec
import numpy as np
from msgspec.structs import replace
from scipy.optimize import nnls

from vrflow.adaptation.correction import Examples, filled
from vrflow.adaptation.sensors import Refit
from vrflow.adaptation.validation import HeldOut, Scorer
from vrflow.data.scene_file import ModelSpec
from vrflow.fields import Floats
from vrflow.models.adapted import Corrected, Outputs
from vrflow.pipeline.calibration import Calibration
from vrflow.pipeline.error_bound import ErrorBound

# From the upper quartile of held-out errors to the bound. A few snapshots show little of the tail, and flow
# from later on is less like them than they are like each other.
_MARGIN = 1.3
_FORECAST_MARGIN = 1.15  # beyond that, since no misfit shows when a forecast is worse than usual
_MEAN_OVER_RMS = 0.5  # of an error over the field, which lies mostly in the wake
_LEAST_SHARE = 0.25  # of the mean error, which is stated even for the very state of a snapshot
_MISFIT_MARGIN = 3.0  # a short log shows little of how far a sound channel may come to differ
_RANGE_MARGIN = 0.1
_IMAGINED_MARGIN = 0.3  # imagined flows are fewer and tamer than those of the training
_UNSEEN_DRIFT = 1.5  # what a forecast adds by its horizon where that is not measured, in unadapted errors


def calibration_of(spec: ModelSpec) -> Calibration:
    return msgspec.convert(spec.network["calibration"], Calibration)


def for_sensors(old: Calibration, refit: Refit, readings: Floats, scorer: Scorer) -> Calibration:
    """`readings` (n, channels) show what the new channels read."""
    kept = refit.model.kept.numpy()
    low, high, spread = (measure(readings, 0) for measure in (np.nanmin, np.nanmax, np.nanstd))
    margin = _margin(low, high, _IMAGINED_MARGIN)
    spread = np.maximum(spread, 1e-3 * margin) + 1e-30
    # Not each neighbour's misfit over its spread, which is huge for one in quiet flow.
    worst, widest = (np.array(each)[refit.neighbours].max(1) for each in (old.misfit, old.spread))
    misfit = worst * np.maximum(spread / (widest + 1e-30), 1)
    fresh = {"low": low - margin, "high": high + margin, "spread": spread, "misfit": misfit}
    lists = {name: np.where(kept.any(0), getattr(old, name) @ kept, new) for name, new in fresh.items()}
    limits = replace(old, **{name: values.tolist() for name, values in lists.items()})
    was, now = refit.with_old, refit.with_new
    needed = np.hypot(_bounds(old, was, was.found)[:, 1], scorer(refit.changes))
    return _widened(limits, float(np.quantile(needed / _bounds(limits, now, now.found)[:, 1], 0.75)))


def for_rig(
    old: Calibration,
    model: Corrected,
    snapshots: Examples,
    log: Examples,
    held_out: list[HeldOut],
    unmeasured: float,
    scale: float,
) -> Calibration:
    """Also has `model` state its errors. `held_out` is for now and, if that was measured, the horizon.

    The share `unmeasured` of the fluid is taken to be as wrong as it was. `scale` takes a texture to SI.
    """

    def whole(errors: Floats, trial: HeldOut) -> Floats:
        return errors + unmeasured * np.maximum(trial.before - errors, 0)

    sizes, now = model.by_state.size(snapshots.found.knots[:, 1]).numpy(), held_out[0]
    unit, before = _MEAN_OVER_RMS * scale * sizes.mean(), now.before.mean()
    gaps = np.concatenate([_gaps(fit, each) for fit, each in now.fits])
    per_gap = nnls(np.stack([np.ones_like(gaps), gaps], 1), now.after)[0][1]
    ends = np.array([[whole(e, trial).mean() for e in (trial.by_state, trial.after)] for trial in held_out])
    drift = (ends[1] - ends[0]).clip(0) if len(ends) > 1 else _UNSEEN_DRIFT * before
    along = np.append(0, np.linspace(0, 1, len(model.usual_errors) - 1))
    least = np.maximum(ends[0] - per_gap * gaps.mean(), _LEAST_SHARE * ends[0]) + along[:, None] * drift
    relied_on = snapshots.windows.isfinite().flatten(1).numpy().mean(0) > 0.9
    stated = {
        "usual_errors": np.quantile(snapshots.found.errors.numpy() / sizes, 0.9, axis=0),
        "least_errors": least.T / unit + 1e-9,
        "unadapted_error": before / unit,
        "doubt_per_gap": per_gap / before,
        "doubt_per_loss": relied_on[:, None] / max(relied_on.sum(), 1),
    }
    limits = _taking_in(old, filled(model, **stated), log if len(log) else snapshots)
    outputs = [[(each, each.corrected(filled(fit, **stated))) for fit, each in t.fits] for t in held_out]

    def factor(trial: HeldOut, guesses: list[Floats]) -> float:
        shares = whole(trial.after, trial) / np.concatenate(guesses)[:, trial.knot]
        return _MARGIN * float(np.quantile(shares, 0.75))

    limits = _widened(limits, factor(now, [_bounds(limits, *each) for each in outputs[0]]))
    # The misfit shows how near the present is to a snapshot, which says nothing of a later phase.
    forecast = _FORECAST_MARGIN * factor(held_out[-1], [found.errors.numpy() for _, found in outputs[-1]])
    return replace(limits, bound=replace(limits.bound, forecast=forecast))


def _gaps(model: Corrected, examples: Examples) -> Floats:
    states, part = examples.found.knots[:, 1], model.by_state
    return part.gap(part.kernels(states), part.size(states))[:, 0].double().numpy()


def _taking_in(old: Calibration, model: Corrected, examples: Examples) -> Calibration:
    """With room for what the rig's sound sensors read, and for how far that is from the model."""
    found = examples.corrected(model)
    expected = found.expected.numpy()
    readings = np.ma.masked_invalid(examples.windows[:, -expected.shape[1] :].double().numpy())
    misfits = np.abs(readings - expected).filled(0)
    misfits[:, :-1] -= np.ptp(expected, axis=1, keepdims=True)  # which the watch allows older frames anyway
    misfits = misfits.max(1) / found.errors[:, 1:2].numpy()
    low, high = readings.min((0, 1)), readings.max((0, 1))
    margin = _margin(low, high, _RANGE_MARGIN)
    return replace(
        old,
        low=np.minimum(old.low, (low - margin).filled(np.inf)).tolist(),
        high=np.maximum(old.high, (high + margin).filled(-np.inf)).tolist(),
        misfit=np.maximum(old.misfit, _MISFIT_MARGIN * np.quantile(misfits, 0.95, axis=0)).tolist(),
    )


def _margin(low: Floats, high: Floats, share: float) -> Floats:
    return share * (high - low) + 0.01 * np.maximum(abs(low), abs(high))


def _bounds(limits: Calibration, examples: Examples, found: Outputs) -> Floats:
    """(n, knots)"""
    bound = ErrorBound.of(limits.bound, limits.misfit, found.errors.shape[1])
    frames = examples.windows[:, -found.expected.shape[1] :]
    parts = (part.contiguous().numpy() for part in (found.knots, found.errors, frames, found.expected))
    return np.array([bound(*each) for each in zip(*parts, strict=True)])


def _widened(limits: Calibration, factor: float) -> Calibration:
    """Never narrowed: a few sound snapshots say nothing of lost sensors or of gusts."""
    quadratic, factor = np.array(limits.bound.quadratic), max(factor, 1.0)
    quadratic[0, 0] += math.log(factor)
    bound = replace(limits.bound, quadratic=quadratic.tolist(), forecast=factor * limits.bound.forecast)
    return replace(limits, bound=bound)
