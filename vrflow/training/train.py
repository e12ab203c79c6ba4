"""From a dataset to a scene file."""

import json
import math
import time
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import h5py
from msgspec.structs import replace

from vrflow import __version__
from vrflow.codec.basis import decode_basis
from vrflow.config import find_config, read_table, validate
from vrflow.data.dataset import open_dataset
from vrflow.data.layout import write_layout
from vrflow.data.logs.options import current_options
from vrflow.data.scene_file import ModelSpec, SceneFile, find_scene, load_scene
from vrflow.errors import InputError
from vrflow.fields import AXES
from vrflow.files import atomic_output, check_output
from vrflow.models.device import choose_device
from vrflow.models.flow_model import MODAL, FlowModel, load_flow_model
from vrflow.models.flronet import GRID_KINDS
from vrflow.solvers.bodies.mesh_file import with_body_read
from vrflow.training.grid.pool import fill_pools
from vrflow.training.grid.stages import ForecasterStart, read_sizes, train_grid
from vrflow.training.modal.stages import train_modal
from vrflow.training.prepare.placement import Box, check_count
from vrflow.training.prepare.prepared import PreparedData, prepare_data
from vrflow.training.prepare.probes import Logs, paths_of
from vrflow.training.prepare.regrid import as_model_sees, on_even_grid
from vrflow.training.recipe import Recipe
from vrflow.training.trained import save_loadable, with_model
from vrflow.training.workspace import Workspace

_READING_SHARE = 0.15  # of the time left, for filling a grid model's pool


def train(
    data: str | Path,
    output: str | Path,
    *,
    sensors: str | Path | int | None = None,
    model: str = MODAL,
    size: str | Path | None = None,
    add_to: str | Path | None = None,
    config: str | Path | None = None,
    logs: Logs = (),
    exclude: Sequence[Box] = (),
    minutes: float | None = None,
    device: str = "auto",
    overwrite: bool = False,
) -> SceneFile:
    """Train a scene on the dataset `data`, write it to `output` and return it.

    `sensors` is a layout file, or how many to place outside the `exclude` boxes; a placed layout is
    written beside the scene. `logs`, one per run, hold readings to learn from in place of sampling the
    fields. `config` defaults to the one that the dataset was simulated from. An interrupted run goes on
    when called again. A grid model takes a `size`, and can join the models of the scene `add_to`.
    """
    started = time.perf_counter()
    data, output, log_paths = Path(data), Path(output), paths_of(logs)
    inputs = [data, config, *log_paths, None if isinstance(sensors, int) else sensors]
    check_output(output, overwrite, inputs)
    if minutes is not None and not minutes > 0:
        raise InputError(f"--minutes must be above zero, not {minutes}")
    if model not in (MODAL, *GRID_KINDS):
        raise InputError(f"unknown model {model!r}: choose one of {', '.join((MODAL, *GRID_KINDS))}")
    if model == MODAL and (size or add_to):
        raise InputError(f"--size and --add-to need --model with one of {', '.join(GRID_KINDS)}")
    if add_to and (sensors is not None or exclude):
        raise InputError("with --add-to the model shares that scene's sensors, so it takes no others")
    sizes = None if model == MODAL else read_sizes(size or "compact", model)
    scene = load_scene(add_to) if add_to else None
    chosen, device_note = choose_device(device)
    deadline = started + 60 * (minutes or math.inf)
    with open_dataset(data) as opened:
        if model != MODAL and opened.grid.z is not None:
            raise InputError(
                f"{data} is 3-D, and {model} draws only planes; leave out --model to train on it"
            )
        recipe, settings, folder = _read_config(data, config)
        source = find_scene(add_to) if add_to else _sensor_source(sensors, recipe, folder)
        if not add_to and isinstance(source, Path):
            check_output(output, overwrite, [source])  # a layout that the config names
        if isinstance(source, int):
            check_count(source)
            check_output(placed_layout_path(output), overwrite, inputs)
        elif exclude:
            raise InputError("--exclude steers the placing of sensors, so --sensors must be a count")
        files = [path for path in (data, source, *log_paths) if isinstance(path, Path) and path.exists()]
        choices = (__version__, model, recipe, source, exclude, sizes, minutes, current_options())
        workspace = Workspace(output, files, choices)
        if scene:
            spec, dataset = scene.model(), as_model_sees(opened, scene.model())
            basis = decode_basis(scene.parts[spec.basis])
        else:
            dataset = on_even_grid(opened)
            prepared = prepare_data(dataset, source, recipe, chosen, workspace, log_paths, exclude, deadline)
            spec, basis = _outline(prepared), prepared.basis
            scene = SceneFile(output.stem, {}, {spec.basis: basis.blob}, settings)
        spec = replace(spec, kind=model)
        if sizes is None:
            trained, timing = train_modal(prepared, recipe, deadline, workspace)
            spec, snapshots = replace(spec, timing=timing), int(prepared.training.series.measured.sum())
        else:
            spec = replace(spec, timing=replace(spec.timing, memory=0))  # they draw each frame apart
            seconds = _READING_SHARE * (deadline - time.perf_counter())
            pools = fill_pools(dataset, spec, basis, chosen, log_paths, seconds)
            start_from, checkpoint = forecaster_in(scene), workspace.path("fields")
            trained = train_grid(spec, pools, sizes, recipe, deadline, start_from, checkpoint)
            snapshots = len(pools.training)
    history = {
        "vrflow": __version__,
        "dataset": data.name,
        "snapshots": snapshots,
        "device": device_note,
        "seconds": round(time.perf_counter() - started),
        "resumed": workspace.resumed,
    }
    scene = with_model(scene, spec, trained, history)
    with atomic_output(output, overwrite) as partial:
        save_loadable(scene, partial)
        if isinstance(source, int):
            write_layout(spec.layout, placed_layout_path(partial))
    workspace.finish()
    return scene


