"""A dataset made ready for any model: split, reduced to a basis, and read by sensors."""

import math
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from vrflow.codec.basis import Basis, decode_basis
from vrflow.data.dataset import Dataset
from vrflow.data.layout import check_layout, read_layout
from vrflow.data.scene_file import Timing, check_delays
from vrflow.errors import InputError
from vrflow.fields import Field, Layout, on_axes_of
from vrflow.training.prepare import checks
from vrflow.training.prepare.between import Filler
from vrflow.training.prepare.defaults import choose_timing
from vrflow.training.prepare.modes import LARGEST_RANK, fit_basis
from vrflow.training.prepare.placement import Box, candidate_cells, place_sensors
from vrflow.training.prepare.probes import Log, logged_probe, make_probe, read_logs, usual_step
from vrflow.training.prepare.reduction import Series, reduce_segments, with_ranges
from vrflow.training.prepare.splits import (
    Segment,
    excerpts,
    snapshots_in,
    split_dataset,
    thinned,
    with_lead_in,
)
from vrflow.training.prepare.textures import Textures, survey
from vrflow.training.prepare.windows import Windows
from vrflow.training.recipe import Recipe
from vrflow.training.workspace import Workspace

_PLACEMENT_VALUES, _FEWEST_PLACED_BY = 32 << 20, 160  # the second in snapshots
_BASIS_SHARE, _PROJECTION_SHARE = 0.2, 0.3  # of the time that is left when each starts
_PROJECTION_COST = 128  # bricks and the passes beside them take as long as a product with so many modes
_FEWEST_PROJECTED = 1200
_THINNED_REACH = 100  # snapshots, for a window and a horizon that are yet to be chosen
_TIMED_SNAPSHOTS, _TIMED_VALUES = 64, 1 << 16


@dataclass(frozen=True, eq=False)
class PreparedData:
    dataset: Dataset
    validation_segments: list[Segment]
    fields: list[Field]
    textures: Textures
    basis: Basis
    layout: Layout
    timing: Timing
    training: Windows
    validation: Windows


def prepare_data(
    dataset: Dataset,
    sensors: Path | int,
    recipe: Recipe,
    device: torch.device,
    workspace: Workspace,
    logs: Sequence[Path] = (),
    excluded: Sequence[Box] = (),
    deadline: float = math.inf,
) -> PreparedData:
    """Fewer snapshots are used where all would leave the networks little time before `deadline`."""
    training, validation = split_dataset(dataset)
    layout: Layout = ()
    if isinstance(sensors, Path):
        layout = read_layout(sensors)
        check_layout(layout, dataset.grid, sensors, logged=bool(logs))
        layout = on_axes_of(layout, dataset.grid)
    elif logs:
        raise InputError("--log needs a layout file for --sensors, which says what its columns are")
    checks.check_times(dataset, training, recipe)
    fields, mean, _ = surveyed = survey(dataset, training)
    textures = Textures(fields, dataset.grid.mask, device)
    recorded = read_logs(dataset, layout, logs) if logs else {}
    probe = logged_probe(dataset, recorded) if logs else make_probe(dataset, layout, ()) if layout else None
    for_placement = int(np.clip(_PLACEMENT_VALUES // mean.size, 32, 1000))
    if isinstance(sensors, int):
        cells = candidate_cells(sensors, dataset.grid, fields, thinned(training, for_placement), excluded)
    elif probe:
        checks.check_channels(dataset, training, layout, probe)
    checks.check_change(dataset, training)
    checks.check_validation(dataset, validation, probe)

    reading, product = _seconds_each(training, textures) if deadline < math.inf else (0.0, 0.0)

    def affordable(share: float, modes: float) -> int:
        each = reading + modes * product
        return int(share * (deadline - time.perf_counter()) / each) if each else sys.maxsize

    def basis_blob() -> bytes:
        count = affordable(
            _BASIS_SHARE, 2 * (recipe.rank or LARGEST_RANK)
        )  # a pass takes two products for each snapshot
        return fit_basis(dataset, training, validation, textures, surveyed, recipe, count)

    basis = decode_basis(workspace.kept("basis", basis_blob))
    if isinstance(sensors, int):
        blocks, centre = thinned(training, max(for_placement, _FEWEST_PLACED_BY)), textures(mean[None])
        swings = ((batch - centre).nan_to_num_().cpu().numpy() for batch in textures.batches(blocks))
        layout = place_sensors(sensors, dataset.grid, fields, basis, swings, cells)
    read = probe or make_probe(dataset, layout, logs)
    longest = max((segment.t for segment in training), key=len)
    reach = max(
        _THINNED_REACH * float(np.ptp(longest)) / len(longest),
        (recipe.frames - 1) * (recipe.frame_spacing or 0) + (recipe.horizon or 0),
    )

    def affordable_count() -> bytes:
        share = snapshots_in(training) / snapshots_in(training + validation)
        return b"%d" % max(_FEWEST_PROJECTED, affordable(_PROJECTION_SHARE * share, _PROJECTION_COST))

    def projected(name: str, segments: list[Segment]) -> Series:
        tensors = workspace.kept_tensors(name, lambda: vars(reduce_segments(segments, fields, basis, read)))
        return Series(**tensors).to(device)

    def logs_of(segments: list[Segment]) -> list[Log]:
        return [recorded[segment.run.name] for segment in segments] if logs else []

    # Kept, so that a resumed run picks the same snapshots whatever its speed.
    chosen = excerpts(training, int(workspace.kept("count", affordable_count)), reach)
    learned = projected("training", chosen)
    silent = learned.readings.isnan().all(0)
    if silent.any():  # only excerpts were read
        name = layout[int(silent.int().argmax())].name
        raise InputError(f"{dataset.path} has too few valid values where {name} sits; allow more --minutes")
    count = snapshots_in(validation) * len(learned.t) // snapshots_in(training)
    fill = Filler.for_series(learned, logs_of(chosen)) if logs else None
    learned = fill(learned, logs_of(chosen)) if fill else learned
    timing = choose_timing(learned, recipe, max(map(usual_step, recorded.values()), default=0.0))
    check_delays(layout, timing)
    validation = excerpts(validation, max(count, _FEWEST_PROJECTED // 2), reach)
    validation = [with_lead_in(segment, timing.history + timing.horizon) for segment in validation]
    checked = projected("validation", validation)
    checked = fill(checked, logs_of(validation)) if fill else checked
    windows = (
        Windows(learned, timing, layout, (), logs_of(chosen)),
        Windows(checked, timing, layout, [segment.lead_in for segment in validation], logs_of(validation)),
    )
    return PreparedData(
        dataset, validation, with_ranges(fields, learned), textures, basis, layout, timing, *windows
    )


def _seconds_each(segments: list[Segment], textures: Textures) -> tuple[float, float]:
    """How long this machine takes to read one snapshot, and to multiply it by one mode of many."""
    reading, product, count, started = 0.0, 0.0, 0, time.perf_counter()
    for batch in textures.batches(thinned(segments, _TIMED_SNAPSHOTS)):
        reading += time.perf_counter() - started
        part = batch[:, :_TIMED_VALUES]
        modes = batch.new_ones(part.shape[1], LARGEST_RANK)
        float((part[:2] @ modes).sum())  # the first product loads kernels
        started = time.perf_counter()
        float((part @ modes).sum())
        product += (time.perf_counter() - started) * batch.shape[1] / modes.numel()
        count, started = count + len(batch), time.perf_counter()
    return reading / count, product / count
