"""Seeks in an hour's recording, from a client's request until it holds the new picture.

The hour is a real recording of --seconds, laid end to end. In de-icing, a trainee sprays throughout.
"""

import math
import random
import tempfile
import time
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

import vrflow
from benchmarks.server.harness import arguments, cpu_seconds, now, quantity, row, serving
from vrflow.protocol.updates import Arrays, Clock, Update
from vrflow.protocol.wire import encode
from vrflow.recording.entries import Changes, Entry, Keyframe, Piece, Tick
from vrflow.recording.reader import Recording
from vrflow.recording.writer import RecordingWriter
from vrflow.server.launch import serve_in_subprocess

HOUR = 3600
SEEKS = 100
TICKS_A_CHUNK = 27


def later(entry: Entry, seconds: float, lap: int) -> Entry:
    def moved(coded: msgspec.Raw) -> msgspec.Raw:
        update = msgspec.msgpack.decode(coded, type=Update) if b"\xa4wall" in bytes(coded)[:60] else None
        if isinstance(update, Clock):
            update = replace(update, epoch=lap)
        if isinstance(update, Clock | Arrays):
            return msgspec.Raw(encode(replace(update, wall=update.wall + seconds)))
        return coded

    if isinstance(entry, Tick | Keyframe):
        entry = replace(entry, wall=entry.wall + seconds)
    if isinstance(entry, Keyframe | Changes):
        entry = replace(entry, updates=[(to, moved(coded)) for to, coded in entry.updates])
    return entry


def lengthen(short: Recording, path: Path) -> None:
    entries = [entry for entry in short.entries_from(0) if entry != short.opening]
    pieces = {(entry.hash, entry.offset): entry for entry in entries if isinstance(entry, Piece)}
    with path.open("wb") as stream:
        writer, ticks = RecordingWriter(stream), 0
        for entry in (short.opening, *pieces.values()):
            writer.add(entry)
        for lap in range(math.ceil(HOUR / short.seconds)):
            for entry in entries:
                if not isinstance(entry, Piece):
                    writer.add(later(entry, lap * short.seconds, lap))
                ticks += isinstance(entry, Tick)
                if ticks == TICKS_A_CHUNK:
                    writer.flush()
                    ticks = 0
        writer.finish()


def main() -> None:
    given = arguments(__doc__, 20).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        with serving(given.scene, "--record", short := Path(folder, "short.mcap")):
            time.sleep(given.seconds)
        lengthen(Recording(short), hour := Path(folder, "hour.mcap"))
        row("An hour's size", f"{hour.stat().st_size / 1e6:.0f} MB")
        started, waits, costs = now(), [], []
        with (
            serve_in_subprocess("--source", hour) as child,
            vrflow.connect(child.url, role="instructor") as stream,
        ):
            row("From the command to the first frame", f"{now() - started:.2f} s")
            stream.set("replay.state", "paused")
            for position in random.Random(0).sample(range(100 * HOUR), SEEKS):
                epoch, spent, started = stream.clock.epoch, cpu_seconds(child.process.pid), now()
                stream.set("replay.position", position / 100)
                while stream.clock.epoch == epoch or not stream.sample():
                    time.sleep(0.001)
                waits.append(now() - started)
                costs.append(cpu_seconds(child.process.pid) - spent)
    row(f"Median of {SEEKS} seeks", f"{1000 * np.median(waits):.0f} ms")
    quantity("Longest", max(waits), "ms", 1000)
    row("Most of the server's processor time for one", f"{1000 * max(costs):.0f} ms")


if __name__ == "__main__":
    main()
