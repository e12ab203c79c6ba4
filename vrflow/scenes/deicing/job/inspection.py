"""Looking the aircraft over: what is found on it, and the faults that follow from that."""

from collections.abc import Iterator

import numpy as np

from vrflow.fields import Floats
from vrflow.scenes.deicing.aircraft.shape import PARTS
from vrflow.scenes.deicing.aircraft.skin import BAY_PARTS, SURFACES
from vrflow.scenes.deicing.job.log import Hint, Log
from vrflow.scenes.deicing.job.procedure import Procedure
from vrflow.scenes.deicing.marking.marks import PAR_ALIKE, PAR_COVERED, Job
from vrflow.scenes.deicing.marking.results import Fault, Findings
from vrflow.scenes.deicing.physics.surface import Surface
from vrflow.scenes.deicing.physics.survey import State
from vrflow.scenes.deicing.scenario import Scenario

_NOTICED = 0.05  # m2
_WATCHED = {
    State.BURIED: (
        "Type IV was laid on ice on the {}",
        "Take it off with Type I, and start that place again.",
    ),
    State.LATE: ("Type IV was late on the {}", "Give it Type I again first."),
    State.FAILED: ("The fluid failed on the {}", "Ice or snow is back, so treat it again."),
}


class Inspection:
    def __init__(self, surface: Surface, procedure: Procedure, scenario: Scenario, log: Log) -> None:
        self._surface, self._skin, self._procedure = surface, surface.skin, procedure
        self._scenario, self._log = scenario, log
        self._noticed: set[tuple[State, int]] = set()

    def share(self, state: State) -> float:
        return float(self._areas(state).sum() / self._skin.area)

    def ice_left(self) -> dict[str, float]:
        """In m2, by surface. The part is named too if there are several."""
        skin, areas = self._skin, self._skin.area_by_surface(self._surface.where(State.ICED))
        return {
            f"{part.name}'s {name}" if len(skin.parts) > 1 else name: float(area)
            for index, part in skin.parts.items()
            for name, area in zip(SURFACES, areas[index], strict=True)
        }

    def findings(self) -> Findings:
        procedure, covered = self._procedure, self.share(State.COVERED)
        unlike, neglected = max(self._shortfalls(), default=(0.0, 0))
        return Findings(
            clear_ice_m2=float(self._areas(State.CLEAR).sum()),
            unlike=unlike,
            neglected=PARTS[neglected].name if unlike else "",
            checked=procedure.checked,
            covered=covered,
            late=self.share(State.LATE),
            buried_m2=float(self._areas(State.BURIED).sum()),
            report=procedure.report,
            due=procedure.due(covered),
        )

    def watch(self) -> None:
        """Log each fault that shows on the skin, once for each part."""
        for state, (text, remedy) in _WATCHED.items():
            for part in np.flatnonzero(self._areas(state) >= _NOTICED).tolist():
                if (state, part) not in self._noticed:
                    self._noticed.add((state, part))
                    said = text.format(PARTS[part].name)
                    self._log.fault(said, self._middle(state, part), Hint("fault", f"{said}. {remedy}"))

    def left_undone(self, job: Job) -> list[Fault]:
        """The faults of an attempt that ends now."""
        return [self._log.dated(text, position) for text, position in self._left_undone(job)]

    def _left_undone(self, job: Job) -> Iterator[tuple[str, Floats | None]]:
        skin, surface, scenario = self._skin, self._surface, self._scenario
        clear = surface.where(State.CLEAR)
        kinds = {"clear ice": clear, "ice or snow": surface.where(State.ICED) & ~clear} if job.iced else {}
        for kind, left in kinds.items():
            for part, area in enumerate(skin.area_by_part(left)):
                if area:
                    yield (
                        f"{area:.2f} m² of {kind} was left on the {PARTS[part].name}",
                        skin.middle(left, part),
                    )
        for part in sorted({part for unlike, part in self._shortfalls() if 1 - unlike < PAR_ALIKE}):
            yield f"The {PARTS[part].name} was not treated like its twin", skin.section.point(part, 0.75, 0.5)
        if scenario.two_steps:
            thin = ~surface.where(State.COVERED)
            for part, share in enumerate(skin.area_by_part(thin) / skin.part_area.clip(1e-9)):
                if share > 1 - PAR_COVERED:
                    text = f"Type IV was thin or missing on {share:.0%} of the {PARTS[part].name}"
                    yield text, skin.middle(thin, part)
        if scenario.procedure:
            unchecked = self._procedure.unchecked
            for part in np.unique(BAY_PARTS[unchecked]).tolist():
                unfelt = np.broadcast_to(np.isin(skin.bay, unchecked)[:, None], skin.shape)
                count = f"{np.sum(BAY_PARTS[unchecked] == part)} of {np.sum(part == BAY_PARTS)} bays"
                yield f"The check missed {count} of the {PARTS[part].name}", skin.middle(unfelt, part)
            if not job.findings.report:
                yield "The flight deck had no report", None

    def _shortfalls(self) -> Iterator[tuple[float, int]]:
        """For each pair and each fluid: by what share of its area one part is behind, and which."""
        for state in (State.TREATED, State.COVERED) if self._scenario.pairs else ():
            areas = self._areas(state)
            for left, right in self._scenario.pairs:
                behind = left if areas[left] < areas[right] else right
                yield float(abs(areas[left] - areas[right]) / self._skin.part_area[left]), behind

    def _areas(self, state: State) -> Floats:
        return self._skin.area_by_part(self._surface.where(state))

    def _middle(self, state: State, part: int) -> Floats:
        return self._skin.middle(self._surface.where(state), part)
