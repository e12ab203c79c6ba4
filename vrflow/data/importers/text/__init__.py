"""Fields as text, a row a point: the exports of PIV programs and of solvers, and plain CSV."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from vrflow.data.importers import names
from vrflow.data.importers.containers import Arrays, held
from vrflow.data.importers.gridding.points import Points
from vrflow.data.importers.names import IN_PLANE, Roles
from vrflow.data.importers.parts import Job, Part, steps_between
from vrflow.data.importers.selection import note_left_out, select
from vrflow.data.importers.text.columns import SINCE_1970, Columns
from vrflow.data.importers.text.grouping import gather
from vrflow.data.importers.text.headers import NUMBER, indexed_roles, row_separator
from vrflow.data.importers.validity import apply_roles
from vrflow.data.tables import BLANKS, TableParser, is_comment, key, listing, split_cells
from vrflow.data.tables.lines import read_lines, text_of
from vrflow.errors import InputError
from vrflow.fields import Floats

_SCALARS = ("p", "pressure", "temperature", "concentration")
_ROW_NUMBER = re.compile(r"[ij]|id|index|(node|cell|point)_?(number|id)")


def read_text(path: Path, job: Job) -> Iterator[Part]:
    columns, empty = Columns(path, job), True
    for part in _Table(path, columns, job).parts():
        empty = False
        yield part
    if empty:
        raise InputError(f"{path} has a header but no vectors")


@contextmanager
def open_table(path: Path, job: Job) -> Iterator[tuple[str, Arrays]]:
    """A file that holds one variable of several: a table of points, or else a bare matrix."""
    lines = read_lines(path)
    rows = [line for line in lines if line.strip() and not is_comment(line)]
    bare = bool(rows and NUMBER.match(rows[0].lstrip())) and not re.search(
        r"(?im)^\W*x\b.*\by\b", text_of(lines[:20])
    )
    if bare:
        separator = row_separator(rows[0], 2) or BLANKS
        width = len(split_cells(rows[0].rstrip(separator + " "), separator))
        table = TableParser(path, separator, [""] * width)
        yield "text", {path.stem: held(table.read(text_of(lines), 1, range(width)).numbers)}
        return
    columns = Columns(path, job)
    values = np.concatenate(list(columns.read(range(len(columns.labels)), {}, ())))
    indexed, units = indexed_roles(columns.labels), columns.table.units
    kept = [(i, label) for i, label in enumerate(columns.labels) if not _ROW_NUMBER.fullmatch(key(label))]
    yield "text", {indexed.get(label, label): held(values[:, i], units[i]) for i, label in kept}


class _Table:
    def __init__(self, path: Path, columns: Columns, job: Job) -> None:
        self._path, self._columns, self._header = path, columns, columns.header
        table, labels = columns.table, columns.labels
        # An option may give a column's whole title.
        own = dict(zip(table.titles, labels, strict=True))
        variables = {meaning: own.get(name, name) for meaning, name in job.options.variables.items()}
        self._job = job = job.with_options(variables=variables)
        self._column = {label: labels.index(label) for label in labels}
        self._units = {label: table.units[column] for label, column in self._column.items()}
        hints: dict[str, str | None] = {
            label: names.role(re.sub(r"\s+pix$", "", table.names[column]))
            for label, column in self._column.items()
        }
        self._roles = roles = names.assign(
            list(self._column), job, path, units=self._units, hints=hints | indexed_roles(labels)
        )
        if lacking := [axis for axis in "xy" if axis not in roles.axes]:
            raise InputError(f"{path} has no column {lacking[0]}; its columns are {listing(labels)}")
        for name, kind in list(roles.flags.items()):
            if columns.has_verdicts(self._column[name]):
                roles.flags[name] = kind if kind in ("solid", "mask") else "fluid"
            elif kind == "status" and columns.has_words(self._column[name]):
                del roles.flags[name]
            elif kind == "status" and (self._header.format == "Dantec" or "Length" in labels):
                roles.flags[name] = "solid"  # Dantec sets a bit for each thing that is wrong with a vector
            elif kind == "mask" and "flags" in roles.flags:  # OpenPIV, where both mark what is invalid
                roles.flags[name] = "solid"
        roles.fields = {m: name for m, name in roles.fields.items() if not _ROW_NUMBER.fullmatch(key(m))}

    def parts(self) -> Iterator[Part]:
        roles, columns, header, column = self._roles, self._columns, self._header, self._column
        clock = roles.axes.get("t") or roles.axes.get("frame")
        keys = [name for name in (roles.axes.get("run"), clock) if name]
        places = [roles.axes[axis] for axis in names.AXES if axis in roles.axes]
        # Which components are wanted shows only once the points have shown their plane.
        moving = [roles.fields[c] for c in names.COMPONENTS if c in roles.fields]
        scalars = {m: name for m, name in roles.fields.items() if m not in tuple(names.COMPONENTS)}
        asked = self._job.options.fields or ()
        wanted = [n for m, n in scalars.items() if {m, n} & set(asked) or header.guessed or self._is_usual(m)]
        if not moving and not wanted:
            wanted = [name for name in scalars.values() if not columns.has_words(column[name])]
        read = list(
            dict.fromkeys(filter(None, [*places, *moving, *wanted, *roles.flags, roles.density, *keys]))
        )
        texts = {column[name]: "verdict" for name in roles.flags if columns.has_verdicts(column[name])}
        if clock and columns.has_words(column[clock]):
            texts[column[clock]], self._units[clock] = "date", SINCE_1970
        if "run" in roles.axes:
            texts[column[roles.axes["run"]]] = "name"
        if header.moments:
            yield from self._by_moment(read)
            return
        twins = [c for c, label in enumerate(columns.labels) if label in read and c != column[label]]
        batches = columns.read(
            [*(column[name] for name in read), *twins], texts, [column[n] for n in places + keys]
        )
        if twins:
            batches = (self._without_twins(rows, read, twins) for rows in batches)
        if not keys:
            if len(rows := np.concatenate(list(batches))):
                yield self._part(dict(zip(read, rows.T, strict=True)), header.time)
            return

        by_run, by_time = (read.index(name) if name else None for name in (roles.axes.get("run"), clock))
        for number, (every, group) in enumerate(gather(batches, by_run, by_time, self._job.scratch)):
            run, moment = every[number]
            values = dict(zip(read, group, strict=True))
            part = self._part(values, moment if "t" in roles.axes else header.time)
            if "frame" in roles.axes and "t" not in roles.axes:
                own = every[every[:, 0] == run, 1]
                part.steps = steps_between(own)[int(np.searchsorted(own, moment))]
            if "run" in roles.axes and (len(columns.words) > 1 or len(every) > 1):
                part.run = list(columns.words)[int(run)].replace("/", "_")
            part.several, part.share = len(every) > 1, 1 / len(every)
            yield part

    def _is_usual(self, meaning: str) -> bool:
        return meaning == "T" or key(meaning) in _SCALARS or meaning in self._job.options.variables

    def _without_twins(self, rows: Floats, read: list[str], twins: list[int]) -> Floats:
        for twin, values in zip(twins, rows.T[len(read) :], strict=True):
            label = self._columns.labels[twin]
            if not np.allclose(values, rows[:, read.index(label)], equal_nan=True):
                raise InputError(
                    f"{self._path} has two different columns called {label}; rename with --columns"
                )
        return rows[:, : len(read)]

    def _by_moment(self, read: list[str]) -> Iterator[Part]:
        columns, moments = self._columns, self._header.moments
        wanted = [column for column, label in enumerate(columns.labels) if label in read]
        values = dict(zip(wanted, np.concatenate(list(columns.read(wanted, {}, ()))).T, strict=True))
        changing = {column for own in moments.values() for column in own}
        for moment, own in moments.items():
            settings = dict(each.partition("=")[::2] for each in moment.split(", "))
            time = settings.pop("t", None) or settings.pop("Time", None)
            own_values = {columns.labels[c]: v for c, v in values.items() if c in own or c not in changing}
            part = self._part(own_values, float(time) if time else None)
            part.run = ", ".join(map("=".join, settings.items())).replace("/", "_") or None
            part.several, part.share = len(moments) > 1, 1 / len(moments)
            yield part

    def _part(self, values: dict[str, Floats], t: float | None) -> Part:
        path, header, job = self._path, self._header, self._job
        count = len(next(iter(values.values())))
        if header.points and (count % header.points if header.layers else count != header.points):
            cause = (
                "it is cut short" if count < header.points or header.layers else "export one snapshot a file"
            )
            raise InputError(f"{path} has {count} rows, but its header promises {header.points}; {cause}")
        points, axes = job.keep(Points), self._roles.axes
        # A program that fails on a frame may write NaN for its positions too.
        if count != points.count or not np.isnan(values[axes["x"]]).all():
            points.place({axis: values[axes[axis]] for axis in names.AXES if axis in axes}, path, job)
        if header.guessed:
            self._check_guess(values, points)
        roles: Roles = replace(self._roles, axes=dict(axes), fields=dict(self._roles.fields))
        roles.turn(points.along, job)
        offered = roles.fields
        if len(offered) == 1 == len(offered.keys() & IN_PLANE) and not job.options.fields:
            raise InputError(
                f"{path} has only one of the columns u and v; --fields {next(iter(offered))} takes it"
            )
        units = {"t": header.time_unit} | roles.units(self._units)
        usual = [m for m in offered if m in names.components(units, job) or self._is_usual(m)]
        default = usual or [m for m in offered if offered[m] in values]
        fields = select(offered, job, path, default, volume=len(points.axes) == 3)
        used = [*axes.values(), *roles.flags, roles.density, *(offered[m] for m in fields)]
        note_left_out(list(self._column), used, job)
        block = {m: values[offered[m]][None].copy() for m in fields}
        apply_roles(block, values, roles, job, path)
        zero_is_missing = not roles.flags and not points.scattered
        return Part(
            path=path,
            format=header.format,
            axes=points.axes,
            t=None if t is None else np.array([t]),
            count=1,
            blocks=[points.arrange(block, job, zero_is_missing)],
            fields=fields,
            units=units,
            zero_is_missing=zero_is_missing,
            mirrored=roles.mirrored,
            pulse_delay=header.pulse_delay,
        )

    def _check_guess(self, values: dict[str, Floats], points: Points) -> None:
        """Columns with no names pass for x y u v only where they look like a PIV program's."""
        more = [name for name in values if name.startswith("column ")]
        for name in more:
            if np.isin(values[name], (-1, 0, 1, 2, 3)).all() and np.ptp(values[name]):
                raise InputError(
                    f"{self._path} does not say what the flags in {name} mean; name every column, "
                    "as in --columns x,y,u,v,invalid (non-zero is bad) or x,y,u,v,valid"
                )
        # The third column is a z if it is level, or if it tells rows apart.
        level = more and ((not np.ptp(values["u"]) and np.ptp(values[more[0]])) or points.stacked)
        if level or points.scattered:
            example = [
                "x",
                "y",
                *["z"] * (bool(level) or len(more) == 2),
                "u",
                "v",
                "w",
                *(f"c{n}" for n in range(len(more))),
            ]
            raise InputError(
                f"{self._path} does not say what its columns are; name them in their order, "
                f"as in --columns {','.join(example[: 4 + len(more)])}"
            )
