import numpy as np
import pytest

from tests.scenes.deicing.bench import ABOVE_THE_WING, ADA, BEN, INSTRUCTOR, Bench
from vrflow.errors import InputError
from vrflow.scenes.deicing.physics.spray import PATTERNS
from vrflow.scenes.logic import Hand, Person


def spraying(*others, **options):
    bench = Bench(ADA, *others, **options)
    bench.hold(ADA, *ABOVE_THE_WING)
    bench.wait(0.5)
    return bench


def litres(bench):
    return bench.attempt.tallies[ADA.id].litres


def test_the_trigger_starts_the_attempt_unless_there_is_an_instructor():
    assert litres(spraying()) == pytest.approx(0.5 * 50 / 60, rel=0.03)
    bench = spraying(INSTRUCTOR)
    assert bench.attempt.seconds == 0
    assert "Wait for the instructor" in bench.shown["status", ADA.id].text
    assert "Press Start" in bench.shown["status", INSTRUCTOR.id].text
    assert not bench.shown["start", None].enabled
    bench.press(INSTRUCTOR, "start")
    bench.wait(0.5)
    assert litres(bench) > 0


def test_a_pause_and_a_stale_flow_each_stop_the_clock_and_the_spray():
    bench = spraying()
    before = bench.attempt.seconds, litres(bench)
    bench.press(ADA, "pause")
    bench.wait(1)
    bench.stale = True
    bench.press(ADA, "start")
    bench.wait(1)
    assert (bench.attempt.seconds, litres(bench)) == before
    assert [event.text for event, _ in bench.events] == [
        "You paused the attempt.",
        "You resumed the attempt.",
    ]
    assert "No wind readings" in bench.shown["status", ADA.id].text
    assert bench.shown["spray", None].sources[0].trigger == 0
    bench.stale = False
    bench.wait(0.5)
    assert bench.attempt.seconds == pytest.approx(1.0, abs=0.03)


def test_a_hitch_slows_the_clock_instead_of_the_next_tick():
    bench = spraying(droplets=None)
    bench.t += 0.95
    bench.wait(0.1)
    assert 1 < bench.attempt.seconds < 1.2


def test_a_stalled_server_pauses_the_attempt_until_its_crew_is_back_and_takes_the_blame():
    bench = spraying()
    before = bench.attempt.seconds
    bench.t += 5
    bench.logic.leave(ADA)
    bench.wait(2)
    bench.logic.join(ADA)
    bench.wait(1)
    assert bench.attempt.seconds == before
    assert "The server stalled" in bench.shown["status", ADA.id].text
    bench.hold(ADA, *ABOVE_THE_WING)
    bench.wait(0.5)
    assert bench.attempt.seconds == pytest.approx(before + 0.5, abs=0.03)
    assert [text for _, text in bench.attempt.log.notes] == [
        "The server stalled for 5 s. The attempt was paused for 8 s, until its crew could see again"
    ]


def test_a_large_wing_keeps_time_at_the_slowest_frame_rate():
    assert spraying(droplets=100_000, rate=2).attempt.seconds == 0.5


def test_spray_stops_with_the_link_and_the_score_waits_for_its_owner():
    bench = spraying()
    before = litres(bench)
    bench.logic.leave(ADA)
    bench.wait(0.5)
    bench.logic.join(ADA)
    bench.wait(0.5)
    assert litres(bench) == before
    bench.hold(ADA, *ABOVE_THE_WING)
    bench.wait(0.5)
    bench.logic.pose(ADA, Hand("nozzle", bench.t, *ABOVE_THE_WING, 0.0, held=False))
    bench.wait(0.5)
    assert litres(bench) == pytest.approx(2 * before, rel=0.05)
    assert bench.shown["spray", None].sources == []


