"""Runs the modal model: through ONNX Runtime on a CPU, and as one replayed graph on a GPU."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property

import torch
from torch import Tensor

from vrflow.codec.basis import Basis
from vrflow.data.scene_file import ModelSpec
from vrflow.fields import Floats
from vrflow.models.adapted import ModalModel, fitted_to_a_rig
from vrflow.models.cpu_graph import CpuGraph
from vrflow.models.device import capture, tensor_cores
from vrflow.pipeline.engines.engine import Engine

Recorded = tuple[
    Floats, Floats, Callable[[], list[Floats]]
]  # windows and lags to fill, and what runs on them


class ModalEngine(Engine):
    """Its state is the coefficients."""

    slow = False
    batch = 128

    def __init__(self, model: ModalModel, spec: ModelSpec, basis: Basis, device: torch.device) -> None:
        self._model, self._basis, self._device = model.to(device), basis, device
        self._seconds, self._end = spec.timing.window, 0.0
        self.grid = spec.grid(basis.mask)
        self.reading_weights = model.reading_weight.cpu().numpy()
        self.reading_bias = model.reading_bias.cpu().numpy()
        self.mode_statistics = torch.stack([model.mode_mean(), model.mode_spread()]).cpu().numpy()
        self.blends = bool(spec.network["sizes"].get("linear")) and not fitted_to_a_rig(spec)
        self._shape = len(spec.timing.ages), len(spec.layout)
        windows, self._lag, self._graph = self._record(1)
        self.window = windows[0]

    def run(self, lag: float, end: float) -> Sequence[Floats]:
        self._lag[0], self._end = lag, end
        return [part[0] for part in self._graph()]

    def run_batch(self, windows: Floats, lags: Floats) -> Sequence[Floats]:
        given, given_lags, graph = self._batched
        given[:], given_lags[:, 0] = windows, lags
        return graph()

    @cached_property
    def _batched(self) -> Recorded:
        return self._record(self.batch)

    def _record(self, count: int) -> Recorded:
        def network(window: Tensor, lag: Tensor) -> Sequence[Tensor]:
            knots, errors, expected, history = self._model.outputs(window, lag)
            return (knots, errors, expected, history[:, -1]) if self.blends else (knots, errors, expected)

        def inputs(given: Tensor) -> tuple[Tensor, Tensor]:
            return given[:-count].view(count, *self._shape), given[-count:].view(count, 1)

        # One buffer, so that a GPU gets both inputs in one copy.
        on_gpu = self._device.type == "cuda"
        given = torch.zeros(count * (math.prod(self._shape) + 1), pin_memory=on_gpu)
        windows, lags = inputs(given)
        graph = (
            _GpuGraph(lambda: network(*inputs(given.to(self._device, non_blocking=True))))
            if on_gpu
            else CpuGraph(network, windows, lags)
        )
        return windows.numpy(), lags.numpy(), graph

    @torch.inference_mode()
    def past_coefficients(self, t: float) -> Floats:
        window = torch.from_numpy(self.window).to(self._device)[None]
        past = window.new_tensor([[(t - self._end) / self._seconds]])
        return self._model.recall(window, past)[0, 0].cpu().numpy()

    def detail(self, t: float) -> None:
        return None

    def state(self, coefficients: Floats) -> Floats:
        return coefficients

    def expand(self, states: Floats) -> Floats:
        return self._basis.expand(states)

    def forget(self) -> None:
        pass


class _GpuGraph:
    """As `CpuGraph`. One replay holds both copies, from and to pinned memory."""

    @torch.inference_mode()
    def __init__(self, compute: Callable[[], Sequence[Tensor]]) -> None:
        shapes = [part.shape for part in compute()]
        output = torch.zeros(sum(shape.numel() for shape in shapes), pin_memory=True)
        parts = output.split([shape.numel() for shape in shapes])
        self._outputs = [part.view(shape).numpy() for part, shape in zip(parts, shapes, strict=True)]
        with tensor_cores():
            self._replay = capture(
                lambda: output.copy_(torch.cat([part.flatten() for part in compute()]), non_blocking=True)
            )

    def __call__(self) -> list[Floats]:
        self._replay()
        torch.cuda.current_stream().synchronize()
        return self._outputs
