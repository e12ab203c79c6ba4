"""From a file's units to SI, asking for whatever the file does not say."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from vrflow.data.importers.names import AXES, DEGREES, PIXELS, components
from vrflow.data.importers.parts import Job, Part
from vrflow.data.tables import listing, typed
from vrflow.data.units import Conversion, conversion, quantity_of, scale_to, to_si
from vrflow.errors import InputError
from vrflow.fields import Floats

_PER_PAIR = r"(?:\s*/\s*(?:frame|dt|deltat))"
_METRES_A_DEGREE = np.radians(6_371_008.8)  # on the Earth's mean radius
_DAY = 86_400


@dataclass(frozen=True)
class Scaled:
    """A part's positions in metres, its times in seconds if they have a unit, and its fields' conversions."""

    axes: tuple[Floats, ...]
    t: Floats | None
    fields: dict[str, Conversion]


class _Origins:
    """Where the first file puts the zero of positions on the Earth, and of times in a calendar."""

    corner: tuple[float, float, float] | None = None  # west, south, and the scale of the parallels
    epoch: tuple[str, float] | None = None  # a date, and the seconds from it to zero
    date_at_zero: datetime | None = None  # if the calendar is the real one

    def project(self, longitude: Floats, latitude: Floats, job: Job) -> tuple[Floats, Floats]:
        """Equirectangular, and true to scale at the middle latitude."""
        longitude = np.unwrap(longitude, period=360)
        if self.corner is None:
            parallels = np.cos(
                np.radians([latitude.min(), latitude.max(), (latitude.min() + latitude.max()) / 2])
            )
            self.corner = west, south, _ = longitude.min(), latitude.min(), parallels[2]
            job.note(
                f"x and y are metres east and north of longitude {west:g}, latitude {south:g}; at the edges, "
                f"lengths along x are off by up to {np.abs(parallels / parallels[2] - 1).max():.1%}"
            )
        west, south, parallel = self.corner
        return (longitude - west) * parallel * _METRES_A_DEGREE, (latitude - south) * _METRES_A_DEGREE

    def since(self, date: str, t: Floats, calendar: str, job: Job) -> Floats:
        """Seconds since `date`, on the first file's clock. If its date is far, its first time is 0."""
        import cftime

        try:
            start = cftime.num2date(0, f"seconds since {date}", calendar)
        except ValueError:  # as in "since the start"
            return t
        if self.epoch is None:
            self.epoch = date, float(t[0]) if abs(t[0]) >= _DAY else 0.0
            if job.options.dt is None:
                job.note(f"t = 0 is {(zero := start + timedelta(seconds=self.epoch[1]))}")
                if zero.datetime_compatible and zero.year > 0:
                    self.date_at_zero = datetime.fromisoformat(zero.isoformat())
        first, offset = self.epoch
        return t + ((start - cftime.num2date(0, f"seconds since {first}", calendar)).total_seconds() - offset)


def date_at_zero(job: Job) -> datetime | None:
    return job.keep(_Origins).date_at_zero


class _Units:
    """Converts units, and gathers everything that is lacking, so that one message asks for it all."""

    def __init__(self, part: Part, job: Job) -> None:
        self._part, self._job = part, job
        self.lacking: dict[str, str] = {}

    def ask(self, what: str, option: str) -> float:
        self.lacking[what] = option
        return 1.0

    def unit(self, name: str, given: str | None) -> str:
        stated = self._part.units.get(name, "")
        if given and stated and given != stated:
            self._job.note(f"{name} is taken in {given}, as asked, though the file says {stated}")
        return given or stated

    def scale(self, si_unit: str, unit: str, option: str) -> float:
        try:
            return scale_to(si_unit, unit, str(self._part.path))
        except InputError as error:
            raise InputError(f"{error}; give one, as in {option} {si_unit}") from None

    def metres(self, unit: str) -> float:
        if re.fullmatch(PIXELS, unit, re.IGNORECASE):
            return self._job.use("pixel_size") or self.ask("the size of a pixel", "--pixel-size METRES")
        return self.scale("m", unit, "--length-unit")

    def speed(self, unit: str) -> float:
        if found := re.fullmatch(rf"({PIXELS})\s*/\s*s|({PIXELS}|[cm]?m){_PER_PAIR}?", unit, re.IGNORECASE):
            if found[1]:
                return self.metres(found[1])
            delay = self._job.use("pulse_delay") or self._part.pulse_delay
            delay = delay or self.ask("the time between the two exposures", "--pulse-delay SECONDS")
            return self.metres(found[2]) / delay
        return self.scale("m/s", unit, "--velocity-unit")

    def scalar(self, name: str) -> Conversion:
        unit = self.unit(name, self._job.options.units.get(name))
        if name == "w":  # with no unit at all, it would pass for the velocity
            found = conversion(unit) or Conversion(1.0, 0.0, unit)
            return found._replace(unit=found.unit or "1")
        if not quantity_of(name):  # a unit that is not known stays with the field, as its label
            return conversion(unit) or Conversion(1.0, 0.0, unit)
        try:
            return to_si(unit, name, f"{self._part.path}, {name}")
        except InputError as error:
            raise InputError(f"{error}; give one with --unit {typed(f'{name}=UNIT')}") from None


