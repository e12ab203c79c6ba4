"""Which columns of a log hold its time, and their values as seconds."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

import numpy as np
from numpy.typing import NDArray

from vrflow.data.tables import ParsedRows, TableError, TableParser, key, listing, typed
from vrflow.data.tables.stamps import StampClock, is_stamp
from vrflow.data.units import scale_to
from vrflow.errors import InputError

_FRACTIONS = {
    **dict.fromkeys(("ms", "msec", "millis", "millisecond", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "usec", "micros", "microsecond", "microseconds"), 1e-6),
    **dict.fromkeys(("ns", "nsec", "nanosec", "nanosecond", "nanoseconds"), 1e-9),
}
_SECONDS = ("seconds", "second", "secs", "sec")
_DATES = ("date", "datum", "fecha")
# The best first.
_TIMES = (
    *("t", "flow_time", "elapsed", "elapsed_time", "seconds", "x_value", "time", "timestamp", "time_stamp"),
    *("datetime", "date_time", "zeit", "uhrzeit", "temps", "physical_time", "solution_time", "cur_time"),
    *("sim_time", "simulation_time", "relative_time", "time_elapsed", "unix_time", "time_utc", "utc"),
    *("tmstamp", "zeitstempel", "tiempo", "tempo", "hora", "heure", *_SECONDS, *_DATES, "millis", "micros"),
)


def time_column(table: TableParser, channels: Sequence[str], asked: str | None) -> int | None:
    if asked is not None:
        numbers = [str(column + 1) for column in range(len(table.titles))]
        for labels in (table.titles, table.names, numbers):
            if found := [i for i, label in enumerate(labels) if key(label) == key(asked)]:
                return min(found, key=lambda column: labels[column] != asked)
        return None
    names = set(channels)
    keys = [
        None if title in names or name in names else key(name)
        for title, name in zip(table.titles, table.names, strict=True)
    ]
    found = [i for wanted in _TIMES for i, name in enumerate(keys) if name == wanted]
    # Beside a column "time", a capital T is a temperature. pandas gives its index no title.
    return min(
        found,
        key=lambda i: table.names[i] == "T" and keys.count("date") < len(found) - 1,
        default=None if table.titles[0] else 0,
    )


def no_time_column(table: TableParser, channels: Sequence[str], asked: str | None) -> InputError:
    columns = f"its columns are {listing(table.titles)}"
    if asked is not None:
        return InputError(f"{table.source} has no column {asked} (--time-column); {columns}")
    keys = set(map(key, channels))
    others = [t or str(i + 1) for i, t in enumerate(table.titles) if not {key(t), key(table.names[i])} & keys]
    example = min(others, key=lambda title: not re.search(r"(?i)time|clock|\bm?s\b", title), default=None)
    advice = f"; name it, as in --time-column {typed(example)}" if example and len(example) < 100 else ""
    return InputError(f"{table.source} has no column t for the time; {columns}{advice}")


def _doubt(first_time: str) -> tuple[str, str] | None:
    """What else than seconds a time with no unit looks like, and the unit for that."""
    if re.fullmatch(r"[45]\d{4}([.,]\d*)?", first_time):
        return "days, as a spreadsheet's dates do", "day"
    epoch = re.fullmatch(r"[12]\d{9}((?:\d{3})+)([.,]\d*)?", first_time)
    return (
        ("fractions of a second since 1970", {3: "ms", 6: "us"}.get(len(epoch[1]), "ns")) if epoch else None
    )


class TimeReader:
    """The first row, `cells`, shows how the time is written. `spare` columns are no channel's."""

    def __init__(self, table: TableParser, column: int, spare: Sequence[int], cells: list[str]) -> None:
        self._table, self._column = table, column
        cells = cells + [""] * len(table.titles)
        keys = {key(table.names[i]): i for i in reversed(spare) if i != column}
        name, unit, first = table.names[column], table.units[column], cells[column]

        def among(*names: str) -> list[int]:
            return [keys[each] for each in names if each in keys][:1]

        hours, minutes = among("hour", "hours", "hh", "hr"), among("minute", "minutes", "min")
        self._form, self._seconds = "", 1.0
        self.texts: list[int] = []
        if is_stamp(first):
            self.texts = [*among(*_DATES)[: not re.search(r"\d[./-]\d+[./-]\d", first)], column]
            self._form = " ".join(["{}"] * len(self.texts))
        elif key(name) in _SECONDS and hours and minutes:
            day = among("year") + among("month") + among("day")
            self.texts = [*day[: 3 * (len(day) == 3)], *hours, *minutes, column]
            self._form = "{}-{}-{} " * (len(day) == 3) + "{}:{}:{}"
        elif unit not in ("", "-"):
            self._seconds = scale_to("s", unit, f"{table.source}, column {name}")
        elif key(name) in _FRACTIONS:
            self._seconds = _FRACTIONS[key(name)]
        elif name != "t" and (doubt := _doubt(first)):
            raise InputError(
                f"{table.source}: {name} may count {doubt[0]}; head it '{name} [{doubt[1]}]' or '{name} [s]'"
            )
        self.states_unit = bool(self.texts or unit.strip("-") or key(name) in (*_FRACTIONS, *_SECONDS))
        self.numbers = [] if self.texts else [column]
        self._clock, self._first_fraction = StampClock(), 0.0
        self._fraction: float | None = None  # the seconds in one unit of a column beside whole seconds
        whole = self._seconds == 1 and not re.search(r"(:\d\d|^\d+)[.,]\d|:\d{3}", first)
        for beside in among(*_FRACTIONS) if whole else ():
            size = _FRACTIONS[key(table.names[beside])]
            if cells[beside].isdecimal() and int(cells[beside]) * size < 1:
                self._fraction, self._first_fraction = size, int(cells[beside]) * size * bool(self.texts)
                self.numbers.append(beside)

    @property
    def origin(self) -> datetime | None:
        """The date at time 0, if the times are stamps."""
        origin = self._clock.origin
        return origin and origin + timedelta(seconds=self._first_fraction)

    def __call__(self, rows: ParsedRows, reject: Callable[[TableError], None]) -> NDArray[np.float64]:
        """NaN for the rows that it has rejected. The last of the rows' numbers are `self.numbers`."""
        table, numbers = self._table, rows.numbers[:, rows.numbers.shape[1] - len(self.numbers) :]
        if self.texts:
            t = np.full(len(rows.lines), np.nan)
            stamps = rows.texts[0] if len(self.texts) == 1 else map(self._stamp, *rows.texts)
            for row, stamp in enumerate(stamps):
                try:
                    t[row] = self._clock(stamp)
                except ValueError as error:
                    reject(table.fault(rows.lines[row], str(error), self._column))
        else:
            t = numbers[:, 0] * self._seconds
            for row in np.flatnonzero(np.isnan(t)).tolist():
                reject(table.fault(rows.lines[row], "the time is missing", self._column))
        if self._fraction is None:
            return t
        fraction, title = numbers[:, -1] * self._fraction, table.titles[self.numbers[-1]]
        for row in np.flatnonzero(~(fraction < 1)).tolist():
            advice = f"if it is the whole time, pass --time-column {typed(title)}"
            reject(table.fault(rows.lines[row], f"no fraction of a second; {advice}", self.numbers[-1]))
        return np.where(fraction < 1, np.floor(t) + fraction - self._first_fraction, np.nan)

    def _stamp(self, *cells: str) -> str:
        if len(cells) > 2:
            cells = (*cells[:-1], re.sub(r"^(\d)(?!\d)", r"0\1", cells[-1]))
        return self._form.format(*cells)
