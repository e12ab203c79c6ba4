"""A scene as it is shipped, with its own tunnel and logic, while a trainee watches and holds the probe."""

import gc
import multiprocessing

import numpy as np

import vrflow
from benchmarks.server.harness import arguments, now, quantity, row
from vrflow.server.running import serve_in_thread


def trainee(url: str, seconds: float, truth: bool) -> None:
    with vrflow.connect(url, role="trainee") as client:
        if truth:
            client.subscribe("truth")
        client.pose("probe", client.scene.viewpoint.target, (0, 0, -1), 1.0)
        began = now()
        while now() - began < seconds:
            next(client)


def main() -> None:
    parser = arguments(__doc__, 12)
    parser.set_defaults(scene="wing")
    given = parser.parse_args()
    with serve_in_thread(scene=given.scene) as running:
        service, ticks = running.server.service, []
        gc.freeze()  # as `vrflow serve` does
        running.server.metrics.tick_seconds.observe = lambda seconds: ticks.append((now(), seconds))
        for truth in (False, True):
            print("Watching the truth too" if truth else "Watching the estimate")
            spawn = multiprocessing.get_context("spawn")
            (process := spawn.Process(target=trainee, args=(running.url, given.seconds, truth))).start()
            process.join()
            times, seconds = np.array([tick for tick in ticks if tick[0] > now() - given.seconds + 1]).T
            rate = (len(times) - 1) / np.ptp(times)
            row("Frames a second", f"{rate:.1f}")
            quantity("Median tick", np.median(seconds), "ms", 1000)
            row("99th percentile", f"{1000 * np.percentile(seconds, 99):.2f} ms")
            period = 1 / service.world.logic.wake.survey().frequency / service.source.clock.rate
            quantity("A shedding period, in wall time", period, "s", 1)


if __name__ == "__main__":
    main()
