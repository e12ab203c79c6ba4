"""Widens the bound from validation where the readings show that it does not hold.

Many sensors sample the field's error, so their misfit measures it. A few, the model can bend to. Then the
honest signal is how far readings that it had not yet seen have moved it from its own earlier forecast.
"""

import math
from typing import NamedTuple

import numpy as np

from vrflow.data.scene_file import ModelSpec
from vrflow.fields import Floats, scored_fields
from vrflow.pipeline.error_bound import BoundFit
from vrflow.pipeline.kernels import Scalars, clip, dot, scalars, step
from vrflow.pipeline.recent_knots import RecentKnots, recall
from vrflow.pipeline.sensitivity import Sensitivity

_MARGIN = 1.4  # from the mean error that the evidence implies to its 90% bound
_EXPLAINED = 0.8  # the least share of a misfit with no noise in it that the channels' fits explain
# The evidence over the bound from validation: where it starts to count, and where it counts in full.
_MISFIT_RANGE = (0.85, 1.15)
_SURPRISE_RANGE = (1.0, 1.3)
# The rig is unlike the scene where the evidence is so many times that bound, and the network's own guess.
_UNLIKE_BOUND, _UNLIKE_GUESS = 1.25, 3.3
_FAR_BEYOND = 2.4  # or so many times the bound alone
_MEAN_OVER_GUESS = 0.4  # a guess is a 90% bound on the root-mean-square, in the textures' units
_FEW_CHANNELS = 16
_BENT_TO = 6  # channels' worth of misfit, which the model hides by bending to the readings
_NARROWEST = 4.0  # times the mean error on validation data, below which no bound is narrowed
_UNTRIED_MARGIN = 1.25  # when more sensors are lost than ever were in validation
_UNTRIED_SLACK = 0.8  # the bound from validation stands if it is at least this share of that
_GROWTH = 0.5  # of such an error, from now to the horizon
# In frame spacings.
_MISFIT_MEMORY = 2.0
_SURPRISE_MEMORY = 12.0


class LiveBound(NamedTuple):
    spacing: float
    window: float
    most_missing: float
    usual_error: float
    per_guess: float  # the mean error in SI units that the network's guess stands for
    per_distance: float
    swing: float
    mean: Floats  # these three are the sensitivity's
    ahead: Floats  # (knots,) as a share of the horizon
    forecast: Floats  # (modes,) to work in
    state: Scalars

    @classmethod
    def of(cls, spec: ModelSpec, fit: BoundFit, sensitivity: Sensitivity) -> "LiveBound":
        timing = spec.timing
        return cls(
            float(timing.frame_spacing),
            float(timing.window),
            float(fit.most_missing),
            float(spec.validation.get("mean_absolute_error") or math.inf),
            _MEAN_OVER_GUESS * spec.fields[scored_fields(spec.fields)[0]].scale,
            sensitivity.per_distance,
            sensitivity.swing,
            sensitivity.mean,
            timing.leads.clip(0) / max(timing.horizon, timing.knot_spacing),
            np.empty_like(sensitivity.mean),
            scalars(
                t=-math.inf,
                over_bound=0,
                over_guess=0,
                used=0,
                untried=False,
                unlike=False,
                counted=0,  # the error that a misfit stands for, over the one that it implies
                mismatch=0,  # from 0 to 1: how far the misfit has taken over from validation
                since=-math.inf,
                compared_at=-math.inf,
                weight=0,
                distance=0,
                liveliness=0,
                log_surprise=0,
            ),
        )


@step
def note_misfit(
    live: LiveBound, t: float, misfit: float, systematic: float, guess: float, bound: float
) -> None:
    """`misfit` is the error that the sensors imply, and `guess` the network's own.

    While its `systematic` share is -1, for unknown, all of it is taken to be, but nothing is flagged for it.
    """
    state = live.state
    rate, state.t = min((t - state.t) / (_MISFIT_MEMORY * live.spacing), 0.5), t
    share = 1.0 if systematic < 0 else min(systematic / _EXPLAINED, 1.0)
    state.counted = share * (1 + _BENT_TO / max(state.used, _FEW_CHANNELS))
    implied = state.counted * misfit
    # A network that has met many rigs sees that one is strange, and raises its guess to match.
    expected = min(live.per_guess * guess, live.usual_error)
    over_bound, over_guess = implied / (bound + 1e-30), implied / (expected + 1e-30)
    if systematic < 0:
        state.over_bound = min(over_bound, _MISFIT_RANGE[1])
    else:
        state.over_bound += rate * (min(over_bound, 3.0) - state.over_bound)
        state.over_guess += rate / 2 * (min(over_guess, 2 * _UNLIKE_GUESS) - state.over_guess)
    state.mismatch = _ramp(state.over_bound, _MISFIT_RANGE)
    slack = 0.8 if state.unlike else 1.0  # or the flag would flicker
    state.unlike = (
        (state.over_bound > slack * _UNLIKE_BOUND and state.over_guess > slack * _UNLIKE_GUESS)
        or state.over_bound > slack * _FAR_BEYOND
        or state.log_surprise > math.log(slack * _FAR_BEYOND)
    )


