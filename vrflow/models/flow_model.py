"""Everything that a tick computes for the modal model, as one module."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from vrflow.data.scene_file import ModelSpec, Timing
from vrflow.errors import SceneError
from vrflow.models.adapted import ModalModel, Outputs, wrap
from vrflow.models.layers import constant
from vrflow.models.linear import LinearMap
from vrflow.models.modal import KnotForecaster, Reconstructor
from vrflow.models.weights import restore

MODAL = "modal"


class FlowModel(ModalModel):
    past_times: Tensor
    future_times: Tensor
    lags_behind: Tensor

    def __init__(
        self,
        timing: Timing,
        channels: int,
        modes: int,
        reconstructor: dict[str, Any],
        forecaster: dict[str, Any],
        linear: bool = False,
        directions: int | None = None,
        forecasts: bool = True,
    ) -> None:
        """One that `forecasts` nothing holds its newest estimate."""
        super().__init__()
        self.frames, self.forecasts = timing.frames, forecasts
        self.reconstructor = Reconstructor(
            len(timing.ages), channels, modes, spans=timing.memory, **reconstructor
        )
        self.forecaster = KnotForecaster(modes, **forecaster)
        inputs = len(timing.ages) * channels
        self.linear = LinearMap(inputs, len(timing.leads), modes, directions) if linear else None
        leads = timing.leads / timing.window
        # The window's frames, then the two knots that are not forecasts.
        self.register_buffer("past_times", constant([*np.linspace(-1, 0, timing.frames), *leads[:2]]))
        self.register_buffer("lags_behind", constant([0] * timing.frames + [1, 1]))
        self.register_buffer("future_times", constant(leads[2:]))
        self.register_buffer("reading_weight", torch.zeros(modes, channels))
        self.register_buffer("reading_bias", torch.zeros(channels))

    def outputs(self, window: Tensor, lag: Tensor) -> Outputs:
        past, past_errors = self.reconstructor(window, torch.addcmul(self.past_times, lag, self.lags_behind))
        history, present = past.split([self.frames, 2], 1)
        history_errors, present_errors = past_errors.split([self.frames, 2], 1)
        future, future_errors = self.forecaster(history, history_errors, self.future_times + lag)
        knots, errors = torch.cat([present, future], 1), torch.cat([present_errors, future_errors], 1)
        if self.linear is not None:
            knots, errors = self.linear(window, lag < 1e-3, knots, errors)
        if not self.forecasts:
            held = [knots[:, 1:2]] * len(self.future_times)
            knots = torch.cat([knots[:, :2], *held], 1)
        return Outputs(knots, errors, history @ self.reading_weight + self.reading_bias, history)

    def recall(self, window: Tensor, times: Tensor) -> Tensor:
        return self.reconstructor(window, times)[0]

    def mode_spread(self) -> Tensor:
        return self.forecaster.coefficients.spread

    def mode_mean(self) -> Tensor:
        return self.forecaster.coefficients.mean


def load_flow_model(spec: ModelSpec, weights: bytes) -> ModalModel:
    def build() -> ModalModel:
        adapted = spec.network.get("adapted", {"channels": len(spec.layout), "wrappers": []})
        trained = FlowModel(spec.timing, adapted["channels"], **spec.network["sizes"])
        return wrap(trained, spec.timing, adapted["wrappers"])

    model = restore(build, weights)
    if len(model.reading_bias) != len(spec.layout):
        raise SceneError("its networks and layout do not belong together")
    return model
