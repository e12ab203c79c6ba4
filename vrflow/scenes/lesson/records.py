"""What is kept of an attempt at a lesson."""

from html import escape
from typing import ClassVar, Self

from msgspec.structs import replace

from vrflow.scenes.attempts import AttemptRecord, Standing, as_text, pages
from vrflow.scenes.lesson.tasks import POINTS, Task, advice, marks


def columns_for(tasks: tuple[Task, ...]) -> list[str]:
    return ["trainee", "score", "tasks_done", *(task.title.lower().replace(" ", "_") for task in tasks)]


class LessonRecord(AttemptRecord, frozen=True):
    LESSON: ClassVar[str]
    TASKS: ClassVar[tuple[Task, ...]]
    HEADINGS: ClassVar[list[str]] = ["Ended (UTC)", "Trainee", "Tasks done", "Score"]
    trainee: str
    points: list[int]  # for each task that was answered or skipped
    remarks: list[str]
    format: int = 1

    def csv_rows(self) -> list[list]:
        unreached = [""] * (len(self.TASKS) - len(self.points))
        return [[as_text(self.trainee), sum(self.points), len(self.points), *self.points, *unreached]]

    def cells(self) -> list[str]:
        return [
            self.trainee,
            f"{len(self.points)} of {len(self.TASKS)}",
            f"{sum(self.points)}/{POINTS * len(self.TASKS)}",
        ]

    def standings(self) -> list[Standing]:
        complete, score = len(self.points) == len(self.TASKS), sum(self.points)
        outcome = "" if complete else f"({len(self.points)} of {len(self.TASKS)} tasks)"
        lines = [
            *marks(self.TASKS, self.points, self.remarks),
            "To do better: " + " ".join(advice(self.TASKS, self.points)),
        ]
        return [Standing(self.trainee, self.LESSON, score, outcome, complete, "\n".join(lines))]

    def with_names(self, names: list[str]) -> Self:
        return replace(self, trainee=names[0])

    def page(self) -> bytes:
        rows = "".join(
            f"<tr><td>{task.title}<td>{escape(remark)}<td>{task.par}<td><b>{earned}</b>/{POINTS}"
            for task, earned, remark in zip(self.TASKS, self.points, self.remarks, strict=False)
        )
        body = f"""<h1>{self.LESSON} debrief: {pages.name(self.trainee)}</h1>
<p class="quiet">{self.ended:%Y-%m-%d %H:%M} UTC
<p class="verdict">Score {sum(self.points)} of {POINTS * len(self.TASKS)},
from {len(self.points)} of {len(self.TASKS)} tasks.
<h2>Marks</h2><table class="words"><tr><th>Task<th>Answer<th>Par<th>Points{rows}</table>
<h2>To do better</h2><ul>{"".join(f"<li>{escape(line)}" for line in advice(self.TASKS, self.points))}</ul>"""
        return pages.page(self.LESSON, body)