def find_scales(part: Part, job: Job) -> Scaled:
    asked, own = _Units(part, job), dict(zip(AXES, part.axes, strict=False))
    projected: tuple[Floats, ...] = ()
    if all(DEGREES.match(part.units.get(axis, "")) for axis in "xy"):
        if (reach := np.abs(own["y"]).max()) > 90:
            raise InputError(f"{part.path}: y is in degrees, but reaches {reach:g}")
        projected = job.keep(_Origins).project(own.pop("x"), own.pop("y"), job)
    units = [asked.unit(axis, job.use("length_unit")) for axis in own]
    if fallback := next(filter(None, units), "m" * part.si):
        gains = [asked.metres(unit or fallback) for unit in units]
    else:
        gains = [
            asked.ask(f"the unit of {' and '.join(own)}", "--length-unit m (or mm, px, ...)") for _ in own
        ]
    axes = (*projected, *(values * gain for values, gain in zip(own.values(), gains, strict=True)))
    # Metres make the rest SI. Beside millimetres, both m/s and mm/s are common.
    si = part.si or (set(gains) == {1} and not projected and not asked.lacking)

    t, velocity = _times(part, asked, si, job), components(part.units, job)
    if unknown := sorted(job.options.units.keys() - (set(part.fields) - set(velocity))):
        raise InputError(f"--unit {unknown[0]} names none of the scalars among {listing(part.fields)}")
    fields = {}
    for name in part.fields:
        if name not in velocity:
            fields[name] = asked.scalar(name)
            continue
        gain, like = 1.0, "u" if name == "w" and not part.units.get(name) else name
        if unit := asked.unit(like, job.use("velocity_unit")):
            gain = asked.speed(unit)
        elif not si:
            asked.ask("the unit of velocity", "--velocity-unit m/s (or mm/s, px/frame, ...)")
        elif not part.si:
            job.note("velocities have no unit, and are taken as m/s since lengths are in metres")
        fields[name] = Conversion(-gain if name == "w" and part.mirrored else gain, 0.0, "m/s")
    if asked.lacking:
        wanted, flags = ", nor ".join(asked.lacking), " and ".join(asked.lacking.values())
        raise InputError(f"{part.path} does not say {wanted}; pass {flags}")
    return Scaled(axes, t, fields | dict(part.conversions))


def _times(part: Part, asked: _Units, si: bool, job: Job) -> Floats | None:
    """With --dt, they only put the snapshots in order."""
    stated, _, date = part.units.get("t", "").partition(" since ")
    if job.options.dt is not None:
        if date and part.t is not None and (known := conversion(stated)):
            return job.keep(_Origins).since(date, part.t * known.gain, part.calendar, job)
        return part.t
    unit = asked.unit("t", job.use("time_unit")).partition(" since ")[0]
    if part.t is None or re.fullmatch(r"(?i)frames?|steps?", unit):
        asked.ask("the time between snapshots", "--dt SECONDS")
        return None
    if unit:
        t = part.t * asked.scale("s", unit, "--time-unit")
        return job.keep(_Origins).since(date, t, part.calendar, job) if date else t
    if part.count > 2 and (np.diff(part.t) == 1).all() and not part.si:
        asked.ask("whether its times count frames or seconds", "--dt SECONDS or --time-unit s")
    elif not si:
        asked.ask("the unit of time", "--time-unit s (or ms, ...)")
    elif not part.si:
        job.note("times have no unit, and are taken as seconds since lengths are in metres")
    return part.t
