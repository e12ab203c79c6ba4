"""Which channels are left out, and whether their readings are like any that the model knows."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vrflow.data.scene_file import Timing
from vrflow.fields import Floats
from vrflow.pipeline.calibration import Calibration
from vrflow.pipeline.estimate import Health
from vrflow.pipeline.kernels import clip, inlined, step

_GOOD, _DEAD, _STUCK, _SPIKING = (int(state) for state in Health)
_NOISE_SIGMAS = 5.0
_NOISE_BINS = 160  # of an eighth of an octave, from 1 downwards
_MISFIT_MARGIN = 1.5
_MOST_ALLOWED = 2.0  # times the trained range. A spike makes the model unsure, which must not excuse it.
_FROZEN_SENSITIVITY = 2.0  # a reading that never moves is suspect on weaker evidence
_MOST_FAULTY = 0.25  # where more channels than this disagree, it is the model that is lost
_MOST_OUT_OF_RANGE = 0.2
_TOO_SMALL = 0.002  # of each channel's largest trained reading, as when m/s are taken for mm/s


class SensorHealth(NamedTuple):
    """Compares readings with what the model expects of them.

    A channel that disagrees is left out until it has agreed for a whole window, by when its bad
    readings have left the window too.
    """

    limits: Floats  # (4, channels): the calibration's low, high, spread and misfit
    hold: float
    span_ages: Floats  # (spans,) of the model's memory
    states: NDArray[np.uint8]
    until: Floats  # when each channel is taken back
    left_out_at: Floats  # when it last was not in use
    excess: Floats
    counts: NDArray[np.int64]

    @classmethod
    def of(cls, calibration: Calibration, timing: Timing) -> "SensorHealth":
        channels = len(calibration.low)
        return cls(
            np.array([calibration.low, calibration.high, calibration.spread, calibration.misfit]),
            1.05 * timing.window,
            timing.ages[: timing.memory].astype(np.float64),
            np.full(channels, _GOOD, np.uint8),
            np.full(channels, -np.inf),
            np.full(channels, -np.inf),
            np.empty(channels),
            np.empty(_NOISE_BINS, np.int64),
        )

    def frozen(self) -> "SensorHealth":
        """A copy that takes no channel back, to guess with how later windows will be screened."""
        until = np.where(self.states > _DEAD, np.inf, -np.inf)
        return self._replace(states=self.states.copy(), until=until, left_out_at=self.left_out_at.copy())


@step
def screen(health: SensorHealth, window: Floats, t: float, end: float, screened: Floats) -> bool:
    """Copy `window` (rows, channels) to `screened` without the faulty channels. False if nothing is left."""
    states, spans, usable = health.states, len(health.span_ages), False
    for channel in range(len(states)):
        silent = True
        for frame in range(spans, len(window)):
            silent &= math.isnan(window[frame, channel])
        if silent:
            states[channel] = _DEAD
        elif t >= health.until[channel] or states[channel] == _DEAD:
            states[channel] = _GOOD
        usable |= states[channel] == _GOOD
        for frame in range(spans, len(window)):
            screened[frame, channel] = window[frame, channel] if states[channel] == _GOOD else np.nan
    # A channel that is taken back starts with no memory, since its faulty readings are still there.
    for channel in range(len(states) if usable else 0):
        if states[channel] != _GOOD:
            health.left_out_at[channel] = end
        for span in range(spans):
            sound = health.span_ages[span] < end - health.left_out_at[channel]
            screened[span, channel] = window[span, channel] if sound else np.nan
    return usable


@inlined
def review(
    health: SensorHealth, frames: Floats, t: float, expected: Floats, error: float
) -> tuple[bool, bool]:
    """Whether a channel in use is at fault, and whether the readings lie outside the trained range."""
    limits, excess, states = health.limits, health.excess, health.states
    of_reading, of_spread = _noise_levels(frames, expected, limits, health.counts)
    _measure_excess(frames, expected, error, of_reading, of_spread, limits, states, excess)
    return _judge(frames, excess, limits, t + health.hold, health.until, states)


@step
def _noise_levels(
    window: Floats, expected: Floats, limits: Floats, counts: NDArray[np.int64]
) -> tuple[float, float]:
    """The noise as a share of the reading, and of the channel's spread. A median ignores a few bad ones."""
    of_reading = of_spread = 0.0
    frames, channels = window.shape
    for by_spread in range(2):
        total = 0
        for level in range(_NOISE_BINS):
            counts[level] = 0
        for frame in range(frames):
            for channel in range(channels):
                unit = limits[2, channel] if by_spread else abs(expected[frame, channel])
                share = abs(window[frame, channel] - expected[frame, channel]) / (unit + 1e-30)
                if share < math.inf:
                    place = -8 * math.log2(np.float32(share + 1e-30))
                    counts[0 if place < 0 else int(place) if place < _NOISE_BINS else _NOISE_BINS - 1] += 1
                    total += 1
        level = passed = 0
        while 2 * (passed + counts[level]) < total:
            passed, level = passed + counts[level], level + 1
        of_reading, of_spread = of_spread, 1.48 * 2.0 ** (-level / 8)
    return of_reading, of_spread


