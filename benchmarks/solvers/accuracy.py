"""The flow solver against two published cylinder flows, and the cylinder scene's grid against finer ones.

python -m benchmarks.solvers.accuracy [--refine 2 4]
"""

import argparse

import msgspec
import numpy as np

from benchmarks.solvers.wake_figures import measure, schaefer_turek, unconfined_re_100
from vrflow.config import find_config
from vrflow.solvers.plan import load_simulation
from vrflow.solvers.tunnel import Tunnel

# Each figure's published value (the middle of its range).
CASES = {
    "Re 100, unconfined, 24 cells across": (
        lambda: unconfined_re_100(24),
        {"strouhal": 0.164, "mean_drag": 1.34, "peak_lift": 0.335},
    ),
    "Schaefer-Turek 2D-2, 40 cells across": (
        lambda: schaefer_turek(40),
        {"strouhal": 0.300, "peak_drag": 3.23, "peak_lift": 0.99},
    ),
}


def against_literature() -> None:
    for title, (run, references) in CASES.items():
        print(title)
        figures = run()
        for name, published in references.items():
            value = getattr(figures, name)
            print(f"  {name:10} {value:.4f}  published {published:.3f}  {value / published - 1:+.1%}")


def against_finer_grids(factors: list[int]) -> None:
    flow = load_simulation(find_config("cylinder")).flow
    print(
        "The cylinder scene. 'mean flow' is the mean absolute difference from the finest grid's time average"
    )
    print("  m/s  cells across  Strouhal  mean drag  peak lift  mean flow, share of inflow")
    for speed in (1.0, flow.inflow.speed):
        results = []
        for factor in (1, *factors):
            finer = msgspec.structs.replace(flow, cells=tuple(factor * count for count in flow.cells))
            tunnel = Tunnel(finer, speed)
            figures = measure(tunnel, settle=40, watch=14)
            start, period, mean = tunnel.t, flow.body.diameter / speed / figures.strouhal, 0
            for phase in np.arange(1, 25) / 24:
                tunnel.advance(start + phase * period)
                mean += tunnel.snapshot().reshape(2, flow.cells[1], factor, -1, factor).mean((2, 4)) / 24
            results.append((flow.body.diameter / finer.spacing[0], figures, mean))
        for across, figures, mean in results:
            difference = np.abs(mean - results[-1][2]).mean() / speed
            print(
                f"  {speed:3}  {across:12.0f}  {figures.strouhal:8.4f}  {figures.mean_drag:9.3f}"
                f"  {figures.peak_lift:9.3f}  {difference:9.2%}"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--refine", type=int, nargs="+", default=[2], help="ascending factors on the scene's grid"
    )
    factors = parser.parse_args().refine
    against_literature()
    against_finer_grids(factors)
