"""Which snapshots train, which validate and which are held out."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from vrflow.data.dataset import Dataset, Run
from vrflow.errors import InputError
from vrflow.fields import Floats

FEWEST_SNAPSHOTS = 20
_VALIDATION_SHARE = 0.2
_FEWEST_RUNS_TO_SPLIT_BY_RUN = 5
_SHORTEST_EXCERPT, _EXCERPTS = 3, 120  # the first in windows with their horizons
_PIECE_VALUES = 1 << 19


@dataclass(frozen=True, eq=False)
class Segment:
    """Consecutive snapshots of one run. No window or forecast reaches across a segment's ends."""

    run: Run
    rows: slice
    lead_in: int = 0  # so many rows at the start only fill the windows of the rest, and are never scored

    @property
    def t(self) -> Floats:
        return self.run.t[self.rows]

    def pieces(
        self, skip: int = 0, stride: int = 1, slab: slice = slice(None)
    ) -> Iterator[tuple[slice, Floats]]:
        """Rows of the run and their snapshots, in pieces that stay in the CPU's cache while they are used."""
        values = len(self.run.arrays) * math.prod(self.run.arrays[0].shape[1:])
        span = stride * max(1, _PIECE_VALUES // values)
        for first in range(self.rows.start + skip, self.rows.stop, span):
            rows = slice(first, min(first + span, self.rows.stop), stride)
            yield rows, self.run.read(rows, slab)


def snapshots_in(segments: list[Segment]) -> int:
    return sum(len(segment.t) for segment in segments)


def thinned(
    segments: list[Segment], count: int, seed: int = 0, slab: slice = slice(None)
) -> Iterator[Floats]:
    """Blocks that hold about `count` snapshots, evenly spread."""
    stride = math.ceil(snapshots_in(segments) / count)
    random = np.random.default_rng(seed)
    for segment in segments:
        for _, block in segment.pieces(int(random.integers(min(stride, len(segment.t)))), stride, slab):
            yield block


def whole(run: Run) -> Segment:
    return Segment(run, slice(0, len(run.t)))


def with_lead_in(segment: Segment, seconds: float) -> Segment:
    """Earlier readings are no leak, and without them a short validation segment has hardly a whole window."""
    start = max(0, int(np.searchsorted(segment.run.t, segment.t[0] - seconds)) - 1)
    return Segment(segment.run, slice(start, segment.rows.stop), segment.rows.start - start)


def split_dataset(dataset: Dataset) -> tuple[list[Segment], list[Segment]]:
    """Training and validation segments. Runs marked "test" are in neither.

    Marked runs are taken at their word. Otherwise every fifth run validates or, with few runs, the last
    fifth of each.
    """
    runs = [run for run in dataset.runs if run.split != "test"]
    count = sum(len(run.t) for run in runs if run.split != "validation")
    if count < FEWEST_SNAPSHOTS:
        raise InputError(
            f"{dataset.path} has {count} snapshots to train on, but needs at least {FEWEST_SNAPSHOTS}"
        )
    validation = [run for run in runs if run.split == "validation"]
    if not validation and len(runs) >= _FEWEST_RUNS_TO_SPLIT_BY_RUN:
        validation = [run for run in runs if run.split is None][2::5]
    if validation:
        return [whole(run) for run in runs if run not in validation], [whole(run) for run in validation]
    cuts = {run: int(np.ceil(len(run.t) * (1 - _VALIDATION_SHARE))) for run in runs}
    return (
        [Segment(run, slice(0, cut)) for run, cut in cuts.items()],
        [Segment(run, slice(cut, len(run.t))) for run, cut in cuts.items() if cut < len(run.t)],
    )


def excerpts(segments: list[Segment], count: int, reach: float) -> list[Segment]:
    """At most `count` snapshots, in excerpts that span a few times `reach` seconds, spread evenly.

    The start of an excerpt is its lead-in, since windows there are emptier than those of a stream.
    """
    if snapshots_in(segments) <= count:
        return segments
    pieces = []
    for segment in segments:
        rows = int(np.searchsorted(segment.t, segment.t[0] + reach))
        length = min(max(_SHORTEST_EXCERPT * rows, count // _EXCERPTS), count, len(segment.t))
        starts = range(segment.rows.start, segment.rows.stop - length + 1, length)
        pieces += [
            Segment(segment.run, slice(start, start + length), min(rows, length // 2)) for start in starts
        ]
    wanted = min(len(pieces), count // max(len(piece.t) for piece in pieces))
    # One from each equal part, at random: a fixed step could pick the same part of every run.
    random = np.random.default_rng(0)
    return [pieces[random.choice(part)] for part in np.array_split(np.arange(len(pieces)), wanted)]