def test_one_who_comes_back_finds_their_spray_pattern_under_their_new_name():
    bench = spraying(BEN)
    bench.press(ADA, "pattern", "Jet")
    bench.logic.leave(ADA)
    bench.logic.join(Person(ADA.id, "Ada L", "trainee"))
    bench.hold(ADA, *ABOVE_THE_WING)
    bench.wait(0.1)
    assert [bench.shown["pattern", person.id].value for person in (ADA, BEN)] == ["Jet", "Cone"]
    assert bench.shown["spray", None].sources[0].angle == PATTERNS["Jet"].half_angle
    assert [card.tally.name for card in bench.attempt.result().trainees] == ["Ada L"]


@pytest.mark.parametrize("reset", [False, True])
def test_a_finish_outlasts_a_lost_link_but_not_its_attempt(reset):
    bench = spraying(BEN)
    bench.hold(BEN, *ABOVE_THE_WING)
    bench.wait(0.1)
    bench.press(ADA, "finish")
    bench.logic.leave(ADA)
    if reset:
        bench.press(BEN, "reset")
    bench.logic.join(ADA)
    if reset:
        bench.hold(ADA, *ABOVE_THE_WING)
    bench.wait(0.1)
    bench.press(BEN, "finish")
    assert bench.attempt.ending == (None if reset else "finished")


def test_the_attempt_ends_when_all_who_sprayed_have_finished():
    bench = spraying(BEN)
    with pytest.raises(InputError, match="only those who have sprayed"):
        bench.press(BEN, "finish")
    bench.hold(BEN, *ABOVE_THE_WING)
    bench.hold(ADA, *ABOVE_THE_WING, trigger=0.0)
    bench.wait(0.2)
    bench.press(ADA, "finish")
    assert bench.attempt.ending is None
    bench.press(BEN, "finish")
    assert bench.attempt.ending == "finished"
    bench.wait(0.2)
    assert "Press Reset" in bench.shown["status", ADA.id].text
    with pytest.raises(InputError, match="has ended"):
        bench.press(ADA, "start")


@pytest.mark.parametrize(("sprays_on", "ending"), [(0.0, "finished"), (0.1, "finished"), (1.0, None)])
def test_only_going_back_to_work_withdraws_a_finish(sprays_on, ending):
    bench = spraying(BEN)
    bench.hold(BEN, *ABOVE_THE_WING)
    bench.wait(0.2)
    bench.press(ADA, "finish")
    bench.wait(sprays_on)
    bench.hold(ADA, *ABOVE_THE_WING, t=bench.t + 0.005)
    bench.hold(ADA, *ABOVE_THE_WING, trigger=0.0, t=bench.t + 0.02)
    bench.wait(1)
    bench.press(BEN, "finish")
    assert bench.attempt.ending == ending


def test_a_trigger_held_through_a_reset_does_not_start_the_next_attempt():
    bench = spraying()
    bench.press(ADA, "reset")
    for trigger, phase in ((1.0, "ready"), (0.0, "ready"), (1.0, "running")):
        bench.hold(ADA, *ABOVE_THE_WING, trigger=trigger)
        bench.wait(0.1)
        assert bench.logic.exercise.phase == phase


@pytest.mark.parametrize("returns", [True, False])
def test_a_finish_waits_with_the_clock_stopped_for_a_mate_who_may_be_reloading(returns):
    bench = spraying(BEN, rate=10)
    bench.hold(BEN, *ABOVE_THE_WING)
    bench.hold(ADA, *ABOVE_THE_WING, trigger=0.0)
    bench.wait(0.2)
    bench.logic.leave(BEN)
    bench.press(ADA, "finish")
    before = bench.attempt.seconds
    bench.wait(5)
    assert (bench.attempt.ending, bench.attempt.seconds) == (None, before)
    if returns:
        bench.logic.join(BEN)
        bench.wait(0.2)
        assert bench.attempt.ending is None and bench.attempt.seconds > before
        bench.logic.leave(BEN)
    bench.wait(31)
    assert bench.attempt.ending == "finished"


