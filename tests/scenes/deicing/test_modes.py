import re

import numpy as np
import pytest

from tests.scenes.deicing.bench import ABOVE_THE_WING, ADA, INSTRUCTOR, Bench
from vrflow.errors import InputError
from vrflow.scenes.deicing.physics.survey import State
from vrflow.scenes.deicing.wing import INLET


@pytest.mark.parametrize("mode", ["practice", "assessment"])
def test_practice_coaches_and_an_assessment_shows_only_what_an_operator_sees(mode):
    bench, coached = Bench(ADA, INSTRUCTOR, rate=10), mode == "practice"
    bench.press(INSTRUCTOR, "thermal", "on")
    bench.press(INSTRUCTOR, "mode", mode)
    bench.press(INSTRUCTOR, "reset")
    bench.press(INSTRUCTOR, "start")
    for pose in ((np.add(INLET, (-1, 0, 0)), (1, 0, 0)), ABOVE_THE_WING):
        bench.hold(ADA, *pose)
        bench.wait(0.4)
    status = bench.shown["status", ADA.id].text
    aids = [
        "Ice left" in status,
        "on target" in status,
        "Ice left" in bench.shown["status", None].text,
        "value" in bench.shown["left-wing", None].columns,
        "Keep the spray off the engine inlet." in bench.told(ADA),
        bool(bench.shown["caption", ADA.id].text),
        bool(bench.shown["signs", ADA.id].marks),
    ]
    assert aids == [coached] * 7
    assert "Ice left" in bench.shown["status", INSTRUCTOR.id].text
    bench.press(INSTRUCTOR, "finish")
    bench.wait(0.2)
    assert bench.shown["debriefs", None].rows[1].cells[1] == "Calm frost" + " (assessment)" * (not coached)
    assert bench.shown["signs", ADA.id].marks[0].label == "Sprayed the engine inlet"


def test_an_assessment_refuses_the_thermal_view_and_cannot_be_left_half_way():
    bench = Bench(ADA, scenario={"title": "Test", "mode": "assessment"}, rate=10)
    with pytest.raises(InputError, match="no thermal view"):
        bench.press(ADA, "thermal", "on")
    bench.press(ADA, "start")
    attempt = bench.attempt
    assert "ends the attempt" in bench.logic.question(ADA, "mode", "practice")
    bench.press(ADA, "mode", "practice")
    assert (attempt.ending, bench.attempt.scenario.mode) == ("reset", "practice")


def test_one_who_does_only_what_the_guide_says_passes_the_first_attempt():
    bench, said = Bench(ADA, rate=5), set()
    bench.press(ADA, "scenario", "First attempt")
    for turn in range(2000):
        bench.wait(0.4)
        step = bench.shown["status", ADA.id].text.partition("Next: ")[2]
        marker = bench.shown["signs", ADA.id].marks[-1]
        said.add(step.split()[0])
        if mix := re.search(r"glycol to (\d+)%", step):
            bench.press(ADA, "mix", float(mix[1]))
        elif marker.label == "Type I here":
            bench.hold(ADA, np.add(marker.position, (-0.75, 0.9, 0)), (0.7, -0.85, 0))
        elif marker.label == "Feel here":
            bench.hold(ADA, np.add(marker.position, (0, 0, 0.15 * (turn % 2))), (0, -1, 0), tool="wand")
        elif report := re.search(r"deck: Type I, (\d+)%, begun at (\d+):(\d+)", step):
            bench.hold(ADA, *ABOVE_THE_WING, trigger=0.0)
            for name, value in zip(("concentration", "hour", "minute"), report.groups(), strict=True):
                bench.press(ADA, f"report_{name}", float(value))
            bench.press(ADA, "report")
        else:
            break
    bench.press(ADA, "finish")
    assert said == {"Type", "Spray", "Take", "Clear", "Holdover", "The"}
    assert bench.attempt.result().passed
    assert bench.attempt.result().crew.score > 80


@pytest.mark.parametrize(
    ("title", "coats"),
    [
        ("Calm frost", {"frost"}),
        ("Two steps in snow", {"frost", "snow", "glaze"}),
        ("Night drizzle", {"rime", "glaze"}),
    ],
)
def test_each_contamination_is_shown_as_its_own_coat_on_the_parts_to_be_treated(title, coats):
    bench = Bench(ADA, rate=10)
    bench.press(ADA, "scenario", title)
    bench.wait(0.2)
    for part in ("left wing", "right wing"):
        columns = bench.shown[part.replace(" ", "-"), None].columns
        treated = part in bench.attempt.scenario.parts
        assert {name for name, values in columns.items() if values.any()} == (coats if treated else set())
        assert (columns["frost"] + columns["rime"]).all() == treated  # no hole gives clear ice away
    assert (bench.shown["sky", None].lamp is not None) == (title == "Night drizzle")


def test_sprayed_frost_gives_way_to_fluid_that_steams_and_drips():
    bench = Bench(ADA, rate=10)
    bench.hold(ADA, *ABOVE_THE_WING)
    bench.wait(6)
    columns = bench.shown["left-wing", None].columns
    cleared = columns["frost"] == 0
    assert cleared.sum() > 20 and columns["wet"][cleared].min() > 0.2
    assert np.abs(bench.logic.layers[0].points[cleared, 2] - 6).max() < 0.7
    assert bench.shown["steam", None].sources and bench.shown["run-off", None].sources
    bench.press(ADA, "pause")
    bench.wait(0.2)
    assert not bench.shown["run-off", None].sources


def test_an_assessment_has_its_clear_ice_elsewhere():
    bench = Bench(ADA, scenario={"title": "Test", "ice": {"clear_patches": 1}}, rate=10)
    practised = bench.attempt.surface.where(State.CLEAR)
    bench.press(ADA, "mode", "assessment")
    assert (bench.attempt.surface.where(State.CLEAR) & ~practised).any()
