"""The scripted trainees of examples/, the careful one on the wing as served and the rest on a coarser one."""

from dataclasses import replace
from functools import cache

import pytest

from examples.deicing_trainees import TRAINEES, Habits
from tests.scenes.deicing.bench import ADA, BEN, Bench


@cache
def result_of(trainee):
    return Bench(ADA, rate=9, droplets=None if trainee == "careful" else 600).work({ADA: TRAINEES[trainee]})


def test_a_careful_trainee_passes_in_one_to_five_minutes():
    result = result_of("careful")
    assert result.passed
    assert 60 < result.seconds < 300
    assert result.crew.score > 90
    assert result.crew.tally.no_spray_hits == 0
    assert 0 < result.heat_absorbed_mj < result.heat_sprayed_mj


def test_one_who_misses_a_strip_fails():
    result = result_of("misses-a-strip")
    assert not result.passed
    assert result.crew.score < 50
    assert 0.5 < sum(result.ice_left_m2.values()) < 3


def test_one_who_sprays_the_inlet_scores_lower():
    result = result_of("sprays-the-inlet")
    assert result.passed
    assert result.crew.score < result_of("careful").crew.score - 10
    assert [(fault.who, fault.text) for fault in result.faults] == [("Ada", "sprayed the engine inlet")]


def test_one_who_stands_too_far_off_scores_lower():
    result = result_of("stands-too-far")
    assert result.crew.marks["stand_off"] < 0.1
    assert result.crew.score < result_of("careful").crew.score - 10


@pytest.mark.parametrize(
    ("scenario", "trainee"),
    [
        ("Gusty crosswind", "allows-for-wind"),
        ("Freezing drizzle", "patient"),
        ("Beside the engine inlet", "patient"),
    ],
)
def test_the_harder_scenarios_can_be_passed_with_the_right_habits(scenario, trainee):
    bench = Bench(ADA, rate=9, droplets=600)
    bench.press(ADA, "scenario", scenario)
    result = bench.work({ADA: TRAINEES[trainee]})
    assert result.passed
    assert result.crew.score > 85


def test_two_trainees_share_a_wing_and_keep_their_own_marks():
    inboard = replace(TRAINEES["sprays-the-inlet"], stretch=(0.0, 0.42))
    result = Bench(ADA, BEN, rate=9).work({ADA: Habits(stretch=(0.42, 1.0)), BEN: inboard})
    ada, ben = result.trainees
    assert result.passed
    assert result.seconds < 0.7 * result_of("careful").seconds
    assert (ada.tally.no_spray_hits, ben.tally.no_spray_hits) == (0, 1)
    assert ben.score < ada.score


def test_the_score_does_not_depend_on_the_frame_rate():
    calm = {"title": "Steady", "weather": {"gustiness": 0.0}}
    job = {ADA: Habits(stretch=(0.9, 1.0))}
    slow, *others = (Bench(ADA, scenario=calm, rate=rate).work(job, until=11) for rate in (20, 90, 144))
    assert slow.cleared > 0.03
    for other in others:
        assert (other.crew, other.ice_left_m2, other.seconds) == (slow.crew, slow.ice_left_m2, slow.seconds)