def test_a_trainee_cannot_finish_a_paused_attempt_and_is_told_who_ended_it():
    bench = spraying()
    for person in (INSTRUCTOR, viewer := Person("v", "Projector", "viewer")):
        bench.logic.join(person)
    bench.press(INSTRUCTOR, "pause")
    with pytest.raises(InputError, match="paused"):
        bench.press(ADA, "finish")
    attempt = bench.attempt
    assert "Choose Gusty crosswind again" in bench.logic.question(INSTRUCTOR, "scenario", "Gusty crosswind")
    bench.wait(0.7)
    assert [each.label for each in bench.shown["spray", INSTRUCTOR.id].sources] == ["Ada"]
    bench.press(INSTRUCTOR, "scenario", "Gusty crosswind")
    bench.wait(0.2)
    deed = "changed the scenario to Gusty crosswind"
    assert attempt.log.notes[-1][1] == f"Instructor {deed}"
    assert (f"The instructor {deed}, which ended the attempt.", ADA.id) in [
        (e.text, to) for e, to in bench.events
    ]
    public = [what for what, to in bench.events if to in (None, viewer.id)]
    public += [what for (layer, to), what in bench.shown.items() if to is None and layer != "debriefs"]
    assert "Ada" not in str(public)


@pytest.mark.parametrize(("wind", "title"), [(1.5, "Calm frost"), (1.0, "Calm frost (weather changed)")])
def test_an_attempt_in_other_weather_is_not_listed_as_the_scenario(wind, title):
    bench = spraying()
    for setting in (wind, 1.5):
        bench.press(ADA, "wind", setting)
        bench.wait(0.1)
    bench.press(ADA, "finish")
    bench.wait(0.1)
    summary, row = bench.shown["debriefs", None].rows
    assert row.cells[1] == title
    assert f",{title},".encode() in bench.archive.read(summary.documents[0].blob.hash)


def test_each_of_a_crew_is_shown_their_own_marks_beside_par_and_what_to_do_better():
    bench = spraying(BEN, scenario={"title": "Short", "time_limit_s": 5}, rate=10)
    assert "0:00 of 0:05" in bench.shown["status", ADA.id].text
    bench.hold(BEN, (2.2, 7.0, 6.0), (0, -1, 0))
    bench.wait(5)
    assert "Fail: time ran out" in (status := bench.shown["status", BEN.id].text) and "Crew score" in status
    ada, ben = (bench.shown["own-debrief", person.id].text for person in (ADA, BEN))
    assert "Time (crew): 0:05, par 2:00" in ada and "multiplied by 0.49" in ada
    assert "Clear all the ice" in ada and "Stand closer" not in ada and "Stand closer" in ben
    assert bench.shown["timeline", BEN.id].curves


def test_two_who_are_merged_in_an_attempt_get_one_score():
    bench = spraying(BEN)
    bench.hold(BEN, *ABOVE_THE_WING)
    bench.wait(0.2)
    total = bench.attempt.result().crew.tally.litres
    for person in (ADA, BEN):
        bench.logic.leave(person)
    bench.logic.join(Person(ADA.id, "Ada", "trainee", formerly=(BEN.id,)))
    assert [(card.tally.name, card.tally.litres) for card in bench.attempt.result().trainees] == [
        ("Ada", total)
    ]


@pytest.mark.parametrize("ending", ["reset", "time limit", "server stopped"])
def test_every_way_of_ending_leaves_one_debrief(ending):
    bench = spraying(scenario={"title": "Short", "time_limit_s": 5})
    attempt = bench.attempt
    {
        "reset": lambda: bench.press(ADA, "reset"),
        "time limit": lambda: bench.wait(6),
        "server stopped": list,
    }[ending]()
    bench.logic.close()
    assert attempt.ending == ending
    (header,) = bench.archive.gradebook.results.newest("")
    assert ending.encode() in bench.archive.gradebook.results.contents(header.id).page
    assert attempt.result().verdict == ("fail" if ending == "time limit" else "unfinished")


