"""The de-icing scene's logic: who may do what, and what is kept when an attempt ends."""

from dataclasses import asdict
from datetime import UTC, datetime
from typing import Annotated

import msgspec
from msgspec import Meta

from vrflow.config import Settings, validate
from vrflow.errors import InputError, SceneError
from vrflow.gradebook.results import State
from vrflow.protocol.updates import Hidden, Setting
from vrflow.scenes.attempts import Attempts
from vrflow.scenes.deicing import look
from vrflow.scenes.deicing.aircraft.skin import Section
from vrflow.scenes.deicing.debrief.page import render
from vrflow.scenes.deicing.debrief.plan import plans
from vrflow.scenes.deicing.display import controls, layout
from vrflow.scenes.deicing.display.closeup import CloseUp
from vrflow.scenes.deicing.display.display import Display
from vrflow.scenes.deicing.job.exercise import Exercise
from vrflow.scenes.deicing.marking.advice import verdict_line
from vrflow.scenes.deicing.marking.results import Ending, Report, Result
from vrflow.scenes.deicing.records import Record
from vrflow.scenes.deicing.scenario import Scenario, shipped_scenarios
from vrflow.scenes.logic import Hand, Moment, Person, Setup
from vrflow.scenes.shared import SharedControls
from vrflow.solvers.bodies import Naca
from vrflow.solvers.droplet.model import MODEL_NAME, load_network
from vrflow.solvers.settings import FlowSettings

_RESTARTS = (controls.SCENARIO, controls.MODE, controls.RESET)
_SAVE_SECONDS = 2.0  # of wall time, which is the most of an attempt that a killed server loses


class DeicingOptions(Settings, frozen=True):
    droplets: Annotated[int, Meta(ge=300, le=1_000_000)] = 10_800  # on one wing


