import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.scenes.deicing.bench import ABOVE_THE_WING, ADA, Bench
from vrflow.scenes.deicing.physics import patch
from vrflow.scenes.deicing.physics.survey import State


def stored(surface):
    """The heat, the mass and the glycol on the aircraft."""
    grid = surface.grid
    frozen = patch.LATENT * (grid["load"] * (grid["absorbed"] - 1) - grid["snow"])
    heat = grid["heat"] + patch.SKIN_CAPACITY * grid["skin"] + frozen
    mass = grid["water"] + grid["glycol"] + grid["snow"] + grid["load"]
    return np.array([surface.skin.patch_area @ each.sum(1) for each in (heat, mass, grid["glycol"])])


def sprayed(seconds, wait=0.0, pose=ABOVE_THE_WING, choices=(), droplets=1200, **scenario):
    bench = Bench(ADA, scenario={"title": "Test", **scenario}, droplets=droplets, rate=30)
    for choice in dict(choices).items():
        bench.press(ADA, *choice)
    bench.hold(ADA, *pose)
    bench.wait(seconds)
    bench.hold(ADA, *pose, trigger=0.0)
    bench.wait(wait)
    return bench


def aimed(degrees, distance):
    """At the middle of the left wing from ahead, at this angle to the ground."""
    direction = np.array([np.cos(np.radians(degrees)), -np.sin(np.radians(degrees)), 0.0])
    return np.array([2.3, 2.75, 6.0]) - distance * direction, direction


def test_the_shipped_wing_has_ten_thousand_droplets_with_realistic_loads():
    surface = Bench(droplets=None).attempt.surface
    assert np.count_nonzero(surface.frozen) >= 10_000
    assert 0.2 < surface.frozen.min() < surface.frozen.max() < 0.8
    assert 15 < surface.skin.area < 30


@settings(max_examples=10)
@given(
    st.floats(0, 85),
    st.sampled_from(range(0, 65, 5)),
    st.floats(-20, -1),
    st.floats(0.05, 3),
    st.floats(0, 3),
    st.tuples(st.floats(0, 20), st.floats(0, 20), st.floats(0, 20)),
    st.sampled_from(["Cone", "Jet"]),
    st.booleans(),
)
def test_heat_fluid_and_glycol_are_conserved(celsius, mix, air, load, snow, falling, pattern, then_type_iv):
    rates = dict(zip(("drizzle_mm_per_hour", "rain_mm_per_hour", "snow_mm_per_hour"), falling, strict=True))
    scenario = {
        "fluid": {"celsius": celsius, "litres_per_minute": 150.0},
        "weather": {"air_celsius": air, **rates},
        "ice": {"load_kg_m2": load, "snow_kg_m2": snow, "clear_patches": 8},
        "procedure": {"steps": 2},
    }
    before = stored(sprayed(0, **scenario).attempt.surface)
    bench = sprayed(1, pose=aimed(45, 1.0), choices={"mix": float(mix), "pattern": pattern}, **scenario)
    tally = bench.attempt.tallies[ADA.id]
    type_i = tally.on_wing_litres
    bench.press(ADA, "fluid", "Type IV")
    bench.hold(ADA, *ABOVE_THE_WING, trigger=float(then_type_iv))
    bench.wait(2)

    surface, result = bench.attempt.surface, bench.attempt.result()
    ledger, (heat, mass, glycol) = surface.ledger, stored(surface) - before
    assert heat == pytest.approx(ledger[patch.LANDED] - ledger[patch.RAN_OFF] - ledger[patch.TO_AIR], abs=1.0)
    assert mass == pytest.approx(ledger[patch.MASS_IN] - ledger[patch.MASS_OUT], abs=1e-6)
    fallen = sum(falling) / 3600 * result.seconds * surface.skin.area
    assert ledger[patch.MASS_IN] == pytest.approx(
        1.02 * tally.on_wing_litres + fallen, abs=0.04 * fallen + 1e-6
    )
    landed = 1.02 * (type_i * mix / 100 + (tally.on_wing_litres - type_i) / 2)
    assert glycol + ledger[patch.GLYCOL_OUT] == pytest.approx(landed, abs=1e-6)
    assert result.heat_absorbed_mj <= result.heat_sprayed_mj
    assert 0 <= surface.patches["liquid"].min() <= surface.patches["liquid"].max() < 1


def test_a_sudden_cold_lends_the_glycol_no_heat_that_was_not_sprayed():
    bench = sprayed(0.1, fluid={"celsius": 0.0, "glycol": 0.6}, weather={"air_celsius": -1.0})
    bench.press(ADA, "air_celsius", -20.0)
    bench.wait(8)
    result = bench.attempt.result()
    assert result.heat_absorbed_mj <= result.heat_sprayed_mj


