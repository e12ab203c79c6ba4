"""From a scene, and a rig's snapshots or a new layout, to a better scene."""

import dataclasses
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
from msgspec.structs import replace

from vrflow import __version__
from vrflow.adaptation import calibration, sensors
from vrflow.adaptation.correction import CorrectionFitter, Examples, filled
from vrflow.adaptation.imagined import imagine
from vrflow.adaptation.report import Adaptation, Gain, SensorChange
from vrflow.adaptation.rig import Rig, RigReader
from vrflow.adaptation.snapshots import extend
from vrflow.adaptation.validation import Scorer, cross_validate
from vrflow.codec.basis import Basis
from vrflow.data.dataset import open_dataset
from vrflow.data.layout import check_layout, read_layout
from vrflow.data.scene_file import ModelSpec, SceneFile, find_scene, load_scene
from vrflow.errors import InputError
from vrflow.fields import Field, Floats, Layout, on_axes_of, scored_fields
from vrflow.files import check_output
from vrflow.models.adapted import Corrected, ModalModel, Refitted
from vrflow.models.flow_model import MODAL, load_flow_model
from vrflow.models.weights import pack_weights
from vrflow.pipeline.calibration import Calibration
from vrflow.pipeline.estimate import Fault
from vrflow.pipeline.pipeline import Pipeline
from vrflow.training.prepare.probes import Logs, paths_of
from vrflow.training.trained import save_loadable

_SNAPSHOTS_A_MINUTE = 240  # what one core gets through
_FEWEST_TAKEN, _MOST_TAKEN = 20, 480
_WRONG_SIZE = 2.0  # times the estimates, or their share


@dataclass(frozen=True, eq=False)
class _Draft:
    """A scene on its way, with the model that is being adapted."""

    scene: SceneFile
    name: str
    model: ModalModel

    @property
    def spec(self) -> ModelSpec:
        return self.scene.model(self.name)

    def with_spec(self, **changes: Any) -> "_Draft":
        models = self.scene.models | {self.name: replace(self.spec, **changes)}
        return _Draft(dataclasses.replace(self.scene, models=models), self.name, self.model)

    def with_part(self, role: str, blob: bytes) -> "_Draft":
        """Under a name of its own, since other models may share the part that it replaces."""
        part = f"{self.name}.adapted.{role}"
        scene = dataclasses.replace(self.scene, parts=self.scene.parts | {part: blob})
        return _Draft(scene, self.name, self.model).with_spec(**{role: part})

    def wrapped(self, model: Refitted | Corrected, limits: Calibration) -> "_Draft":
        network = self.spec.network
        adapted = network.get("adapted", {"channels": len(self.spec.layout), "wrappers": []})
        adapted = adapted | {"wrappers": [*adapted["wrappers"], model.sizes]}
        network = network | {"adapted": adapted, "calibration": msgspec.to_builtins(limits)}
        draft = _Draft(self.scene, self.name, model).with_spec(network=network)
        return draft.with_part("weights", pack_weights(model))


