"""The figures by which a wake is compared with the literature."""

from typing import NamedTuple

import numpy as np

from vrflow.solvers.bodies import Sphere, Wing
from vrflow.solvers.tunnel import Tunnel


class WakeFigures(NamedTuple):
    strouhal: float
    mean_drag: float
    peak_drag: float
    peak_lift: float
    mean_lift: float


def length_and_area(body) -> tuple[float, float]:
    """What its coefficients refer to."""
    if isinstance(body, Wing):
        return body.chord, body.chord * body.span
    return body.diameter, np.pi * body.diameter**2 / 4 if isinstance(body, Sphere) else body.diameter


def measure(tunnel: Tunnel, settle: float, watch: float) -> WakeFigures:
    """Let the wake settle, then watch whole shedding periods. Both times are in lengths travelled."""
    (length, area), speed = length_and_area(tunnel.settings.body), tunnel.inflow
    times, forces = np.arange(settle, settle + watch, 0.05), []
    for travelled in times:
        tunnel.advance(travelled * length / speed)
        forces.append(tunnel.force[:2])
    drag, lift = np.transpose(forces) / (0.5 * tunnel.settings.density * speed**2 * area)
    swing = lift - (lift.max() + lift.min()) / 2
    rising = np.flatnonzero((swing[:-1] < 0) & (swing[1:] >= 0))
    crossings = [np.interp(0, swing[n : n + 2], times[n : n + 2]) for n in rising]
    periods = slice(rising[0], rising[-1])
    strouhal = 1 / np.diff(crossings).mean()
    return WakeFigures(strouhal, drag[periods].mean(), drag.max(), lift.max(), lift[periods].mean())


def _cylinder(size, cells_across, centre, diameter, viscosity, sides, profile) -> Tunnel:
    wind = {"speed": 1, "low": 1, "high": 1, "acceleration": 1, "smoothing": 1, "profile": profile}
    body = {"shape": "circle", "centre": centre, "diameter": diameter}
    cells = [round(length / diameter * cells_across) for length in size]
    return Tunnel(
        {"size": size, "cells": cells, "viscosity": viscosity, "sides": sides, "body": body, "inflow": wind}
    )


def unconfined_re_100(cells_across: int) -> WakeFigures:
    """The sides are 40 diameters apart."""
    return measure(_cylinder((30, 40), cells_across, (16, 20), 1, 0.01, "free-stream", "uniform"), 40, 25)


def schaefer_turek(cells_across: int) -> WakeFigures:
    """Their case 2D-2."""
    return measure(
        _cylinder((2.2, 0.41), cells_across, (0.2, 0.2), 0.1, 1e-3, "no-slip", "parabolic"), 30, 12
    )
