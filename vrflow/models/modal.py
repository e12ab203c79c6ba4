"""The modal FLRONet, which maps readings to POD coefficients, and the forecaster that carries them on.

Both work in units of the flow's own speed. A wake at twice the speed is nearly the same wake, twice as
strong and twice as quick, so the networks need learn only what is left. Times are in windows after the
newest frame.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from vrflow.models.forecaster import Forecaster
from vrflow.models.layers import ResidualStack, Trunk

SPEED_FLOOR = 0.02  # of the typical speed; keeps still air from dividing by zero
_TYPICAL_LOG_ERROR = -5.0
_MOST_STEPS = 20  # through a memory, since they cannot run side by side


class Coefficients(nn.Module):
    """Draws coefficients (batch, n, modes) and their likely error (batch, n) from features."""

    mean: Tensor
    spread: Tensor

    def __init__(self, features: int, modes: int, **trunk: int) -> None:
        super().__init__()
        self.trunk = Trunk(features, modes + 1, **trunk)
        self.register_buffer("mean", torch.zeros(modes))
        self.register_buffer("spread", torch.ones(modes))

    def forward(self, features: Tensor, times: Tensor, speed: Tensor) -> tuple[Tensor, Tensor]:
        raw = self.trunk(features, times * speed).float()
        coefficients = torch.addcmul(self.mean, raw[..., :-1], self.spread) * speed.unsqueeze(-1)
        return coefficients, (raw[..., -1] + _TYPICAL_LOG_ERROR).exp() * speed


class Summary(nn.Module):
    """Reads the spans of a window's memory in turn, oldest first.

    Given them side by side, a network learns by heart the few frequencies that it was trained on, and errs
    half as much again between those when the readings are noisy.
    """

    def __init__(self, spans: int, channels: int, width: int) -> None:
        super().__init__()
        self._at_once = -(-spans // _MOST_STEPS)
        self._unread = spans % self._at_once
        self.gru = nn.GRU(2 * channels * self._at_once + 1, width, batch_first=True)

    def forward(self, scaled: Tensor, missing: Tensor, log_speed: Tensor) -> Tensor:
        """From two of (batch, spans, channels) and one (batch, 1), to (batch, width)."""
        spans = torch.cat([scaled, missing], 2)[:, self._unread :]
        steps = spans.unflatten(1, (-1, self._at_once)).flatten(2)
        speeds = torch.stack([log_speed] * steps.shape[1], 1)
        first = torch.zeros(1, len(steps), self.gru.hidden_size, device=steps.device)
        with torch.autocast(steps.device.type, enabled=False):  # rounding adds up along the steps
            return self.gru(torch.cat([steps, speeds], 2), first)[1][0]


class Reconstructor(nn.Module):
    """A window (batch, rows, channels) in SI units, NaN where missing, to coefficients at any times.

    Its first `spans` rows are the memory, and the rest are frames.
    """

    low: Tensor
    high: Tensor
    centre: Tensor
    speed_weights: Tensor
    typical: Tensor
    mean: Tensor
    spread: Tensor

    def __init__(
        self,
        rows: int,
        channels: int,
        modes: int,
        width: int,
        depth: int,
        trunk: dict[str, int],
        spans: int = 0,
        summary: int = 64,
    ) -> None:
        super().__init__()
        for name in ("low", "high", "centre", "speed_weights", "typical", "mean", "spread"):
            self.register_buffer(name, torch.ones(rows * channels))
        self._spans, self._channels = spans, channels
        self.summary = Summary(spans, channels, summary) if spans else None
        self.embed = nn.Linear(2 * (rows - spans) * channels + 1 + summary * bool(spans), width)
        self.branch = ResidualStack(width, depth)
        self.coefficients = Coefficients(width, modes, **trunk)

    def observe(self, window: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Centred readings with 0 for missing, which of them are present, and the speed (batch, 1)."""
        flat = window.flatten(1)
        present = (flat == flat).float()
        readings = (flat.clamp(self.low, self.high) - self.centre).nan_to_num()
        seen = (readings.abs() * self.speed_weights).sum(1, keepdim=True)
        expected = (present * self.typical).sum(1, keepdim=True)
        # With no velocity among the readings this is 0 / 0, and the speed is 1.
        return readings, present, (seen / expected + SPEED_FLOOR).nan_to_num(1.0)

    def forward(self, window: Tensor, times: Tensor) -> tuple[Tensor, Tensor]:
        readings, present, speed = self.observe(window)
        scaled = (torch.addcmul(readings / speed, present, self.mean, value=-1) / self.spread).clamp(-8, 8)
        both, log_speed, cut = (scaled, 1 - present), speed.log(), self._spans * self._channels
        inputs = [*(each[:, cut:] for each in both), log_speed]
        if self.summary is not None:
            memory = (each[:, :cut].unflatten(1, (self._spans, -1)) for each in both)
            inputs.append(self.summary(*memory, log_speed))
        features = self.branch(functional.silu(self.embed(torch.cat(inputs, 1))))
        return self.coefficients(features, times, speed)


class KnotForecaster(nn.Module):
    """Coefficients at a window's frames (batch, frames, modes), with their errors, to any later times."""

    typical_size: Tensor

    def __init__(
        self, modes: int, read_modes: int, features: int, core: dict[str, Any], trunk: dict[str, int]
    ) -> None:
        super().__init__()
        self.read_modes = min(read_modes, modes)
        self.register_buffer("typical_size", torch.ones(()))
        self.core = Forecaster(self.read_modes + 2, features, **core)
        self.coefficients = Coefficients(features, modes, **trunk)

    def speed(self, coefficients: Tensor) -> Tensor:
        return torch.linalg.vector_norm(coefficients, dim=-1, keepdim=True) / self.typical_size + SPEED_FLOOR

    def forward(self, history: Tensor, errors: Tensor, times: Tensor) -> tuple[Tensor, Tensor]:
        speeds, read = self.speed(history), slice(self.read_modes)
        speed = speeds.select(1, -1)
        mean, spread = self.coefficients.mean[read], self.coefficients.spread[read]
        scaled = torch.addcdiv(-mean, history[..., read], speeds) / spread
        doubt = (errors.unsqueeze(-1) / speeds).log() - _TYPICAL_LOG_ERROR
        features, _ = self.core(torch.cat([scaled, speeds.log(), doubt], -1))
        return self.coefficients(features, times, speed)