class Deicing(SharedControls):
    takes_scenario = True
    Options = DeicingOptions

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        source = f"the settings of the scene {setup.scene.name}"
        self._tunnel = validate(setup.scene.settings.get("tunnel"), FlowSettings, source)
        if not isinstance(self._tunnel.body, Naca):
            raise SceneError(f"the scene {setup.scene.name} cannot be de-iced: its body is no NACA section")
        if MODEL_NAME not in setup.scene.models:
            raise SceneError(
                f"the scene {setup.scene.name} has no droplet model; "
                "add one with: python -m vrflow.training.droplet SCENE --reuse deicing"
            )
        own = [] if setup.scenario is None else [validate(setup.scenario, Scenario, setup.scenario_name)]
        self.scenarios: dict[str, Scenario] = {}
        for scenario in own + shipped_scenarios():
            self.scenarios.setdefault(scenario.title, scenario)
        first = next(iter(self.scenarios.values()))

        section, close_up = Section(self._tunnel.body), CloseUp(setup.scene)
        self.exercise = Exercise(section, self.options.droplets, load_network(setup.scene), first, setup)
        self._display = Display(self.exercise, close_up)
        self._utc = self._saved_at = 0.0
        self._key, self._saved_state = "", (0, 0)  # of the attempt under way
        body = layout.aircraft(section)
        self._solids, self._scenery = [mesh.id for mesh in body], layout.scenery(body)
        self.colormaps, self.streams = layout.COLORMAPS, {layout.DROPLET: close_up.stream}
        self._present_scenario()
        self.show(look.ground(body))
        self.show(Hidden(layers=[layout.DROPLET]))
        for button in (controls.START, controls.PAUSE, controls.RESET):
            self.share(button, None)
        self._attempts = Attempts(setup.archive, Record)
        self._show_debriefs()

    @property
    def _instructors(self) -> set[str]:
        return {person.id for person in self.people.values() if person.role == "instructor"}

    def join(self, person: Person) -> None:
        super().join(person)
        self._display.instructors = self._instructors
        if person.role != "viewer":
            self.exercise.join(person)
            self._show_choices(person.id)

    def leave(self, person: Person) -> None:
        super().leave(person)
        self._display.instructors = self._instructors
        self.exercise.leave(person)

    def pose(self, person: Person, hand: Hand) -> None:
        trainee = self.exercise.trainees[person.id]
        trainee.take(hand)
        waiting = self.exercise.phase == "ready" and not self.exercise.stale
        pulled = trainee.pulling and not trainee.held_over
        if waiting and pulled and (person.role == "instructor" or not self._instructors):
            self.exercise.run(since=hand.t)

    def question(self, person: Person, control: str, value: float | str | None) -> str:
        if control not in _RESTARTS or self.exercise.phase not in ("running", "paused"):
            return ""
        again = f"Choose {value}" if value else "Press Reset"
        return f"That ends the attempt under way, unfinished. {again} again to confirm."

    def control(self, person: Person, control: str, value: float | str | None) -> None:
        exercise, attempt = self.exercise, self.exercise.attempt
        if all(offered.id != control for offered in self.controls):
            raise InputError("the scenario has changed, and no longer has that control")
        match control, exercise.phase:
            case _ if hasattr(choices := exercise.trainees[person.id].choices, control):
                setattr(choices, control, value)
                self._show_choices(person.id)
            case controls.TRUCK, _:
                self._send_truck(person, str(value))
            case controls.THERMAL, _:
                if value == controls.ON and not attempt.scenario.coached:
                    raise InputError("an assessment has no thermal view")
                self._set_thermal(value == controls.ON)
            case _ if control in _RESTARTS:
                self._restart(person, control, value)
            case _, "ended":
                raise InputError("this attempt has ended; press Reset for a new one")
            case controls.START, phase:
                if phase == "paused":
                    attempt.log.note(f"{person.name} resumed")
                    self.announce(person, "resumed the attempt")
                exercise.run()
            case controls.PAUSE | controls.FINISH, "ready":
                raise InputError("the attempt has not started")
            case controls.PAUSE, "running":
                exercise.phase = "paused"
                attempt.log.note(f"{person.name} paused")
                self.announce(person, "paused the attempt")
            case controls.REPORT, "running":
                self._report(person)
            case controls.REPORT, _:
                raise InputError("the flight deck takes a report only while the attempt runs")
            case controls.FINISH, _:
                self._finish(person)
            case _ if control in controls.WEATHER:
                attempt.weather = msgspec.structs.replace(attempt.weather, **{control: value})
                label, units, _ = controls.WEATHER[control]
                attempt.log.note(f"{person.name} set {label.lower()} to {value:g} {units}".strip(), control)
                self.share(control, value)

    def tick(self, moment: Moment) -> None:
        exercise, self._utc = self.exercise, moment.utc
        exercise.advance(moment)
        hints, exercise.attempt.log.hints = exercise.attempt.log.hints, []
        for kind, text, trainee in hints if exercise.attempt.scenario.coached else ():
            self.tell(text, kind, "warning", to=trainee)
        if exercise.out_of_time:
            self._end("time limit")
        elif exercise.all_finished:
            self._end("finished")
        self._save_progress()
        inflow = self._tunnel.inflow
        self.wind = round(min(max(exercise.wind[0], inflow.low), inflow.high), 1), 0.0
        self.outbox += self._display.updates(moment.t)
        self.scores = self._display.panels.scores

    def close(self) -> None:
        self._end("server stopped")

    def _restart(self, person: Person, control: str, value: float | str | None) -> None:
        """A scenario comes with its own mode, and a reset keeps the one that was chosen."""
        exercise, scenario = self.exercise, self.exercise.attempt.scenario
        if exercise.phase in ("running", "paused"):
            deed = f"changed the {control} to {value}" if value else "reset the wing"
            exercise.attempt.log.note(f"{person.name} {deed}")
            self._end("reset")
            self.announce(person, f"{deed}, which ended the attempt")
        if control == controls.SCENARIO:
            scenario = self.scenarios[str(value)]
        elif control == controls.MODE:
            scenario = msgspec.structs.replace(scenario, mode=value)
        exercise.begin(scenario)
        self._present_scenario()

    def _send_truck(self, person: Person, station: str) -> None:
        trainee = self.exercise.trainees[person.id]
        if trainee.boom and trainee.boom.travelling:
            raise InputError("the truck is still on its way")
        if station != controls.NO_TRUCK:
            self.exercise.send_truck(person.id, controls.STATIONS.index(station))
        elif trainee.must_ride and person.id in self.exercise.attempt.tallies:
            raise InputError("one of the crew stays in the basket until the next attempt")
        else:
            trainee.boom = None
        self._show_choices(person.id)

    def _require_crew(self, person: Person, deed: str) -> None:
        if person.role != "instructor" and person.id not in self.exercise.attempt.tallies:
            raise InputError(f"only those who have sprayed or checked can {deed}")

    def _report(self, person: Person) -> None:
        self._require_crew(person, "report")
        choices = self.exercise.trainees[person.id].choices
        start = 3600 * int(choices.report_hour) + 60 * int(choices.report_minute)
        report = Report(choices.report_fluid, choices.report_concentration, float(start))
        self.exercise.attempt.report(person.id, person.name, report)
        self.tell(f"Flight deck: copied, {report}, check complete.", "report")

    def _finish(self, person: Person) -> None:
        exercise = self.exercise
        self._require_crew(person, "finish the attempt")
        if person.role != "instructor":
            if exercise.phase == "paused":
                raise InputError("the attempt is paused; press Finish once it runs again")
            exercise.trainees[person.id].finished_at = exercise.t
        exercise.attempt.log.note(f"{person.name} pressed Finish", f"finish {person.id}")
        if person.role == "instructor" or exercise.all_finished:
            self._end("finished")

    def _show_choices(self, key: str) -> None:
        trainee = self.exercise.trainees[key]
        truck = controls.STATIONS[trainee.boom.station] if trainee.boom else controls.NO_TRUCK
        values = asdict(trainee.choices) | {controls.TRUCK: truck}
        for control in self.controls:
            if control.id in values:
                self.show(Setting(control=control.id, value=values[control.id]), to=key)

    def _set_thermal(self, on: bool) -> None:
        self._display.thermal = on
        self.share(controls.THERMAL, controls.ON if on else controls.OFF)

    def _present_scenario(self) -> None:
        scenario = self.exercise.attempt.scenario
        described = (
            layout.viewpoint(scenario),
            [
                *self._scenery,
                *layout.aids(scenario, self.exercise.attempt.surface.skin.section),
                *layout.panels(),
            ],
            controls.describe(scenario, list(self.scenarios), self._solids),
        )
        if described != (self.viewpoint, self.layers, self.controls):
            self.viewpoint, self.layers, self.controls = described
            self.revision += 1
        for key in self.exercise.trainees:
            self._show_choices(key)
        self._set_thermal(self._display.thermal and scenario.coached)
        self.share(controls.SCENARIO, scenario.title)
        self.share(controls.MODE, scenario.mode)
        for name in controls.WEATHER:
            self.share(name, getattr(scenario.weather, name))

    def _end(self, ending: Ending) -> None:
        exercise = self.exercise
        if exercise.phase not in ("running", "paused"):
            return
        exercise.end_stall()
        exercise.phase, exercise.attempt.ending = "ended", ending
        result = self._keep(final=True)
        self._key, self._saved_state = "", (0, 0)
        self._display.panels.debrief(result)
        self._show_debriefs()
        self.tell(verdict_line(result), "result")

    def _save_progress(self) -> None:
        attempt = self.exercise.attempt
        changed = (
            attempt.steps
            and not attempt.ending
            and (attempt.steps, len(attempt.log.notes)) != self._saved_state
        )
        if changed and abs(self._utc - self._saved_at) >= _SAVE_SECONDS:
            self._saved_at, self._saved_state = self._utc, (attempt.steps, len(attempt.log.notes))
            self._keep(final=False)

    def _keep(self, final: bool) -> Result:
        """Until it is final, it is kept as it should read if the server were killed now."""
        attempt = self.exercise.attempt
        result, ended = attempt.result("interrupted"), datetime.fromtimestamp(int(self._utc), UTC)
        record = Record(ended, result, recording=self.setup.recording)
        page = render(record, plans(attempt.surface, attempt.log.strokes, result.faults) if final else "")
        state: State = "ended" if final else "running"
        self._key = self._attempts.keep(record, page, list(attempt.tallies), self._key, state)
        return result

    def _show_debriefs(self) -> None:
        self.show(self._attempts.table(layout.DEBRIEFS))
