"""The .vrscene file: a zip of one JSON description and the models' named parts. See docs/formats.md."""

import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from vrflow.assets import SHIPPED_SCENES
from vrflow.data.kinds import SCENE, other_kind
from vrflow.errors import InputError, SceneError
from vrflow.fields import AXES, Bools, Field, Floats, Grid, Layout
from vrflow.files import atomic_output

FORMAT_VERSION = 3
MAX_BYTES = 4 << 30
MAX_EXPANSION = 50
MAX_STEPS = 4096  # frames in a window, and knots to the horizon
_ALWAYS_ALLOWED_BYTES = 8 << 20
_DESCRIPTION = "scene.json"
LONGEST_GAP = 1.5  # frame spacings between two readings that are still interpolated


class Timing(msgspec.Struct, frozen=True):
    """All in scene seconds."""

    frames: int  # sensor frames in a window
    frame_spacing: float
    reading_interval: float  # what the virtual wind tunnel uses
    knot_spacing: float
    horizon: float
    memory: int = 0  # spans, back from the newest frame, whose mean readings the model sees beside the frames
    memory_spacing: float = 0.0

    @property
    def window(self) -> float:
        return (self.frames - 1) * self.frame_spacing

    @property
    def history(self) -> float:
        """How far back the model sees."""
        return max(self.window, self.memory * self.memory_spacing)

    @property
    def ages(self) -> Floats:
        """Of each row that the model is given: the start of each span, oldest first, and then each frame."""
        spans, frames = np.arange(self.memory, 0, -1), np.arange(self.frames - 1, -1, -1)
        return np.concatenate([spans * self.memory_spacing, frames * self.frame_spacing])

    @property
    def leads(self) -> Floats:
        """Knot times after the newest reading. One lies before it, which cubic interpolation needs."""
        return np.arange(-1, round(self.horizon / self.knot_spacing) + 1) * self.knot_spacing


def check_delays(layout: Layout, timing: Timing) -> None:
    """A channel that is more than a window late would never be seen."""
    for channel in layout:
        if abs(channel.delay) > timing.window:
            raise InputError(
                f"the channel {channel.name} has a delay of {channel.delay:g} s, more than the model's "
                f"window of {timing.window:g} s; for milliseconds, head the column delay [ms]"
            )


class ModelSpec(msgspec.Struct, frozen=True, kw_only=True):
    """One model. `basis` and `weights` name parts of the file, which models may share."""

    kind: str
    x: list[float]
    y: list[float]
    z: list[float] | None = None  # none on a plane
    fields: list[Field]
    layout: Layout
    timing: Timing
    basis: str
    weights: str
    network: dict[str, Any]  # the networks' constructor arguments
    validation: dict[str, Any] = {}
    recipe: dict[str, Any] = {}

    @property
    def axes(self) -> list[list[float]]:
        return [self.x, self.y] if self.z is None else [self.x, self.y, self.z]

    def grid(self, mask: Bools | None = None) -> Grid:
        return Grid.of(self.axes, mask)


class _Version(msgspec.Struct):
    format: int


class _Description(_Version):
    name: str
    settings: dict[str, Any]
    models: dict[str, ModelSpec]


@dataclass(frozen=True)
class SceneFile:
    name: str
    models: dict[str, ModelSpec]  # the first is the default
    parts: dict[str, bytes] = field(repr=False)
    settings: dict[str, Any] = field(default_factory=dict)  # read and validated by vrflow.scenes
    format: int = FORMAT_VERSION  # of the file that it was read from

    def model(self, name: str | None = None) -> ModelSpec:
        if name is None:
            return next(iter(self.models.values()))
        if name not in self.models:
            raise SceneError(f"the scene {self.name} has no model {name!r}; it has {', '.join(self.models)}")
        return self.models[name]


def shipped_scenes() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SHIPPED_SCENES.glob("*.vrscene"))}


def find_scene(name: str | Path) -> Path:
    path = Path(name) if Path(name).is_file() else shipped_scenes().get(str(name).lower())
    if path is None:
        hint = f"; did you mean {name}.vrscene?" if Path(f"{name}.vrscene").is_file() else ""
        raise SceneError(
            f"no scene {name}: it is neither a file nor one of {', '.join(shipped_scenes())}{hint}"
        )
    return path