def test_a_reset_brings_back_the_same_seeded_ice_and_weather():
    bench = Bench(ADA)
    fresh = bench.attempt.surface.frozen
    bench.hold(ADA, *ABOVE_THE_WING)
    bench.press(ADA, "wind", 9.0)
    bench.wait(3)
    assert bench.logic.wind[0] > 8
    assert bench.attempt.surface.frozen.sum() < fresh.sum()
    bench.press(ADA, "reset")
    assert np.array_equal(bench.attempt.surface.frozen, fresh)
    assert bench.attempt.weather.wind == 1.5
    bench.press(ADA, "scenario", "Freezing drizzle")
    assert bench.attempt.surface.frozen.mean() > 2 * fresh.mean()


def test_the_close_up_shows_its_owner_the_droplet_pointed_at():
    bench = Bench(ADA, BEN)
    stream = bench.logic.streams["droplet"]

    def seen():
        textures = stream.basis.expand(bench.shown["droplet", ADA.id].values[0])
        return [textures[n][stream.basis.mask].mean() * stream.fields[n].scale for n in (0, 1)]

    bench.hold(ADA, *ABOVE_THE_WING, trigger=0.0)
    bench.wait(0.3)
    assert seen() == [pytest.approx(-4, abs=0.5), pytest.approx(0, abs=0.05)]
    assert (bench.shown["hidden", ADA.id].layers, bench.shown["hidden", BEN.id].layers) == ([], ["droplet"])
    bench.hold(ADA, *ABOVE_THE_WING)
    bench.wait(0.9)
    temperature, liquid = seen()
    assert temperature > 2
    assert 0.2 < liquid < 1


@pytest.mark.parametrize(
    ("scenario", "words"),
    [
        ({"title": "T", "weather": {"windy": 3}}, "unknown field `windy` - at `weather`"),
        ({"title": "T", "weather": {"wind": float("nan")}}, ">= 1.0 - at `weather.wind`"),
        ({"title": "T", "ice": {"radius_mm": [2.0, 1.0]}}, "radius_mm must be"),
        ({"title": "T", "fluid": {"glycol": 45}}, "<= 0.6 - at `fluid.glycol`"),
        ({"title": "T", "parts": ["left wing", "fin"]}, "parts takes each of"),
        ({"title": "T", "clock": "25:00"}, "clock must be a time of day"),
        ({"title": "T", "procedure": {"steps": 3}}, "<= 2 - at `procedure.steps`"),
        ({"seed": 1}, "missing required field `title`"),
    ],
)
def test_a_wrong_scenario_names_the_file_the_key_and_the_cause(scenario, words):
    with pytest.raises(InputError) as refusal:
        Bench(scenario=scenario)
    assert str(refusal.value).startswith("my.toml: ")
    assert words in str(refusal.value)


def test_a_scenario_with_every_key_of_0_2_0_is_still_one_wing_with_five_marks():
    weights = {"litres": 1, "time": 0, "on_target": 0, "stand_off": 0, "no_spray": 3}
    pars = {"par_litres": 1, "par_seconds": 9, "par_on_target": 0.5, "stand_off_m": [0, 3]}
    scenario = {
        "title": "Old",
        "brief": "As it was.",
        "seed": 3,
        "time_limit_s": 30,
        "weather": {"air_celsius": -2, "wind": 1, "span_wind": 1, "gustiness": 0, "drizzle_mm_per_hour": 1},
        "ice": {
            "load_kg_m2": 1,
            "patchiness": 0,
            "leading_edge_factor": 1,
            "engine_factor": 2,
            "radius_mm": [1, 2],
        },
        "fluid": {"celsius": 80, "glycol": 0.43, "litres_per_minute": 240},
        "marking": {"allowed_ice_m2": 5, "no_spray_litres": 1, "weights": weights, **pars},
    }
    bench = spraying(scenario=scenario)
    result = bench.attempt.result()
    assert list(result.ice_left_m2) == ["leading edge", "upper surface", "control surfaces"]
    assert list(result.crew.marks) == list(weights)
    assert result.crew.marks["litres"] == pytest.approx(0.5, rel=0.03)
    assert bench.attempt.fluid(bench.logic.exercise.trainees[ADA.id].choices).glycol == 0.43