def adapt(
    data: str | Path | None,
    scene: str | Path,
    output: str | Path,
    *,
    logs: Logs = (),
    sensors: str | Path | None = None,
    minutes: float | None = None,
    overwrite: bool = False,
) -> Adaptation:
    """Write `scene` to `output`, with its modal model set right by the snapshots in the dataset `data`.

    `logs`, one per run, hold the readings in place of sampling the snapshots. `sensors` is a new layout,
    with which `data` may be None.
    """
    output, log_paths = Path(output), paths_of(logs)
    if data is None and (log_paths or sensors is None):
        raise InputError(
            "give a dataset of the rig's snapshots" + " or --sensors with a layout" * (not log_paths)
        )
    if minutes is not None and not minutes > 0:
        raise InputError(f"--minutes must be above zero, not {minutes}")
    check_output(output, overwrite, [data, find_scene(scene), sensors, *log_paths])
    stored = dataclasses.replace(load_scene(scene), name=output.stem)
    name = next((name for name, spec in stored.models.items() if spec.kind == MODAL), None)
    if name is None:
        raise InputError(f"{scene} has no {MODAL} model, which is the only kind that can be adapted")
    layout = read_layout(sensors) if sensors else stored.model(name).layout
    with ExitStack() as stack, torch.no_grad():
        dataset = stack.enter_context(open_dataset(Path(data))) if data else None
        pipeline = Pipeline(dataclasses.replace(stored, name=Path(scene).stem), name, "cpu")
        spec, basis, reader = pipeline.spec, pipeline.basis, None
        if sensors:
            check_layout(layout, pipeline.grid, sensors, logged=True)
            layout = on_axes_of(layout, pipeline.grid)
        if dataset:
            most = int(np.clip(_SNAPSHOTS_A_MINUTE * (minutes or 1), _FEWEST_TAKEN, _MOST_TAKEN))
            reader = RigReader(dataset, log_paths, spec, pipeline.grid, layout, most)
        draft = _Draft(stored, name, load_flow_model(spec, stored.parts[spec.weights]))
        draft, change = _with_sensors(draft, basis, layout, reader.readings if reader else None)
        gain = None
        if reader:
            pipeline = Pipeline(draft.scene, name, "cpu") if sensors else pipeline
            rig, mended = reader.read(pipeline), draft
            if faults := rig.faults:
                mended = draft.with_spec(layout=_without_faults(draft.spec, faults))
                rig = dataclasses.replace(reader.read(Pipeline(mended.scene, name, "cpu")), faults=faults)
            corrected, gain = _with_rig(mended, basis, rig, Path(str(data)))
            draft = corrected or draft
    done = Adaptation(name, spec.fields[scored_fields(spec.fields)[0]].units, change, gain)
    record: dict[str, Any] = {"vrflow": __version__, "dataset": data and Path(data).name, "report": str(done)}
    record |= {"sensors": change and vars(change), "gain": gain and vars(gain)}
    validation = spec.validation | {"adaptations": [*spec.validation.get("adaptations", []), record]}
    save_loadable(draft.with_spec(validation=validation).scene, output, overwrite)
    return done


def _with_sensors(
    draft: _Draft, basis: Basis, layout: Layout, logged: Floats | None
) -> tuple[_Draft, SensorChange | None]:
    """`logged` (n, channels) are the rig's readings, if there are any."""
    spec = draft.spec
    kept, known = sensors.matches(spec.layout, layout), sensors.readable(spec, layout)
    if np.array_equal(kept, np.eye(len(spec.layout))):
        return draft.with_spec(layout=layout), None
    for index in np.flatnonzero(~known):
        if logged is None or np.isnan(logged[:, index]).all():
            raise InputError(
                f"the new channel {layout[index].name} reads {layout[index].quantity!r}, which is not among "
                "the scene's fields; give snapshots of the rig, and a --log that holds that channel"
            )
    if not known.any():
        raise InputError("none of the new channels reads a field of the scene, so it must be trained again")
    refit = sensors.refit(draft.model, spec, basis, layout, imagine(draft.scene, draft.name, draft.model))
    readings = refit.readings
    if logged is not None:
        readings = np.concatenate([readings, np.where(known, np.nan, logged)])
        filled(refit.model, reading_bias=np.where(known, refit.model.reading_bias, np.nanmean(readings, 0)))
    scorer = Scorer(spec.fields, basis, np.broadcast_to(basis.mask, basis.shape[1:]))
    limits = calibration.for_sensors(calibration.calibration_of(spec), refit, readings, scorer)
    count = int(kept.sum())
    change = SensorChange(count, len(layout) - count, len(kept) - count, float(scorer(refit.changes).mean()))
    return draft.wrapped(refit.model, limits).with_spec(layout=layout), change


