"""The logs of Fluent, OpenFOAM and LabVIEW, and telling any log by its header."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vrflow.data.logs.channels import Channels, Readings, channel_names
from vrflow.data.logs.options import LogOptions
from vrflow.data.logs.plain import Dialect, Reject
from vrflow.data.logs.times import time_column
from vrflow.data.tables import BLANKS, ParsedRows, TableParser, key, listing, split_cells
from vrflow.data.tables.lines import lines_of, text_of
from vrflow.data.tables.stamps import StampClock
from vrflow.errors import InputError
from vrflow.fields import AXES, SPEED, VELOCITY, Channel


class _Sectioned(Dialect):
    """A program's own format, in which lines of heading may come again between the rows."""

    states_unit = True

    def feed(self, text: str, first: int) -> Iterator[Readings]:
        for heading, group in groupby(lines_of(text), self._is_heading):
            section = list(group)
            if heading:
                for line in section:
                    self._heading(line)
            elif self.table is not None:
                if self._clock is None:
                    self._settle(self.table, [])
                yield self._read(self.table, self._plain(text_of(section)), first)
            elif any(line.strip() for line in section):
                raise InputError(
                    f"{self.source}, line {first}: values come before the names of their columns"
                )
            first += len(section)

    def _is_heading(self, line: str) -> bool:
        raise NotImplementedError

    def _heading(self, line: str) -> None:
        raise NotImplementedError

    def _plain(self, text: str) -> str:
        return text


class FluentReport(_Sectioned):
    """Columns are "report(surface)". A channel may be named so, or after the surface, or surface_u."""

    restarts = True

    def _is_heading(self, line: str) -> bool:
        return line.startswith(('"', "("))

    def _heading(self, line: str) -> None:
        if line.startswith("("):
            titles = re.findall(r'"([^"]*)"', line)
            if "flow-time" not in titles and not self._options.time_column:
                raise InputError(
                    f"{self.source} has no flow-time column; add flow-time to the report in Fluent"
                )
            table = TableParser(self.source, BLANKS, titles)
            table.names, table.units = titles, [""] * len(titles)
            self.start(table)

    def aliases(self, table: TableParser, column: int) -> list[str]:
        aliases = super().aliases(table, column)
        if found := re.fullmatch(r"([^(]*)\((.*)\)", table.titles[column]):
            report, surface = key(found[1]), key(found[2])
            aliases += [surface, f"{surface}_{report}"]
            for axis, quantity in zip(AXES, VELOCITY, strict=True):
                if re.search(rf"vel(ocity)?_?{axis}|{axis}_?vel", report):
                    aliases.append(f"{surface}_{quantity}")
        return aliases


class FoamProbes(_Sectioned):
    """One file a field. A channel finds its probe by position, or is named like probe0_u."""

    restarts = True

    def __init__(self, source: str | Path, channels: Channels, options: LogOptions, reject: Reject) -> None:
        super().__init__(source, channels, options, reject)
        self._positions: list[list[float]] = []
        self._field = Path(source).name

    def feed(self, text: str, first: int) -> Iterator[Readings]:
        if self.table is None and (found := re.search(r"^(?!#).*\S.*", text, re.MULTILINE)):
            row, head, text = found[0], text[: found.start()], text[found.start() :]
            yield from super().feed(head, first)
            parts = [self._field]
            if "(" in row:
                count = len(row.partition(")")[0].partition("(")[2].split())
                parts = list(VELOCITY) if self._field == "U" else [f"{self._field}_{i}" for i in range(count)]
            titles = [f"probe{probe}_{part}" for probe in range(len(self._positions)) for part in parts]
            self.start(TableParser(self.source, BLANKS, ["t", *titles]))
            first += head.count("\n")
        yield from super().feed(text, first)

    def _is_heading(self, line: str) -> bool:
        return line.startswith("#")

    def _heading(self, line: str) -> None:
        number = r"([-+]?\d+\.?\d*(?:e[-+]?\d+)?)"
        if self.table is None and (found := re.match(rf"#\s*Probe \d+ \({number} {number} {number}", line)):
            self._positions.append([float(each) for each in found.groups()])

    def _plain(self, text: str) -> str:
        return text.replace("(", " ").replace(")", " ")

    def _match(self, table: TableParser) -> dict[int, list[int]]:
        matches = super()._match(table)
        column = {title: index for index, title in enumerate(table.titles)}
        for index, channel in enumerate(self.channels):
            if isinstance(channel, Channel) and index not in matches:
                parts = VELOCITY if channel.quantity == SPEED else (channel.quantity,)
                found = [p for p in self._probes_at(channel) if f"probe{p}_{parts[-1]}" in column]
                if len({self._positions[probe][2] for probe in found}) > 1:
                    raise InputError(
                        f"{self.source} has probes at several z where {channel.name} is; "
                        f"choose one by naming the channel as in probe{found[0]}_{parts[0]}"
                    )
                if found:
                    matches[index] = [column[f"probe{found[0]}_{part}"] for part in parts]
        return dict(sorted(matches.items()))

    def _probes_at(self, channel: Channel) -> list[int]:
        """A channel with no z lies on a plane, and matches any."""
        positions = np.reshape(self._positions, (-1, 3))[:, : len(channel.position)]
        return np.flatnonzero(np.isclose(positions, channel.position, rtol=2e-5, atol=1e-9).all(1)).tolist()


