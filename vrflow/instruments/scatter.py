"""How widely quantities scatter, given the covariance of the coefficients."""

import numpy as np

from vrflow.data.flow_space import Probe
from vrflow.fields import Floats
from vrflow.instruments.quantities import Quantities, Values

_NEGLECTED = 1e-5  # of the variance, in the directions that are not expanded
_BLOCK_VALUES = 1 << 22


def covariance(coefficients: Floats) -> Floats:
    """(n, modes) to (modes, modes)."""
    centred = coefficients - coefficients.mean(0, dtype=np.float64).astype(np.float32)
    return centred.T @ centred / len(centred)


def deviations_at(probe: Probe, covariance: Floats) -> Floats:
    """(points, quantities): the standard deviation of what the probe reads."""
    return np.sqrt(np.maximum((np.tensordot(covariance, probe.modes, 1) * probe.modes).sum(0), 0))


def deviation_fields(quantities: Quantities, covariance: Floats) -> Values:
    """The grid's shape each. Only the principal directions are expanded, however many flows there are."""
    variances, directions = np.linalg.eigh(covariance.astype(np.float64))
    variances = np.maximum(variances, 0)
    kept = variances.cumsum() > _NEGLECTED * variances.sum()
    principal = (directions[:, kept] * np.sqrt(variances[kept])).T
    squares = np.zeros((len(quantities.linear), *quantities.space.grid.shape), np.float32)
    block = max(1, _BLOCK_VALUES // squares.size)
    for first in range(0, len(principal), block):
        changes = quantities.changes(principal[first : first + block])
        squares += np.einsum("k...,k...->...", changes, changes)
    return quantities.masked(np.sqrt(squares))
