from typing import Annotated

import typer

from vrflow.cli import options


def command(
    config: options.Config,
    output: options.DatasetOutput,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="Only the runs so named, such as 'steady_4.*'. Repeatable."),
    ] = None,
    pressure: Annotated[bool, typer.Option("--pressure", help="Store the pressure too.")] = False,
    jobs: Annotated[int | None, typer.Option(min=1, help="Cores to use.  [default: every core]")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Simulate the flow past a body, and write the runs as a dataset."""
    from vrflow.solvers.simulate import simulate

    names = simulate(
        config,
        output,
        only=only or (),
        pressure=pressure,
        jobs=jobs,
        scheduler=scheduler,
        overwrite=overwrite,
    )
    print(
        f"Wrote {len(names)} run{'s' * (len(names) != 1)} to {output} ({output.stat().st_size / 1e6:,.0f} MB)"
    )
