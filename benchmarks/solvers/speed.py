"""How long `vrflow simulate` takes for one run of the cylinder config, start-up and writing included.

python -m benchmarks.solvers.speed
"""

import tempfile
import time
from pathlib import Path

from vrflow.solvers.simulate import simulate

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "run.h5")
        simulate("cylinder", output, only=["steady_0.1"])  # compiles, the first time
        for name in ("steady_1.0", "steady_4.2", "steady_5.0"):
            start = time.perf_counter()
            simulate("cylinder", output, only=[name], jobs=1, overwrite=True)
            print(f"{name}: 1,000 snapshots in {time.perf_counter() - start:.1f} s on one core")
