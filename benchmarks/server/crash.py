"""`kill -9` while recording: how much is lost, and whether the rest replays to what a client saw."""

import random
import tempfile
import time
from pathlib import Path

import numpy as np

import vrflow
from benchmarks.server.harness import arguments, quantity
from vrflow.recording.reader import Recording
from vrflow.server.launch import serve_in_subprocess


def crash(scene: str, path: Path, seconds: float) -> tuple[float, float]:
    """The wall seconds lost, and the replay's largest difference as a share of a field's range."""
    with (
        serve_in_subprocess("--scene", scene, "--record", path) as child,
        vrflow.connect(child.url) as live,
    ):
        time.sleep(seconds)
        killed_at = live.wall()
        child.process.kill()
        kept = Recording(path).seconds
        with (
            serve_in_subprocess("--source", path) as replay,
            vrflow.connect(replay.url, role="instructor") as stream,
        ):
            stream.set("replay.position", kept)
            while stream.conditions()[0].word != "End of recording":
                time.sleep(0.01)
            # Later forecasts start after the last one's first knot, so the client still holds that as sent.
            replayed = stream.sample(t=0.0)  # the nearest knot, as a seek forgets all earlier ones
        seen = live.sample(t=replayed.t)
    differences = (
        np.abs(seen.fields[f.name] - replayed.fields[f.name]) / f.range for f in seen.stream.fields
    )
    return killed_at - kept, max(map(np.max, differences))


def main() -> None:
    given = arguments(__doc__, 2).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        trials = [
            crash(given.scene, Path(folder, f"{n}.mcap"), given.seconds + random.random()) for n in range(3)
        ]
    lost, difference = np.max(trials, 0)
    quantity(f"Most lost in {len(trials)} kills", lost, "s")
    quantity("Replay against what the client saw, of the range", difference, "%", 100)


if __name__ == "__main__":
    main()
