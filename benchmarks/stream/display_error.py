"""What a real client shows at its display times, on a perfect link and on a poor one.

The server replays a log of the scene's own tunnel, so the truth is known at every display time.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

import vrflow
from benchmarks.stream.impaired_link import Link, proxy
from benchmarks.stream.wake_run import WakeRun
from vrflow.client import Frame
from vrflow.data.scene_file import SceneFile, load_scene
from vrflow.pipeline.pipeline import Pipeline
from vrflow.protocol.timeline import interpolate
from vrflow.server.launch import serve_in_subprocess

SLOW = 0.02
SETTLE, WATCH = 2.0, 9.0  # wall seconds
AFTER_A_SEAM = 0.1  # scene seconds
PICTURES = 72  # a second: a headset's rate, and out of step with the server's ticks

Picture = tuple[float, float, Frame, Frame]  # the wall and scene time, and the frames on each link


def watch(scene: str, log: Path, time_scale: float) -> list[Picture]:
    with (
        serve_in_subprocess("--scene", scene, "--source", log, "--time-scale", time_scale) as server,
        vrflow.connect(server.url) as perfect,
        proxy(server.url, Link(delay=0.04, jitter=0.02, stall=0.2)) as link,
        vrflow.connect(link.url) as poor,
    ):
        pictures, start = [], time.perf_counter()
        for index in range(round((SETTLE + WATCH) * PICTURES)):
            time.sleep(max(0.0, start + index / PICTURES - time.perf_counter()))
            wall, frames = perfect.wall(), (perfect.sample(), poor.sample())
            # If this thread was put aside between those calls, they are not of one instant.
            if index >= SETTLE * PICTURES and perfect.wall() - wall < 0.001:
                pictures.append((wall, perfect.clock.scene_time(wall), *frames))
        return pictures


class Offline:
    """The pipeline's own answers to each reading of the run, with no coding and no link."""

    def __init__(self, scene: SceneFile, run: WakeRun) -> None:
        self._pipeline, self._run, self._estimates = Pipeline(scene, device="cpu"), run, []
        for index, values in enumerate(run.readings):
            self._pipeline.ingest(index * run.interval, values)
            self._estimates.append(self._pipeline.estimate())

    def error_at_the_same_lead(self, t: float) -> float:
        """From the two knots around `t`, so that the cubic's own error counts against the client."""
        estimate = self._estimates[int(t / self._run.interval)]
        pair = slice(first := np.searchsorted(estimate.knot_times, t, "right") - 1, first + 2)
        times, fields = estimate.knot_times[pair], self._pipeline.expand(estimate.coefficients[pair])
        return float(np.interp(t, times, [*map(self._run.error, fields, times)]))

    def fields(self, t: float) -> np.ndarray:
        estimate = self._estimates[int(t / self._run.interval)]
        return self._pipeline.expand(interpolate(estimate.knot_times, estimate.coefficients, t)[1])


def report_slow_motion(pictures: list[Picture], run: WakeRun, offline: Offline) -> None:
    errors = [
        (
            offline.error_at_the_same_lead(t),
            *(run.error(np.stack([*frame.fields.values()]), t) for frame in (perfect, poor)),
            run.error(offline.fields(t - SLOW * poor.age), t),
        )
        for _, t, perfect, poor in pictures[::2]
    ]
    pipeline, perfect, poor, late = np.mean(errors, 0)
    print(f"At 1/50 speed, mean absolute error in m/s over {len(errors)} pictures")
    print(f"  the pipeline at the same lead  {pipeline:.4f}")
    print(f"  a client on a perfect link     {perfect:.4f}  {perfect / pipeline:.2f} times that")
    print(f"  through the poor link          {poor:.4f}  {poor / perfect:.2f} times that")
    print(f"  as when its last frame left    {late:.4f}  {late / poor:.1f} times that")


def report_real_time(pictures: list[Picture], run: WakeRun) -> None:
    """The log repeats the run, so errors are taken well after each seam."""
    lap = len(run.readings) * run.interval
    for title, link in (("a perfect link", 2), ("the poor link", 3)):
        frames: list[Frame] = [picture[link] for picture in pictures]
        ahead = np.array([frame.t - picture[1] for frame, picture in zip(frames, pictures, strict=True)])
        clear = (frame for frame in frames[::4] if AFTER_A_SEAM < frame.t % lap < lap - run.interval)
        error = np.mean([run.error(np.stack([*frame.fields.values()]), frame.t % lap) for frame in clear])
        said, back = np.median([frame.behind for frame in frames]), np.diff([frame.t for frame in frames]) < 0
        print(f"At time scale 1, on {title}")
        print(f"  mean absolute error at the time that it reports: {error:.4f} m/s")
        print(f"  {np.mean(np.abs(ahead) <= 1 / PICTURES):.1%} are within one picture of the present")
        print(f"  median ms behind: {-1e3 * np.median(ahead):.0f}, and it says {1e3 * said:.0f}")
        print(
            f"  of {len(frames)}, {back.sum()} go back and {sum(frame.stale for frame in frames)} are stale"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scene", default="cylinder")
    parser.add_argument("--speed", type=float, help="the inflow in m/s; the scene's own by default")
    options = parser.parse_args()
    scene, longest = load_scene(options.scene), SETTLE + WATCH + 7
    run = WakeRun(scene, SLOW * longest, options.speed)
    with tempfile.TemporaryDirectory() as folder:
        log = run.write_log(Path(folder, "log.csv"), longest)
        report_slow_motion(watch(options.scene, log, SLOW), run, Offline(scene, run))
        report_real_time(watch(options.scene, log, 1.0), run)


if __name__ == "__main__":
    main()
