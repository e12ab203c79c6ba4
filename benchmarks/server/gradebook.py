"""What the number of kept de-icing attempts costs a start, the tables and a save."""

import os
import time
from contextlib import closing
from datetime import UTC, datetime
from statistics import median
from tempfile import TemporaryDirectory

from vrflow.scenes.attempts import Attempts
from vrflow.scenes.deicing.debrief.page import render
from vrflow.scenes.deicing.marking.marks import Job, card
from vrflow.scenes.deicing.marking.results import Findings, Result, Tally
from vrflow.scenes.deicing.records import Record
from vrflow.scenes.deicing.scenario import Scenario
from vrflow.server.http.class_pages import ClassPages
from vrflow.server.stored_archive import StoredArchive

TRAINEES, REPEATS = 30, 9


def attempt(number: int) -> Record:
    scenario = Scenario(title="Calm frost")
    tally = Tally(f"Trainee {number % TRAINEES}", 120, 100, 90, 120)
    marked = card(tally, Job(scenario, tally, 150, 0.0, 1.0, Findings()))
    timeline = [(1 - second / 150, 0.8 * second) for second in range(150)]
    result = Result(
        scenario, "finished", True, 150, {"upper surface": 0.0}, 1, 30, 3, marked, [marked], [], timeline
    )
    return Record(datetime.fromtimestamp(1.8e9 + 600 * number, UTC), result)


def keep(attempts: Attempts, number: int) -> None:
    record = attempt(number)
    attempts.keep(record, render(record), [str(number % TRAINEES)])


def one_run(count: int) -> dict[str, float]:
    marks = [time.thread_time()]
    with closing(StoredArchive("deicing")) as archive:
        attempts = Attempts(archive, Record)
        attempts.table("debriefs")
        marks.append(time.thread_time())
        keep(attempts, count)
        marks.append(time.thread_time())
        attempts.table("debriefs")
        marks.append(time.thread_time())
        ClassPages(archive.gradebook, (), None, print).people()
        marks.append(time.thread_time())
    names = ("start", "save", "table after it", "class view")
    return {name: 1000 * (end - begin) for name, begin, end in zip(names, marks, marks[1:], strict=False)}


def main() -> None:
    for count in (5, 50, 5000):
        with TemporaryDirectory() as home:
            os.environ["VRFLOW_HOME"] = home
            with closing(StoredArchive("deicing")) as archive:
                attempts = Attempts(archive, Record)
                for number in range(count):
                    keep(attempts, number)
                attempts.table("debriefs")
            runs = [one_run(count + repeat) for repeat in range(REPEATS)]
        figures = ", ".join(f"{name} {median(run[name] for run in runs):.1f}" for name in runs[0])
        print(f"{count} attempts, in ms of CPU: {figures}")


if __name__ == "__main__":
    main()
