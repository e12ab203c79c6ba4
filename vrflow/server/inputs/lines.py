"""A device's lines as a log's rows, though they may lack a header or a time. The log's parser reads them."""

import logging
import re
from collections.abc import Sequence
from typing import NamedTuple

from vrflow.data.logs.channels import channel_names
from vrflow.data.logs.options import LogOptions
from vrflow.data.logs.parser import joined
from vrflow.data.logs.plain import Dialect
from vrflow.data.logs.times import no_time_column, time_column
from vrflow.data.tables import (
    BLANKS,
    SEPARATORS,
    TableError,
    TableParser,
    is_comment,
    key,
    listing,
    split_cells,
)
from vrflow.data.tables.lines import text_of
from vrflow.errors import InputError
from vrflow.fields import Floats, Layout

log = logging.getLogger(__name__)

_NUMBER = re.compile(r'[\s",;|]*([-+]?\.?\d(?!/[a-z])|[-+]?(nan|inf)\b)', re.IGNORECASE)
_CONTROL = re.compile(r"[\0-\x08\x0b-\x1f]")
_NUMBERING = "line number"  # heads a column that stands in for the time, and shows which rows were read
_PATIENCE = 5  # unreadable rows on end, after which what the first row settled is doubted


class Line(NamedTuple):
    text: str
    wall: float  # when it came
    stale: bool = False  # it counts only as a header
    origin: str = ""  # its address or topic


class Rows(NamedTuple):
    t: Floats | None  # on the device's clock, if the lines have a time
    values: Floats
    lines: list[Line]  # that they came from


def header_in(source: str, line: str, names: Sequence[str]) -> TableParser | None:
    """A line that merely mentions a channel is no header."""
    keys = set(map(key, names))

    def fits(table: TableParser) -> bool:
        known = sum(bool({key(t), key(n)} & keys) for t, n in zip(table.titles, table.names, strict=True))
        timed = time_column(table, names, None) is not None
        return known + timed > 1 and not any(map(_NUMBER.match, set(table.titles) - set(names)))

    return TableParser.from_header(source, line, fits)


class LineReader:
    """For one device. `titles` stand until it sends a header. With neither, the layout gives the order."""

    def __init__(self, source: str, layout: Layout, options: LogOptions, titles: Sequence[str] = ()) -> None:
        self.skipped, self.cause = 0, ""  # how many lines could not be read, and why the last could not
        self._source, self._layout, self._options = source, layout, options
        self._names = channel_names(layout)
        self._titles, self._units, self._after_header = list(titles), list[str](), False
        self._dialect: Dialect | None = None  # the first row settles it, and the next three
        self._separator, self._width, self._timed = BLANKS, 0, False
        self._unread, self._said, self._errors = 0, "", list[TableError]()

    def read(self, lines: list[Line]) -> list[Rows]:
        found, rows = list[Rows](), list[Line]()
        for line in lines:
            after_header, self._after_header = self._after_header, False
            titles, units = self._titles, self._units
            if _CONTROL.search(line.text):  # noise, which is slow to try as a header
                self._skip(f"{line.text[:30]!a} is not text", not line.stale)
            elif _NUMBER.match(line.text):
                rows += [line] * (not line.stale)
            elif header := header_in(self._source, line.text, self._names):
                titles, units = header.titles, units if header.titles == titles else []
                self._after_header = True
            elif is_comment(line.text):
                pass
            elif len(cells := _cells(line.text)) == len(titles) and any(map(_NUMBER.match, cells)):
                rows += [line] * (not line.stale)
            elif len(cells) == len(titles) and after_header:
                units = cells
            elif not line.stale:
                self._skip(f"{line.text[:60]!a} is neither a header nor a row of numbers")
            if titles is not self._titles or units is not self._units:
                if (titles, units) != (self._titles, self._units):
                    found += self._read_rows(rows)
                    rows, self._dialect = [], None
                self._titles, self._units = titles, units
        return found + self._read_rows(rows)

    def _skip(self, cause: str, count: int = 1) -> None:
        self.skipped, self.cause = self.skipped + count, cause

    def _read_rows(self, lines: list[Line]) -> list[Rows]:
        count = len(self._names)
        while lines and not (
            self._dialect or self._titles or len(_cells(lines[0].text)) in (count, count + 1)
        ):
            self._skip(
                f"{_quoted(lines.pop(0))}, but with no header it needs the layout's {count}, or a time and "
                f"those {count}; --columns names others"
            )
        if not lines:
            return []
        self._errors.clear()
        try:
            self._dialect = self._dialect or self._settle(lines[0].text)
            texts = (
                line.text if self._timed else f"{number}{self._separator}{line.text}"
                for number, line in enumerate(lines)
            )
            t, values = joined(list(self._dialect.feed(text_of(texts), 1)), self._layout)
        except InputError as error:
            self._skip(str(error).removeprefix(self._source).lstrip(",: "), len(lines))
            self._dialect = None
            return []
        if self._errors:
            self._skip(self._blame(lines, self._errors[-1]), len(self._errors))
        self._unread = 0 if len(t) else self._unread + len(lines)
        if self._unread >= _PATIENCE:
            self._dialect, self._unread = None, 0
        if not self._timed:
            return [Rows(None, values, [lines[int(number)] for number in t])] if len(t) else []
        return [Rows(t, values, lines[-len(t) :])] if len(t) else []

    def _settle(self, first: str) -> Dialect:
        names, asked, self._separator = self._names, self._options.time_column, _separator(first)
        if titles := self._titles:
            table = TableParser(self._source, self._separator, titles)
            self._timed = time_column(table, names, asked) is not None
            if asked and not self._timed:
                raise no_time_column(table, names, asked)
        else:
            self._timed, asked = len(_cells(first)) > len(names), "t"
            titles = ["t"] * self._timed + names
        self._width, stand_in = len(titles), [_NUMBERING] * (not self._timed)
        options = self._options._replace(time_column=asked if self._timed else _NUMBERING)
        dialect = Dialect(self._source, self._layout, options, self._errors.append)
        dialect.start(table := TableParser(self._source, self._separator, stand_in + titles))
        if self._units:
            table.take_units(
                self._separator.join(["s"] * len(stand_in) + self._units), 0, range(len(table.titles))
            )
        time = table.titles[time_column(table, names, options.time_column) or 0]
        said = (
            f"{listing([names[channel] for channel in dialect.columns], 4)}"
            f"{'' if self._titles else ' in the order of the layout, since it has sent no header'}, "
            f"{f'at the times in its column {time!a}' if self._timed else 'timed by their arrivals'}"
        )
        if said != self._said:
            log.info("From %s come %s", self._source, said)
        self._said = said
        return dialect

    def _blame(self, lines: list[Line], error: TableError) -> str:
        """The parser counts a column and lines that the device knows nothing of."""
        cause = re.sub(r"^, line \d+[,:] ", "", str(error).removeprefix(self._source))
        if "cells under" in cause:
            odd = next((line for line in lines if len(_cells(line.text)) != self._width), lines[0])
            return f"{_quoted(odd)}, where {self._width} are expected"
        return cause


def _separator(line: str) -> str:
    return next((mark for mark in SEPARATORS if mark in line), BLANKS)


def _cells(line: str) -> list[str]:
    """Many devices write a separator after every value, the last included."""
    separator = _separator(line)
    return split_cells(line.rstrip(" ").removesuffix(separator), separator)


def _quoted(line: Line) -> str:
    return f"{line.text[:60]!a} has {len(_cells(line.text))} values"