def _with_rig(draft: _Draft, basis: Basis, rig: Rig, source: Path) -> tuple[_Draft | None, Gain]:
    """None if a correction would not help."""
    spec, inner, timing = draft.spec, draft.model, draft.spec.timing
    snapshots = Examples.of(inner, rig.t, rig.windows_at(rig.t, timing)[0])
    earlier, log = (
        Examples.of(inner, t[full], windows[full])
        for t, lead in ((rig.t, timing.horizon), (rig.trace.ends, 0.0))
        for windows, full in [rig.windows_at(t - lead, timing)]
    )
    estimates = snapshots.found.knots[:, 1].numpy()
    _check_size(rig.textures, basis.expand(estimates[:: -(-len(estimates) // 8)]), spec.fields, source)
    amplitudes = torch.hypot(inner.mode_mean(), inner.mode_spread()).numpy()
    extension = extend(basis, amplitudes, rig.textures, estimates)
    scorer = Scorer(spec.fields, extension.basis, extension.measured)
    added = sensors.field_readings(spec, extension.basis, spec.layout)[0][basis.shape[0] :]
    fitter = CorrectionFitter(inner, spec, np.concatenate([inner.reading_weight.numpy(), added]))
    picked = scorer.pick(rig.textures)
    now, ahead, alone = cross_validate(fitter, snapshots, earlier, extension.truth, picked, log, scorer)
    # With its whole windows the scene may be better than it looks here, by as much as they change it.
    handicap = _worth_of_hidden(draft, rig, scorer) if rig.hidden.any() else 0.0
    served = scorer(np.where(np.isnan(rig.served), estimates, rig.served), picked)
    before = float(min(now.before.mean(), served.mean()))
    corrected = bool(now.after.mean() + handicap < before)
    scored = scored_fields(spec.fields)
    covered = float(extension.measured[scored].sum() / (len(scored) * basis.mask.sum()))
    gain = Gain(
        snapshots=len(snapshots),
        covered=covered,
        before=before,
        after=float(now.after.mean()) if corrected else before,
        regression=float(alone.mean()),
        before_at_horizon=float(ahead.before.mean()) if ahead else None,
        after_at_horizon=float((ahead.after if corrected else ahead.before).mean()) if ahead else None,
        new_modes=len(added) * corrected,
        corrected=corrected,
        partial_windows=bool(rig.hidden.any()),
        mended=[spec.layout[index].name for index in rig.faults if corrected],
    )
    if not corrected:
        return None, gain
    model = fitter.fit(snapshots, extension.truth, log, np.delete(np.arange(len(timing.leads)), 1))
    old, held_out = calibration.calibration_of(spec), [now, ahead] if ahead else [now]
    filled(model, hidden=rig.hidden)
    limits = calibration.for_rig(old, model, snapshots, log, held_out, 1 - covered, scorer.scale)
    draft = draft.wrapped(model, limits).with_part("basis", extension.basis.blob)
    return draft.with_spec(fields=_with_ranges(spec.fields, rig.textures)), gain


def _without_faults(spec: ModelSpec, faults: dict[int, Fault]) -> Layout:
    """The layout that undoes them, which is better than a correction learned from a few snapshots."""
    layout = list(spec.layout)
    for index, fault in faults.items():
        channel, most = layout[index], spec.timing.window
        layout[index] = replace(
            channel,
            gain=channel.gain / fault.gain,
            offset=(channel.offset - fault.offset) / fault.gain,
            delay=min(max(channel.delay + fault.delay, -most), most),
        )
    return tuple(layout)


def _worth_of_hidden(draft: _Draft, rig: Rig, scorer: Scorer) -> float:
    flows = imagine(draft.scene, draft.name, draft.model)
    partial = Examples.of(draft.model, flows.t, np.where(rig.hidden, np.nan, flows.windows.numpy()))
    return float(scorer((partial.found.knots - flows.found.knots)[:, 1]).mean())


def _check_size(textures: Floats, estimated: Floats, fields: list[Field], source: Path) -> None:
    """A correction would learn a wrong unit as readily as anything else."""
    scored = scored_fields(fields)
    zero = fields[scored[0]].offset / fields[scored[0]].scale
    theirs = textures[:, scored] + zero
    ours = np.where(np.isfinite(theirs).any(0), estimated[:, scored] + zero, np.nan)
    ratio = float(np.sqrt(np.nanmean(theirs**2) / (np.nanmean(ours**2) + 1e-30)))
    if not 1 / _WRONG_SIZE < ratio < _WRONG_SIZE:
        raise InputError(
            f"the snapshots in {source} are {ratio:.3g} times the size of the flow that the scene makes of "
            "the readings; check the units of both, and that this is the scene of that rig"
        )


def _with_ranges(fields: list[Field], textures: Floats) -> list[Field]:
    values = np.ma.masked_invalid(textures.reshape(*textures.shape[:2], -1))
    lows, highs = values.min((0, 2)).filled(np.inf), values.max((0, 2)).filled(-np.inf)
    return [
        replace(f, low=min(f.low, f.offset + f.scale * low), high=max(f.high, f.offset + f.scale * high))
        for f, low, high in zip(fields, lows.tolist(), highs.tolist(), strict=True)
    ]
