"""What `vrflow adapt` wraps round a modal model: other sensors before it, and a rig's corrections after it.

A wrapper is itself a modal model, so a scene that is adapted again gains one more.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from vrflow.data.scene_file import ModelSpec, Timing

_FILLING_STEPS = 3
_SIZES_KEPT = 16
_ALIKE, _UNLIKE = 0.015, 0.04  # shares by which a wind differs: a map from windows holds, and is of no use


class Outputs(NamedTuple):
    """The first three are those of `forward`."""

    knots: Tensor  # (batch, knots, modes)
    errors: Tensor  # (batch, knots), uncalibrated
    expected: Tensor  # (batch, frames, channels), what the sensors should have read
    history: Tensor  # (batch, frames, modes)


class ModalModel(nn.Module):
    """From a window (batch, rows, channels) that ends `lag` (batch, 1) windows before now."""

    reading_weight: Tensor  # (modes, channels)
    reading_bias: Tensor

    def outputs(self, window: Tensor, lag: Tensor) -> Outputs:
        raise NotImplementedError

    def recall(self, window: Tensor, times: Tensor) -> Tensor:
        """(batch, n, modes) at `times` (batch, n), in windows after the newest frame and none above 0."""
        raise NotImplementedError

    def mode_spread(self) -> Tensor:
        """(modes,) how much each varied in the flows that the model learned from."""
        raise NotImplementedError

    def mode_mean(self) -> Tensor:
        """(modes,) in those flows."""
        raise NotImplementedError

    def forward(self, window: Tensor, lag: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        knots, errors, expected, _ = self.outputs(window, lag)
        return knots, errors, expected


def _register(module: nn.Module, **shapes: tuple[int, ...]) -> None:
    for name, shape in shapes.items():
        module.register_buffer(name, torch.zeros(shape))


class Refitted(ModalModel):
    """Gives `inner` the readings that its own sensors would have had, worked out from other sensors."""

    centre: Tensor
    unit: Tensor
    leading: Tensor
    patterns: Tensor
    weight: Tensor
    bias: Tensor
    needs: Tensor
    kept: Tensor
    added_errors: Tensor

    def __init__(self, inner: ModalModel, timing: Timing, channels: int, patterns: int) -> None:
        super().__init__()
        self.inner, self.sizes = inner, {"kind": "sensors", "channels": channels, "patterns": patterns}
        modes, old = inner.reading_weight.shape
        _register(
            self,
            centre=(channels,),
            unit=(channels,),
            leading=(channels, 1),  # the strongest of the patterns that the readings show
            patterns=(channels, patterns),
            weight=(channels, old),
            bias=(old,),
            needs=(channels, old),  # each channel's share in an old one, which is missing without half
            kept=(old, channels),  # 1 where a channel is an old one
            added_errors=(len(timing.leads),),  # per unit of the state's size, which `inner` does not notice
            reading_weight=(modes, channels),
            reading_bias=(channels,),
        )

    def old_window(self, window: Tensor) -> Tensor:
        scaled, missing = (window - self.centre) / self.unit, window.isnan()
        present = (~missing).float()
        strength = scaled.nan_to_num() @ self.leading / (present @ self.leading.square() + 1e-12)
        filled = torch.where(missing, strength @ self.leading.T, scaled)
        for _ in range(_FILLING_STEPS):
            filled = torch.where(missing, filled @ self.patterns @ self.patterns.T, scaled)
        return torch.where(present @ self.needs < 0.5, torch.nan, filled @ self.weight + self.bias)

    def outputs(self, window: Tensor, lag: Tensor) -> Outputs:
        found = self.inner.outputs(self.old_window(window), lag)
        of_kept = (found.expected - self.inner.reading_bias) @ self.kept
        of_new = found.history @ (self.reading_weight * (1 - self.kept.sum(0)))
        size = torch.linalg.vector_norm(found.knots[:, 1], dim=-1, keepdim=True)
        errors = torch.addcmul(found.errors, size, self.added_errors)
        return found._replace(errors=errors, expected=of_kept + of_new + self.reading_bias)

    def recall(self, window: Tensor, times: Tensor) -> Tensor:
        return self.inner.recall(self.old_window(window), times)

    def mode_spread(self) -> Tensor:
        return self.inner.mode_spread()

    def mode_mean(self) -> Tensor:
        return self.inner.mode_mean()


class StateCorrection(nn.Module):
    """What the rig adds to a state of the model, by Gaussian kernels round the states of its snapshots.

    States are taken per unit of their size, which grows with the wind, so that a correction carries over to
    other winds. It fades to nothing for a flow of another shape.
    """

    proportional: Tensor
    least_size: Tensor
    centre: Tensor
    sharpness: Tensor
    anchors: Tensor
    weight: Tensor
    to_readings: Tensor
    to_frames: Tensor

    def __init__(self, inner_modes: int, modes: int, frames: int, channels: int, anchors: int) -> None:
        super().__init__()
        _register(
            self,
            proportional=(),  # 0 for a flow with no velocity, whose size is then `least_size`
            least_size=(),
            centre=(inner_modes,),
            sharpness=(),
            anchors=(inner_modes, anchors),
            weight=(anchors, modes),
            to_readings=(anchors, channels),  # what a sensor reads beyond the flow, as through a wrong gain
            to_frames=(anchors, frames * channels),  # what is still amiss in each frame, by the state now
        )

    def size(self, states: Tensor) -> Tensor:
        return torch.linalg.vector_norm(states, dim=-1, keepdim=True) * self.proportional + self.least_size

    def kernels(self, states: Tensor) -> Tensor:
        """(..., anchors), times the size."""
        size = self.size(states)
        place = states / size - self.centre
        closeness = place @ (2 * self.anchors) - self.anchors.square().sum(0)
        return ((closeness - place.square().sum(-1, keepdim=True)) * self.sharpness).exp() * size

    def gap(self, kernels: Tensor, size: Tensor) -> Tensor:
        """(..., 1) about the squared distance from a state to the nearest anchor, from its kernels."""
        squares = ((kernels / size + 1e-30).log() / -self.sharpness).relu()
        return (squares + 1e-5).pow(-4).sum(-1, keepdim=True).pow(-1 / 4)

    def forward(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """(..., inner modes) to the corrected states (..., modes), and their kernels."""
        kernels = self.kernels(states)
        if added := self.weight.shape[1] - states.shape[-1]:
            states = torch.cat(
                [states, torch.zeros(*states.shape[:-1], added, device=self.weight.device)], -1
            )
        return states + kernels @ self.weight, kernels


class WindowCorrection(nn.Module):
    """Ridge regression from a window to every knot, which counts only for windows like the snapshots'."""

    mean: Tensor
    scale: Tensor
    axes: Tensor
    rarity: Tensor
    rarity_beside: Tensor
    weight: Tensor
    bias: Tensor
    directions: Tensor
    share: Tensor

    def __init__(self, timing: Timing, channels: int, modes: int, axes: int, directions: int) -> None:
        super().__init__()
        inputs, knots = len(timing.ages) * channels, len(timing.leads)
        self._knots_per_window = timing.window / timing.knot_spacing
        _register(
            self,
            mean=(inputs,),
            scale=(inputs,),
            axes=(inputs, axes),
            rarity=(axes, 1),  # of a unit along each axis, and beside them all
            rarity_beside=(),
            weight=(axes, knots * directions),
            bias=(knots * directions,),
            directions=(directions, modes),
            share=(knots, 1),  # of each knot, that the regression replaces
        )

    def features(self, window: Tensor) -> tuple[Tensor, Tensor]:
        """(batch, axes), and how familiar the window is (batch, 1), from 0 to 1."""
        scaled = (window.flatten(1) - self.mean) * self.scale
        scaled = torch.where(scaled.isnan(), 0.0, scaled).clamp(-1e6, 1e6)
        along = scaled @ self.axes
        beside = (scaled - along @ self.axes.T).square().sum(1, keepdim=True)
        rarity = along.square() @ self.rarity + beside * self.rarity_beside
        return along, (1.5 - 0.5 * rarity).clamp(0, 1)

    def forward(self, along: Tensor, familiar: Tensor, lag: Tensor, knots: Tensor) -> Tensor:
        # Its knots count from the window's end, and the model's from now.
        index = torch.arange(len(self.share), dtype=torch.float32, device=self.share.device)
        apart = (lag * self._knots_per_window).unsqueeze(-1) + (index[:, None] - index)
        moved = (1 - apart.abs()).relu() * familiar.unsqueeze(-1)
        added = torch.addmm(self.bias, along, self.weight).unflatten(1, (len(index), -1))
        return knots * (1 - moved @ self.share) + moved @ added @ self.directions


