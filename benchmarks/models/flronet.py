"""Paper-size FLRONet-FNO for each new frame, against a plain forward pass and the default model's tick.

The weights are random, which changes no timing. Grid, sensors and timing are those of the scene.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from itertools import count

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from benchmarks.server.harness import Readings, quantity, row
from vrflow.data.scene_file import load_scene
from vrflow.models.flronet import FNO, FieldNetwork, combine
from vrflow.models.voronoi import Sensors, quantities_of, tessellate
from vrflow.pipeline.engines.frame_cache import FrameCache
from vrflow.pipeline.pipeline import Pipeline
from vrflow.training.grid.stages import read_sizes


class PlainPass:
    """A network as the paper writes it: every frame, the lift on the grid, FFTs and complex weights."""

    def __init__(self, network: FieldNetwork, sensors: Sensors) -> None:
        self.network, self.sensors, self.canvas = network, sensors, network.canvas()
        rows, columns = network.sizes.modes
        self.kernels = {
            layer: torch.complex(*layer.spectral.chunk(2, -1)).unflatten(0, (rows, 2 * columns))
            for branch in network.branches
            for layer in branch.layers
        }

    def __call__(self, window: Tensor, frame_times: Tensor) -> Tensor:
        """The newest field, from a window (1, frames, channels)."""
        network, (rows, columns) = self.network, self.network.sizes.modes
        features, live, speed = network.describe(window, self.sensors)
        nearest = tessellate(self.sensors.places, live[0], self.canvas.shape, network.aspect)
        image = torch.stack([frame[cells] for frame, cells in zip(features[0], nearest, strict=True)])
        kept, drawn = torch.arange(-columns, columns, device=window.device), []
        for branch in network.branches:
            x = branch.embedding.lift(image) + branch.embedding.place(self.canvas.scenery)
            for layer in branch.layers:
                spectrum = torch.fft.rfft2(x, dim=(2, 1))
                mixed = torch.zeros_like(spectrum)
                low = spectrum[:, :rows, kept]
                mixed[:, :rows, kept] = torch.einsum("nyxi,yxio->nyxo", low, self.kernels[layer])
                x = functional.gelu(layer.pointwise(x) + torch.fft.irfft2(mixed, x.shape[2:0:-1], (2, 1)))
            drawn.append(branch.head(x).permute(0, 3, 1, 2))
        planes = network.finish(torch.stack(drawn, 1)[None], speed, self.canvas)
        return combine(network.weights(frame_times, live.any(-1), frame_times[:, -1:]), planes)[0, 0]


def seconds(work: Callable[[], object], warm_up: int, repeats: int) -> float:
    times = []
    for _ in range(warm_up + repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times[warm_up:])


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scene", default="cylinder")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--fine", action="store_true", help="time 8x resolution on a CPU too")
    given = parser.parse_args()
    scene = load_scene(given.scene)
    modal = Pipeline(scene, device=given.device)
    spec, timing, device = modal.spec, modal.spec.timing, modal.device
    on_gpu, quantities = device.type == "cuda", quantities_of(spec.layout)
    sensors = Sensors.of(spec.layout, modal.grid, quantities, device)
    left, right, bottom, top = modal.grid.extent
    torch.manual_seed(0)
    with device:
        sizes, shape, aspect = (
            read_sizes("paper", FNO),
            modal.basis.modes.shape[1:],
            (top - bottom) / (right - left),
        )
        network = FieldNetwork(FNO, sizes, timing.frames, shape, aspect, sensors.places.shape[1], quantities)
    parameters = sum(weight.numel() for weight in network.parameters() if weight.requires_grad)
    row(f"{parameters / 1e6:.1f} M parameters, {torch.get_num_threads()} threads", modal.device_note)

    readings = Readings(given.scene, 60).at

    def window_at(t: float) -> np.ndarray:
        return np.array([readings(t + lag) for lag in np.linspace(0, timing.window, timing.frames)], "f4")

    def stream(resolution: int) -> tuple[Callable[[], Tensor], Tensor]:
        """A step to the next frame, with its field fetched; and the first window's field."""
        cache = FrameCache(network, sensors, timing, resolution, lambda planes: planes[..., 0, 0])
        first, steps = cache.field(cache.window(window_at(0), 0), 0).cpu(), count(1)

        def advance() -> Tensor:
            t = next(steps) * timing.frame_spacing
            return cache.field(cache.window(window_at(t), t), t).cpu()

        return advance, first

    plain, outputs = PlainPass(network, sensors), []
    window, frame_times = (
        torch.from_numpy(window_at(0))[None].to(device),
        torch.linspace(-1, 0, timing.frames),
    )
    whole = seconds(lambda: outputs.append(plain(window, frame_times[None].to(device)).cpu()), 1, 3)
    plain.kernels.clear()
    row("A plain five-frame pass", f"{1000 * whole:.1f} ms")
    advance, first = stream(1)
    frame = seconds(advance, 2, 200 if on_gpu else 11)
    difference = float((first - outputs[0]).abs().max() / outputs[0].abs().max())
    quantity("Largest difference, of the largest value", difference, "%", 100)
    if on_gpu:
        quantity("A new frame, copies included", frame, "ms", 1000)
    else:
        row("A new frame", f"{1000 * frame:.1f} ms")
        row("Faster than the plain pass", f"{whole / frame:,.1f} times")
        # The tick runs on one thread when serving, as more only slow it down.
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        tick = tick_seconds(modal, readings, 2000)
        row("The default model's tick", f"{1000 * tick:.3f} ms")
        row("Faster than the plain pass", f"{whole / tick:,.1f} times")
        if FNO in scene.models:
            compact = tick_seconds(Pipeline(scene, FNO, "cpu"), readings, 40)
            quantity(f"The scene's own {FNO}, a reading on one thread", compact, "ms", 1000)
        torch.set_num_threads(threads)
    if on_gpu:
        del advance
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()
        quantity("A new frame at 8x resolution", seconds(stream(8)[0], 2, 11), "ms", 1000)
        quantity("Memory at 8x resolution", torch.cuda.max_memory_reserved(), "GB", 1e-9)
    elif given.fine:
        row("A new frame at 8x resolution", f"{seconds(stream(8)[0], 0, 1):.1f} s")


def tick_seconds(pipeline: Pipeline, readings: Callable[[float], np.ndarray], repeats: int) -> float:
    interval = pipeline.spec.timing.reading_interval
    rows = iter([(step * interval, readings(step * interval)) for step in range(20 + repeats)])
    return seconds(lambda: (pipeline.ingest(*next(rows)), pipeline.estimate()), 20, repeats)


if __name__ == "__main__":
    main()
