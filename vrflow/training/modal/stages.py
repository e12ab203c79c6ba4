"""Training the default model, stage by stage."""

import math
import time
from collections.abc import Callable
from functools import partial

import msgspec
import numpy as np
import torch
from torch import Tensor, nn

from vrflow.codec.basis import Basis
from vrflow.data.dataset import Dataset
from vrflow.data.scene_file import Timing
from vrflow.errors import TrainingError
from vrflow.fields import Floats, Grid
from vrflow.models.flow_model import FlowModel
from vrflow.models.weights import load_weights, pack_weights
from vrflow.training.calibration import Validator, fit_expected_readings
from vrflow.training.fit import Outcome, Schedule, fit_while_it_helps
from vrflow.training.forecaster import fit_forecaster, scale_forecaster
from vrflow.training.modal.reconstructor import (
    fit_reconstructor,
    history_of,
    refine_between_snapshots,
    scale_reconstructor,
)
from vrflow.training.modal.ridge import Ridge
from vrflow.training.prepare.defaults import follows_the_flow, size_networks
from vrflow.training.prepare.prepared import PreparedData
from vrflow.training.recipe import Recipe
from vrflow.training.trained import Trained
from vrflow.training.workspace import Workspace

_LEAST_SKILL = 0.98  # of the mean flow's error
_FEWEST_KNOTS = 2
_ROWS_A_SNAPSHOT = 4  # more rows between snapshots than this call for no larger network

Fit = Callable[..., Outcome]  # takes a schedule and a checkpoint


def train_modal(
    prepared: PreparedData, recipe: Recipe, deadline: float, workspace: Workspace
) -> tuple[Trained, Timing]:
    """`deadline` is a time of `time.perf_counter`. The horizon may come back shorter than the data's."""
    training, validation, device = prepared.training, prepared.validation, prepared.training.device
    open_ended = recipe.steps is None and deadline < math.inf
    recipe = size_networks(recipe, min(len(training), _ROWS_A_SNAPSHOT * int(training.series.measured.sum())))
    assert recipe.steps and recipe.forecaster_steps and recipe.batch
    sizes = msgspec.to_builtins({"reconstructor": recipe.reconstructor, "forecaster": recipe.forecaster})
    sizes["modes"] = prepared.basis.shape[0]
    torch.manual_seed(recipe.seed)
    model = FlowModel(prepared.timing, len(prepared.layout), **sizes).to(device)

    def stage(name: str, network: nn.Module, fit: Fit, steps: int, share_of_time_left: float) -> Outcome:
        until = time.perf_counter() + share_of_time_left * (deadline - time.perf_counter())

        def one_round(steps: int) -> Outcome:
            torch.manual_seed(recipe.seed)  # so that every round is validated on the same windows
            seconds = max(1.0, until - time.perf_counter())
            schedule = Schedule(steps, seconds, recipe.learning_rate, recipe.weight_decay)
            return fit(schedule, checkpoint=workspace.path(f"{name}-{steps}"))

        return fit_while_it_helps(network, one_round, steps, until) if open_ended else one_round(steps)

    data = training, validation, recipe.batch
    scale_reconstructor(model.reconstructor, training.series, prepared.layout)
    fit_now = partial(fit_reconstructor, model.reconstructor, *data)
    first = stage("now", model.reconstructor, fit_now, recipe.steps, 0.55)
    refine_between_snapshots(model.reconstructor, training, validation)
    scale_forecaster(model.forecaster, training.series)
    fit_ahead = partial(
        fit_forecaster,
        model.forecaster,
        history_of(model.reconstructor, model.frames),
        *data,
        kan_penalty=recipe.kan_penalty,
        metric=vorticity_metric(
            prepared.dataset, prepared.basis, training.series.coefficients, recipe.vorticity_weight
        ),
    )
    second = stage("ahead", model.forecaster, fit_ahead, recipe.forecaster_steps, 0.8)
    # What follows measures the weights as they will be stored.
    load_weights(model, pack_weights(model))
    model.to(device)
    fit_expected_readings(model, training.series)
    timing, ridge = _with_linear_map(model, prepared, keep_horizon=recipe.horizon is not None)
    sizes["forecasts"] = model.forecasts
    validator = Validator(prepared.validation_segments, validation, prepared.textures, prepared.basis, timing)
    calibration = validator.calibrate(model, training.series)
    linear_share = 0.0 if model.linear is None else float(model.linear.share[0, 1])
    scores = validator.scores(model) | {"linear_share": linear_share}
    mean = training.series.coefficients.mean(0)
    scores |= {"forecasts": model.forecasts, "mean_field_error": validator.error_of(lambda _: mean)}
    if ridge.candidate is not None:
        scores["regression_error"] = validator.error_of(ridge.regression)
    if model.linear is not None:
        ridge.refit(model.linear)
        sizes["directions"] = len(model.linear.energies)
    if not all(weight.isfinite().all() for weight in model.state_dict().values()):
        raise TrainingError("the fitted weights are not finite; look for extreme values in the readings")
    done = {"steps": first.steps, "forecaster_steps": second.steps}
    trained = Trained(
        pack_weights(model),
        {
            "sizes": sizes | {"linear": model.linear is not None},
            "calibration": msgspec.to_builtins(calibration),
        },
        scores,
        msgspec.to_builtins(recipe)
        | {"done": done, "parameters": sum(p.numel() for p in model.parameters())},
    )
    return trained, timing


