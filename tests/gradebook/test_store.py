import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.gradebook.lessons import Lessons
from tests.server.rig import wait_for
from vrflow.errors import InputError
from vrflow.gradebook.roster import Trainee
from vrflow.server.stored_archive import StoredArchive

UNDER_WAY = """
from tests.gradebook.lessons import Lessons
lessons = Lessons()
lessons.keep("a", "Ada", [25, 10], state="running")
print(flush=True)
input()
"""


def test_two_servers_that_finish_in_one_second_each_keep_their_own_and_see_the_others():
    with Lessons() as first, Lessons() as second:
        for lessons, person in ((first, "a"), (second, "b")):
            lessons.gradebook.roster.save(Trainee(person, "Sam", "0000"))
        first.keep("a", "Sam", [25])
        second.keep("b", "Sam", [10])
        before = first.gradebook.database.revision
        first.gradebook.poll()
        assert first.gradebook.database.revision > before
        assert first.exported("attempt", "trainee", "score") == [
            ("attempt-20270115-080000", "Sam", "25"),
            ("attempt-20270115-080000-2", "Sam (2)", "10"),
        ]
        assert ["Score 10 " in first.page(row) for row in first.rows()] == [True, False]


def test_an_attempt_is_interrupted_once_its_server_has_been_killed_and_no_sooner():
    with subprocess.Popen(
        [sys.executable, "-c", UNDER_WAY], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as server:
        server.stdout.readline()
        with Lessons() as lessons:
            assert lessons.rows() == []
        server.kill()
    with Lessons() as lessons:
        (row,) = wait_for(lambda: lessons.gradebook.poll() or lessons.rows())
        assert row.cells == ["2027-01-15 08:00, interrupted", "Ada", "2 of 4", "35/100"]


@pytest.mark.parametrize("mended", [True, False])
def test_a_write_that_fails_is_reported_and_tried_again_or_at_the_next_start(home, monkeypatch, mended):
    monkeypatch.setattr("vrflow.gradebook.database._WAIT_MS", 10)
    with Lessons() as lessons:
        other = sqlite3.connect(home / "data/gradebook.sqlite", isolation_level=None)
        other.execute("BEGIN IMMEDIATE")
        lessons.keep("a", "Ada", [25], key=lessons.keep("a", "Ada", [], state="open"))
        for _ in range(3):
            lessons.gradebook.poll()
        assert "database is locked" in lessons.gradebook.database.failure
        if mended:
            other.rollback()
            lessons.gradebook.poll()
            assert (lessons.gradebook.database.failure, len(lessons.rows())) == (None, 1)
    other.close()
    with Lessons() as lessons:
        assert lessons.exported("trainee", "score") == [("Ada", "25")]
    assert not list(home.glob("data/unsaved*"))


@pytest.mark.parametrize("fault", ["not a database", "format 2", "cannot be written"])
def test_a_store_that_cannot_be_used_stops_a_scored_scene_at_its_start_and_is_left_alone(home, caplog, fault):
    path = home / "data/gradebook.sqlite"
    path.parent.mkdir()
    if fault == "format 2":
        with closing(sqlite3.connect(path)) as later:
            later.execute("PRAGMA user_version = 2")
    elif fault == "not a database":
        path.write_text("marks\n" * 100)
    else:
        path.mkdir()
    with pytest.raises(InputError, match=fault):
        Lessons()
    StoredArchive("pier").close()
    assert fault in caplog.text
    assert fault != "not a database" or path.read_text() == "marks\n" * 100


def test_renaming_merging_and_striking_out_reach_the_table_the_csv_and_the_debrief():
    with Lessons() as lessons:
        roster, results = lessons.gradebook.roster, lessons.gradebook.results
        keys = [lessons.keep(name, name, [n], second=n) for n, name in enumerate(["Smaa", "Sam B", "Kim"])]
        assert len(lessons.rows()) == 3
        with pytest.raises(InputError, match="on the roster already"):
            roster.rename("Smaa", " KIM")
        roster.rename("Smaa", "<Sam>")
        roster.merge("Sam B", "Smaa")
        results.strike(keys[2], True)
        lessons.keep("Sam B", "Sam B", [9], second=9)  # from a server that has yet to hear of the merge
        assert lessons.exported("trainee", "score") == [("'<Sam>", "0"), ("'<Sam>", "1"), ("'<Sam>", "9")]
        _, struck, merged, _ = lessons.rows()
        assert struck.cells[0].endswith("struck out")
        assert "&lt;Sam&gt;" in lessons.page(merged) and "Sam B" not in lessons.page(merged)
        assert [each.name for each in roster.everyone()] == ["<Sam>", "Kim"]
        results.strike(keys[2], False)
        assert len(lessons.exported("score")) == 4


def test_a_start_and_a_table_read_only_the_newest_attempts(monkeypatch):
    with Lessons() as lessons:
        for second in range(200):
            lessons.keep("a", "Ada", second=second)
        lessons.rows()
    with Lessons() as lessons:
        read, contents = [], lessons.gradebook.results.contents
        monkeypatch.setattr(
            lessons.gradebook.results, "contents", lambda key: read.append(key) or contents(key)
        )
        assert len(lessons.rows()) == len(lessons.rows()) == len(read) == 50
        assert len(lessons.exported("score")) == 200


@pytest.mark.parametrize("table", ["secrets", "contents"])
def test_a_damaged_file_is_named_whether_that_shows_at_the_start_or_later(home, table):
    with Lessons() as lessons:
        lessons.keep("a", "Ada", [25, 10])
    with closing(sqlite3.connect(path := home / "data" / "gradebook.sqlite")) as link:
        sql = "SELECT (rootpage - 1) * page_size FROM sqlite_master, pragma_page_size WHERE name = ?"
        (start,) = link.execute(sql, [table]).fetchone()
    with path.open("r+b") as file:
        file.seek(start)
        file.write(bytes(512))
    with pytest.raises(InputError, match=r"gradebook\.sqlite is damaged; put back"), Lessons() as lessons:
        lessons.rows()
