"""What is kept of a de-icing attempt."""

from typing import ClassVar, Self

from msgspec.structs import replace

from vrflow.scenes.attempts import AttemptRecord, Standing, as_text
from vrflow.scenes.deicing.marking.advice import own_debrief
from vrflow.scenes.deicing.marking.results import Card, Result, renamed_faults, renamed_notes

_VERDICT_COLORS = {"pass": "#34c759", "fail": "#ff3b30", "unfinished": "#a3b0c2"}


class Record(AttemptRecord, frozen=True):
    COLUMNS: ClassVar[list[str]] = [
        "scenario",
        "seed",
        "ending",
        "trainee",
        "result",
        "score",
        "crew_score",
        "seconds",
        "litres",
        "on_target_share",
        "stand_off_m",
        "no_spray_hits",
        "no_spray_litres",
        "ice_left_m2",
    ]
    HEADINGS: ClassVar[list[str]] = ["Ended (UTC)", "Scenario", "Crew", "Result", "Score"]
    result: Result
    format: int = 2
    recording: str = ""  # the name of the file that the server was recording to

    def csv_rows(self) -> list[list]:
        """A row for each trainee, or one with no name if nobody sprayed."""
        result = self.result

        def row(trainee: str, card: Card) -> list:
            tally = card.tally
            figures = result.seconds, tally.litres, tally.on_target, tally.stand_off
            return [
                as_text(result.title),
                result.scenario.seed,
                result.ending,
                as_text(trainee),
                result.verdict,
                card.score,
                result.crew.score,
                *(round(figure, 2) for figure in figures),
                tally.no_spray_hits,
                round(tally.no_spray_litres, 3),
                round(sum(result.ice_left_m2.values()), 3),
            ]

        return [row(card.tally.name, card) for card in result.trainees] or [row("", result.crew)]

    def cells(self) -> list[str]:
        result = self.result
        crew = ", ".join(card.tally.name for card in result.trainees)
        return [result.title, crew, result.outcome, f"{result.crew.score:g}"]

    def standings(self) -> list[Standing]:
        result = self.result
        complete = result.passed or result.ending in ("finished", "time limit")
        return [
            Standing(
                card.tally.name, result.title, card.score, result.outcome, complete, own_debrief(card, result)
            )
            for card in result.trainees
        ]

    def with_names(self, names: list[str]) -> Self:
        result = self.result
        today = {card.tally.name: name for card, name in zip(result.trainees, names, strict=True)}
        cards = [
            replace(card, tally=replace(card.tally, name=name))
            for card, name in zip(result.trainees, names, strict=True)
        ]
        notes, faults = renamed_notes(result.notes, today), renamed_faults(result.faults, today)
        return replace(self, result=replace(result, trainees=cards, notes=notes, faults=faults))

    def color(self) -> str:
        return _VERDICT_COLORS[self.result.verdict]
