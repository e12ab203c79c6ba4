"""A simulation config, and the runs that it asks for."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from vrflow.config import Settings, read_table, validate
from vrflow.data.dataset import SPLITS
from vrflow.errors import InputError
from vrflow.fields import Floats
from vrflow.solvers.bodies import Positive
from vrflow.solvers.bodies.mesh_file import with_mesh_read
from vrflow.solvers.bodies.outline_file import read_outline
from vrflow.solvers.inflow import Wanderer
from vrflow.solvers.rigs import Rig, Tolerances, draw_rig
from vrflow.solvers.settings import MAX_ANGLE_DEGREES, FlowSettings, MaxAngle
from vrflow.solvers.tunnel import step_rate

Count = Annotated[int, msgspec.Meta(ge=0, le=10_000)]
_MAX_SNAPSHOTS = 1_000_000
Snapshots = Annotated[int, msgspec.Meta(ge=1, le=_MAX_SNAPSHOTS)]
Winds = tuple[float | tuple[float, float], ...]  # msgspec crashes on such a union if its floats have limits
_MAX_STEPS = 1e8
_CROSSINGS_TO_SETTLE = 2


class SteadyRuns(Settings, frozen=True):
    """The winds of each split: speeds, or pairs of a speed and an angle in degrees."""

    train: Winds = ()
    validation: Winds = ()
    test: Winds = ()

    def __post_init__(self) -> None:
        for speed, angle, _ in self.winds():
            if not (0 < speed <= 1e12 and abs(angle) <= MAX_ANGLE_DEGREES):
                raise ValueError(
                    f"a wind has the speed {speed:g} and the angle {angle:g}, but needs a speed above 0 "
                    f"and an angle within ±{MAX_ANGLE_DEGREES:g} degrees"
                )
        for (speed, angle, _), following in itertools.pairwise(self.winds()):
            if (speed, angle) == following[:2]:
                raise ValueError(f"the speed {speed}{f' at {angle:g} degrees' * bool(angle)} is listed twice")

    def winds(self) -> list[tuple[float, float, str]]:
        """Speed, angle and split, in order."""
        return sorted(
            (wind[0], wind[1], split) if isinstance(wind, tuple) else (wind, 0.0, split)
            for split in SPLITS
            for wind in getattr(self, split)
        )


class ChangingRuns(Settings, frozen=True):
    """How many runs of each split follow a wandering control, and how it wanders."""

    low: Positive
    high: Positive
    pace: Positive  # s, the typical length of a move or a hold
    mostly_above: Positive | None = None
    max_angle_degrees: MaxAngle = 0.0
    train: Count = 0
    validation: Count = 0
    test: Count = 0
    seed: Annotated[int, msgspec.Meta(ge=0)] = 0

    def __post_init__(self) -> None:
        if not self.low <= (self.mostly_above or self.low) <= self.high:
            raise ValueError("low, mostly_above and high must be in ascending order")


class VariedRuns(ChangingRuns, frozen=True):
    """Changing runs that each have a rig of their own. Many short ones teach more than a few long ones."""

    snapshots: Snapshots | None = None
    by: Tolerances = Tolerances()


class Runs(Settings, frozen=True):
    snapshots: Snapshots
    interval: Positive  # s
    pressure: bool = False
    settling: Annotated[float, msgspec.Meta(ge=0, le=100)] = (
        0.0  # crossings of the channel before a run begins
    )
    steady: SteadyRuns = SteadyRuns()
    changing: ChangingRuns | None = None
    varied: VariedRuns | None = None


class SimulationConfig(Settings, frozen=True):
    flow: FlowSettings
    runs: Runs
    train: dict[str, Any] = msgspec.field(default_factory=dict)
    scene: dict[str, Any] = msgspec.field(default_factory=dict)

    def __post_init__(self) -> None:
        runs, steady = self.runs, self.runs.steady.winds()
        wandering = {name: each for name in ("changing", "varied") if (each := getattr(runs, name))}
        for name, each in wandering.items():
            if each.max_angle_degrees and self.flow.sides != "free-stream":
                raise ValueError(f'runs.{name}.max_angle_degrees needs flow.sides = "free-stream"')
            if each.pace > _MAX_SNAPSHOTS * runs.interval:
                raise ValueError(f"runs.{name}.pace is past the limit of {_MAX_SNAPSHOTS:,} intervals")
        if any(angle for _, angle, _ in steady) and self.flow.sides != "free-stream":
            raise ValueError('an angle in runs.steady needs flow.sides = "free-stream"')
        fastest = max([0, *(each.high for each in wandering.values()), *(speed for speed, _, _ in steady)])
        steps = runs.snapshots * runs.interval * step_rate(self.flow, fastest / self.flow.spacing[0])
        if steps > _MAX_STEPS:
            raise ValueError(
                f"a run at {fastest:g} m/s would take over {steps:.0e} steps, past the limit of "
                f"{_MAX_STEPS:.0e}; check that size, viscosity and interval are in SI units"
            )


@dataclass(frozen=True, eq=False)
class RunPlan:
    """`speeds[n]` and `angles[n]` are the wind's targets on the way to the snapshot at `t[n]`."""

    name: str
    split: str
    t: Floats
    speeds: Floats
    angles: Floats
    rig: Rig | None = None  # if not the config's own