def _outline(prepared: PreparedData) -> ModelSpec:
    """All that a scene's models share."""
    axes = dict(zip(AXES, (axis.tolist() for axis in prepared.dataset.grid.axes), strict=False))
    shared: dict[str, Any] = {"fields": prepared.fields, "layout": prepared.layout, "timing": prepared.timing}
    return ModelSpec(kind="", basis="basis", weights="", network={}, **axes, **shared)


def forecaster_in(scene: SceneFile) -> ForecasterStart | None:
    """The forecaster of the scene's default model, if that is modal and has not been adapted."""
    if not scene.models or (spec := scene.model()).kind != MODAL:
        return None
    model = load_flow_model(spec, scene.parts[spec.weights])
    return (spec.network["sizes"]["forecaster"], model.forecaster) if isinstance(model, FlowModel) else None


def placed_layout_path(output: Path) -> Path:
    return output.with_name(f"{output.stem}_sensors.csv")


def _read_config(data: Path, config: str | Path | None) -> tuple[Recipe, dict[str, Any], Path | None]:
    """The recipe, the scene's settings, and the folder that the recipe's file names start from."""
    with h5py.File(data) as file:
        tunnel, stored = file.attrs.get("tunnel"), file.attrs.get("config", "")
    path = find_config(config) if config else None
    table = read_table(path) if path else tomllib.loads(stored)
    if unknown := table.keys() - {"flow", "runs", "train", "scene"}:
        raise InputError(f"{path}: unknown key {min(unknown)!r}; training settings go under [train]")
    settings = validate(table.get("scene", {}), dict[str, Any], f"{path or data} [scene]")
    settings = with_body_read(settings, (path or data).parent)
    recipe = validate(table.get("train", {}), Recipe, f"{path or data} [train]")
    return (
        recipe,
        settings | ({"tunnel": json.loads(tunnel)} if tunnel else {}),
        path.parent if path else None,
    )


def _sensor_source(given: str | Path | int | None, recipe: Recipe, folder: Path | None) -> Path | int:
    wanted = recipe.sensors if given is None else given
    if wanted is None:
        raise InputError(
            "say where the sensors are with --sensors LAYOUT.csv, or how many to place with --sensors 16"
        )
    if isinstance(wanted, int) or str(wanted).lstrip("-").isdecimal():
        return int(str(wanted))
    if given is not None:
        return Path(str(given))
    return folder / wanted if folder else find_config(wanted)
