"""Feeding one run to the pipeline row by row, as a server would, and measuring what comes out."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch

from vrflow.data.dataset import Run
from vrflow.evaluation.cases import CLEAN, Case
from vrflow.fields import Floats, conversions, scored_fields
from vrflow.pipeline.estimate import Health
from vrflow.pipeline.pipeline import Pipeline
from vrflow.training.prepare.probes import Log

_EPISODE_WINDOWS = 5  # other sensors are lost or broken in each episode
_FEWEST_SETTLING = 6  # estimates, which it takes to tell noise from a rig that differs
_EPISODE_VALUES = 48 << 20
_PART_VALUES = 1 << 21  # few enough to stay in a CPU's cache
_FEWEST_IN_A_PART = 8  # flows, since each part reads the whole basis


@dataclass
class Scores:
    """One entry for each snapshot that was scored."""

    absolute: list[float] = field(default_factory=list)  # mean over the fluid
    square: list[float] = field(default_factory=list)
    bound: list[float] = field(default_factory=list)
    outside: list[bool] = field(default_factory=list)
    distrusted: list[bool] = field(default_factory=list)  # some channel was left out as stuck or spiking


RunScores = dict[tuple[Case, float], Scores]  # by case and lead


class RunScorer:
    """Clean readings are scored at each of `leads`, in seconds, and spoiled ones at the newest frame."""

    def __init__(
        self, pipeline: Pipeline, cases: Sequence[Case], leads: Sequence[float], stride: int
    ) -> None:
        self._pipeline, self._cases, self._leads, self._stride = pipeline, cases, leads, stride
        spec = pipeline.spec
        self._timing, self._layout, scored = spec.timing, spec.layout, scored_fields(spec.fields)
        # A scene's velocity is its first fields, so a slice picks them with no copy.
        self._scored = slice(scored[0], scored[-1] + 1)
        self._solid = torch.from_numpy(np.flatnonzero(~pipeline.grid.mask))
        self._count = len(scored) * int(pipeline.grid.mask.sum())
        self._values = len(spec.fields) * pipeline.grid.mask.size
        self._gain, self._zero = conversions(spec.layout)
        self._random = np.random.default_rng(0)

    def score(self, run: Run, log: Log, advance: Callable[[float], None]) -> RunScores:
        timing, t = self._timing, run.t
        scores: RunScores = defaultdict(Scores)
        start = 0
        while start < len(t):
            stop = int(np.searchsorted(t, t[start] + _EPISODE_WINDOWS * timing.window))
            stop = min(stop, start + max(1, _EPISODE_VALUES // self._values))
            shots = slice(-(-start // self._stride) * self._stride, stop, self._stride)
            if len(t[shots]):
                truth = run.read(shots)
                for case in self._cases:
                    self._episode(case, log, t[shots], truth, scores)
            advance(stop - start)
            start = stop
        return scores

    def _asked(self, t: Floats, shots: Floats, leads: Sequence[float]) -> dict[int, list[tuple[float, int]]]:
        """By row of the log: each lead and snapshot for which that row is the last to be known."""
        timing, asked = self._timing, defaultdict(list)
        slack = 0.005 * timing.knot_spacing
        for lead in leads:
            rows = np.searchsorted(t, shots - lead + slack, "right") - 1
            covered = (rows >= 0) & (shots - lead <= t[-1] + slack)
            rows += (shots - t[rows] > timing.horizon + slack) & (lead > 0)  # a log's rows may just miss it
            ahead = shots - t[rows.clip(max=len(t) - 1)]
            covered &= (ahead <= timing.horizon + slack) & ((ahead > slack) | (lead <= 0))
            for shot in np.flatnonzero(covered).tolist():
                asked[int(rows[shot])].append((lead, shot))
        return asked

    def _episode(self, case: Case, log: Log, shots: Floats, truth: Floats, scores: RunScores) -> None:
        pipeline, timing, (t, readings) = self._pipeline, self._timing, log
        asked = self._asked(t, shots, self._leads if case == CLEAN else (0.0,))
        if not (rows := sorted(asked)):
            return
        # The model's history fills the buffer, and one more window lets the checks on the sensors settle.
        before = timing.window + np.array([timing.history + 0.3 * timing.window, 0])
        first, settling = np.searchsorted(t, t[rows[0]] - before)
        step = max(1, min(self._stride, (rows[0] - settling) // _FEWEST_SETTLING))
        spoiled = case.spoil(readings[first : rows[-1] + 1], self._layout, rows[0] - first, self._random)
        reported = (spoiled - self._zero) / self._gain
        found: dict[float, list[tuple[int, Floats]]] = defaultdict(list)
        pipeline.reset()
        fed = first
        for row in (*range(settling, rows[0], step), *rows):
            pipeline.ingest_many(t[fed : row + 1], reported[fed - first : row + 1 - first])
            fed, estimate = row + 1, pipeline.estimate()
            if estimate is None or estimate.t != t[row]:
                continue
            for lead, shot in asked.get(row, ()):
                found[lead].append((shot, self._answer(shots[shot])))
                entry = scores[case, lead]
                entry.bound.append(float(np.interp(shots[shot], estimate.knot_times, estimate.error)))
                entry.outside.append(estimate.outside)
                entry.distrusted.append(bool((estimate.health > Health.DEAD).any()))
        for lead, pairs in found.items():
            step = max(_FEWEST_IN_A_PART, _PART_VALUES // self._values)
            for start in range(0, len(pairs), step):
                self._measure(truth, pairs[start : start + step], scores[case, lead])

    def _answer(self, t: float) -> Floats:
        # Coefficients are expanded later, all at once, which is far quicker.
        answer = self._pipeline.state_at(t)
        assert answer is not None
        return answer

    def _measure(self, truth: Floats, answers: list[tuple[int, Floats]], into: Scores) -> None:
        """`answers` are states, each with its row of `truth`."""
        fields = self._pipeline.fields_of(np.stack([state for _, state in answers]))[:, self._scored]
        for found, (row, _) in zip(fields, answers, strict=True):
            found -= truth[row, self._scored]
        errors = torch.from_numpy(fields).flatten(2).index_fill_(2, self._solid, 0).abs_()
        counts = torch.full((len(errors),), self._count)
        if (sums := errors.sum((1, 2))).isnan().any():
            counts -= (lost := errors.isnan()).sum((1, 2))
            sums = errors.masked_fill_(lost, 0).sum((1, 2))
        into.absolute += (sums / counts).tolist()
        into.square += (errors.square_().sum((1, 2)) / counts).tolist()
