"""DaVis vector files (.vc7) of planes and volumes, through LaVision's own reader."""

import re
from collections.abc import Iterator
from pathlib import Path

import lvpyio
import numpy as np

from vrflow.data.importers import names
from vrflow.data.importers.gridding.regrid import Regrid
from vrflow.data.importers.parts import Job, Part
from vrflow.data.importers.selection import note_left_out, select
from vrflow.data.units import scale_to
from vrflow.errors import InputError


def read_vc7(path: Path, job: Job) -> Iterator[Part]:
    frames = lvpyio.read_buffer(str(path))
    frame = frames[0]
    if frame.type_id != "VectorFrame" or len(frames) > 1:
        raise InputError(f"{path} holds an image or several cameras; export one field of vectors")
    counts = dict(zip(names.AXES, (*frame.shape[::-1], len(frame))[: 2 + (len(frame) > 1)], strict=False))
    scales = {axis: getattr(frame.scales, axis) for axis in counts}
    # A vector stands at the middle of its window.
    lines = [
        (np.arange(count) + 0.5) * getattr(frame.grid, axis) * scales[axis].slope + scales[axis].offset
        for axis, count in counts.items()
    ]
    regrid, planes = Regrid(lines, job, path), [frame.as_masked_array(plane) for plane in range(len(frame))]
    roles = names.Roles({axis: axis for axis in counts}, {c: c for c in planes[0].dtype.names})
    roles.turn(regrid.along, job)
    fields = select(roles.fields, job, path, volume=regrid.along == names.AXES)
    note_left_out(planes[0].dtype.names, [roles.fields[name] for name in fields], job)
    block = {
        name: np.stack([plane[roles.fields[name]].filled(np.nan) for plane in planes], dtype=np.float32)
        for name in fields
    }
    block = {name: values.reshape(1, *map(len, lines[::-1])) for name, values in block.items()}
    t, delay = (_seconds(frame.attributes.get(name), path) for name in ("AcqTimeSeries", "FrameDt"))
    units = {axis: scale.unit for axis, scale in scales.items()}
    yield Part(
        path=path,
        format="DaVis",
        axes=regrid.axes,
        t=None if t is None else np.array([t]),
        count=1,
        blocks=[regrid(regrid.narrowed(block), job)],
        fields=fields,
        units={"t": "s"} | roles.units(units | dict.fromkeys(names.COMPONENTS, frame.scales.i.unit)),
        mirrored=roles.mirrored,
        pulse_delay=delay,
    )


def _seconds(attribute: object, path: Path) -> float | None:
    """From a text such as "300 us". Where DaVis knows none, it may write words."""
    found = re.fullmatch(r"([-+]?\d+\.?\d*(?:e[-+]?\d+)?) (.+)", str(attribute).strip(), re.IGNORECASE)
    return float(found[1]) * scale_to("s", found[2], str(path)) if found else None
