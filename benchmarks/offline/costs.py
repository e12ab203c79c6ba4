"""A job's time and peak memory in a process of its own, on one thread, beside its floor."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

RATES = """
import sys, tempfile, timeit, numpy as np
a, b = np.ones((1024, 1024), "f4"), np.ones((1 << 16, 1024), "f4")
best = lambda work: min(timeit.repeat(work, timer=clock, number=1, repeat=5))
def write():
    with tempfile.TemporaryFile() as file:
        file.write(b[: 1 << 14].data)
print([2 * 1024**3 / best(lambda: a @ a), b.nbytes / best(lambda: b @ a[0]), b.nbytes / 4 / best(write)])
"""
LIBRARIES = {"python": "sys", "numpy": "numpy", "h5py": "h5py", "numba": "h5py, numba", "torch": "torch"}
FUNCTIONS = {"import": "import_files", "export": "export_series"}


class Cost(NamedTuple):
    seconds: float
    peak: float  # bytes, with any processes that it starts
    output: str


class Floor(NamedTuple):
    """The library that a job must load, the seconds of its work, and the bytes that it must hold."""

    library: str
    seconds: float = 0.0
    held: float = 0.0


def _children_cpu_time():
    times = psutil.Process().cpu_times()
    return times.children_user + times.children_system


class Meter:
    """`flops`, `reading` (memory) and `writing` (files) are this machine's rates, each a second."""

    def __init__(self, cpu_time):
        self._clock = _children_cpu_time if cpu_time else time.perf_counter
        self._prelude = f"from time import {'process_time' if cpu_time else 'perf_counter'} as clock\n"
        self.flops, self.reading, self.writing = json.loads(self.script(RATES).output)
        self._starts = {
            name: min(self.python("-c", f"import {modules}") for _ in range(2))
            for name, modules in LIBRARIES.items()
        }

    def python(self, *arguments):
        with tempfile.TemporaryFile("w+") as output:
            started, peak, polls = self._clock(), 0, 0
            command = [sys.executable, *map(str, arguments)]
            child = psutil.Popen(command, stdout=output, env=os.environ | {"OMP_NUM_THREADS": "1"})
            family = [child]
            while child.poll() is None:
                with suppress(psutil.NoSuchProcess):
                    if (polls := polls + 1) % 50 == 0:
                        family = [child, *child.children(recursive=True)]
                    peak = max(peak, sum(process.memory_info().rss for process in family))
                time.sleep(0.004)
            seconds = self._clock() - started
            if child.returncode:
                raise subprocess.CalledProcessError(child.returncode, command)
            output.seek(0)
            return Cost(seconds, peak, output.read())

    def script(self, code, *arguments):
        """`code` finds the chosen `clock` defined."""
        return self.python("-c", self._prelude + code, *arguments)

    def command(self, name, source, **options):
        words = []
        for key, value in options.items():
            words += [f"--{key.replace('_', '-')}", *[value] * (value is not True)]
        return self.python("-m", "vrflow", name, *filter(None, [source]), *words)

    def call(self, name, source, **options):
        """The Python function behind a command, with the import of vrflow."""
        plain = {key: str(value) if isinstance(value, Path) else value for key, value in options.items()}
        if "log" in plain:
            plain["logs"] = [plain.pop("log")]
        function, source = FUNCTIONS.get(name, name), source and str(source)
        return self.script(f"import vrflow; vrflow.{function}({source!r}, **{plain})")

    def show(self, name, cost, floor, note=""):
        start = self._starts[floor.library]
        seconds, held = start.seconds + floor.seconds, start.peak + floor.held
        ratio = cost.seconds / max(seconds, 0.01)  # CPU time counts in hundredths
        print(
            f"  {name:<22}{cost.seconds:7.2f} s  floor{seconds:6.2f}{ratio:6.1f} x"
            f"{cost.peak / 1e6:8.0f} MB  floor{held / 1e6:5.0f}{cost.peak / held:5.1f} x   {note}".rstrip(),
            flush=True,
        )

    def show_step(self, name, seconds, floor):
        print(
            f"  {name:<22}{1e3 * seconds:7.2f} ms floor{1e3 * floor:6.2f} {seconds / floor:5.1f} x",
            flush=True,
        )