def _with_linear_map(model: FlowModel, prepared: PreparedData, keep_horizon: bool) -> tuple[Timing, Ridge]:
    """Give the model its linear map, and cut its horizon to where it still knows more than the mean flow."""
    timing, data = prepared.timing, (prepared.training, prepared.validation)
    ridge = Ridge(model, timing, *data)
    model.linear = ridge.choose()
    useless = (ridge.errors_by_knot()[2:] > _LEAST_SKILL).nonzero()
    knots = len(model.future_times) if keep_horizon or not len(useless) else int(useless[0])
    model.forecasts = knots > 0 and follows_the_flow(prepared.training.series)
    knots = max(knots, _FEWEST_KNOTS) if model.forecasts else _FEWEST_KNOTS
    if knots < len(model.future_times):
        timing = msgspec.structs.replace(timing, horizon=knots * timing.knot_spacing)
        model.future_times, model.linear = model.future_times[:knots], None
        ridge = Ridge(model, timing, *data)
        model.linear = ridge.choose()
    return timing, ridge


def curl(fields: Floats, grid: Grid) -> Floats:
    """(n, fields, *shape) that start with the velocity, to the vorticity's components (n, 1 or 3, *shape)."""

    def slope(component: int, axis: int) -> Floats:
        return np.asarray(np.gradient(fields[:, component], grid.spacing[axis], axis=-1 - axis))

    planes = [(0, 1)] if grid.z is None else [(1, 2), (2, 0), (0, 1)]
    return np.stack([slope(second, first) - slope(first, second) for first, second in planes], 1)


def vorticity_metric(dataset: Dataset, basis: Basis, coefficients: Tensor, weight: float) -> Tensor | None:
    """Turns coefficient errors into field errors that count for more where the vorticity is strong."""
    if not weight or len(dataset.velocity) < len(dataset.grid.axes):
        return None
    modes = map(basis.expand, np.diag(coefficients.square().mean(0).sqrt().cpu().numpy())[:, None])
    strength = np.sqrt(sum(np.square(curl(mode, dataset.grid)[0]).sum(0) for mode in modes))
    gram = basis.gram((1 + weight * strength / strength.mean()) / (1 + weight)) / math.prod(basis.shape[1:])
    return torch.linalg.cholesky(torch.from_numpy(gram)).to(coefficients)
