"""What a `w` is on a plane: the velocity across it, the zeros of a 2-D solver, or the vorticity."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from vrflow.data.importers import names
from vrflow.data.importers.parts import Block, Job, Part
from vrflow.data.importers.scales import Scaled, find_scales
from vrflow.data.importers.validity import blank_lost
from vrflow.data.units import Conversion
from vrflow.fields import VELOCITY, has_velocity

_ROUNDING = 1e-6  # of the velocity in the plane
_MISFIT = 0.4  # of the curl's rms: programs take differences in their own ways


class StartsLate(Exception):
    """A `w` that began as zeros has moved, so the import must start again and keep it."""


class Across:
    """Decides from the first snapshots, and then holds every part to that."""

    def __init__(self, job: Job, moves: bool) -> None:
        self._job, self._decided = job, False
        self._idle = not moves and not job.options.fields and "w" not in job.options.variables
        self._vorticity: Conversion | None = None

    def __call__(self, part: Part) -> Part:
        job = self._job
        whole = has_velocity(part.fields) and "w" in part.fields and "w" in names.components(part.units, job)
        if len(part.axes) == 3 or not whole:
            return part
        if not self._decided:
            scales, blocks = find_scales(part, job), iter(part.blocks)
            first = next(blocks)
            part, self._decided = replace(part, blocks=chain([first], blocks)), True
            self._idle = self._idle and not part.keeps_w and _is_idle(first, job)
            if not (self._idle or part.units.get("w") or "w" in job.options.variables):
                self._vorticity = _as_vorticity(first, part, scales, job)
        if self._idle:
            fields = [name for name in part.fields if name != "w"]
            return replace(part, fields=fields, blocks=self._without(part))
        if self._vorticity:
            job.note(
                "w equals the vorticity of u and v, so it is no velocity; --variable w=NAME says that it is"
            )
            return replace(part, conversions={"w": self._vorticity})
        if not part.keeps_w:
            job.note("w is the velocity across the plane; --fields u,v leaves it out")
        return part

    def _without(self, part: Part) -> Iterator[Block]:
        for block in part.blocks:
            if not _is_idle(block, self._job):
                raise StartsLate
            yield {name: values for name, values in block.items() if name != "w"}


def _is_idle(block: Block, job: Job) -> bool:
    if not block["w"].any():
        return True
    blank_lost(vectors := {name: block[name] for name in VELOCITY}, job)
    u, v, w = (np.fmax.reduce(np.abs(values), axis=None, initial=0) for values in vectors.values())
    return bool(w <= _ROUNDING * max(u, v))


def _as_vorticity(block: Block, part: Part, scales: Scaled, job: Job) -> Conversion | None:
    """Its size must match too, since the flow along a vortex's core has the vorticity's shape."""
    last: Block = {name: block[name][-1:].astype(np.float64) for name in VELOCITY}
    blank_lost(last, job, part.zero_is_missing)
    (x, y), (u, v, w) = scales.axes, (values[0] for values in last.values())
    if min(w.shape) < 3:
        return None
    speed, length = scales.fields["u"].gain, np.ptp(x) / np.ptp(part.axes[0])
    with np.errstate(all="ignore"):
        curl = speed * np.gradient(v, x, axis=1) - speed * np.gradient(u, y, axis=0)
    known = np.isfinite(curl + w)
    for gain in (1.0, speed / length):  # it may be in 1/s, or in the file's own units
        misfit = min(np.linalg.norm(sign * gain * w[known] - curl[known]) for sign in (1, -1))
        if misfit < _MISFIT * np.linalg.norm(curl[known] - curl[known].mean() if known.any() else 0):
            return Conversion(float(gain), 0.0, "1/s")
    return None
