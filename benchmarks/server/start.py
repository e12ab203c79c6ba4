"""`vrflow serve` from the command to Ctrl-C: the first frame, the frame rate, memory, and the way out."""

import os
import signal
import sys
import tempfile
import time

import psutil

import vrflow
from benchmarks.server.harness import arguments, now, quantity, row
from vrflow.server.launch import serve_in_subprocess


def first_frame(scene: str, title: str, watch: float = 0.0) -> None:
    started = now()
    with serve_in_subprocess("--scene", scene) as child, vrflow.connect(child.url) as stream:
        next(frame for frame in stream if not frame.stale).fields  # noqa: B018
        quantity(title, now() - started, "s")
        if not watch:
            return
        server = psutil.Process(child.process.pid)
        processes = [server, *server.children()]
        time.sleep(1)
        frames, started, cpu = stream.frames_received, now(), sum(server.cpu_times()[:2])
        time.sleep(watch)
        rate = (stream.frames_received - frames) / (now() - started)
        row("Frames a second at a client", f"{rate:.1f}")
        row("Server's share of a core", f"{(sum(server.cpu_times()[:2]) - cpu) / watch:.0%}")
        resident = [process.memory_info().rss for process in processes]
        quantity("Resident memory of the server", resident[0], "MB", 1e-6)
        row("Resident memory of the tunnel's process", f"{sum(resident[1:]) / 1e6:.0f} MB")
        started = now()
        child.process.send_signal(signal.SIGTERM if sys.platform == "win32" else signal.SIGINT)
        child.process.wait()
        quantity("Ctrl-C to the end", now() - started, "s")
        left = sum(process.is_running() for process in processes)
        row("Processes left", str(left))


def main() -> None:
    given = arguments(__doc__, 10).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["VRFLOW_HOME"] = os.environ["NUMBA_CACHE_DIR"] = folder
        first_frame(given.scene, "Command to first fields, nothing compiled or cached")
        first_frame(given.scene, "Command to first fields", given.seconds)


if __name__ == "__main__":
    main()
