"""Sensor layouts: the CSV of docs/logs.md, and whether a layout fits a grid."""

import csv
import logging
import unicodedata
from pathlib import Path

import numpy as np

from vrflow.data.tables import TableParser, find_header, is_comment, key, split_cells
from vrflow.data.tables.lines import read_lines, text_of
from vrflow.data.tables.titles import listing
from vrflow.data.units import scale_to, to_si
from vrflow.errors import InputError
from vrflow.fields import AXES, VELOCITY_QUANTITIES, Channel, Grid, Layout, positions
from vrflow.files import atomic_output

_REQUIRED = ("name", "x", "y", "quantity")
_CORRECTIONS = ("gain", "offset", "delay")
_OPTIONAL = ("z", "unit", *_CORRECTIONS)
_SI_UNITS = {"x": "m", "y": "m", "z": "m", "delay": "s"}  # of the columns whose header may give another
_SYNONYMS = {"channel": "name", "sensor": "name", "probe": "name", "field": "quantity", "units": "unit"}
_LARGEST = 1e30  # well within a float32
_FORMULA_STARTS = ("=", "+", "-", "@", "'")

log = logging.getLogger(__name__)


def read_layout(path: str | Path) -> Layout:
    """Positions in metres, delays in seconds, and each channel's unit folded into its gain and offset."""
    path = Path(path)
    lines = read_lines(path)
    table, start = _find_header(path, lines)
    column = _columns(table)
    if start < len(lines) and table.take_units(lines[start], start + 1, [column["x"], column["y"]]):
        start += 1
    numeric: list[str] = [name for name in (*AXES, *_CORRECTIONS) if name in column]
    textual = [name for name in ("name", "quantity", *_OPTIONAL) if name in column]
    body = text_of(lines[start:])
    rows = table.read(body, start + 1, [column[n] for n in numeric], [column[n] for n in textual])
    if not rows.lines:
        raise InputError(f"{path} has a header but no sensors")
    for number, text in enumerate(lines[start:], start + 1):
        if is_comment(text) and len(split_cells(text, table.separator)) == len(table.titles):
            log.warning("%s, line %d is a comment, so that sensor is left out", path, number)
    _warn_of_unused_titles(table, column)
    scales = {
        name: scale_to(unit, table.units[column[name]] or unit, f"{path}, column {name}")
        for name, unit in _SI_UNITS.items()
        if name in column
    }
    channels: dict[str, Channel] = {}
    for line, numbers, *texts in zip(rows.lines, rows.numbers.tolist(), *rows.texts, strict=True):
        pairs = zip(numeric, numbers, strict=True)
        given = {name: value * scales.get(name, 1) for name, value in pairs if not np.isnan(value)}
        channel = _channel(given, dict(zip(textual, texts, strict=True)), f"{path}, line {line}")
        if channel.name in channels:
            raise table.fault(line, f"the name {channel.name} is used twice; each channel needs its own")
        channels[channel.name] = channel
    return tuple(channels.values())


def _columns(table: TableParser) -> dict[str, int]:
    keys = [key(name) for name in table.names]
    columns = {_SYNONYMS[name]: index for index, name in enumerate(keys) if name in _SYNONYMS}
    for name in (*_REQUIRED, *_OPTIONAL):
        if keys.count(name) > 1:
            raise InputError(f"{table.source} has two columns called {name}")
        if name in keys:
            columns[name] = keys.index(name)
    return columns


def _warn_of_unused_titles(table: TableParser, column: dict[str, int]) -> None:
    """A calibration that is passed over spoils every reading, and nothing later would show why."""
    if others := [title for at, title in enumerate(table.titles) if title and at not in column.values()]:
        known = ", ".join((*_REQUIRED, *_OPTIONAL))
        log.warning("%s: ignoring %s; a layout's columns are %s", table.source, listing(others), known)
    for name in ("quantity", "gain", "offset"):
        if name in column and (unit := table.units[column[name]].strip("-")):
            log.warning(
                "%s: ignoring the unit %r that heads the column %s; "
                "gain * reported + offset is in the unit that the column unit gives, or else in SI",
                *(table.source, unit[:40], name),
            )


