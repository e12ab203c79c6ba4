"""From a config to a scene in one go. Torch is loaded last, so that a mistake is named at once."""

import tomllib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import msgspec

from vrflow.config import find_config, read_table, validate
from vrflow.data.dataset import open_dataset
from vrflow.data.layout import check_layout, read_layout
from vrflow.data.scene_file import SceneFile, load_scene, save_scene
from vrflow.errors import InputError
from vrflow.files import check_output
from vrflow.scenes.catalogue import checked_settings
from vrflow.solvers.plan import load_simulation
from vrflow.solvers.settings import FlowSettings
from vrflow.solvers.simulate import simulate


def build(
    config: str | Path,
    output: str | Path,
    *,
    data: str | Path | None = None,
    also: Sequence[str] = (),
    device: str = "auto",
    keep_models: bool = False,
    overwrite: bool = False,
) -> SceneFile:
    """Simulate `config`, train the default model and those in `also`, and write the scene.

    The dataset is kept as `data`, by default beside the scene, and is reused while the config's flow
    and runs stay the same. A de-icing scene gets its droplet model too. With `keep_models`, the scene
    at `output` only takes the config's `[scene]` table in place of its own.
    """
    path, output = find_config(config), Path(output)
    data, table = Path(data) if data else output.with_suffix(".h5"), read_table(path)
    flow = load_simulation(path).flow if "flow" in table else None
    settings = checked_settings(table.get("scene", {}), path)
    if keep_models:
        if also:
            raise InputError("--also trains a model, so it cannot go with --keep-models")
        return _replace_settings(output, settings, flow, path)
    check_output(output, overwrite, [data, path])
    if data.resolve() == output.resolve():
        raise InputError(f"{output} is also where the dataset goes; choose another name, or another --data")
    _check_training(table.get("train", {}), also, flow, path, device, output, overwrite)
    if not data.exists():
        simulate(path, data)
    with open_dataset(data), h5py.File(data) as file:
        stored, tunnel = tomllib.loads(file.attrs.get("config", "")), file.attrs.get("tunnel")
    if stored.get("runs") != table.get("runs") or not _is_flow(tunnel and msgspec.json.decode(tunnel), flow):
        raise InputError(
            f"{data} was not simulated from {path} as it is now; remove it, or name another --data"
        )
    return _train(data, output, path, also, device, overwrite, settings.get("logic") == "deicing")


def _is_flow(tunnel: object, flow: FlowSettings | None) -> bool:
    """Not by the config's text, which is the same after the body's file that it names has changed."""
    return validate(tunnel, FlowSettings, "the stored tunnel") == flow if tunnel else flow is None


def _replace_settings(
    output: Path, settings: dict[str, Any], flow: FlowSettings | None, config: Path
) -> SceneFile:
    if not output.is_file():
        raise InputError(f"{output} does not exist, so it has no models to keep")
    scene = load_scene(output)
    tunnel = scene.settings.get("tunnel")
    if flow and not _is_flow(tunnel, flow):
        raise InputError(f"{output} was trained on another [flow] than {config} has; leave out --keep-models")
    scene = replace(scene, settings=settings | ({"tunnel": tunnel} if tunnel else {}))
    save_scene(scene, output, overwrite=True)
    return scene


def _check_training(
    table: object,
    also: Sequence[str],
    flow: FlowSettings | None,
    config: Path,
    device: str,
    output: Path,
    overwrite: bool,
) -> None:
    """What training would refuse only after the simulation."""
    from vrflow.models.device import choose_device
    from vrflow.models.flronet import GRID_KINDS
    from vrflow.training.prepare.placement import check_count
    from vrflow.training.recipe import Recipe
    from vrflow.training.train import placed_layout_path

    sensors = validate(table, Recipe, f"{config} [train]").sensors
    if sensors is None:
        raise InputError(f"{config}: [train] needs sensors, either a layout file or how many to place")
    if str(sensors).isdecimal():
        check_count(int(sensors))
        check_output(placed_layout_path(output), overwrite)
    elif flow and isinstance(sensors, str):
        check_layout(read_layout(config.parent / sensors), flow.grid(), config.parent / sensors)
    if unknown := set(also) - set(GRID_KINDS):
        raise InputError(f"unknown model {min(unknown)!r}: choose from {', '.join(GRID_KINDS)}")
    choose_device(device)


def _train(
    data: Path, output: Path, config: Path, also: Sequence[str], device: str, overwrite: bool, deicing: bool
) -> SceneFile:
    from vrflow.training import droplet
    from vrflow.training.train import train
    from vrflow.training.trained import save_loadable

    # The droplet model comes first, so that an interruption cannot leave a de-icing scene without it.
    droplets = (
        droplet.add_droplet_model(SceneFile(output.stem, {}, {}), droplet.DropletRecipe())
        if deicing
        else None
    )
    scene = train(data, output, config=config, device=device, overwrite=overwrite)
    if droplets:
        scene = droplet.with_droplet_model_of(droplets, scene)
        save_loadable(scene, output, overwrite=True)
    for model in also:
        scene = train(data, output, model=model, add_to=output, config=config, device=device, overwrite=True)
    return scene
