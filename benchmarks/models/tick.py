"""The default model's tick, from a reading to its knots, and its forecast beside the solver.

python -m benchmarks.models.tick [--device cuda]
"""

import argparse
import time

import numpy as np
import torch

from vrflow.data.scene_file import load_scene
from vrflow.fields import Sampler
from vrflow.models.cpu_graph import CpuGraph
from vrflow.models.flow_model import load_flow_model
from vrflow.pipeline.engines.modal import ModalEngine
from vrflow.pipeline.pipeline import Pipeline
from vrflow.solvers.tunnel import Tunnel

HELD_OUT_SPEEDS = (3.5, 3.9, 4.2, 4.6, 5.0)


def milliseconds(work, repeats):
    times = []
    for index in range(repeats):
        started = time.perf_counter()
        work(index)
        times.append(time.perf_counter() - started)
    return 1e3 * np.array(times)


def solver_milliseconds(scene, speed):
    tunnel = Tunnel(scene.settings["tunnel"], speed)
    tunnel.advance(0.1)
    return np.median(milliseconds(lambda _: tunnel.advance(tunnel.t + scene.model().timing.horizon), 5))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    device = parser.parse_args().device
    torch.set_num_threads(1)
    scene = load_scene("cylinder")
    pipeline, spec = Pipeline(scene, device=device), scene.model()
    tunnel, interval = Tunnel(scene.settings["tunnel"]), spec.timing.reading_interval
    sample, readings = Sampler(tunnel.grid, ["u", "v"], spec.layout), []
    for row in range(400):
        tunnel.advance(0.1 + row * interval)
        readings.append(sample(tunnel.snapshot()))

    def tick(row):
        pipeline.ingest(row * interval, readings[row])
        pipeline.estimate()

    ticks = milliseconds(tick, len(readings))[20:]
    model = load_flow_model(spec, scene.parts[spec.weights])
    engine = ModalEngine(model, spec, pipeline.basis, pipeline.device)
    engine.window[:] = readings[-spec.timing.frames :]
    networks = np.median(milliseconds(lambda _: engine.run(0.0, 0.0), 1000))
    print(f"On {pipeline.device_note}, one thread")
    print(f"Both networks, copies included: {networks:.3f} ms")
    print(
        f"With the buffer, the sensor watch and the bound: median {np.median(ticks):.3f} ms, p99 "
        f"{np.percentile(ticks, 99):.3f}"
    )
    if device == "cpu":
        with torch.inference_mode():
            past = model.reconstructor(torch.from_numpy(engine.window)[None], model.past_times[None, :-2])
            inputs = (*past, model.future_times[None])
            forecaster = CpuGraph(model.forecaster, *(part.contiguous() for part in inputs))
            forecast = np.median(milliseconds(lambda _: forecaster(), 1000))
        solver = np.mean([solver_milliseconds(scene, speed) for speed in HELD_OUT_SPEEDS])
        print(
            f"A forecast of all {len(model.future_times)} knots to {spec.timing.horizon} s: "
            f"{forecast:.3f} ms against "
            f"the solver's {solver:.1f} ms, {solver / forecast:.0f} times faster"
        )


if __name__ == "__main__":
    main()
