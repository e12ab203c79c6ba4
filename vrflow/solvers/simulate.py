"""Run a config's sweep and write it as a dataset."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from dataclasses import dataclass
from pathlib import Path

import h5py
import msgspec
import numpy as np
from threadpoolctl import threadpool_limits

from vrflow.config import find_config
from vrflow.errors import SolverError
from vrflow.fields import AXES, Floats
from vrflow.files import atomic_output, check_output, check_space
from vrflow.progress import progress
from vrflow.solvers.plan import RunPlan, load_simulation, plan_runs
from vrflow.solvers.settings import FlowSettings
from vrflow.solvers.threads import core_count
from vrflow.solvers.tunnel import UNITS, Tunnel
from vrflow.solvers.workers import cluster_workers, local_workers


@dataclass(frozen=True)
class _Slot:
    """Where each field of a run starts in the dataset's file.

    HDF5 allows one writer, so the arrays are laid out first and the workers fill in their bytes.
    """

    path: Path
    offsets: list[int]

    def fill(self, snapshots: Iterator[Floats]) -> None:
        with self.path.open("r+b") as file:
            for row, snapshot in enumerate(snapshots):
                for offset, field in zip(self.offsets, snapshot, strict=True):
                    file.seek(offset + row * field.nbytes)
                    file.write(field.data)


def simulate(
    config: str | Path,
    output: str | Path,
    *,
    only: Sequence[str] = (),
    pressure: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> list[str]:
    """Write the runs of `config`, a file or a shipped config's name, and return their names.

    `only` holds shell-style patterns of run names. The runs are spread over `jobs` processes (default:
    every core), so a script must call this under `if __name__ == "__main__"`; or over the Dask cluster
    at `scheduler`. If some runs fail, the others are written and a `SolverError` names the failed ones.
    """
    path, output = find_config(config), Path(output)
    settings = load_simulation(path)
    flow, plans = settings.flow, plan_runs(settings, (only,) if isinstance(only, str) else tuple(only))
    fields = flow.velocity + ["p"] * (pressure or settings.runs.pressure)
    check_output(output, overwrite, [path])
    size = 4 * sum(len(plan.t) for plan in plans) * len(fields) * math.prod(flow.cells)
    check_space(output, size, "take fewer runs with --only")
    with atomic_output(output, overwrite) as partial:
        with h5py.File(partial, "w") as file:
            file.attrs["config"] = path.read_text(encoding="utf-8-sig")
            file.attrs["tunnel"] = msgspec.json.encode(flow).decode()
            grid = flow.grid()
            file.update(zip(AXES, grid.axes, strict=False), mask=grid.mask)
            runs = file.create_group("runs", track_order=True)
            slots = {plan: _Slot(partial, _lay_out(runs, plan, fields, grid.shape)) for plan in plans}
        winds, failures = _sweep(flow, slots, "p" in fields, jobs, scheduler)
        if not winds:
            raise SolverError(f"every run failed, and nothing was written: {_describe(failures)}")
        with h5py.File(partial, "r+") as file:
            turning = any(plan.angles.any() for plan in plans)
            for name, wind in winds.items():
                file[f"runs/{name}/inputs/inflow"] = wind[:, 0]
                if turning:
                    file[f"runs/{name}/inputs/angle_degrees"] = wind[:, 1]
            for name in failures:
                del file["runs"][name]
    if failures:
        raise SolverError(f"{output} holds {len(winds)} of {len(plans)} runs: {_describe(failures)}")
    return [plan.name for plan in plans]


def _lay_out(runs: h5py.Group, plan: RunPlan, fields: list[str], shape: tuple[int, ...]) -> list[int]:
    group = runs.create_group(plan.name)
    group.attrs["split"], group["t"] = plan.split, plan.t
    for name in fields:
        at_once = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        at_once.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
        array = group.create_dataset(name, (len(plan.t), *shape), np.float32, dcpl=at_once, fill_time="never")
        array.attrs["units"] = UNITS[name]
    return [group[name].id.get_offset() for name in fields]


def _sweep(
    flow: FlowSettings, slots: dict[RunPlan, _Slot], pressure: bool, jobs: int | None, scheduler: str | None
) -> tuple[dict[str, Floats], dict[str, str]]:
    """Fill the slots. Returns the wind of each finished run and the cause of each failure, by name."""
    winds, failures = {}, {}
    # Cores that would have no run of their own help with another's.
    threads = 1 if scheduler else max(1, (jobs or core_count()) // len(slots))
    with (
        cluster_workers(scheduler) if scheduler else local_workers(jobs) as pool,
        progress("Simulating", sum(plan.speeds.sum() for plan in slots)) as advance,
    ):
        # A faster wind takes more steps. Starting those runs first keeps every core busy to the end.
        order = sorted(slots, key=lambda plan: -plan.speeds.sum())
        pending = {
            pool.submit(_run, flow, plan, pressure, threads, None if scheduler else slots[plan]): plan
            for plan in order
        }
        while pending:
            # On Windows, Ctrl-C cannot end a wait.
            for future in wait(pending, 0.1, FIRST_COMPLETED).done:
                plan = pending.pop(future)
                if error := future.exception():
                    failures[plan.name] = str(error) or type(error).__name__
                else:
                    winds[plan.name], snapshots = future.result()
                    slots[plan].fill(iter(snapshots))
                advance(plan.speeds.sum())
    return winds, failures


def _run(
    flow: FlowSettings, plan: RunPlan, pressure: bool, threads: int, slot: _Slot | None
) -> tuple[Floats, list[Floats]]:
    """Returns the wind's (n, 2) speed and angle, and the snapshots unless they went into `slot`."""
    rig, mask = plan.rig, flow.grid().mask
    tunnel = Tunnel(rig.flow if rig else flow, float(plan.speeds[0]), float(plan.angles[0]), threads)
    wind = np.empty((len(plan.t), 2))

    def snapshots() -> Iterator[Floats]:
        for row, t in enumerate(plan.t.tolist()):
            tunnel.set_inflow(float(plan.speeds[row]), float(plan.angles[row]))
            tunnel.advance(t)
            wind[row] = tunnel.inflow, tunnel.angle_degrees
            snapshot = tunnel.snapshot(pressure)
            yield np.ascontiguousarray(rig.seen(snapshot, mask.shape) * mask) if rig else snapshot

    with threadpool_limits(1):
        if slot is None:
            return wind, list(snapshots())
        slot.fill(snapshots())
    return wind, []


def _describe(failures: dict[str, str]) -> str:
    (name, cause), *others = failures.items()
    return f"{name} failed ({cause})" + (f", as did {', '.join(dict(others))}" if others else "")
