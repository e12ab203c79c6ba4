"""What an import understood, in words and as a picture."""

from dataclasses import dataclass
from pathlib import Path

from vrflow.data.importers.builder import describe_axes
from vrflow.data.importers.runs import RunSummary
from vrflow.data.tables import listing
from vrflow.fields import Floats, Grid

_MOST_RUNS = 8


@dataclass(frozen=True, eq=False)
class ImportReport:
    """Printing it gives the text that `vrflow import` shows."""

    path: Path
    inputs: list[Path]
    formats: list[str]
    grid: Grid
    units: dict[str, str]
    ranges: dict[str, tuple[float, float]]
    runs: list[RunSummary]
    missing: Floats  # by cell, the share of snapshots in which a cell's worst field has no value
    notes: list[str]

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        mask = self.grid.mask
        first, last = self.inputs[0], self.inputs[-1]
        files = str(first) if len(self.inputs) == 1 else f"{len(self.inputs)} inputs, {first} to {last.name}"
        rows = [
            ("Read", f"{files} ({listing(self.formats)})"),
            ("Grid", " cells, ".join(describe_axes(self.grid.axes))),
            (
                "Masked",
                f"{(~mask).sum()} cells; {self.missing[mask].mean():.2%} of the other values are missing",
            ),
            *(
                ("Field", f"{n}: {low:.4g} to {high:.4g} {self.units[n]}")
                for n, (low, high) in self.ranges.items()
            ),
            *(("Run", _describe(run)) for run in self.runs[:_MOST_RUNS]),
            *[("Run", f"and {len(self.runs) - _MOST_RUNS} more")] * (len(self.runs) > _MOST_RUNS),
            *(("Note", note) for note in self.notes),
            ("Wrote", str(self.path)),
        ]
        return "\n".join(f"{label:<8}{text}".rstrip() for label, text in rows)

    def save_picture(self, path: Path, overwrite: bool = False) -> None:
        """The middle snapshot of the first run, and where values are missing."""
        from vrflow.data.importers.picture import draw  # matplotlib is slow to load

        draw(self.path, self.missing, path, overwrite)


def _describe(run: RunSummary) -> str:
    if run.snapshots == 1:
        return f"{run.name}: 1 snapshot"
    steps = " to ".join(dict.fromkeys(f"{step:.4g}" for step in (run.least_step, run.greatest_step)))
    return f"{run.name}: {run.snapshots} snapshots, t {run.first:.9g} to {run.last:.9g} s, every {steps} s"
