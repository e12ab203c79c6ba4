from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from vrflow.cli import options
from vrflow.cli.logs import reading
from vrflow.errors import InputError


def command(
    data: Annotated[Path, typer.Argument(help="An HDF5 dataset, from vrflow import or vrflow simulate.")],
    output: options.SceneOutput,
    sensors: Annotated[
        str | None,
        typer.Option(metavar="LAYOUT.csv|COUNT", help="Where the sensors are, or how many to place."),
    ] = None,
    minutes: Annotated[float | None, typer.Option(help="Finish within about this long.")] = None,
    model: Annotated[
        str, typer.Option(metavar="KIND", help="modal, flronet-fno, flronet-unet, flronet-mlp or fno-3d.")
    ] = "modal",
    size: Annotated[
        str | None,
        typer.Option(metavar="compact|paper|FILE", help="Of any model but modal.  [default: compact]"),
    ] = None,
    add_to: Annotated[
        str | None,
        typer.Option(metavar="NAME|FILE", help="Write this scene with the new model beside its others."),
    ] = None,
    config: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE", help="Training settings.  [default: those stored by vrflow simulate]"
        ),
    ] = None,
    log: options.Logs = None,
    time_column: options.TimeColumn = None,
    missing: options.Missing = None,
    exclude: Annotated[
        list[str] | None,
        typer.Option(
            metavar="X0,Y0[,Z0],X1,Y1[,Z1]", help="Place no sensor in this box, in metres. Repeatable."
        ),
    ] = None,
    device: options.Device = "auto",
    overwrite: options.Overwrite = False,
) -> None:
    """Train a scene on a dataset. After an interruption, the same command goes on from where it was."""
    from vrflow.data.describe import verdict
    from vrflow.training.train import placed_layout_path, train

    boxes = [_box(text) for text in exclude or ()]
    with reading(log, time_column, missing):
        scene = train(
            data,
            output,
            sensors=sensors,
            model=model,
            size=size,
            add_to=add_to,
            config=config,
            logs=log or (),
            exclude=boxes,
            minutes=minutes,
            device=device,
            overwrite=overwrite,
        )
    print(f"Wrote {output} ({output.stat().st_size / 1e6:.1f} MB)")
    if sensors and sensors.isdecimal():
        print(f"Wrote the sensors' places to {placed_layout_path(output)}")
    print(verdict(scene.model(model)))
    words: list[str | Path] = ["vrflow", "serve", "--scene", output]
    if "tunnel" not in scene.settings:
        words += ["--source", log[0] if log else data]
    print("To see it:", *(f'"{word}"' if " " in str(word) else word for word in words))


def _box(text: str) -> tuple[float, ...]:
    with suppress(ValueError):
        if len(box := tuple(map(float, text.split(",")))) in (4, 6):
            return box
    raise InputError(f"--exclude takes four numbers such as 0,0,0.1,0.05, or six with z, not {text!r}")
