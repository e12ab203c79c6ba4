import csv
import io
import json
import re
from html.parser import HTMLParser

import numpy as np
import pytest

from tests.scenes.deicing.bench import ABOVE_THE_WING, ADA, BEN, Bench
from tests.support import assert_clear_failure, run_vrflow
from vrflow.scenes.attempts.pages import as_read_by
from vrflow.scenes.deicing.wing import INLET
from vrflow.scenes.logic import Person
from vrflow.server.stored_archive import StoredArchive

MARKUP = '<script>alert("Zoë")</script>'


class Page(HTMLParser):
    def __init__(self, content):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(content.decode())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def finished(name, archive=None):
    person = Person(f"id of {name}", name, "trainee")
    bench = Bench(person, scenario={"title": "<b>Mine"}, archive=archive)
    bench.hold(person, *ABOVE_THE_WING)
    bench.wait(1.1)
    bench.press(person, "finish")
    bench.wait(0.1)
    return bench


def exported(bench):
    return bench.archive.read(bench.shown["debriefs", None].rows[0].documents[0].blob.hash)


def test_a_debrief_is_one_file_in_which_names_stay_text():
    bench = finished(MARKUP)
    page, record = (
        bench.archive.read(file.blob.hash) for file in bench.shown["debriefs", None].rows[1].documents
    )
    page = Page(page)
    assert {"svg", "image", "polyline", "table"} <= page.tags
    assert "script" not in page.tags
    assert [link[:15] for link in page.links] == ["data:image/png;"]
    assert f"{MARKUP} pressed Finish" in page.text
    assert "debrief: <b>Mine" in page.text
    assert json.loads(record)["result"]["trainees"][0]["tally"]["name"] == MARKUP


def test_a_fault_is_drawn_where_it_happened_and_a_crew_mates_copy_names_nobody():
    bench = Bench(ADA, BEN, rate=10)
    bench.hold(ADA, np.add(INLET, (-1, 0, 0)), (1, 0, 0))
    for z in np.linspace(9, 5, 12):
        bench.hold(BEN, (2.5, 4, z), (0, -1, 0))
        bench.wait(0.1)
    bench.press(ADA, "reset")
    results = bench.archive.gradebook.results
    contents = results.contents(results.newest("")[0].id)
    page = as_read_by(contents, BEN.id).decode()
    assert "A crew mate sprayed the engine inlet" in page and "Ada" not in page

    def points(text):
        return np.array([point.split(",") for point in text.split()], float)

    inlet = points(re.search(r'opacity=".2"><polygon points="(.*?)"', page)[1])
    dot = np.array(re.search(r'<circle cx="(\d+)" cy="(\d+)"', page).groups(), float)
    assert (inlet.min(0) <= dot).all() and (dot <= inlet.max(0)).all()
    held_still, swept = map(points, re.findall(r'<polyline points="([^"]*)"/>', page))
    assert np.ptp(held_still[:, 0]) == 0 and (np.diff(swept[:-1, 0]) > 30).all()


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ('Zoë, "Z"', 'Zoë, "Z"'),
        ("=1+1", "'=1+1"),
        ("@sum(A1)", "'@sum(A1)"),
        (" -2", "' -2"),
        ("007", "'007"),
        ("a;=1+1", "a;'=1+1"),
    ],
)
def test_a_name_is_never_a_formula_in_the_csv(name, cell):
    (row,) = csv.DictReader(io.StringIO(exported(finished(name)).decode("utf-8-sig")))
    assert (row["trainee"], row["result"], row["litres"]) == (cell, "fail", "0.92")


def test_attempts_survive_a_restart_and_export_as_one_csv(tmp_path, monkeypatch):
    monkeypatch.setenv("VRFLOW_HOME", str(tmp_path))
    assert_clear_failure(run_vrflow("attempts"), "no attempts")
    for name in ("Ada", "Ben"):
        bench = finished(name, StoredArchive("deicing"))
        bench.archive.close()
    assert [row.cells[2] for row in bench.shown["debriefs", None].rows[1:]] == ["Ben", "Ada"]
    bench.archive.folder.mkdir(parents=True)
    (bench.archive.folder / "attempt-cut.json").write_text('{"ended": ')
    result = run_vrflow("attempts", "-o", tmp_path / "all.csv", "--debriefs", tmp_path / "out")
    assert sorted(file.suffix for file in (tmp_path / "out").iterdir()) == [
        ".html",
        ".html",
        ".json",
        ".json",
    ]
    assert "attempt-cut.json is left out" in result.stderr
    assert (tmp_path / "all.csv").read_bytes() == exported(bench)
    assert len(exported(bench).splitlines()) == 3
