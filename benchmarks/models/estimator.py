"""`vrflow.Estimator` from a reading to ten virtual probes, and the network's share of that.

python -m benchmarks.models.estimator
"""

import time
from unittest.mock import patch

import numpy as np

import vrflow
from benchmarks.server.harness import Readings, arguments, now, quantity, row
from vrflow.pipeline.engines.modal import ModalEngine


def main() -> None:
    given = arguments(__doc__, 3).parse_args()
    readings, grid = Readings(given.scene), vrflow.Estimator(given.scene).grid
    rows, columns = np.random.default_rng(0).permutation(np.argwhere(grid.mask))[:10].T
    estimator, run, networks = (
        vrflow.Estimator(given.scene, np.c_[grid.x[columns], grid.y[rows]]),
        ModalEngine.run,
        [],
    )

    def timed(*arguments: object) -> object:
        started, outputs = now(), run(*arguments)
        networks.append(now() - started)
        return outputs

    for name, pause in (("Back to back", 0), ("With 1 ms of sleep between", 0.001)):
        estimator.reset()
        spent, until = [], now() + given.seconds
        with patch.object(ModalEngine, "run", timed):
            while now() < until:
                t = len(spent) * readings.interval
                values = readings.at(t)
                networks.clear()
                started = now()
                estimator.update(t, values)
                spent.append((now() - started, sum(networks)))
                if pause:
                    time.sleep(pause)
        whole, network = np.array(spent[50:]).T
        quantity(f"{name}: median", np.median(whole), "ms", 1000)
        row("  99th percentile", f"{1000 * np.percentile(whole, 99):.3f} ms")
        row("  Median of the networks", f"{1000 * np.median(network):.3f} ms")
        row("  Median of the rest", f"{1000 * np.median(whole - network):.3f} ms")


if __name__ == "__main__":
    main()
