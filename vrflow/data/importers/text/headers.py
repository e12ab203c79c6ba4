"""What the lines above a table of vectors say: its columns, units, size and time."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path

from vrflow.data.importers import names, tecplot
from vrflow.data.importers.parts import Job
from vrflow.data.tables import MAX_PREAMBLE, SEPARATORS, TableParser, find_header, key, listing, split_cells
from vrflow.data.tables.stamps import is_stamp
from vrflow.errors import InputError

NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(?:[.,]?\d[\d.,]*(?:[ed][-+]?\d+)?|nan|inf)", re.IGNORECASE)
_COMSOL_TITLE = re.compile(
    r"([^\s,]+(?: \((?:[^()]|\([^()]*\))*\))?)(?: @ ([^\s,]+(?:, [^\s,=]+=[^\s,]+)*))?"
)


@dataclass
class Header:
    format: str
    table: TableParser
    lines: int
    points: int | None = None
    layers: bool = False  # `points` may count only those of one layer
    time: float | None = None
    time_unit: str = ""
    pulse_delay: float | None = None
    guessed: bool = False  # the columns have no names, and are taken by their places
    # COMSOL writes the fields again for each time or parameter: "t=0.1, U=2" to the columns for it.
    moments: dict[str, list[int]] = field(default_factory=dict)


def row_separator(line: str, least: int = 4) -> str | None:
    """What separates the cells of a line that starts with two numbers and has enough cells."""
    if not NUMBER.match(line.lstrip(' \t"')):
        return None
    for separator in SEPARATORS:
        cells = split_cells(line, separator)
        if len(cells) >= least and all(map(NUMBER.fullmatch, cells[:2])):
            return separator
    return None


def indexed_roles(titles: list[str]) -> dict[str, str]:
    """ParaView writes a vector's components as U:0, U:1 and U:2, and the positions as Points:0 and so on."""
    keys, roles = {key(title): title for title in titles}, dict[str, str]()
    for stem in (name.removesuffix("_0") for name in keys if name.endswith("_0")):
        kind = names.VECTOR if stem in names.IN_PLANE else names.role(stem) or ""
        letters = names.AXES if kind == "position" else names.COMPONENTS if names.VECTOR in kind else ""
        if f"{stem}_1" in keys and f"{stem}_3" not in keys:
            prefix = "momentum " * kind.startswith("momentum")
            roles |= {keys[k]: prefix + a for i, a in enumerate(letters) if (k := f"{stem}_{i}") in keys}
    return roles


def read_header(path: Path, lines: list[str], job: Job) -> Header:
    start = next((i for i, line in enumerate(lines[:MAX_PREAMBLE]) if row_separator(line, 3)), None)
    preamble = "\n".join(lines[: MAX_PREAMBLE if start is None else start])
    separator = None if start is None else row_separator(lines[start]) or row_separator(lines[start], 3)
    width = 0
    if start is not None and separator:
        width = len(split_cells(lines[start].rstrip(separator + " "), separator))
        if header := _programs_header(path, preamble, separator, width, start, job):
            return header
    if header := _titles(path, lines, start, job):
        if ">>*DATA*<<" in preamble:
            size = re.search(r"Width=(\d+), Height=(\d+)", preamble)
            stamp = re.search(r"^TimeStamp:([\d.,]+)\s*$", preamble, re.MULTILINE)
            header.format, header.points = "Dantec", int(size[1]) * int(size[2]) if size else None
            header.time, header.time_unit = float(stamp[1].replace(",", ".")) if stamp else None, "s"
        elif "PIVlab" in preamble:
            header.format = "PIVlab"
        elif stamp := re.search(
            r"(?im)^[#% ]*(?:t|time) *[=:] *(\d+\.?\d*(?:e[-+]?\d+)?) *([mun]?s)? *$", preamble
        ):
            header.time, header.time_unit = float(stamp[1]), stamp[2] or ""
        return header
    if start is None or separator is None or width < 4:
        raise InputError(
            f"{path} is not a table of vectors: no header names x and y, and no row has 4 numbers; "
            "if its header has other names, give them as in --variable x=NAME --variable y=NAME"
        )
    for line in reversed(lines[:start]):
        cells = [cell for cell in split_cells(line.lstrip("#% "), separator) if cell]
        words = re.findall(r"[^\W\d_]+", line)
        if len(cells) == width or any(
            names.role(word) in (*names.AXES, *names.IN_PLANE) or "olumn" in word for word in words
        ):
            example = ",".join(["x", "y", *names.IN_PLANE, *(f"c{number}" for number in range(5, width + 1))])
            raise InputError(
                f"{path} has the header {listing(cells, 12)}, in which x and y are not found; "
                f"name its {width} columns in their order, as in --columns {example}"
            )
    titles = ["x", "y", *names.IN_PLANE, *(f"column {number}" for number in range(5, width + 1))]
    table = TableParser(path, separator, titles)
    return Header("text with no header, taken as x y u v", table, start, guessed=True)


