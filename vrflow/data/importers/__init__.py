"""Other programs' snapshots to a vrflow dataset. See docs/import.md."""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from vrflow.config import validate
from vrflow.data.dataset import write_dataset
from vrflow.data.importers.across import Across, StartsLate
from vrflow.data.importers.builder import DatasetBuilder, timed
from vrflow.data.importers.finding.inputs import find_inputs
from vrflow.data.importers.parts import ImportOptions, Job, blaming
from vrflow.data.importers.report import ImportReport
from vrflow.errors import InputError
from vrflow.files import check_output, scratch_folder
from vrflow.progress import progress

__all__ = ["ImportReport", "import_files"]

StrPath = str | os.PathLike[str]


def import_files(
    files: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    overwrite: bool = False,
    picture: StrPath | None = None,
    **options: Any,
) -> ImportReport:
    """Write `files` (paths, folders or patterns) as one dataset, in SI units, and report what was read.

    The options are those of `vrflow import`, with underscores: `dt=0.001, length_unit="mm"`.
    `picture` names a PNG to draw.
    """
    given = [Path(files)] if isinstance(files, str | os.PathLike) else [Path(file) for file in files]
    plain = msgspec.to_builtins(options, enc_hook=lambda value: np.asarray(value).tolist())
    settings = validate(plain, ImportOptions, "import")
    output = Path(output)
    outputs = [output] if picture is None else [output, Path(picture)]
    if picture is not None and Path(picture).resolve() == output.resolve():
        raise InputError(f"{output} is the picture's name; give the dataset one that ends in .h5")
    for path in outputs:
        check_output(path, overwrite)
    try:
        report = _write(given, outputs, settings, overwrite, moves_across=False)
    except StartsLate:
        report = _write(given, outputs, settings, overwrite, moves_across=True)
    if picture is not None:
        report.save_picture(Path(picture), overwrite)
    return report


def _write(
    given: list[Path], outputs: list[Path], settings: ImportOptions, overwrite: bool, moves_across: bool
) -> ImportReport:
    """The first of `outputs` is the dataset."""
    output = outputs[0]
    # Whatever overflows counts as missing, or is refused by name.
    with ExitStack() as stack, np.errstate(all="ignore"):
        job = Job(settings, stack.enter_context(scratch_folder(output.parent)))
        inputs = find_inputs(given, job, [path for path in outputs if path.exists()])
        advance = stack.enter_context(progress("Importing", len(inputs)))
        builder, across = None, Across(job, moves_across)
        for item in inputs:
            with blaming(item.path):
                for part in (across(timed(part, item)) for part in item.read(job)):
                    if builder is None:
                        builder = DatasetBuilder(part, job)
                        writer = stack.enter_context(
                            write_dataset(output, builder.grid, builder.units, overwrite)
                        )
                    builder.add(part, item, writer, advance)
            if item is inputs[0] and len({each.path.suffix for each in inputs}) == 1:
                job.refuse_idle_options(finished=False)
        assert builder is not None
        builder.finish(writer)
        job.refuse_idle_options(finished=True)
    runs = list(builder.runs)
    missing = np.max(list(builder.missing.values()), axis=0) / sum(run.snapshots for run in runs)
    return ImportReport(
        output,
        [item.path for item in inputs],
        list(builder.formats),
        builder.grid,
        builder.units,
        builder.ranges,
        runs,
        missing,
        list(job.notes),
    )
