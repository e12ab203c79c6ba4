"""The whole tick of a running server on one core: buffer, reconstruct, forecast, encode and send.

A live sender gives every tick new readings, and one client takes every frame. The scene's logic is
the plain one unless --logic names another.
"""

import asyncio
import gc
import multiprocessing
import os

import numpy as np

from benchmarks.server.harness import Light, Readings, arguments, feed, now, pin, quantity, row, run
from vrflow.server.running import serve_in_thread


def traffic(url: str, readings: Readings, seconds: float) -> None:
    async def both() -> None:
        await Light.join(url)
        await feed(url, readings, readings.interval, seconds)
        await asyncio.sleep(0.1)

    pin(os.getpid(), 1)
    run(both())


def main() -> None:
    parser = arguments(__doc__, 15)
    parser.add_argument("--model")
    parser.add_argument("--logic", default="flow")
    parser.add_argument("--device", default="auto")
    given = parser.parse_args()
    readings, ticks = Readings(given.scene), []
    with serve_in_thread(
        scene=given.scene, source="live", model=given.model, device=given.device, logic=given.logic
    ) as running:
        server = running.server
        estimate_flow, networks = server.service.world.pipeline.estimate, []

        def timed_estimate() -> object:
            started, estimate = now(), estimate_flow()
            networks.append(now() - started)
            return estimate

        gc.freeze()  # as `vrflow serve` does
        load = multiprocessing.get_context("spawn").Process(
            target=traffic, args=(running.url, readings, given.seconds)
        )
        load.start()
        pin(os.getpid(), 0)
        server.metrics.tick_seconds.observe = lambda seconds: ticks.append(
            (seconds, server.service.world.readings)
        )
        server.service.world.pipeline.estimate = timed_estimate
        load.join()
    seconds, taken = np.array(ticks).T
    with_reading = seconds[1:][np.diff(taken) > 0][10:]
    row("Ticks that took in readings", str(len(with_reading)), server.service.world.pipeline.device_note)
    quantity("Median", np.median(with_reading), "ms", 1000)
    quantity("99th percentile", np.percentile(with_reading, 99), "ms", 1000)
    row("Median of the pipeline's part", f"{1000 * np.median(sorted(networks)[-len(with_reading) :]):.3f} ms")
    row("Median of those that took in none", f"{1000 * np.median(seconds[1:][np.diff(taken) == 0]):.3f} ms")


if __name__ == "__main__":
    main()