def load_simulation(path: Path) -> SimulationConfig:
    """Read a config, and the body's file that it may name, relative to its own folder."""
    table = read_table(path)
    match table:
        case {"flow": {"body": {"shape": "outline", "file": str(name)} as body}} if "points" not in body:
            body["points"] = read_outline(path.parent / name).tolist()
            del body["file"]
        case {"flow": {"body": {"shape": "mesh"} as body} as flow}:
            flow["body"] = with_mesh_read(body, path.parent)
    return validate(table, SimulationConfig, path)


def plan_runs(config: SimulationConfig, only: tuple[str, ...] = ()) -> list[RunPlan]:
    """Every run, or those whose names match one of the shell-style patterns in `only`."""
    runs = config.runs
    t = runs.interval * np.arange(1, runs.snapshots + 1)
    plans = []
    for speed, angle, split in runs.steady.winds():
        name = f"steady_{speed}_{angle:+g}" if angle else f"steady_{speed}"
        plans.append(
            RunPlan(name, split, t, np.broadcast_to(speed, t.shape), np.broadcast_to(angle, t.shape))
        )
    if runs.changing:
        plans += [plan for plan, _ in _changing_runs(runs.changing, "gust_{:02}", t, runs.interval)]
    plans = [_settled(plan, config, runs.settling) for plan in plans]
    if runs.varied:
        plans += _varied_runs(runs.varied, config)
    if not plans:
        raise InputError("the config asks for no run: fill in [runs.steady] or [runs.changing]")
    for pattern in only:
        if not any(fnmatchcase(plan.name, pattern) for plan in plans):
            raise InputError(f"no run matches {pattern!r}: they go from {plans[0].name} to {plans[-1].name}")
    return [plan for plan in plans if any(fnmatchcase(plan.name, pattern) for pattern in only or ["*"])]


def _changing_runs(
    changing: ChangingRuns, name: str, t: Floats, interval: float
) -> Iterator[tuple[RunPlan, np.random.Generator]]:
    speed = Wanderer(changing.low, changing.high, changing.pace, changing.mostly_above)
    angle = Wanderer(-changing.max_angle_degrees, changing.max_angle_degrees, changing.pace)
    numbers = itertools.count()
    for kind, split in enumerate(SPLITS):
        count = getattr(changing, split)
        for index in range(count):
            # Seeded by split, so that more training runs leave the held-out ones as they are.
            rng = np.random.default_rng([changing.seed, kind, index])
            speeds = speed.targets(speed.level((index + rng.random()) / count), len(t), interval, rng)
            angles = angle.targets(angle.level(rng.random()), len(t), interval, rng)
            yield RunPlan(name.format(next(numbers)), split, t, speeds, angles), rng


def _varied_runs(varied: VariedRuns, config: SimulationConfig) -> Iterator[RunPlan]:
    flow, interval = config.flow, config.runs.interval
    t = interval * np.arange(1, (varied.snapshots or config.runs.snapshots) + 1)
    for plan, rng in _changing_runs(varied, "rig_{:03}", t, interval):
        try:
            rig = draw_rig(flow, varied.by, rng)
        except ValueError as error:
            raise InputError(f"in {plan.name}, {error}; make runs.varied.by smaller") from None
        yield _settled(replace(plan, rig=rig), config, max(config.runs.settling, _CROSSINGS_TO_SETTLE))


def _settled(plan: RunPlan, config: SimulationConfig, crossings: float) -> RunPlan:
    """It begins once its first wind has crossed the channel so many times."""
    interval, crossing = config.runs.interval, config.flow.size[0] / plan.speeds[0]
    return replace(plan, t=interval * round(crossings * crossing / interval) + plan.t)
