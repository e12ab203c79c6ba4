"""Training a grid model: its fields, then its error estimate and forecaster on its own estimates."""

import math
import time
from pathlib import Path
from typing import Any

import msgspec
import torch
from torch import Tensor

from vrflow.assets import CONFIGS
from vrflow.config import read_table, validate
from vrflow.data.scene_file import ModelSpec
from vrflow.errors import InputError
from vrflow.models.branches import Sizes
from vrflow.models.flronet import FNO_3D, MLP
from vrflow.models.grid_model import GridModel
from vrflow.models.modal import KnotForecaster
from vrflow.models.weights import load_weights, pack_weights
from vrflow.training.calibration import FEWEST_TRUTHS, Validator, fit_expected_readings
from vrflow.training.fit import Outcome, Schedule, fit
from vrflow.training.forecaster import fit_forecaster, scale_forecaster
from vrflow.training.grid.pool import Batch, Pool, Pools
from vrflow.training.prepare.defaults import size_networks
from vrflow.training.prepare.windows import Windows, channel_spread
from vrflow.training.recipe import Count, Positive, Recipe
from vrflow.training.trained import Trained

_LARGEST_CHECKPOINT = 20e6  # parameters; past this, saving them would take longer than training does
_FEWEST_ESTIMATES, _MOST_ESTIMATES = 16, 40_000
_WINDOWS_PER_TRUTH = 19  # that validating a model runs it on

ForecasterStart = tuple[dict[str, Any], KnotForecaster]  # with its sizes


class GridSizes(Sizes, frozen=True):
    """One model's table in a sizes file."""

    steps: Count | None = None
    batch: Count | None = None
    learning_rate: Positive = 6e-3


def read_sizes(name: str | Path, kind: str) -> GridSizes:
    path = Path(name) if Path(name).is_file() else CONFIGS / "sizes" / f"{name}.toml"
    if not path.is_file():
        raise InputError(f"no sizes {name}: it is neither a file, nor compact or paper")
    tables = read_table(path)
    if kind not in tables:
        raise InputError(f"{path} has no table [{kind}]")
    sizes = validate(tables[kind], GridSizes, f"{path} [{kind}]")
    if (kind == FNO_3D) != (sizes.time_modes > 0):
        raise InputError(f"{path} [{kind}]: time_modes must be given for {FNO_3D}, and for no other model")
    return sizes