def test_nothing_melts_and_no_droplet_is_stepped_without_spray():
    bench = Bench(ADA)
    before = bench.attempt.surface.frozen
    bench.press(ADA, "start")
    bench.wait(2)
    assert np.array_equal(bench.attempt.surface.frozen, before)
    assert not bench.attempt.surface.patches["awake"].any()


def test_glycol_lowers_the_freezing_point_and_melts_what_water_cannot():
    assert patch.freezing_point(0.0, 1.0) == 0
    assert 0 > patch.freezing_point(0.1, 0.9) > patch.freezing_point(0.5, 0.5) + 25
    weather = {"air_celsius": -10.0}
    water, glycol = (
        sprayed(4, fluid={"celsius": 0.0, "glycol": g}, weather=weather).attempt for g in (0.0, 0.6)
    )
    assert water.surface.patches["liquid"].max() == 0
    assert glycol.surface.patches["liquid"].max() > 0.1


def test_hot_water_freezes_again_where_glycol_keeps_the_skin_clean():
    weather = {"air_celsius": -20.0, "wind": 10.0}
    for glycol, refreezes in ((0.0, True), (0.6, False)):
        bench = sprayed(2, wait=3, fluid={"glycol": glycol, "litres_per_minute": 120.0}, weather=weather)
        surface = bench.attempt.surface
        cleared = surface.frozen == 0
        assert cleared.sum() > 10
        for step in range(1, 9000):
            surface.step(step, bench.attempt.weather)
        assert ((surface.frozen[cleared] > 0.02).mean() > 0.5) == refreezes


@pytest.mark.parametrize(("falling", "lies_as"), [("drizzle", "load"), ("rain", "load"), ("snow", "snow")])
def test_what_falls_on_a_cold_wing_stays_there(falling, lies_as):
    bench = sprayed(0.04, weather={f"{falling}_mm_per_hour": 18.0})
    before = bench.attempt.surface.grid[lies_as][0, 5]
    bench.wait(6)
    assert bench.attempt.surface.grid[lies_as][0, 5] - before == pytest.approx(6 * 18 / 3600, rel=0.25)


def test_a_gust_moves_where_a_held_nozzle_wets_the_wing():
    def wetted_place(gustiness):
        surface = sprayed(1, weather={"wind": 6.0, "gustiness": gustiness}).attempt.surface
        return np.average(surface.skin.aft, weights=surface.grid["coverage"].sum(0))

    assert abs(wetted_place(0.9) - wetted_place(0.0)) > 0.01


def test_snow_is_moved_best_by_a_close_jet_at_45_degrees():
    def moved(pattern, degrees, distance):
        scenario = {"ice": {"snow_kg_m2": 10.0}, "fluid": {"celsius": 0.0, "glycol": 0.0}}
        before = sprayed(0, **scenario).attempt.surface.grid["snow"]
        bench = sprayed(0.1, pose=aimed(degrees, distance), choices={"pattern": pattern}, **scenario)
        return (before - bench.attempt.surface.grid["snow"]).clip(0).sum()

    best = moved("Jet", 45, 1.0)
    assert best > 2 * max(moved("Jet", 90, 1.0), moved("Jet", 45, 4.0), moved("Cone", 45, 1.0))
    assert best > 1.5 * moved("Jet", 12, 1.0)


def test_a_jet_lifts_ice_only_once_heat_has_loosened_it():
    def lifted(celsius):
        fluid = {"celsius": celsius, "glycol": 0.0, "litres_per_minute": 20.0}
        bench = sprayed(
            0, pose=aimed(45, 1.0), choices={"pattern": "Jet"}, ice={"load_kg_m2": 2.0}, fluid=fluid
        )
        bench.hold(ADA, *aimed(45, 1.0))
        total = 0.0
        for _ in range(60):
            bench.wait(1 / 30)
            total += bench.attempt.dislodged[ADA.id]
        return total

    assert lifted(0.0) == 0 < lifted(80.0)


def test_cold_type_iv_stays_thick_and_removes_no_ice():
    def after(fluid):
        choices = {"fluid": fluid}
        return sprayed(2, wait=20, choices=choices, procedure={"steps": 2}).attempt.surface

    type_i, type_iv = after("Type I"), after("Type IV")
    assert type_iv.where(State.ICED).all()
    assert type_iv.where(State.BURIED).any()
    assert not type_i.where(State.ICED).all()
    assert 1 < type_iv.grid["gel"].max() < 3
    assert (type_i.grid["water"] + type_i.grid["glycol"]).max() < 0.5
