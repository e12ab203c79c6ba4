from benchmarks.accuracy.holdover import CELLS, FITTED_ON, PUBLISHED, first_failure
from tests.scenes.deicing.bench import ABOVE_THE_WING, ADA, Bench


def test_type_i_first_fails_within_the_published_holdover_in_most_cells():
    assert len(CELLS) == 14 == 2 * len(FITTED_ON)
    within = 0
    for falling, air in CELLS:
        (minutes, aft), (low, high) = first_failure(falling, air, droplets=300), PUBLISHED[falling][air]
        within += low <= minutes <= high
        assert aft < 0.15  # the steep nose holds the least fluid
    assert within >= 10


def test_type_iv_outlasts_type_i_in_snow_whose_failure_is_a_fault():
    def failures(second_step):
        weather, fluid = {"snow_mm_per_hour": 8.0}, {"litres_per_minute": 150.0}
        scenario = {"title": "T", "weather": weather, "fluid": fluid, "procedure": {"steps": 2}}
        bench = Bench(ADA, scenario=scenario, rate=5, droplets=600)
        for fluid, trigger, seconds in (("Type I", 1, 3), ("Type IV", second_step, 3), ("Type I", 0, 300)):
            bench.press(ADA, "fluid", fluid)
            bench.hold(ADA, *ABOVE_THE_WING, trigger=trigger)
            bench.wait(seconds)
        grid = bench.attempt.surface.grid
        assert "The fluid failed on the left wing" in [fault.text for fault in bench.attempt.log.faults]
        return bench.attempt.surface.frozen.flat[grid["coverage"].argmax()] > 0.02

    assert (failures(0.0), failures(1.0)) == (True, False)