class LabView(_Sectioned):
    """Segments with their own headers. Times are a column, or follow from X0 and Delta_X."""

    def __init__(
        self, source: str | Path, channels: Channels, options: LogOptions, reject: Reject, first_line: str
    ) -> None:
        super().__init__(source, channels, options, reject)
        self._separator = "," if first_line.rstrip().endswith(",") else "\t"
        self._header: dict[str, list[str]] = {}
        self._segment_clock = StampClock()
        self._first_x0: float | None = None
        self._start_time, self._count = 0.0, 0

    def _is_heading(self, line: str) -> bool:
        return line[:1].isalpha() or line.startswith("*")

    def _heading(self, line: str) -> None:
        name, *values = split_cells(line, self._separator)
        self._header[name] = values
        if name != "X_Value":
            return
        table = TableParser(self.source, self._separator, [name, *values])
        for column, unit in enumerate(self._header.get("Y_Unit_Label", [])[: len(values)], 1):
            table.units[column] = unit or table.units[column]
        if self.table is None or (table.titles, table.units) != (self.table.titles, self.table.units):
            self.start(table)
        # Each channel has its own header, and those that the layout does not use may differ in any way.
        used = [c for c in self._number_columns() if self._about("Samples", c) != "0"] or [1]
        for name in ("Delta_X", "X0"):
            if len({self._about(name, column) for column in used}) > 1:
                titles = listing([table.titles[column] for column in used])
                raise InputError(f"{self.source}: {titles} differ in {name}; log them at one rate")
        layout = self._header.get("X_Columns", [""])[0]
        if layout == "Multi" and not self._options.time_column:
            self._time = max(c for c in range(used[0]) if table.titles[c] == "X_Value")
        # One column of times is that of the first channel.
        own_rate = layout == "One" and self._about("Delta_X", used[0]) != self._about("Delta_X", 1)
        self._counted = (layout == "No" or own_rate) and not self._options.time_column
        try:
            self._x0, self._step = (
                float(self._about(n, used[0]).replace(",", ".")) for n in ("X0", "Delta_X")
            )
            since_first = self._segment_clock(
                f"{self._about('Date', used[0])} {self._about('Time', used[0])}"
            )
        except ValueError:
            raise InputError(f"{self.source}: a segment lacks a readable Date, Time, X0 or Delta_X") from None
        self._first_x0 = self._x0 if self._first_x0 is None else self._first_x0
        self._start_time, self._count = since_first if self._x0 == self._first_x0 else 0.0, 0

    def _about(self, name: str, column: int) -> str:
        """What the header's line `name` says of a column, or else of the first channel."""
        values = self._header.get(name, [])
        return "".join(values[column - 1 : column]) or "".join(values[:1])

    def _read(self, table: TableParser, text: str, first: int) -> Readings:
        t, values = super()._read(table, text, first)
        kept = ~np.isnan(values).all(1)  # the rows go on while any channel does
        return t[kept], values[kept]

    def _times(self, rows: ParsedRows) -> NDArray[np.float64]:
        if self._options.time_column:
            return super()._times(rows)
        if not self._counted:
            return self._start_time + rows.numbers[:, -1]
        self._count += len(rows.lines)
        return (
            self._start_time + self._x0 + self._step * np.arange(self._count - len(rows.lines), self._count)
        )


def recognise(
    source: str | Path, line: str, channels: Channels, options: LogOptions, reject: Reject
) -> Dialect | None:
    """The dialect whose header starts at `line`, if any does."""
    if line.startswith("LabVIEW Measurement"):
        return LabView(source, channels, options, reject, line)
    if re.match(r"#\s*Probe 0 \(", line):
        return FoamProbes(source, channels, options, reject)
    if line.startswith('("'):
        return FluentReport(source, channels, options, reject)
    names = channel_names(channels)
    keys = {key(name) for name in names}
    dialect = Dialect(source, channels, options, reject)

    def fits(table: TableParser) -> bool:
        time = time_column(table, names, options.time_column)
        others = (column for column in range(len(table.titles)) if column != time)
        return time is not None and any(keys & set(dialect.aliases(table, c)[1:]) for c in others)

    if not (table := TableParser.from_header(source, line, fits)):
        return None
    dialect.start(table)
    return dialect
