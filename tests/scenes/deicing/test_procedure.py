"""The operator of examples/: by the book on the shipped scenario, and with each slip on a shorter one."""

from itertools import chain

import pytest

from examples.deicing_procedure import TYPE_I, TYPE_IV, Operator
from tests.scenes.deicing.bench import ABOVE_THE_WING, ADA, BEN, Bench, Seat
from vrflow.errors import InputError
from vrflow.scenes.deicing.marking.advice import advice, verdict_line

SHORT = {
    "title": "Short",
    "parts": ["left wing"],
    "boom": True,
    "procedure": {"steps": 2},
    "ice": {"load_kg_m2": 0.15, "snow_kg_m2": 0.5},
    "fluid": {"litres_per_minute": 110.0, "type_iv_litres_per_minute": 70.0},
    "marking": {"par_litres": 300.0, "par_seconds": 300.0, "par_on_target": 0.6, "stand_off_m": [1, 3]},
}
TAIL = SHORT | {"parts": ["left tailplane"]}


def slipping(slip, scenario, **options):
    """The result, the marks that lost more than a tenth, and all that the debrief gives as reasons."""
    result = Bench(ADA, scenario=scenario, rate=9).operate(ADA, slip, **options)
    lost = {name for name, value in result.crew.marks.items() if value < 0.9}
    words = [verdict_line(result), *advice(result.crew, result), *(fault.text for fault in result.faults)]
    return result, lost, "\n".join(words)


def test_one_who_follows_the_procedure_passes_two_steps_in_snow():
    bench = Bench(ADA, rate=9)
    bench.press(ADA, "scenario", "Two steps in snow")
    bench.wait(1)
    result = bench.operate(ADA)
    assert (result.verdict, result.ending, result.faults) == ("pass", "finished", [])
    assert result.crew.score > 98
    assert len(result.crew.marks) == 14
    assert result.findings.due.fluid == "Type IV"
    assert result.findings.due.start > result.scenario.time_of_day(60)


def test_a_late_second_step_loses_its_mark():
    scenario = TAIL | {"procedure": {"steps": 2, "second_step_s": 40}}
    result, lost, words = slipping("late-second-step", scenario, wait=40)
    assert (result.passed, lost) == (True, {"second_step"})
    assert "Type IV was late on the left tailplane" in words
    assert "within 0:40" in words


def test_type_iv_on_ice_fails():
    result, lost, words = slipping("type-iv-on-ice", TAIL)
    assert result.verdict == "fail" and "on_ice" in lost
    assert "Type IV was laid on ice on the left tailplane" in words
    assert "Lay Type IV only on a clean surface" in words


def test_a_missed_patch_of_clear_ice_fails_and_is_shown_where_it_lies():
    scenario = SHORT | {"ice": SHORT["ice"] | {"clear_patches": 1}}
    result, lost, words = slipping("misses-clear-ice", scenario)
    assert result.verdict == "fail" and "check" not in lost
    assert result.findings.clear_ice_m2 == pytest.approx(sum(result.ice_left_m2.values()), abs=0.02)
    assert "of it is clear ice" in words and "Feel for clear ice" in words
    (left,) = [fault for fault in result.faults if "clear ice was left" in fault.text]
    assert 2.2 < left.position[2] < 6.5


def test_one_side_left_untreated_fails():
    result, lost, words = slipping("one-side", TAIL | {"parts": ["left tailplane", "right tailplane"]})
    assert result.verdict == "fail" and "both_sides" in lost
    assert "The right tailplane was not treated like its twin" in words


def test_a_wrong_report_loses_its_mark():
    result, lost, words = slipping("wrong-report", TAIL)
    assert (result.passed, lost) == (True, {"report"})
    assert result.crew.marks["report"] == pytest.approx(1 / 3)
    assert "reported the wrong concentration and start time: it was Type IV, 100%, begun at 06:40" in words


def one_step(**scenario):
    return Bench(ADA, scenario={"title": "One", "procedure": {"steps": 1}, **scenario}, rate=10)


def spray(bench, seconds, position=ABOVE_THE_WING[0], direction=ABOVE_THE_WING[1]):
    bench.hold(ADA, position, direction)
    bench.wait(seconds)
    bench.hold(ADA, position, direction, trigger=0.0)
    bench.wait(0.1)