class Corrected(ModalModel):
    """`inner` set right by snapshots of one rig, which may have added modes to its basis."""

    hidden: Tensor
    added_spread: Tensor
    retiming: Tensor
    sizes_seen: Tensor
    usual_errors: Tensor
    least_errors: Tensor
    unadapted_error: Tensor
    doubt_per_gap: Tensor
    doubt_per_loss: Tensor

    def __init__(
        self, inner: ModalModel, timing: Timing, modes: int, anchors: int, axes: int, directions: int
    ) -> None:
        super().__init__()
        inner_modes, channels = inner.reading_weight.shape
        self.inner, self._memory, knots = inner, timing.memory, len(timing.leads)
        self.by_state = StateCorrection(inner_modes, modes, timing.frames, channels, anchors)
        self.by_window = WindowCorrection(timing, channels, modes, axes, directions)
        _register(
            self,
            hidden=(len(timing.ages), channels),  # 1 for what the snapshots' windows lacked
            reading_weight=(modes, channels),
            reading_bias=(channels,),
            added_spread=(modes - inner_modes,),
            retiming=(knots, knots),  # runs the forecast at the rig's own pace
            sizes_seen=(_SIZES_KEPT,),  # of the snapshots' states
            # The errors are per unit of size.
            usual_errors=(knots,),  # that `inner` states for the rig's sound readings
            least_errors=(2, knots),  # measured on them, for an unfamiliar window and a familiar one
            unadapted_error=(),
            doubt_per_gap=(),  # as a share of that
            doubt_per_loss=(len(timing.ages) * channels, 1),
        )

    @property
    def sizes(self) -> dict[str, Any]:
        (anchors, modes), by_window = self.by_state.weight.shape, self.by_window
        counts = {
            "anchors": anchors,
            "axes": by_window.axes.shape[1],
            "directions": len(by_window.directions),
        }
        return {"kind": "rig", "modes": modes, **counts}

    def visible(self, window: Tensor) -> Tensor:
        return window + torch.where(self.hidden < 0.5, 0.0, torch.nan)

    def read(self, states: Tensor, kernels: Tensor) -> Tensor:
        """What the sensors read of corrected states."""
        return states @ self.reading_weight + kernels @ self.by_state.to_readings + self.reading_bias

    def expected(self, history: Tensor, kernels: Tensor, now: Tensor) -> Tensor:
        """What the sensors should have read, from `by_state` of the history and the kernels of `now`."""
        amiss = (now @ self.by_state.to_frames).unflatten(1, (history.shape[1], -1))
        return self.read(history, kernels) + amiss

    def completed(self, window: Tensor, expected: Tensor) -> Tensor:
        frames = window[:, self._memory :]
        frames = torch.where(frames.isnan(), expected, frames)
        return torch.cat([window[:, : self._memory], frames], 1) if self._memory else frames

    def strayed(self, size: Tensor) -> Tensor:
        """About the share by which the wind differs from the nearest of the snapshots', and at least 1%."""
        return ((size / self.sizes_seen).log().square() + 1e-4).pow(-8).sum(1, keepdim=True).pow(-1 / 16)

    def alike(self, strayed: Tensor) -> Tensor:
        """From 0 to 1. What depends on the flow's pace holds only in a wind that the snapshots had."""
        return ((strayed - _UNLIKE) / (_ALIKE - _UNLIKE)).clamp(0, 1)

    def correct(self, window: Tensor, lag: Tensor, found: Outputs) -> Outputs:
        """`found` is what `inner` made of `window`."""
        size, frames = self.by_state.size(found.knots[:, 1]), found.history.shape[1]
        retimed = self.retiming @ found.knots
        states, kernels = self.by_state(torch.cat([found.history, retimed], 1))
        history, strayed = states[:, :frames], self.strayed(size)
        now, alike = kernels[:, frames + 1], self.alike(strayed)
        expected = self.expected(history, kernels[:, :frames], now * alike)
        along, familiar = self.by_window.features(self.completed(window, expected))
        familiar = familiar * alike
        knots = self.by_window(along, familiar, lag, states[:, frames:])
        # The pipeline corrects the knots by the newest misfit, which must therefore be theirs.
        newest = torch.where(lag < 1e-3, self.read(knots[:, 1], now), expected[:, -1])
        expected = torch.cat([expected[:, :-1], newest.unsqueeze(1)], 1)
        least = self.least_errors[0] + familiar * (self.least_errors[1] - self.least_errors[0])
        # A knot's correction is about as far out as its state, the wind and the live sensors are from the
        # snapshots'.
        gaps = self.by_state.gap(kernels[:, frames:], self.by_state.size(retimed)).flatten(1)
        doubt = gaps * self.doubt_per_gap + (strayed - 0.01).relu()
        doubt = doubt + window.isnan().float().flatten(1) @ self.doubt_per_loss
        errors = size * (least + doubt.clamp(max=1) * self.unadapted_error)
        unusual = (found.errors.square() - (size * self.usual_errors).square()).relu()  # as from noise
        return Outputs(knots, (errors.square() + unusual).sqrt(), expected, history)

    def outputs(self, window: Tensor, lag: Tensor) -> Outputs:
        return self.correct(window, lag, self.inner.outputs(self.visible(window), lag))

    def recall(self, window: Tensor, times: Tensor) -> Tensor:
        return self.by_state(self.inner.recall(self.visible(window), times))[0]

    def mode_spread(self) -> Tensor:
        return torch.cat([self.inner.mode_spread(), self.added_spread])

    def mode_mean(self) -> Tensor:
        return torch.cat([self.inner.mode_mean(), torch.zeros_like(self.added_spread)])


def fitted_to_a_rig(spec: ModelSpec) -> bool:
    return any(sizes["kind"] == "rig" for sizes in spec.network.get("adapted", {}).get("wrappers", ()))


def wrap(model: ModalModel, timing: Timing, wrappers: list[Mapping[str, Any]]) -> ModalModel:
    """Each of `wrappers` is the `sizes` of one, innermost first."""
    for sizes in map(dict, wrappers):
        model = {"sensors": Refitted, "rig": Corrected}[sizes.pop("kind")](model, timing, **sizes)
    return model
