"""A body's outline from the user's file: a table with x and y columns, or two bare columns of numbers."""

import re
from pathlib import Path

import numpy as np

from vrflow.data.tables import MAX_PREAMBLE, TableParser, find_header, key
from vrflow.data.tables.lines import read_lines, text_of
from vrflow.data.units import scale_to
from vrflow.errors import InputError
from vrflow.fields import Floats


def read_outline(path: Path) -> Floats:
    """(n, 2) points, in metres where the header names a unit and otherwise as written."""
    lines = read_lines(path)
    table, columns, start = _find_columns(path, lines)
    rows = table.read(text_of(lines[start:]), start + 1, columns)
    if (gaps := np.isnan(rows.numbers).any(1)).any():
        raise table.fault(rows.lines[int(gaps.argmax())], "a point needs both x and y")
    if len(rows.lines) < 3:
        raise InputError(f"{path} holds {len(rows.lines)} points, but an outline needs at least 3")
    return rows.numbers * [scale_to("m", table.units[column] or "m", str(path)) for column in columns]


def _find_columns(path: Path, lines: list[str]) -> tuple[TableParser, list[int], int]:
    """The table, its x and y columns, and the index of its first row."""
    if found := find_header(path, lines, lambda table: {"x", "y"} <= set(map(key, table.names))):
        headed, start = found
        columns = [list(map(key, headed.names)).index(axis) for axis in ("x", "y")]
        return (
            headed,
            columns,
            start + (start < len(lines) and headed.take_units(lines[start], start + 1, columns)),
        )
    for index, line in enumerate(lines[:MAX_PREAMBLE]):
        table = TableParser.from_header(path, line, _is_a_point)
        if table and not table.is_blank(line):
            return TableParser(path, table.separator, ["x", "y"]), [0, 1], index
    raise InputError(f"{path} is not an outline: it needs the header x,y or exactly two numbers on each line")


def _is_a_point(table: TableParser) -> bool:
    return len(table.titles) == 2 and all(
        re.fullmatch(r"\W?[\d.,]+([eE]\W?\d+)?", cell) for cell in table.titles
    )
