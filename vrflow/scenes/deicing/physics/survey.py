"""What an inspector would note of each patch, as one byte."""

from enum import IntFlag

import numpy as np
from numba import njit

from vrflow.fields import Floats
from vrflow.scenes.deicing.physics.patch import CLEAR_ICE, NEVER, TRACE


class State(IntFlag):
    ICED = 1  # ice or snow lies on it
    CLEAR = 2  # and that is clear ice
    TREATED = 4  # it has had Type I
    COVERED = 8  # it has had enough Type IV
    BURIED = 16  # Type IV was laid on ice or snow
    LATE = 32  # Type IV came too long after Type I, or is overdue
    FAILED = 64  # it was treated and clean, and is iced again


_ICED, _CLEAR, _TREATED, _COVERED, _BURIED, _LATE, _FAILED = map(int, State)
_TREATMENT = 0.2  # kg/m2 of Type I


@njit(cache=True)
def survey(
    patches: np.ndarray, rows: np.ndarray, enough: Floats, longest_wait: float, now: float, states: np.ndarray
) -> None:
    """Fill those `rows` of `states`. `enough` is the kg/m2 of Type IV that cover each column."""
    for row in rows:
        for column in range(patches.shape[1]):
            patch = patches[row, column]
            ice = patch.load * (1 - patch.liquid)
            iced, treated = ice + patch.snow >= TRACE, patch.coverage >= _TREATMENT
            waited = now - patch.heated_at if patch.coated_at == NEVER else patch.waited
            states[row, column] = (
                _ICED * iced
                + _CLEAR * (ice >= TRACE and patch.kind == CLEAR_ICE)
                + _TREATED * treated
                + _COVERED * (patch.thickest >= enough[column])
                + _BURIED * patch.buried
                + _LATE * (treated and waited > longest_wait)
                + _FAILED * (iced and treated and patch.cleaned)
            )