def load_scene(name: str | Path) -> SceneFile:
    """Open a shipped scene by name, or a scene file by path."""
    path = find_scene(name)
    try:
        parts = _read_parts(path)
        text = parts.pop(_DESCRIPTION)
        version = msgspec.json.decode(text, type=_Version).format
        if not 1 <= version <= FORMAT_VERSION:
            raise SceneError(
                f"{path} has scene format {version}, but this vrflow reads 1 to {FORMAT_VERSION}"
            )
        description = msgspec.json.decode(text, type=_Description)
        if not description.models:
            raise ValueError("it holds no model")
        for model_name, model in description.models.items():
            if missing := {model.basis, model.weights} - parts.keys():
                raise ValueError(f"it lacks the part {missing.pop()}")
            if not model.layout and model_name == next(iter(description.models)):
                raise ValueError(f"its default model {model_name} has no channels")
            if fault := _inconsistency(model):
                raise ValueError(f"the model {model_name} has {fault}")
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, KeyError, ValueError, RuntimeError) as error:
        cause = " ".join(str(error).split())[:200] or "it ends too soon"
        raise SceneError(
            other_kind(path, SCENE) or f"{path} is damaged or is not a scene file: {cause}"
        ) from None
    return SceneFile(description.name, description.models, parts, description.settings, version)


def _read_parts(path: Path) -> dict[str, bytes]:
    with zipfile.ZipFile(path) as archive:
        size = sum(entry.file_size for entry in archive.infolist())
        limit = min(MAX_BYTES, max(_ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * path.stat().st_size))
        if size > limit:
            raise SceneError(
                f"{path} unpacks to {size} bytes, past the limit of {limit} for a file of its size"
            )
        parts = {}
        for entry in archive.infolist():
            # Only these two methods, read with a size, stop at the size that the entry declares.
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError(f"its part {entry.filename} is neither stored nor deflated")
            with archive.open(entry) as part:
                parts[entry.filename] = part.read(entry.file_size + 1)
        if _DESCRIPTION not in parts:
            raise ValueError(f"it lacks {_DESCRIPTION}")
        return parts


def _inconsistency(model: ModelSpec) -> str | None:
    timing = model.timing
    for name, axis in zip(AXES, model.axes, strict=False):
        if len(axis) < 2 or np.abs(axis).max() > 1e30 or (np.diff(axis) <= 0).any():
            return f"an axis {name} that does not ascend through 2 or more values"
    if not model.fields:
        return "no fields"
    for kind, members in (("fields", model.fields), ("channels", model.layout)):
        if len({member.name for member in members}) < len(members):
            return f"{kind} that share a name"
    for each in model.fields:
        if not 1e-38 < each.scale < 1e38 or not -1e38 < each.low <= each.high < 1e38:
            return f"the field {each.name} with scale {each.scale} and range {each.low} to {each.high}"
    if model.z is not None and any(channel.z is None for channel in model.layout):
        return "a volume, and a channel with no z"
    if any(channel.gain == 0 for channel in model.layout):
        return "a channel with a gain of 0"
    spacings = (timing.frame_spacing, timing.reading_interval, timing.knot_spacing)
    if not (
        all(1e-15 < spacing < 1e15 for spacing in spacings)
        and 1 <= timing.frames <= MAX_STEPS
        and 0 <= timing.memory <= MAX_STEPS
        and (not timing.memory or 0 < timing.memory_spacing <= timing.frame_spacing)
        and 0 <= timing.horizon <= MAX_STEPS * timing.knot_spacing
        and max(timing.window, timing.horizon) <= MAX_STEPS**2 * timing.reading_interval
    ):
        return f"an impossible timing: {timing}"
    return None


def save_scene(scene: SceneFile, path: Path, overwrite: bool = False) -> None:
    description = _Description(FORMAT_VERSION, scene.name, scene.settings, scene.models)
    used = {part for model in scene.models.values() for part in (model.basis, model.weights)}
    entries = {_DESCRIPTION: msgspec.json.encode(description)} | {n: scene.parts[n] for n in sorted(used)}
    with atomic_output(path, overwrite) as partial, zipfile.ZipFile(partial, "w") as archive:
        for name, content in entries.items():
            # A bare ZipInfo has a fixed date, so the same scene always gives the same bytes.
            # The other parts are dense already: deflating large weights takes far longer than it saves.
            method = zipfile.ZIP_DEFLATED if name == _DESCRIPTION else zipfile.ZIP_STORED
            archive.writestr(zipfile.ZipInfo(name), content, method)