def _titles(path: Path, lines: list[str], start: int | None, job: Job) -> Header | None:
    """A row of titles among which are the positions, and any rows of units below it."""
    chosen = job.options.variables

    def fits(table: TableParser) -> bool:
        roles = {*map(names.role, table.names), *indexed_roles(table.names).values()}
        roles |= {axis for axis, name in chosen.items() if name in (*table.names, *table.titles)}
        if start is not None and len(table.titles) < len(
            split_cells(lines[start].rstrip(",;| \t"), table.separator)
        ):
            return False  # a sentence that speaks of x and y
        return len(roles & set(names.AXES)) > 1 or {"lon", "lat"} <= roles

    # The nearest to the rows, since a comment further up may speak of x and y too.
    if not (found := find_header(path, lines[:start][::-1] if start else lines[:start], fits)):
        return None
    table, number = found[0], start + 1 - found[1] if start else found[1]
    placing = [i for i, name in enumerate(table.names) if names.role(name) in (*names.AXES, "lon", "lat")]
    while number < len(lines) and (
        table.is_blank(lines[number])
        or (not is_stamp(lines[number]) and table.take_units(lines[number], number + 1, placing or [0]))
    ):
        number += 1
    return Header("text", table, number)


def _programs_header(
    path: Path, preamble: str, separator: str, width: int, start: int, job: Job
) -> Header | None:
    """A header that is no row of titles."""

    def headed(kind: str, titles: list[str], points: int | None = None) -> Header:
        if len(titles) != width:
            raise InputError(f"{path} has {width} columns, but {kind} names {len(titles)}")
        return Header(kind, TableParser(path, separator, titles), start, points)

    sides = [int(size) for name in "IJK" if (size := tecplot.setting(preamble.partition("ZONE")[2], name))]
    points = math.prod(sides) if len(sides) > 1 else None
    if columns := job.use("columns"):
        header = headed("--columns", list(columns), points)
        header.format = "text"
        return header
    if davis := re.search(r'#DaVis [^"\n]* (\d+) (\d+) +(".*")', preamble):
        titles = re.findall(r'"([^"]*)"', davis[3])
        if re.match(r'("[^"]*"\s+){5}"', davis[3]) and len(titles) in (6, 8) and "[" not in davis[3]:
            titles = _davis_8_titles(titles[1::2], width)
        header = headed("DaVis", titles, int(davis[1]) * int(davis[2]))
        header.layers = "z" in map(names.role, header.table.names)
        return header
    if titles := tecplot.variables(preamble):
        header = headed("Tecplot", titles, points)
        # PIVlab gives the units only in a comment.
        for column, name in enumerate(header.table.names):
            if unit := re.search(rf"[# ]{re.escape(name)} \[([^\]]*)\]", preamble):
                header.table.units[column] = header.table.units[column] or unit[1]
        header.time = tecplot.setting(preamble, "SOLUTIONTIME")
        if delay := re.search(r'MicrosecondsPerDeltaT="(\d+\.?\d*)"', preamble):
            header.format, header.pulse_delay = "Insight", float(delay[1]) * 1e-6
        return header
    if re.search(r"^% (Model|Dimension|Length unit):|^%.* @ \w+=", preamble, re.MULTILINE):
        found = _COMSOL_TITLE.findall(preamble.rstrip().rpartition("\n")[2].lstrip("% "))
        header = headed("COMSOL", [title for title, _ in found])
        length = re.search(r"Length unit:[\s,]*([^\s,]+)", preamble)
        for column, (title, moment) in enumerate(found):
            if moment:
                header.moments.setdefault(moment, []).append(column)
            elif length and names.role(title) in tuple(names.AXES):
                header.table.units[column] = length[1]
        header.time_unit = "s"
        return header
    return None


def _davis_8_titles(units: list[str], width: int) -> list[str]:
    """It names no columns, but gives the units of x, y, perhaps z, and the velocity."""
    *lengths, velocity = units
    places = zip(names.AXES[: 3 if width > 5 else 2], [*lengths, lengths[0]], strict=False)
    return [*(f"{axis} [{unit}]" for axis, unit in places), *(f"{c} [{velocity}]" for c in "uvw")][:width]