@pytest.mark.parametrize(("mix", "mark"), [(30.0, 0.0), (35.0, 1.0), (50.0, 1.0), (55.0, 0.5)])
def test_the_mix_must_freeze_ten_kelvins_below_the_air(mix, mark):
    bench = one_step(weather={"air_celsius": -5.0})
    bench.press(ADA, "mix", mix)
    spray(bench, 0.3)
    assert bench.attempt.result().crew.marks["mix"] == pytest.approx(mark)
    assert any("35% or more" in text for text in bench.told(ADA)) == (mark == 0)


@pytest.mark.parametrize(
    ("stations", "slant", "mark"), [((8, 6.5, 5), 1, 1.0), ((5, 6.5, 8), 1, 0.5), ((8, 6.5, 5), -1, 0.5)]
)
def test_work_goes_from_tip_to_root_and_from_the_leading_edge_aft(stations, slant, mark):
    bench = one_step(fluid={"litres_per_minute": 200.0})
    for z in stations:
        spray(bench, 1, (2.4 - slant, 3.7, z - 0.2), (slant, -1, 0))
    assert bench.attempt.result().crew.marks["order"] == pytest.approx(mark, abs=0.02)


def test_the_report_counts_from_the_start_of_the_application_even_across_midnight():
    bench = one_step(clock="23:59")
    spray(bench, 1)
    bench.wait(125)
    spray(bench, 1)
    bench.press(ADA, "report_concentration", 45.0)
    marks = []
    for hour, minute in ((0.0, 1.0), (0.0, 0.0), (23.0, 59.0)):
        bench.press(ADA, "report_hour", hour)
        bench.press(ADA, "report_minute", minute)
        bench.press(ADA, "report")
        marks.append(bench.attempt.result().crew.marks["report"])
    assert marks == pytest.approx([2 / 3, 1, 1])
    spray(bench, 4)
    assert bench.attempt.result().findings.report is None
    bench.press(ADA, "finish")
    assert "the flight deck had no report" in verdict_line(bench.attempt.result())


def test_a_bay_is_checked_only_by_a_stroke_after_its_treatment():
    bench = one_step(fluid={"litres_per_minute": 200.0})

    def stroke():
        for share in range(30, 65, 5):
            tip = bench.attempt.surface.skin.section.point(0, 0.92, share / 100 + 0.01 * (share - 30))
            bench.hold(ADA, tip, (0, -1, 0), tool="wand")
            bench.wait(0.2)
        return bench.attempt.result().findings.checked, bench.shown["status", ADA.id].text

    checked, status = stroke()
    assert checked == 0 and "rough frost" in status
    rough = bench.shown["touch", None].sources[0].rumble
    for z in (10.2, 9.8, 9.4):
        spray(bench, 3, (3.0, 4.8, z))
    checked, status = stroke()
    assert checked == pytest.approx(1 / 6) and "clean skin" in status
    assert bench.shown["touch", None].sources[0].rumble < rough
    spray(bench, 1, (3.0, 4.8, 9.8))
    assert bench.attempt.result().findings.checked == 0
    bench.press(ADA, "report")
    assert stroke()[0] == 0
    assert "reported the check complete with 0% of it done" in [f.text for f in bench.attempt.log.faults]
    bench.press(ADA, "report")
    assert bench.attempt.result().findings.checked == pytest.approx(1 / 6)


def test_type_iv_that_has_been_hosed_off_no_longer_counts():
    bench = Bench(ADA, scenario=TAIL, rate=9)
    operator = Operator(Seat(bench, ADA))
    sheet = operator.sheet("left tailplane")
    found = []
    for fluid, manner in (("Type I", TYPE_I), ("Type IV", TYPE_IV), ("Type I", TYPE_I)):
        bench.press(ADA, "fluid", fluid)
        bench.play(ADA, chain(operator.sweep(sheet, "nozzle", *manner), operator.rest(12)))
        found.append(bench.attempt.result().findings)
    assert [each.due.fluid for each in found] == ["Type I", "Type IV", "Type I"]
    assert found[1].covered > 0.9 and found[2].covered < 0.1


def test_a_watcher_cannot_replace_the_crews_report():
    bench = one_step()
    bench.logic.join(BEN)
    spray(bench, 0.3)
    with pytest.raises(InputError, match="sprayed or checked can report"):
        bench.press(BEN, "report")
