"""Date-time stamps in a table, as seconds since the first of them."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone
from functools import lru_cache

_STAMP = re.compile(
    r"(?P<date>.*?)(?:[T ,]+|^)(?:(?P<h>\d{1,2}):)?(?P<m>\d{1,2}):(?P<s>\d\d(?:[.,]\d+|:(?:\d{3})+)?)"
    r" ?(?P<half>[AP]M)? ?(?:Z|UTC|GMT)?(?:(?P<sign>[+-])(?P<zone_h>\d\d):?(?P<zone_m>\d\d)?)?"
    r"(?: +(?P<later>\d{4}|\d+[./-]\d+[./-]\d+))?",
    re.IGNORECASE,
)
_COMPACT = re.compile(
    r"((?:19|20)\d\d)-?(0\d|1[012])-?([0-3]\d)[T_ -]?([012]\d)[-:.]?([0-5]\d)[-:.]?([0-5]\d(?:[.,]\d+)?)(Z?)"
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_DAY = 86_400


def _parts(cell: str) -> re.Match[str] | None:
    if len(cell) >= 80:
        return None
    if found := _STAMP.fullmatch(cell):
        return found
    if compact := _COMPACT.fullmatch(cell):
        cell = "{}-{}-{} {}:{}:{}{}".format(*compact.groups())
    # pandas leaves out a time of 00:00:00.
    return _STAMP.fullmatch(f"{cell} 00:00:00" if _DATE.fullmatch(cell) else cell)


def is_stamp(cell: str) -> bool:
    return _parts(cell) is not None


@lru_cache(64)
def _days(text: str) -> tuple[int, int]:
    """The day's number if the day comes before the month, and if it comes after."""
    from dateutil import parser

    if elapsed := re.fullmatch(r"(\d+) days?", text):
        return (int(elapsed[1]),) * 2
    if re.match(r"\d{4}", text):
        return (parser.parse(text, yearfirst=True).toordinal(),) * 2
    first, second = (parser.parse(text, dayfirst=order).toordinal() for order in (True, False))
    return first, first if "." in text else second


class StampClock:
    def __init__(self) -> None:
        self._first: float | None = None
        self._date: tuple[int, int] | None = None
        self._elapsed = 0  # seconds in the days that have passed
        self._previous = 0.0
        self._origins: dict[int, datetime] = {}  # by the orders of day and month that fit all dates so far

    @property
    def origin(self) -> datetime | None:
        """The first stamp, if it has a whole date that can be read in only one way."""
        origins = set(self._origins.values())
        return origins.pop() if len(origins) == 1 else None

    def __call__(self, stamp: str) -> float:
        """Raises a ValueError that says why, for a stamp that cannot be read or is ambiguous."""
        found = _parts(stamp)
        if found is None:
            raise ValueError(f"{stamp[:40]!r} is not a date-time stamp like those above it")
        day, h, m, s, half, sign, zone_h, zone_m, later = found.groups()
        if day and not h:
            raise ValueError(
                f"{stamp!r} has no seconds, which a spreadsheet drops unless the cell's format shows them"
            )
        hours = int(h or 0)
        if half:
            hours = hours % 12 + 12 * (half.upper() == "PM")
        seconds = 3600 * hours + 60 * int(m) + float(s.replace(",", ".").replace(":", "."))
        ahead = int(sign + "60") * (60 * int(zone_h) + int(zone_m or 0)) if sign else 0
        seconds -= ahead
        if day := f"{day} {later}".strip() if later else day:
            self._turn_to(day)
        else:
            period = _DAY if h else 3600
            self._elapsed += period * (seconds < self._previous - period / 2)
            self._previous = seconds
        if self._first is None:
            self._first = seconds
            if self._date and re.search(r"\d{4}|\d+[./-]\w+[./-]\d", day) and abs(ahead) < _DAY:
                zone = timezone(timedelta(seconds=ahead)) if sign else None
                with suppress(OverflowError):  # past the calendar's end, so the times have no date
                    start = datetime.min.replace(tzinfo=zone) + timedelta(seconds=seconds + ahead)
                    self._origins = {order: start + timedelta(n - 1) for order, n in enumerate(self._date)}
        return round(self._elapsed + seconds - self._first, 9)

    def _turn_to(self, text: str) -> None:
        try:
            days = _days(text)
        except (ValueError, OverflowError):
            raise ValueError(f"{text!r} is not a date") from None
        if self._date is not None and days != self._date:
            steps = {new - old for new, old in zip(days, self._date, strict=True)}
            if len(steps) > 1 and 1 not in steps:
                one, other = (date.fromordinal(day) for day in (days if days[0] != days[1] else self._date))
                raise ValueError(f"a date here may be {one} or {other}; write dates as year-month-day")
            step = 1 if 1 in steps else steps.pop()
            self._elapsed += _DAY * step
            self._origins = {i: each for i, each in self._origins.items() if days[i] - self._date[i] == step}
        self._date = days
