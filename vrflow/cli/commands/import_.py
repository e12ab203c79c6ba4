from pathlib import Path
from typing import Annotated

import typer

from vrflow.cli import options
from vrflow.cli.options import option
from vrflow.errors import InputError


def command(
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="Files, folders or cases.")],
    output: options.DatasetOutput,
    dt: Annotated[float | None, option("The time between snapshots.", "SECONDS")] = None,
    length_unit: Annotated[str | None, option("The unit of positions: m, mm, px, ...", "UNIT")] = None,
    velocity_unit: Annotated[str | None, option("The unit of velocity: m/s, px/frame, ...", "UNIT")] = None,
    time_unit: Annotated[str | None, option("The unit of the file's times: s, ms, ...", "UNIT")] = None,
    unit: Annotated[
        list[str] | None, option("The unit of a scalar, such as p=kPa. Repeatable.", "FIELD=UNIT")
    ] = None,
    pixel_size: Annotated[float | None, option("The size of a pixel in the flow.", "METRES")] = None,
    pulse_delay: Annotated[
        float | None, option("The time between a PIV pair's exposures.", "SECONDS")
    ] = None,
    axes: Annotated[str | None, option("The arrays' axes, such as tyx, yxt, tzyx or tcyx.", "ORDER")] = None,
    shape: Annotated[str | None, option("What a flattened snapshot is reshaped to.", "N,N")] = None,
    spacing: Annotated[
        str | None, option("The cell size of bare arrays, or the one to resample to.", "DX[,DY[,DZ]]")
    ] = None,
    origin: Annotated[str | None, option("The first cell's centre, for bare arrays.", "X,Y[,Z]")] = None,
    region: Annotated[str | None, option("The part to take.", "X0,X1,Y0,Y1[,Z0,Z1]")] = None,
    plane: Annotated[str | None, option("Take one plane of a volume: across x, y or z.", "z=VALUE")] = None,
    variable: Annotated[
        list[str] | None, option("What an array or column is, such as u=Ux. Repeatable.", "ROLE=NAME")
    ] = None,
    fields: Annotated[str | None, option("The fields to import.", "NAME,...")] = None,
    columns: Annotated[str | None, option("The columns of a text file, such as x,y,u,v.", "NAME,...")] = None,
    missing: options.Missing = None,
    zero_is_missing: Annotated[
        bool | None,
        typer.Option(help="Whether a vector of exactly zero is invalid.  [default: in text with no flags]"),
    ] = None,
    flip_y: Annotated[bool, typer.Option("--flip-y", help="Negate y and v, where y points down.")] = False,
    join: Annotated[bool, typer.Option("--join", help="Make one run of all the files.")] = False,
    gaps: Annotated[str | None, option("What a jump in the files' numbers means.", "keep|close")] = None,
    picture: Annotated[bool, typer.Option(help="Draw a PNG beside the dataset.")] = True,
    overwrite: options.Overwrite = False,
) -> None:
    """Turn CFD or PIV snapshots of a plane or a volume into a dataset.

    Reads NumPy, HDF5, NetCDF, MATLAB, VTK, OpenFOAM, EnSight, XDMF, CGNS, Nek5000, Fluent, Tecplot, DaVis,
    CFDBench and tables of points. Start with no options: whatever the files do not say is asked for.
    """
    from vrflow.data.importers import import_files

    lists = {"shape": shape, "spacing": spacing, "origin": origin, "region": region}
    lists |= {"fields": fields, "columns": columns}
    drawn = output.with_suffix(".png") if picture and output.name else None
    report = import_files(
        files,
        output,
        overwrite=overwrite,
        picture=drawn,
        dt=dt,
        length_unit=length_unit,
        velocity_unit=velocity_unit,
        time_unit=time_unit,
        pixel_size=pixel_size,
        pulse_delay=pulse_delay,
        axes=axes,
        plane=plane,
        variables=_pairs("--variable", variable, "u=NAME"),
        units=_pairs("--unit", unit, "p=kPa"),
        missing=missing or (),
        zero_is_missing=zero_is_missing,
        flip_y=flip_y,
        join=join,
        gaps=gaps,
        **{name: [item.strip() for item in text.split(",")] for name, text in lists.items() if text},
    )
    print(f"{report} and {drawn}" if drawn else report)


def _pairs(flag: str, given: list[str] | None, example: str) -> dict[str, str]:
    if bad := [pair for pair in given or () if "=" not in pair.strip("=")]:
        raise InputError(f"{flag} {bad[0]} must look like {example}")
    return dict(pair.split("=", 1) for pair in given or ())
