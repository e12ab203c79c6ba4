"""How fast to play a flow, so that the eye can follow it."""

import math

from vrflow.data.scene_file import ModelSpec
from vrflow.fields import VELOCITY

# In wall seconds: the least for the fastest fluid to cross the picture, and for the model's window to pass,
# which training makes about one period of the flow.
_CROSSING, _WINDOW = 1.5, 1.0
_TRACER_LIFE = 2.0, 10.0  # wall seconds
_NEAR_REAL = 3.0  # within this factor of real speed, real speed is the better picture
_ROUND = (1, 2, 5)


def suited_speed(spec: ModelSpec) -> float:
    """Scene seconds in a wall second."""
    speed = max(spec.timing.window, spec.timing.frame_spacing) / _WINDOW
    if fastest := max((max(-f.low, f.high) for f in spec.fields if f.name in VELOCITY), default=0.0):
        size = max(axis[-1] - axis[0] for axis in (spec.x, spec.y, spec.z) if axis)
        speed = min(speed, size / fastest / _CROSSING)
    if 1 / _NEAR_REAL < speed < _NEAR_REAL:
        return 1.0
    return min(_round_speeds(speed), key=lambda each: abs(math.log(each / speed)))


def tracer_life(crossing: float, speed: float) -> float:
    """The scene seconds of one crossing, unless played at `speed` that is a blink, or lets them clump."""
    shortest, longest = (speed * seconds for seconds in _TRACER_LIFE)
    return min(max(crossing, shortest), longest)


def slower(speed: float) -> float:
    return max(each for each in _round_speeds(speed) if each < 0.99 * speed)


def faster(speed: float) -> float:
    return min(each for each in _round_speeds(speed) if each > 1.01 * speed)


def _round_speeds(near: float) -> list[float]:
    power = round(math.log10(near))
    return [float(f"{digit}e{power + step}") for step in (-1, 0, 1) for digit in _ROUND]
