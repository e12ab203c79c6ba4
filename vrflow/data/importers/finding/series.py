"""Telling the series of files in a folder apart, and putting each in order, by their names."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from vrflow.data.importers.parts import steps_between

TIME_FOLDER = re.compile(r"\d+\.?\d*(e[-+]?\d+)?")
_DATE = (
    r"(?<!\d)(?:19|20)\d\d[-_.]?(?:0[1-9]|1[012])[-_.]?(?:0[1-9]|[12]\d|3[01])"
    r"(?:[-_T ]?[012]\d(?:[-_:.h]?[0-5]\d(?:[-_:.m]?[0-5]\d(?:\.\d+)?)?)?)?(?!\d)"
)
_DECIMAL = r"(?:(?<==)-)?\d+(?:[.,p]\d+)?(?:[eE][-+]\d+)?"
_COUNTS_SERIES = r"(?i:run|case|cam|camera|exp|trial|test|seq|rep|plane|(?<![a-z])re)[-_ =]?"
_COUNTS_TIME = r"(?<![A-Za-z])(?:t|(?i:time))[-_ =]?"
_COUNTS_FRAMES = rf"{_COUNTS_TIME}|(?i:frame|step|snapshot|snap|iter)[-_ =]?"


class Place(NamedTuple):
    """Where a file stands among the others."""

    folder: Path  # of its series
    series: str = ""  # where its folder holds several, the name of the first file in its own
    steps: float = 1.0  # since the file before it, going by the numbers in their names
    time: tuple[float, str] | None = None  # that its name or its folder's gives, with any unit


def ending(path: Path) -> str:
    """Fluent gives its exports none, and may end their names in the time instead."""
    suffix = path.suffix.lower()
    return "" if suffix[1:].isdecimal() else suffix


def _stem(path: Path) -> str:
    return path.stem if ending(path) else path.name


def _seconds(date: str) -> float | None:
    digits = re.sub(r"\D", "", date)
    with suppress(ValueError):
        moment = datetime.strptime(digits[:14].ljust(14, "0"), "%Y%m%d%H%M%S").replace(tzinfo=UTC)
        return moment.timestamp() + float(f"0.{digits[14:]}0")
    return None


class _Name:
    """Texts with numbers between them. A date is one number."""

    def __init__(self, text: str, number: str, dated: bool = False) -> None:
        pieces = re.split(f"({_DATE}|{number})" if dated else f"({number})", text)
        self.texts, self.written = pieces[::2], pieces[1::2]
        self.dates = [
            _seconds(each) if dated and re.fullmatch(_DATE, each) else None for each in self.written
        ]
        self.numbers = [
            date
            or float(re.sub("[,p]", ".", each) if re.fullmatch(_DECIMAL, each) else re.sub(r"\D", "", each))
            for date, each in zip(self.dates, self.written, strict=True)
        ]
        self.key = [each for pair in zip(self.texts, [*self.numbers, 0.0], strict=True) for each in pair][:-1]


def _names(texts: Sequence[str]) -> list[_Name]:
    """2 goes before 10 and 0.25 before 0.5, unless the point only parts a run's number from a frame's."""
    # Among long numbers, the odd one looks like a date.
    dated = not any(re.search(r"\d{8}", re.sub(_DATE, "", text)) for text in texts)
    found = [_Name(text, _DECIMAL, dated) for text in texts]
    parted = any(re.search(rf"{_COUNTS_SERIES}\d+\.\d", text) for text in texts)
    if parted or len({tuple(name.key) for name in found}) < len(set(texts)):
        return [_Name(text, r"\d+") for text in texts]
    return found


def _in_order(paths: Sequence[Path]) -> list[Path]:
    names = _names([str(path.parent / _stem(path)) for path in paths])
    return [path for _, path in sorted(zip((name.key for name in names), paths, strict=True))]


def arrange(paths: Sequence[Path]) -> dict[Path, Place]:
    """The files in the order to read them: series after series."""
    folders: dict[Path, list[Path]] = {}
    for path in _in_order(paths):
        folders.setdefault(path.parent, []).append(path)
    found = {folder: _series_in(own) for folder, own in folders.items()}
    # OpenFOAM names a folder after each time, and gives the files in all of them the same names.
    timed: dict[Path, dict[str, list[Path]]] = {}
    for folder, own in folders.items():
        numbered = len({name.texts[0] for name in _names([_stem(path) for path in own])}) < len(own)
        if TIME_FOLDER.fullmatch(folder.name) and not numbered:
            for path in own:
                timed.setdefault(folder.parent, {}).setdefault(re.sub(r"\d+", "", path.name), []).append(path)
    places = {path: place for own in found.values() for path, place in own.items()}
    for parent, series in timed.items():
        for members in (members for members in series.values() if len(members) > 1):
            named = dict(zip(members, _names([path.parent.name for path in members]), strict=True))
            members.sort(key=lambda path: named[path].numbers)
            # Whole numbers may count frames, but not where OpenFOAM writes them.
            unit = "s" * ("postProcessing" in parent.resolve().parts)
            times = _times(_names([f"t{path.parent.name}{unit}" for path in members]), 0)
            steps = steps_between([named[path].numbers[0] for path in members])
            for path, step, time in zip(members, steps, times, strict=True):
                del places[path]
                places[path] = Place(parent, path.stem if len(series) > 1 else "", step, time)
    return places


def _series_in(paths: list[Path]) -> dict[Path, Place]:
    """For the files of one folder, in order."""
    names, folder = dict(zip(paths, _names([_stem(path) for path in paths]), strict=True)), paths[0].parent
    families: dict[tuple[str, str], list[Path]] = {}
    for path, name in names.items():
        families.setdefault((name.texts[0], ending(path)), []).append(path)
    series = [each for family in families.values() for each in _parted(family, names)]
    numbers = [tuple(name.numbers) for name in names.values() if name.numbers]
    if len(series) == len(paths) and len(set(numbers)) == len(numbers):  # such as a.txt and b.txt
        return dict.fromkeys(paths, Place(folder))
    places: dict[Path, Place] = {}
    for members, counter in series:
        label = _stem(members[0]) if len(series) > 1 else ""
        if counter is None:
            places |= dict.fromkeys(members, Place(folder, label))
            continue
        members.sort(key=lambda path: names[path].numbers[counter])
        steps = steps_between([names[path].numbers[counter] for path in members])
        times = _times([names[path] for path in members], counter)
        places |= {
            p: Place(folder, label, step, time) for p, step, time in zip(members, steps, times, strict=True)
        }
    return places


def _parted(family: list[Path], names: dict[Path, _Name]) -> list[tuple[list[Path], int | None]]:
    """Names that start alike, as series, each with the place of the number that counts its snapshots."""
    own = [names[path] for path in family]
    places = range(min(len(name.numbers) for name in own))
    variety = {place: len({name.numbers[place] for name in own}) for place in places}

    def likelihood(place: int) -> tuple[int, int, int]:
        label = own[0].texts[place]
        named = bool(re.search(f"({_COUNTS_FRAMES})$", label)) - bool(re.search(f"{_COUNTS_SERIES}$", label))
        return named, variety[place], -place if variety[place] == len(own) else place

    counter = max((place for place in places if variety[place] > 1), key=likelihood, default=None)
    if counter is None:
        return [([path], None) for path in family]
    # What follows the counter tells series apart, unless each file has its own, such as a checksum.
    repeats = variety[counter] < len(own)
    tails = {tuple(name.texts[counter + 1 :]) for name in own}
    # Another number parts series too, unless it keeps step with the counter.
    parting = [
        place
        for place in places
        if (place < counter or repeats)
        and variety[place] < len({(name.numbers[place], name.numbers[counter]) for name in own})
    ]
    series: dict[tuple[object, ...], list[Path]] = {}
    for path, name in zip(family, own, strict=True):
        steady = [name.numbers[place] for place in parting]
        tail = name.texts[counter + 1 :] if repeats or 2 * len(tails) <= len(own) else []
        series.setdefault((*name.texts[: counter + 1], *steady, *tail), []).append(path)
    return [(members, counter) for members in series.values()]


def _times(names: list[_Name], counter: int) -> list[tuple[float, str] | None]:
    """A date is a time, and so is a number such as t=0.25 or t_250ms. A bare t7 may count frames."""
    first = names[0]
    for place in sorted(range(min(len(name.numbers) for name in names)), key=lambda place: place != counter):
        numbers = [name.numbers[place] for name in names]
        unit = "".join(re.findall(r"^[_ ]?([mun]?s|sec|min)(?![a-zA-Z])", first.texts[place + 1]))
        fractional = any(number % 1 for number in numbers)
        if len(set(numbers)) < len(numbers):
            continue
        if all(name.dates[place] for name in names):
            return [(number, "s since 1970-01-01") for number in numbers]
        if re.search(f"{_COUNTS_TIME}$", first.texts[place]) and (unit or fractional):
            return [(number, unit) for number in numbers]
    return [None] * len(names)
