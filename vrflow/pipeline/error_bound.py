"""The bound that each knot's error stays under nine times in ten.

A network's own guess at its error is too hopeful wherever the flow is new to it. What gives that away
is how badly its estimate fits the very readings it came from. The bound is the guess times a quadratic
in such evidence, fitted on validation data.
"""

import math
from typing import NamedTuple

import msgspec
import numba
import numpy as np

from vrflow.fields import Floats
from vrflow.pipeline.kernels import step

EVIDENCE = 11
_MISSING = 4  # the entry that is the share of the window with no reading
_OWN_ERROR, _LEAD = 6, 7  # those that differ from knot to knot


class BoundFit(msgspec.Struct, frozen=True):
    """A fit to the first so many entries of the evidence, of which the first is always 1.

    Each is held within `low` and `high`, and scaled to [-1, 1].
    """

    low: list[float]
    high: list[float]
    quadratic: list[list[float]]
    largest: float = 0.0  # of the bounds that it was fitted on, but for a few
    forecast: float = 0.0  # if above zero, the factor on every forecast's guess, in place of the quadratic

    def __post_init__(self) -> None:
        sizes = {len(self.low), len(self.high), len(self.quadratic), *map(len, self.quadratic)}
        if len(sizes) > 1 or not 0 < len(self.low) <= EVIDENCE:
            raise ValueError("the parts of its error bound differ in size")

    @property
    def most_missing(self) -> float:
        """The largest share of its readings that a window of the fit lacked."""
        return self.high[_MISSING] if len(self.high) > _MISSING else 1.0


class ErrorBound(NamedTuple):
    misfit: Floats  # puts the channels on one scale: see `Calibration`
    limits: Floats
    quadratic: Floats
    forecast: float
    evidence: Floats  # (knots, EVIDENCE) to work in

    @classmethod
    def of(cls, fit: BoundFit, misfit: list[float], knots: int) -> "ErrorBound":
        limits, quadratic = np.array([fit.low, fit.high]), np.array(fit.quadratic)
        return cls(np.array(misfit), limits, quadratic, float(fit.forecast), np.empty((knots, EVIDENCE)))

    def __call__(self, knots: Floats, raw: Floats, window: Floats, expected: Floats) -> Floats:
        find_bounds(self, knots, raw, window, expected, bounds := np.empty(len(raw)))
        return bounds


@step
def find_bounds(
    bound: ErrorBound, knots: Floats, raw: Floats, window: Floats, expected: Floats, bounds: Floats
) -> None:
    """From the networks' knots and errors, the window that they used and what they expect it to be."""
    _gather(knots, raw, window, expected, bound.misfit, bound.evidence)
    scale_evidence(bound.evidence, bound.limits)
    _apply_fit(bound.evidence, bound.quadratic, raw, bounds)
    for knot in range(2, len(raw) if bound.forecast else 0):
        bounds[knot] = bound.forecast * raw[knot]


@numba.njit(cache=True)
def _apply_fit(evidence: Floats, quadratic: Floats, raw: Floats, bounds: Floats) -> None:
    """Knots differ in two entries alone, so the rest of the quadratic is worked out once."""
    terms = len(quadratic)
    shared = by_error = by_lead = 0.0
    for i in range(terms):
        for j in range(terms):
            shared += evidence[1, i] * quadratic[i, j] * evidence[1, j]
        if terms > _OWN_ERROR:
            by_error += (quadratic[i, _OWN_ERROR] + quadratic[_OWN_ERROR, i]) * evidence[1, i]
        if terms > _LEAD:
            by_lead += (quadratic[i, _LEAD] + quadratic[_LEAD, i]) * evidence[1, i]
    for knot in range(len(raw)):
        error = evidence[knot, _OWN_ERROR] - evidence[1, _OWN_ERROR]
        lead, exponent = evidence[knot, _LEAD] - evidence[1, _LEAD], shared
        if terms > _OWN_ERROR:
            exponent += error * (by_error + error * quadratic[_OWN_ERROR, _OWN_ERROR])
        if terms > _LEAD:
            across = quadratic[_OWN_ERROR, _LEAD] + quadratic[_LEAD, _OWN_ERROR]
            exponent += lead * (by_lead + lead * quadratic[_LEAD, _LEAD] + error * across)
        bounds[knot] = raw[knot] * math.exp(exponent)


@numba.njit(cache=True, error_model="numpy")
def scale_evidence(evidence: Floats, limits: Floats) -> None:
    """In place."""
    for column in range(1, limits.shape[1]):
        low, scale = limits[0, column], 2 / (limits[1, column] - limits[0, column] + 1e-9)
        for row in range(len(evidence)):
            scaled = (evidence[row, column] - low) * scale - 1
            evidence[row, column] = -1.0 if scaled < -1 else 1.0 if scaled > 1 else scaled


def gather_evidence(knots: Floats, raw: Floats, window: Floats, expected: Floats, misfit: Floats) -> Floats:
    """(knots, EVIDENCE). The second knot is the newest reading's."""
    evidence = np.empty((len(raw), EVIDENCE))
    _gather(knots, raw, window, expected, misfit, evidence)
    return evidence


@numba.njit(cache=True, error_model="numpy")
def _gather(
    knots: Floats, raw: Floats, window: Floats, expected: Floats, misfit: Floats, evidence: Floats
) -> None:
    frames, channels = window.shape
    now = raw[1] + 1e-30
    whole = newest = size = energy = 1e-30
    typical, product, present, present_now = 0.0, 1.0, 0, 0
    for channel in range(channels):
        scale = 1 / (misfit[channel] + 1e-30)
        for frame in range(frames):
            difference = abs(window[frame, channel] - expected[frame, channel]) * scale
            size += abs(expected[frame, channel]) * scale
            if not math.isnan(difference):
                whole, present = whole + difference, present + 1
                product *= difference / now + 1e-4  # a few large ones hardly move the geometric mean
                if not 1e-100 < product < 1e100:
                    typical, product = typical + math.log(product), 1.0
                if frame == frames - 1:
                    newest, present_now = newest + difference, present_now + 1
    for mode in range(knots.shape[1]):
        energy += np.float64(knots[1, mode]) * knots[1, mode]
    evidence[0, 0] = 1.0
    evidence[0, 1] = math.log(now / size)
    evidence[0, 2] = math.log(newest / (present_now or 1) / now)
    evidence[0, 3] = math.log(whole / (present or 1) / now)
    evidence[0, _MISSING] = 1 - present / (frames * channels)
    evidence[0, 5] = math.log((raw[-1] + 1e-30) / now)
    evidence[0, 8] = math.log(size)
    evidence[0, 9] = (typical + math.log(product)) / (present or 1)
    # The leading mode is as a rule the mean flow, so this tells a gust from a steady wind.
    evidence[0, 10] = math.log(abs(knots[-1, 0] - knots[1, 0]) / math.sqrt(energy) + 1e-5)
    for knot in range(len(raw)):
        for entry in range(EVIDENCE):
            evidence[knot, entry] = evidence[0, entry]
        evidence[knot, _OWN_ERROR] = math.log((raw[knot] + 1e-30) / now)
        evidence[knot, _LEAD] = math.sqrt(knot - 1 if knot else 0)
