"""What the user tells an import, and what every reader hands to it."""

import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
import numpy as np

from vrflow.config import Settings
from vrflow.data.units import Conversion
from vrflow.errors import InputError
from vrflow.fields import Bools, Floats

T = TypeVar("T")
Positive = Annotated[float, msgspec.Meta(gt=0, lt=1e30)]
Finite = Annotated[float, msgspec.Meta(gt=-1e30, lt=1e30)]
Steps = Annotated[tuple[Positive, ...], msgspec.Meta(min_length=1, max_length=3)]
Block = dict[str, Floats]  # by field, (snapshots, *shape), which the import may change in place


class ImportOptions(Settings, kw_only=True, frozen=True):
    """The options of docs/import.md. Lengths are in the file's own unit."""

    dt: Positive | None = None
    length_unit: str | None = None
    velocity_unit: str | None = None
    time_unit: str | None = None
    pixel_size: Positive | None = None
    pulse_delay: Positive | None = None
    axes: str | None = None
    shape: tuple[Annotated[int, msgspec.Meta(gt=0)], ...] | None = None
    spacing: Positive | Steps | None = None
    origin: Annotated[tuple[Finite, ...], msgspec.Meta(min_length=2, max_length=3)] | None = None
    region: tuple[Finite, ...] | None = None
    plane: str | None = None
    variables: dict[str, str] = msgspec.field(default_factory=dict)
    units: dict[str, str] = msgspec.field(default_factory=dict)
    fields: tuple[str, ...] | None = None
    columns: tuple[str, ...] | None = None
    missing: tuple[float, ...] = ()
    zero_is_missing: bool | None = None
    flip_y: bool = False
    join: bool = False
    gaps: Literal["keep", "close"] | None = None

    @property
    def steps(self) -> tuple[float, ...]:
        """The numbers of --spacing."""
        return self.spacing if isinstance(self.spacing, tuple) else (self.spacing,) if self.spacing else ()

    def __post_init__(self) -> None:
        if self.region is not None and len(self.region) not in (4, 6):
            raise InputError("--region needs X0,X1,Y0,Y1, and for a volume it may go on with Z0,Z1")


# Why each option that is not always used may have no effect. The last few show only once all is read.
_IDLE = {
    "length_unit": "the positions are in degrees, and are projected to metres",
    "velocity_unit": "no velocity is imported",
    "time_unit": "--dt replaces the files' times",
    "pixel_size": "nothing is in pixels; if something is, say so with --length-unit px or --velocity-unit",
    "pulse_delay": "the vectors are not displacements; if they are, say so with --velocity-unit px/frame",
    "axes": "the files hold no bare arrays",
    "shape": "no array is flattened under these --axes",
    "spacing": "the case gives its own grid",
    "origin": "the files have their own x and y",
    "region": "the case gives its own grid",
    "plane": "the data is one plane already",
    "columns": "the files are not tables",
    "zero_is_missing": "no velocity is imported",
    "join": "there is only one run",
    "gaps": "the times do not come from --dt and a series of numbers",
}
_SHOW_LATE = ("join", "gaps")


@dataclass
class Job:
    """One import, as its readers see it."""

    options: ImportOptions
    scratch: Path  # a folder beside the output, since the system's own may live in memory
    notes: dict[str, None] = field(default_factory=dict)
    used: set[str] = field(default_factory=set)
    kept: dict[type, Any] = field(default_factory=dict)

    def note(self, text: str) -> None:
        self.notes[text] = None

    def use(self, option: str) -> Any:
        """The value of an option, at the place where it takes effect."""
        self.used.add(option)
        return getattr(self.options, option)

    def with_options(self, **options: Any) -> "Job":
        """The same import, as a reader that knows better sees it."""
        return replace(self, options=msgspec.structs.replace(self.options, **options))

    def keep(self, kind: type[T]) -> T:
        """This import's one instance of `kind`, which remembers what its files must share."""
        if kind not in self.kept:
            self.kept[kind] = kind()
        return self.kept[kind]

    def refuse_idle_options(self, finished: bool) -> None:
        defaults = ImportOptions()
        for name, cause in _IDLE.items():
            idle = name not in self.used and getattr(self.options, name) != getattr(defaults, name)
            if idle and (finished or name not in _SHOW_LATE):
                raise InputError(f"--{name.replace('_', '-')} has no effect, since {cause}")


@dataclass(kw_only=True)
class Part:
    """Snapshots from one file, with axes and units as the file has them."""

    path: Path
    format: str
    axes: tuple[Floats, ...]  # x, y and perhaps z
    count: int
    blocks: Iterable[Block]
    fields: list[str]
    units: Mapping[str, str]  # of the axes, t and the fields, where the file says
    t: Floats | None = None
    fluid: Bools | None = None
    inputs: Mapping[str, Floats] = field(default_factory=dict)
    run: str | None = None  # where the file itself says which run this is
    several: bool = False  # the file gives its snapshots in several parts
    steps: float = 1.0  # since the part before, where the file numbers them
    calendar: str = "standard"  # of times that count from a date
    split: str | None = None
    si: bool = False  # the format fixes the units that the file leaves out
    zero_is_missing: bool = False
    mirrored: bool = False  # its w points the other way from the plane's z
    keeps_w: bool = False  # even if that is zero, since it is an array of the user's own
    conversions: Mapping[str, Conversion] = field(default_factory=dict)  # of fields, in place of their units
    pulse_delay: float | None = None
    share: float = 1.0  # of the file, for the progress bar

    @property
    def alone(self) -> bool:
        """Whether it is its file's only snapshot."""
        return self.count == 1 and not self.several


def steps_between(numbers: Sequence[float]) -> list[float]:
    """For ascending numbers: how many of their shortest steps each lies after the one before."""
    jumps = np.diff(numbers)
    return [1.0, *(jumps / jumps.min(initial=np.inf, where=jumps > 0)).round(6).tolist()]


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """The readers' libraries each have their own ways to say that a file is damaged."""
    try:
        yield
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        OverflowError,
        EOFError,
        SyntaxError,
        RuntimeError,
        struct.error,
        zlib.error,
        zipfile.BadZipFile,
    ) as error:
        if isinstance(error, OSError) and error.errno:  # the system's complaint, such as a full disk
            raise
        raise InputError(f"{path} is damaged or cut short: {' '.join(str(error).split())}") from error
