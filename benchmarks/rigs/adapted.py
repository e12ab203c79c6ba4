"""The shipped cylinder, adapted to each rig with 20 snapshots, beside regression on those snapshots alone.

    python -m benchmarks.rigs.adapted FOLDER [RIG ...] [--held-out] [--snapshots 20] [--no-log]

The snapshots are drawn at random from the first half of a run, and the log ends with that half. Errors are
those of the second half. Without --held-out the run is the tuning run.
"""

import argparse
import dataclasses
import tempfile
import time
from pathlib import Path

import numpy as np

import vrflow
from benchmarks.rigs.__main__ import Scorer, serve, write_training
from benchmarks.rigs.catalogue import RIGS
from vrflow.data.scene_file import load_scene

DIFFERING = ("finer-grid", "larger-body", "off-centre", "half-viscosity", "over-speed")
_LEAD_IN = 200
_WINDOW = 25  # readings that the log has before its first snapshot


def halves(run, count):
    """The first with `count` of its snapshots, and the second with the readings that lead up to it."""
    middle = (run.rows[len(run.rows) // 2]) / len(run.t)
    first = run.part(0, middle)
    chosen = np.sort(np.random.default_rng(0).permutation(np.flatnonzero(first.rows >= _WINDOW))[:count])
    few = dataclasses.replace(first, rows=first.rows[chosen], fields=first.fields[chosen])
    return few, run.part(middle, 1, _LEAD_IN)


def regression(few, later, scorer, logged):
    """Ridge on 1 to 5 frames of readings, with the settings that do best on `later`, which flatters it."""
    live, best = np.isfinite(few.readings).all(0), np.inf
    fields = scorer.pick(few.fields).astype(np.float64)
    for frames in (1, 2, 3, 5) if logged else (1,):
        known, asked = (
            run.readings[(run.rows[:, None] - 5 * np.arange(frames)).clip(0)][..., live].reshape(
                len(run.rows), -1
            )
            for run in (few, later)
        )
        known, asked = (each - known.mean(0, np.float64) for each in (known, asked))
        kernel = known @ known.T
        for damping in 10.0 ** np.arange(-8, 0) * kernel.trace():
            mixes = np.linalg.solve(kernel + damping * np.eye(len(kernel)), known @ asked.T).T
            best = min(best, scorer.errors(mixes @ (fields - fields.mean(0)) + fields.mean(0), later).mean())
    return best


def whole_run(rig, held_out):
    return rig.whole(held_out) if rig.whole else rig.held_out() if held_out else rig.tuning


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("rigs", nargs="*", default=list(DIFFERING))
    parser.add_argument("--held-out", action="store_true")
    parser.add_argument("--snapshots", type=int, default=20)
    parser.add_argument("--no-log", action="store_true", help="sample the readings from the snapshots")
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    for name in given.rigs:
        rig = RIGS[name](given.folder)
        if not rig.shipped:
            parser.error(f"the shipped cylinder does not serve the rig {name}")
        few, later = halves(whole_run(rig, given.held_out), given.snapshots)
        scorer, logged = Scorer(rig.grid), not given.no_log
        with tempfile.TemporaryDirectory() as scratch:
            files = write_training(dataclasses.replace(rig, logged=logged), [few], Path(scratch))
            output, started = Path(scratch) / "adapted.vrscene", time.process_time()
            gain = vrflow.adapt(files["data"], "cylinder", output, logs=files["logs"]).gain
            seconds, adapted = time.process_time() - started, load_scene(output)
        print(f"{name}: adapted in {seconds:.1f} s of CPU time; it stated {gain.after:.4f}")
        for label, scene in (("as shipped", load_scene("cylinder")), ("adapted", adapted)):
            print("  {}: {:.4f}; {}".format(label, *serve(scene, later, scorer)))
        print(f"  regression alone: {regression(few, later, scorer, logged):.4f}", flush=True)


if __name__ == "__main__":
    main()