@step
def note_flow(
    live: LiveBound, recent: RecentKnots, t: float, flow: Floats, bound: float, used: int, channels: int
) -> None:
    """Compare the estimate at `t`, made from `used` of the channels, with the oldest forecast of it."""
    state, horizon, difference = live.state, recent.horizon, live.forecast
    untried, state.used = 1 - used / channels > live.most_missing + 1e-6, used
    if untried != state.untried or state.since == -math.inf:
        state.untried = untried
        state.since = state.compared_at = t + live.window  # a forecast from a window half full says little
        state.weight = state.distance = state.liveliness = state.log_surprise = 0.0
    slot = recall(recent, t, 0.0, difference, -1.0)
    lead = t - recent.times[slot]
    if slot < 0 or not 0.4 * horizon < lead <= 1.01 * horizon or t - lead < state.since:
        return
    for mode in range(len(flow)):
        difference[mode] -= flow[mode]
    distance = live.per_distance * math.sqrt(dot(difference, difference)) + 1e-30
    if distance < math.inf:
        rate = min((t - state.compared_at) / (_SURPRISE_MEMORY * live.spacing), 0.15)
        state.compared_at = t
        state.weight += rate * (1 - state.weight)
        state.distance += rate * (distance * math.sqrt(horizon / lead) - state.distance)
        if untried:
            # How far it lies from the mean flow at its speed, over what was usual in training.
            length = math.sqrt(dot(flow, flow)) + 1e-30
            for mode in range(len(flow)):
                difference[mode] = flow[mode] / length - live.mean[mode]
            liveliness = math.sqrt(dot(difference, difference)) / live.swing
            state.liveliness += rate * (liveliness - state.liveliness)
        # In logarithms, so that a gust, which no forecast knows of, soon passes.
        its_bound = recent.bounds[slot, 1 + round(lead / recent.spacing)]
        surprise = math.log(distance / (math.hypot(bound, its_bound) + 1e-30))
        state.log_surprise += rate * (clip(surprise, -1.0, 3.0) - state.log_surprise)


@step
def widen(live: LiveBound, bounds: Floats, before: float, after: float, passing: Floats) -> None:
    """In place. `after` is the misfit that is left at a knot which has all of the correction."""
    state = live.state
    surprise = math.exp(state.log_surprise) * (state.weight > 0)
    share = _ramp(surprise, _SURPRISE_RANGE)
    # An unsure model keeps near the mean flow, and its estimates differ that much less than they err.
    error = state.distance / clip(state.liveliness, 0.25 * state.weight, state.weight)
    for knot in range(len(bounds)):
        if state.untried and state.weight:
            # Validation never lost so many sensors, so its bound may be too wide as well as too narrow.
            wanted = _UNTRIED_MARGIN * error * (1 + _GROWTH * live.ahead[knot])
            bounds[knot] = clip(
                bounds[knot], _UNTRIED_SLACK * wanted, max(wanted, _NARROWEST * live.usual_error)
            )
        elif share:
            reach = 1.0 if state.used <= _FEW_CHANNELS else live.ahead[knot]
            bounds[knot] *= 1 + share * (_MARGIN * surprise - 1) * reach
        if state.mismatch:
            wanted = _MARGIN * state.counted * (before + (after - before) * passing[knot])
            bounds[knot] += state.mismatch * max(wanted - bounds[knot], 0.0)


@step
def _ramp(value: float, ends: tuple[float, float]) -> float:
    return clip((value - ends[0]) / (ends[1] - ends[0]), 0.0, 1.0)