def train_grid(
    spec: ModelSpec,
    pools: Pools,
    sizes: GridSizes,
    recipe: Recipe,
    deadline: float,
    start_from: ForecasterStart | None = None,
    checkpoint: Path | None = None,
) -> Trained:
    """`start_from` is a forecaster on the same basis to start from."""
    training, validation, device = pools.training, pools.validation, pools.training.device
    on_gpu = device.type == "cuda"
    recipe = size_networks(recipe, min(len(training), 4096))
    assert recipe.forecaster_steps and recipe.batch
    field = msgspec.to_builtins({key: getattr(sizes, key) for key in Sizes.__struct_fields__})
    # A grid holds no shorter wave than two cells, nor a window more modes than frames.
    field["modes"] = [min(sizes.modes[0], len(spec.y) // 2), min(sizes.modes[1], len(spec.x) // 2)]
    field["time_modes"] = min(sizes.time_modes, spec.timing.frames)
    arguments: dict[str, Any] = {
        "modes": pools.basis.shape[0],
        "field": field,
        "forecaster": start_from[0] if start_from else msgspec.to_builtins(recipe.forecaster),
        "movable": spec.kind != MLP and not pools.logged,
    }
    torch.manual_seed(recipe.seed)
    with device:
        model = GridModel(spec, **arguments).to(device)
    _scale(model, pools)

    with torch.no_grad():
        window = training.clean(training.draw_rows(1))
        model.frames(window, model.sensors)  # the first pass loads kernels
        started = time.perf_counter()
        model.frames(window, model.sensors).cpu()
    # The least that the later stages need is set aside first, with room to spare.
    least = 2 * (FEWEST_TRUTHS * _WINDOWS_PER_TRUTH + _FEWEST_ESTIMATES)
    deadline -= least * (time.perf_counter() - started)

    def share(of_time_left: float) -> float:
        return max(0.1, of_time_left * (deadline - time.perf_counter()))

    parameters = sum(weight.numel() for weight in model.field.parameters() if weight.requires_grad)
    steps = sizes.steps or (20_000 if on_gpu or deadline < math.inf else 1500)
    # Beside a batch of a few windows, rotating a matrix as wide as the grid would take all the time.
    schedule = Schedule(
        steps, share(0.75), sizes.learning_rate, recipe.weight_decay, exact_share=0, largest_rotated=512
    )
    batch = sizes.batch or (8 if on_gpu else 2)
    first = _fit_fields(
        model, pools, batch, schedule, checkpoint if parameters < _LARGEST_CHECKPOINT else None
    )

    with torch.no_grad():
        fit_expected_readings(model, training.series)
        most = min(_MOST_ESTIMATES, 2 * steps * batch)
        learned = _Estimates(model, training, most, share(0.25))
        checked = _Estimates(model, validation, most // 8, share(0.05))
        learned.fit_errors(model)
    if start_from:
        model.forecaster.load_state_dict(start_from[1].state_dict())
    else:
        scale_forecaster(model.forecaster, training.series)
    rate = recipe.learning_rate / (3 if start_from else 1)
    second = fit_forecaster(
        model.forecaster,
        lambda known: _history(model, known),
        learned,
        checked,
        recipe.batch,
        Schedule(recipe.forecaster_steps, share(0.5), rate, recipe.weight_decay, exact_share=0),
        recipe.kan_penalty,
    )
    weights = pack_weights(model)
    load_weights(model, weights)  # what follows measures the weights as they will be stored
    model.to(device)
    truths = min(share(0.7) / learned.seconds_each, len(learned)) / _WINDOWS_PER_TRUTH
    validator = Validator(
        validation.segments, validation, pools.textures, pools.basis, spec.timing, int(truths)
    )
    done = {"steps": first.steps, "forecaster_steps": second.steps, "windows": first.steps * batch}
    return Trained(
        weights,
        {"sizes": arguments, "calibration": msgspec.to_builtins(validator.calibrate(model, training.series))},
        validator.scores(model),
        msgspec.to_builtins(sizes) | {"done": done, "parameters": parameters, "field_seconds": first.seconds},
    )


@torch.no_grad()
def _scale(model: GridModel, pools: Pools) -> None:
    """Set the fixed scalings of the inputs, and the mean flow, from the training data."""
    model.attach(pools.basis)
    field, pool = model.field, pools.training
    rows = torch.linspace(0, len(pool) - 1, min(len(pool), 1024)).long().to(pool.device)
    arranged = torch.cat([model.sensors.arrange(part) for part in pool.series.readings[rows, None].split(32)])
    size = (arranged.abs() * field.moving).nansum() / (~arranged.isnan() * field.moving).sum()
    field.typical.copy_(field.moving * arranged.abs().nanmean((0, 1, 2)))
    speed = field.speed(arranged)
    relative = (arranged / speed**field.moving).flatten(0, 2)
    field.centre.copy_(relative.nanmean(0))
    spread = torch.maximum(channel_spread(relative), 0.1 * field.moving * size.nan_to_num())
    field.spread.copy_(torch.where(spread > 0, spread, 1))
    # Weighted by the speed, so that nearly still air does not set the shape of the mean flow.
    snapshots, speed = pool.snapshots[rows[::2]].float(), speed[::2]
    mean = snapshots.nanmean(0) / speed.mean()
    swing = snapshots.sub_(mean * speed).square_().nanmean(0).sqrt()
    field.scenery.copy_(torch.cat([mean, swing / (swing.nanmean() + 1e-9) / 2]).nan_to_num().half())
    model.canvas = field.canvas()


def _fit_fields(
    model: GridModel, pools: Pools, batch: int, schedule: Schedule, checkpoint: Path | None
) -> Outcome:
    field = model.field

    def example(pool: Pool, rows: Tensor) -> tuple[Batch, Tensor, Tensor]:
        targets = torch.cat([rows[:, None], pool.rows_in_window(rows, 3)], 1)
        return pool.draw(rows, model), pool.times(rows, targets), targets

    def errors(pool: Pool, drawn: Batch, times: Tensor, targets: Tensor) -> Tensor:
        """The mean absolute error (n, instants). Cells with no true value count as right."""
        planes = field(drawn.window, drawn.sensors, model.canvas)
        with torch.autocast(pool.device.type, enabled=False):
            difference = (
                model.recall(drawn.window, planes, drawn.frame_times, times) - pool.snapshots[targets]
            )
        return (difference.nan_to_num().abs() * pool.fluid).mean((2, 3, 4))

    def loss() -> Tensor:
        found = errors(pools.training, *example(pools.training, pools.training.draw_rows(batch)))
        return found[:, 0].mean() + found[:, 1:].mean()  # the newest frame matters most

    hurried = pools.training.device.type == "cpu" and schedule.seconds < 300
    checks = [
        example(pools.validation, pools.validation.draw_rows(batch)) for _ in range(1 if hurried else 4)
    ]

    def validate_fields() -> float:
        with torch.autocast("cuda", torch.bfloat16, enabled=pools.training.device.type == "cuda"):
            return float(torch.cat([errors(pools.validation, *check) for check in checks]).mean())

    return fit(f"{field.kind} network", field, loss, validate_fields, schedule, checkpoint)


def _history(model: GridModel, known: Tensor) -> tuple[Tensor, Tensor]:
    modes = len(model.modes)
    with torch.autocast(known.device.type, enabled=False):
        return known[..., :modes], model.error(known[:, -1, modes:]).expand(-1, known.shape[1])


class _Estimates(Windows):
    """What a field network made of some windows, kept so that the forecaster need not run it again.

    In place of a window it gives the coefficients at its frames, each followed by the window's symptoms.
    """

    def __init__(self, model: GridModel, pool: Pool, most: int, seconds: float) -> None:
        self.series, self.device, self._pool = pool.series, pool.device, pool
        started, size = time.perf_counter(), 32 if pool.device.type == "cuda" else 2
        rows: list[Tensor] = []
        known: list[Tensor] = []
        while len(rows) * size < _FEWEST_ESTIMATES or (
            len(rows) * size < most and time.perf_counter() < started + seconds
        ):
            rows.append(pool.draw_rows(size))
            drawn = pool.draw(rows[-1], model)
            frames = model.frames(drawn.window, drawn.sensors)
            history = model.recall(
                drawn.window, frames, drawn.frame_times, model.frame_times.expand(size, -1)
            )
            symptoms = model.symptoms(
                drawn.window, history, model.expected(history, drawn.sensors), drawn.sensors
            )
            known.append(torch.cat([history, symptoms[:, None].expand(-1, history.shape[1], -1)], -1).cpu())
        self._rows, self._known = torch.cat(rows), torch.cat(known).to(self.device)
        self.seconds_each = (time.perf_counter() - started) / len(self)

    def __len__(self) -> int:
        return len(self._rows)

    def fit_errors(self, model: GridModel) -> None:
        """Regress the logarithm of the newest frame's root-mean-square error on the symptoms."""
        found, symptoms = self._known[:, -1].double().tensor_split([len(model.modes)], 1)
        squares = (found - self.series.coefficients[self._rows]).square().sum(1)
        logs = (squares + self.series.truncation[self._rows].square() + 1e-12).log() / 2
        centred = symptoms - symptoms.mean(0)
        weight = torch.linalg.solve(
            centred.T @ centred + torch.eye(centred.shape[1]).to(logs), centred.T @ logs
        )
        weight[0] = (logs - symptoms @ weight).quantile(0.9)  # as the modal networks' errors are
        model.error_weight.copy_(weight)

    def draw_rows(self, count: int) -> Tensor:
        return torch.randint(len(self), (count,), device=self.device)

    def spread_rows(self, count: int) -> Tensor:
        return torch.arange(min(count, len(self)), device=self.device)

    def rows_ahead(self, rows: Tensor, count: int) -> Tensor:
        return self._pool.rows_ahead(self._rows[rows], count)

    def times(self, rows: Tensor, targets: Tensor) -> Tensor:
        return self._pool.times(self._rows[rows], targets)

    def clean(self, rows: Tensor, strides: Tensor | int = 1) -> Tensor:
        return self._known[rows]

    def spoiled(self, rows: Tensor) -> Tensor:
        return self._known[rows]