def _find_header(path: Path, lines: list[str]) -> tuple[TableParser, int]:
    if not (found := find_header(path, lines, lambda t: len(_columns(t).keys() & set(_REQUIRED)) > 2)):
        raise InputError(f"{path} is not a sensor layout: no line holds the header {','.join(_REQUIRED)}")
    table, number = found
    if lacking := [name for name in _REQUIRED if name not in _columns(table)]:
        raise table.fault(number, f"no column {lacking[0]}; a layout needs {','.join(_REQUIRED)}")
    return found


def _channel(numbers: dict[str, float], texts: dict[str, str], place: str) -> Channel:
    if lacking := [name for name in _REQUIRED if name not in numbers and not texts.get(name)]:
        raise InputError(f"{place}: the {lacking[0]} is missing")
    name, quantity = (
        unicodedata.normalize("NFC", texts[column]).removeprefix("'") for column in ("name", "quantity")
    )
    quantity = quantity.lower() if quantity.lower() in VELOCITY_QUANTITIES else quantity
    if unread := [
        each for each in ("z", *_CORRECTIONS) if each not in numbers and texts.get(each, "").strip("-")
    ]:
        raise InputError(f"{place}: the {unread[0]} {texts[unread[0]][:40]!r} is not a number")
    gain, offset, unit = numbers.get("gain", 1.0), numbers.get("offset", 0.0), texts.get("unit", "")
    if gain == 0:
        raise InputError(f"{place}: a gain of 0 would hide every reading of {name}")
    scale, shift, _ = to_si(unit, quantity, place)
    in_si = numbers | {"gain": scale * gain, "offset": scale * offset + shift}
    if large := [column for column, value in in_si.items() if abs(value) > _LARGEST]:
        raise InputError(f"{place}: the {large[0]} is past the limit of {_LARGEST:g} in SI units")
    return Channel(name, quantity=quantity, **in_si)


def write_layout(layout: Layout, path: str | Path, overwrite: bool = False) -> None:
    converts = any((channel.gain, channel.offset) != (1, 0) for channel in layout)
    corrections = _CORRECTIONS[: 3 if any(channel.delay for channel in layout) else 2 * converts]
    axes = AXES[: max((len(channel.position) for channel in layout), default=2)]
    with (
        atomic_output(Path(path), overwrite) as partial,
        partial.open("w", encoding="utf-8", newline="") as file,
    ):
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["name", *axes, "quantity", *corrections])
        for c in layout:
            place, corrected = ([getattr(c, name) for name in names] for names in (axes, corrections))
            writer.writerow([_as_text(c.name), *place, _as_text(c.quantity), *corrected])


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running a name as a formula, and the reader from taking it for a comment."""
    return f"'{cell}" if cell.startswith((*_FORMULA_STARTS, "#", "%", "/", "`")) else cell


def check_layout(layout: Layout, grid: Grid, source: str | Path, logged: bool = False) -> None:
    """Refuse a sensor that lies outside the grid, or in a cell that is not fluid.

    A `logged` probe reads no cell, so it may sit in a body's wall, as a pressure tap does.
    """
    if grid.z is not None and (flat := [channel.name for channel in layout if channel.z is None]):
        raise InputError(f"{source}: the sensor {flat[0]} has no z, which it needs in a 3-D flow")
    points = positions(layout, grid)
    cells = np.transpose(np.unravel_index(grid.nearest(points), grid.shape))
    for channel, point, cell in zip(layout, points, cells, strict=True):
        sensor = f"{source}: the sensor {channel.name} at ({', '.join(f'{each:g}' for each in point)}) m"
        if not grid.holds(point):
            columns = " and ".join(f"{name} [mm]" for name in AXES[: len(point)])
            raise InputError(
                f"{sensor} is outside the grid, which spans {grid.span}"
                + f"; for millimetres, head the columns {columns}" * bool(grid.holds(point / 1000))
            )
        if not grid.mask[tuple(slice(max(at - logged, 0), at + logged + 1) for at in cell)].any():
            raise InputError(f"{sensor} is inside a body, or where the data has no valid value")
