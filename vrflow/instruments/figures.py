"""Units, ranges and words in which a person can read a measurement."""

import math

import numpy as np

from vrflow.fields import SPEED, VORTICITY, Floats, Grid

_LENGTHS = {"km": 1e3, "m": 1.0, "mm": 1e-3, "\N{MICRO SIGN}m": 1e-6}
_DURATIONS = {"d": 86400.0, "h": 3600.0, "s": 1.0, "ms": 1e-3, "\N{MICRO SIGN}s": 1e-6}
_CLIPPED = 0.5  # per cent of a picture at each end of a fitted range


def length_unit(grid: Grid) -> tuple[str, float]:
    """Its name, and its size in metres."""
    return _unit(_LENGTHS, max(grid.sides))


def duration_unit(seconds: float) -> tuple[str, float]:
    return _unit(_DURATIONS, seconds)


def _unit(units: dict[str, float], amount: float) -> tuple[str, float]:
    return next((unit for unit in units.items() if amount >= 2 * unit[1]), list(units.items())[-1])


def round_step(rough: float) -> float:
    """The least of 1, 2 or 5 times a power of ten that is no less."""
    power = 10.0 ** math.floor(math.log10(rough))
    return next(times * power for times in (1, 2, 5, 10) if times * power >= rough * (1 - 1e-9))


def round_range(values: Floats, steps: int = 4) -> tuple[float, float]:
    """It takes in every finite value, and its ends are round, so that they seldom move."""
    finite = np.asarray(values)[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
    step = round_step(max(high - low, 1e-5 * max(-low, high)) / steps or 1.0)
    first = math.floor(low / step)
    return float(f"{first * step:.12g}"), float(f"{max(math.ceil(high / step), first + 1) * step:.12g}")


def fitted_range(values: Floats) -> tuple[float, float]:
    """For colours. It is even about zero if the values lie well on both sides."""
    finite = values[np.isfinite(values)]
    low, high = np.percentile(finite, [_CLIPPED, 100 - _CLIPPED]) if finite.size else (0.0, 1.0)
    if min(-low, high) > 0.02 * (high - low):
        low, high = -max(-low, high), max(-low, high)
    return round_range(np.array([low, high]), 30)


def number(value: float, resolution: float = math.inf) -> str:
    """To three digits, or to more if that is what it takes to show a change of `resolution`."""
    if not math.isfinite(value):
        return "none"
    wanted = math.log10(abs(value) / resolution) if value and 0 < resolution < math.inf else 0
    return f"{float(f'{value:.{min(max(math.ceil(wanted) + 1, 3), 12)}g}') + 0.0:.12g}"


def amount(figure: str, units: str) -> str:
    return f"{figure} {units}".strip()


def time_text(t: float, spacing: float) -> str:
    return f"{t:.{max(math.ceil(-math.log10(spacing)), 0)}f}"


def span_text(t: Floats, spacing: float) -> str:
    return f"{time_text(t[0], spacing)} to {time_text(t[-1], spacing)} s"


def label_of(quantity: str, statistic: str) -> str:
    if statistic == "now":
        return quantity.capitalize() if quantity in (SPEED, VORTICITY) else quantity
    if statistic == "mean":
        return "Speed of the mean flow" if quantity == SPEED else f"Mean {quantity}"
    subject = "velocity" if quantity == SPEED else quantity
    return f"{'RMS' if statistic == 'rms' else 'Likely error'} of {subject}"
