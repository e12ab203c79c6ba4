"""How a correction does on snapshots that it was fitted without, beside the scene and plain regression."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from vrflow.adaptation.correction import CorrectionFitter, Examples, quantity_units
from vrflow.adaptation.ridge import Ridge, blocks_of
from vrflow.codec.basis import Basis
from vrflow.fields import Bools, Field, Floats, scored_fields
from vrflow.models.adapted import Corrected

_FOLDS = 10
_MOST_VALUES = 1 << 13  # of each snapshot


class Scorer:
    """Mean absolute errors in SI units, over a fixed sample of the `cells` (fields, *shape) that count."""

    def __init__(self, fields: list[Field], basis: Basis, cells: Bools) -> None:
        scored = scored_fields(fields)
        values = np.flatnonzero(
            cells.reshape(len(fields), -1) & np.isin(np.arange(len(fields)), scored)[:, None]
        )
        self._sample = np.sort(np.random.default_rng(0).permutation(values)[:_MOST_VALUES])
        self._modes = basis.at_values(self._sample)
        self.units, self.scale = fields[scored[0]].units, fields[scored[0]].scale

    def pick(self, textures: Floats) -> Floats:
        return textures.reshape(len(textures), np.prod(textures.shape[1:]))[:, self._sample]

    def __call__(self, coefficients: Floats | Tensor, picked: Floats | float = 0.0) -> Floats:
        """(n,) from coefficients of the first so many modes."""
        found = np.asarray(coefficients).astype(np.float32)
        return self.scale * np.nanmean(np.abs(found @ self._modes[: found.shape[1]] - picked), 1)


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Estimates of the snapshots at one knot. The errors are (snapshots,), in the order of `fits`."""

    knot: int
    fits: list[tuple[Corrected, Examples]]  # each with the windows that it was fitted without
    before: Floats
    after: Floats
    by_state: Floats  # with no correction by window, as for an unfamiliar one

    @classmethod
    def of(
        cls, knot: int, fits: list[tuple[Corrected, Examples]], picked: Floats, scorer: Scorer
    ) -> "HeldOut":
        estimates = [
            (
                examples.found.knots[:, knot],
                examples.corrected(model).knots[:, knot],
                model.by_state(model.retiming[knot] @ examples.found.knots)[0],
            )
            for model, examples in fits
        ]
        errors = [scorer(np.concatenate(each), picked) for each in zip(*estimates, strict=True)]
        return cls(knot, fits, *errors)


def cross_validate(
    fitter: CorrectionFitter,
    snapshots: Examples,
    earlier: Examples,
    truth: Floats,
    picked: Floats,
    log: Examples,
    scorer: Scorer,
) -> tuple[HeldOut, HeldOut | None, Floats]:
    """The errors now and at the horizon, and those of regression alone. Each fit is made afresh.

    `earlier` are the windows a horizon before some of the snapshots, under those snapshots' times.
    """
    timing, last = fitter.spec.timing, len(fitter.spec.timing.leads) - 1
    now, ahead, alone = [], [], []
    centre, unit = quantity_units(fitter.spec.layout, snapshots.windows.numpy())
    readings = np.ma.masked_invalid((snapshots.windows.numpy() - centre) / unit).reshape(len(snapshots), -1)
    readings = (readings - readings.mean(0)).filled(0)
    for block in blocks_of(len(snapshots), _FOLDS):
        rest, times = np.delete(np.arange(len(snapshots)), block), snapshots.t[block]
        before = earlier[np.isin(earlier.t, times) & (last > 1)]
        # Nor may the forecast learn from the very windows that it is scored on.
        apart = np.abs(log.t[:, None] + timing.horizon - times).min(1) > timing.knot_spacing
        knots = np.array([last] if len(before) else [], int)
        model = fitter.fit(snapshots[rest], truth[rest], log, knots, apart)
        now.append((model, snapshots[block]))
        ahead += [(model, before)] if len(before) else []
        ridge = Ridge(readings[rest], constant=True)
        weight, bias = ridge.fit(truth[rest], ridge.best(truth[rest])[1])
        alone.append(scorer(readings[block] @ weight + bias, picked[block]))
    at_horizon = HeldOut.of(last, ahead, picked[np.isin(snapshots.t, earlier.t)], scorer) if ahead else None
    return HeldOut.of(1, now, picked, scorer), at_horizon, np.concatenate(alone)