@step
def _measure_excess(
    window: Floats,
    expected: Floats,
    error: float,
    of_reading: float,
    of_spread: float,
    limits: Floats,
    health: NDArray[np.uint8],
    excess: Floats,
) -> None:
    """How many times each channel's worst frame is further from the model than it should be."""
    frames, channels = window.shape
    for channel in range(channels):
        allowed = clip(
            limits[3, channel] * error, 0.0, _MOST_ALLOWED * (limits[1, channel] - limits[0, channel])
        )
        allowed, least_noise = allowed + 1e-30, of_spread * limits[2, channel]
        lowest, highest, frozen = expected[0, channel], expected[0, channel], True
        for frame in range(frames):
            model = expected[frame, channel]
            lowest, highest = model if model < lowest else lowest, model if model > highest else highest
            frozen &= window[frame, channel] == window[0, channel]
        swing = highest - lowest
        worst = _FROZEN_SENSITIVITY * swing / allowed if frozen else 0.0
        for frame in range(frames):
            noise = of_reading * abs(expected[frame, channel])
            noise = noise if noise > least_noise else least_noise
            # An older frame may have been interpolated between sparse readings.
            tolerance = _MISFIT_MARGIN * allowed + _NOISE_SIGMAS * noise + swing * (frame < frames - 1)
            times = abs(window[frame, channel] - expected[frame, channel]) / tolerance
            worst = times if times > worst else worst
        held = window[-1, channel] == window[0, channel] and window[-1, channel] == window[-2, channel]
        excess[channel] = math.inf if held and health[channel] == _STUCK else worst


@step
def _judge(
    window: Floats,
    excess: Floats,
    limits: Floats,
    hold_until: float,
    until: Floats,
    health: NDArray[np.uint8],
) -> tuple[bool, bool]:
    frames, channels = window.shape
    reporting = out_of_range = disagreeing = too_small = 0
    worst, worst_excess = -1, 1.0
    for channel in range(channels):
        if health[channel] == _DEAD:
            continue
        # One bad channel drags the estimate away from its neighbours, so only the worst new one is blamed.
        if health[channel] == _GOOD and excess[channel] > worst_excess:
            worst, worst_excess = channel, excess[channel]
        low, high, total, count = limits[0, channel], limits[1, channel], 0.0, 0
        least, small = _TOO_SMALL * (high if high > -low else -low), True
        for frame in range(frames):
            reading = window[frame, channel]
            if not math.isnan(reading):
                total, count = total + reading, count + 1
                small &= abs(reading) < least
        reporting, too_small = reporting + 1, too_small + small
        disagreeing += excess[channel] > 1
        out_of_range += total < low * count or total > high * count

    if disagreeing > 1 and disagreeing > _MOST_FAULTY * reporting:
        return False, True
    for channel in range(channels):
        if excess[channel] > 1 and (channel == worst or health[channel] > _DEAD):
            health[channel] = _STUCK if window[-1, channel] == window[-2, channel] else _SPIKING
            until[channel] = hold_until
    return worst >= 0, too_small > (
        1 - _MOST_FAULTY
    ) * reporting or out_of_range > _MOST_OUT_OF_RANGE * reporting
