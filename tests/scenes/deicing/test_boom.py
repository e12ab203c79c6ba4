import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.scenes.deicing.bench import ABOVE_THE_WING, ADA, BEN, INSTRUCTOR, Bench
from vrflow.errors import InputError
from vrflow.scenes.deicing.aircraft.clearance import gap
from vrflow.scenes.deicing.job.boom import REACH, Boom
from vrflow.scenes.deicing.look import PIVOT_HEIGHT

BOOM = {"title": "Boom", "boom": True, "parts": ["left wing", "right wing"]}
STATIONS = st.integers(0, 3)


def basket(bench, person):
    mounts = bench.shown["motion", None].mounts
    return next((np.array(mount.position) for mount in mounts if mount.rider == person.id), None)


def drive(bench, velocity, seconds):
    bench.hold(ADA, *ABOVE_THE_WING, trigger=0.0, drive=velocity)
    bench.wait(seconds)


@settings(max_examples=25)
@given(STATIONS, st.lists(st.tuples(*[st.sampled_from([-1.0, 0.0, 0.4, 1.0])] * 3), min_size=2, max_size=6))
def test_no_driving_takes_a_basket_beyond_its_reach_or_into_the_aircraft(station, drives):
    boom = Boom(station, 0, 0.5)
    for velocity in np.repeat(drives, 25, 0):
        boom.step(velocity, 0.2)
        assert math.dist(boom.basket, np.add(boom.base, (0, PIVOT_HEIGHT, 0))) <= REACH + 1e-9
        assert boom.gap > 0


@settings(max_examples=20)
@given(STATIONS, STATIONS, st.integers(0, 1), st.integers(0, 1))
def test_a_truck_keeps_clear_of_the_aircraft_between_any_two_berths(start, end, berth, next_berth):
    boom = Boom(start, berth, 0.5)
    boom.send(end, next_berth)
    while boom.travelling:
        boom.step(np.zeros(3), 0.2)
        (x, _, z), (basket_x, floor, basket_z) = boom.base, boom.basket
        assert gap(x, z, 0.0, 2.9, 1.2) > 0.5
        assert gap(basket_x, basket_z, floor - 0.2, floor + 1, 0.55) > 0.5
    assert boom.base == pytest.approx(Boom(end, next_berth, 0.5).base)


def test_coming_too_close_costs_a_mark_and_striking_the_aircraft_fails():
    bench = Bench(ADA, scenario=BOOM, rate=10)
    bench.press(ADA, "start")
    drive(bench, (1, 0, 0), 3.3)
    drive(bench, (0, -1, 0), 1.1)
    assert bench.attempt.result().crew.marks["clearance"] == 0.75
    drive(bench, (0, -1, 0), 4)
    bench.press(ADA, "reset")
    (header,) = bench.archive.gradebook.results.newest("")
    page = bench.archive.gradebook.results.contents(header.id).page.decode()
    assert "Fail: " in page and "a basket struck the aircraft" in page
    assert page.count("drove the basket too close") == page.count("struck the aircraft with the boom") == 1


def test_a_basket_that_was_against_the_wing_before_the_start_is_marked_if_it_stays_there():
    bench = Bench(ADA, scenario=BOOM, rate=10)
    drive(bench, (1, 0, 0), 3.3)
    drive(bench, (0, -1, 0), 5)
    assert not bench.attempt.tallies
    bench.press(ADA, "start")
    bench.wait(1)
    assert bench.attempt.result().crew.marks["clearance"] == 0


def test_a_trainees_nozzle_stays_within_an_arm_of_the_basket_and_an_instructors_goes_anywhere():
    bench = Bench(ADA, BEN, INSTRUCTOR, scenario=BOOM, rate=10)
    assert (basket(bench, ADA)[2], basket(bench, BEN)[2], basket(bench, INSTRUCTOR)) == (8, -8, None)
    for person in (ADA, INSTRUCTOR):
        bench.hold(person, *ABOVE_THE_WING)
    bench.wait(0.5)
    ada, instructor = bench.shown["spray", None].sources
    assert math.dist(ada.position, np.add(basket(bench, ADA), (0, 1.25, 0))) == pytest.approx(1.8)
    assert instructor.position == ABOVE_THE_WING[0]
    with pytest.raises(InputError, match="stays in the basket"):
        bench.press(ADA, "truck", "none")
    bench.press(BEN, "truck", "none")
    bench.hold(BEN, *ABOVE_THE_WING)
    bench.wait(0.5)
    assert BEN.id not in bench.attempt.tallies
    assert "Choose a truck" in bench.shown["status", BEN.id].text


def test_a_truck_drives_round_to_the_other_wing_and_waits_there_for_a_lost_link():
    bench = Bench(ADA, scenario=BOOM, rate=10)
    bench.press(ADA, "truck", "right wing")
    with pytest.raises(InputError, match="on its way"):
        bench.press(ADA, "truck", "left wing")
    bench.wait(20)
    bench.logic.leave(ADA)
    bench.logic.join(ADA)
    bench.wait(0.2)
    assert (basket(bench, ADA)[2], bench.shown["truck", ADA.id].value) == (-8, "right wing")
