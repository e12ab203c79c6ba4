"""What a scene or a dataset holds, for people and as plain data."""

from collections import Counter
from pathlib import Path
from typing import Any

import h5py
import msgspec
import numpy as np

from vrflow.data.dataset import Dataset, open_dataset
from vrflow.data.kinds import DATASET_SUFFIXES
from vrflow.data.scene_file import ModelSpec, SceneFile, load_scene
from vrflow.fields import AXES, HARDLY_EXPLAINED, WELL_EXPLAINED, Floats, sensor_of_channel, velocity_of

Facts = dict[str, Any]


def describe(name: str | Path) -> tuple[Facts, str]:
    path = Path(name)
    if path.suffix.lower() in DATASET_SUFFIXES or (path.is_file() and h5py.is_hdf5(path)):
        with open_dataset(path) as dataset:
            return _describe_dataset(dataset)
    return _describe_scene(load_scene(name))


def verdict(spec: ModelSpec) -> str:
    """How good a model was on its validation data."""
    scores = spec.validation
    if "unexplained" not in scores:
        return "No validation errors are stored."
    units, unexplained = f" {scores['units']}".rstrip(), scores["unexplained"]
    rivals = {"the mean field": "mean_field_error", "delay regression": "regression_error"}
    beside = " and ".join(f"{scores[key]:.3g} for {name}" for name, key in rivals.items() if key in scores)
    text = f"On validation data the mean absolute error is {scores['mean_absolute_error']:.3g}{units}"
    text += f", beside {beside}.\n" if beside else ".\n"
    if scores.get("forecasts", True):
        ahead = scores["mean_absolute_error_at_horizon"]
        text += f"Looking {spec.timing.horizon:.3g} s ahead it is {ahead:.3g}{units}.\n"
    else:
        text += (
            "The data cannot support a forecast, so the scene holds its newest estimate. For one, train on "
            "closer snapshots, or with a faster log as --log.\n"
        )
    text += f"The sensors leave {unexplained:.1%} of the flow's fluctuation unexplained"
    if unexplained > HARDLY_EXPLAINED:
        return (
            f"{text}.\nThese sensors cannot explain this flow: expect its mean and its largest structures "
            "only. More sensors, better placed ones or a longer recording may help."
        )
    return text + (
        ": a good scene."
        if unexplained <= WELL_EXPLAINED
        else ": large structures will be right, small ones not."
    )


def _grid(*given: Floats | list[float] | None) -> tuple[Facts, str]:
    """From x, y and z, which a plane lacks."""
    axes = {name: axis for name, axis in zip(AXES, given, strict=True) if axis is not None and len(axis)}
    facts: Facts = {f"n{name}": len(axis) for name, axis in axes.items()}
    facts |= {name: [float(axis[0]), float(axis[-1])] for name, axis in axes.items()}
    first, last = (", ".join(f"{axis[end]:g}" for axis in axes.values()) for end in (0, -1))
    counts = " x ".join(str(len(axis)) for axis in axes.values())
    return facts, f"{counts} cells, centred from ({first}) to ({last}) m"


def _with_units(units: dict[str, str]) -> str:
    return ", ".join(f"{name} ({unit})" if unit else name for name, unit in units.items())


def _describe_scene(scene: SceneFile) -> tuple[Facts, str]:
    spec = scene.model()
    grid, grid_text = _grid(spec.x, spec.y, spec.z)
    timing = spec.timing
    facts = {
        "type": "scene",
        "name": scene.name,
        "format": scene.format,
        "grid": grid,
        "fields": spec.fields,
        "velocity": velocity_of(spec.fields),
        "sensors": spec.layout,
        "timing": timing,
        "settings": scene.settings,
        "models": {
            name: {"kind": model.kind, "validation": model.validation, "recipe": model.recipe}
            for name, model in scene.models.items()
        },
    }
    quantities = ", ".join(dict.fromkeys(channel.quantity for channel in spec.layout))
    lines = [
        f"Scene    {scene.name}",
        f"Grid     {grid_text}",
        f"Fields   {_with_units({field.name: field.units for field in spec.fields})}",
        f"Sensors  {sensor_of_channel(spec.layout).max() + 1}, with {len(spec.layout)} channels of "
        f"{quantities} (--json lists them)",
        f"Window   {timing.frames} frames {timing.frame_spacing:g} s apart"
        + (f", and a memory of {timing.history:g} s" if timing.memory else ""),
        f"Knots    {timing.knot_spacing:g} s apart, up to {timing.horizon:g} s ahead",
    ]
    if str(logic := scene.settings.get("logic")).endswith(".py"):
        lines.append(f"Logic    the module {logic!r}, to be given with --logic")
    for name, model in scene.models.items():
        lines.append(f"Model    {name}. {verdict(model)}" if model.layout else f"Model    {name}")
        for adaptation in model.validation.get("adaptations", []):
            lines.append("Adapted  " + str(adaptation["report"]).replace("\n", "\n         "))
    return msgspec.to_builtins(facts), "\n".join(lines)


def _describe_dataset(dataset: Dataset) -> tuple[Facts, str]:
    grid, grid_text = _grid(dataset.grid.x, dataset.grid.y, dataset.grid.z)
    runs = [
        {
            "name": run.name,
            "snapshots": len(run.t),
            "t": run.t[[0, -1]].tolist(),
            "split": run.split,
            "inputs": list(run.inputs),
        }
        for run in dataset.runs
    ]
    fields = [{"name": name, "units": units} for name, units in dataset.units.items()]
    splits = Counter(run.split for run in dataset.runs if run.split)
    steps = np.concatenate([np.diff(run.t) for run in dataset.runs])
    lines = [
        f"Dataset  {dataset.path}",
        f"Grid     {grid_text}; {dataset.grid.mask.mean():.1%} fluid",
        f"Fields   {_with_units(dataset.units)}",
        f"Runs     {len(runs)}" + "".join(f", {count} marked {split}" for split, count in splits.items()),
        f"Time     {len(steps) + len(runs)} snapshots"
        + (f", usually {np.median(steps):g} s apart" if len(steps) else ""),
    ]
    facts = {"type": "dataset", "grid": grid, "fields": fields, "velocity": dataset.velocity, "runs": runs}
    return facts, "\n".join(lines)
