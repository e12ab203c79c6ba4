from functools import cache

import numpy as np
import pytest

from tests.scenes.deicing.bench import ABOVE_THE_WING, Bench, shipped
from vrflow.scenes.deicing.aircraft.shape import NO_SPRAY, WINDOWS_X
from vrflow.scenes.deicing.display import plumes
from vrflow.scenes.deicing.job.trainee import Nozzle
from vrflow.scenes.deicing.physics.spray import GRAVITY, NONE, PATTERNS, launches, position_of
from vrflow.scenes.deicing.wing import INLET


@cache
def the_air():
    return Bench().logic.exercise.air


def blowing(wind, span_wind):
    """The scene's first mode is its mean flow, which bends round the wing."""
    air, space = the_air(), shipped()[1]
    flow = space.basis.modes[0]
    air.velocity, air.span_wind = (flow * (wind / flow[0, :, 0].mean())).astype(np.float32), span_wind
    return air


def nozzle(position, direction, pattern):
    return Nozzle(
        np.array(position, float), np.divide(direction, np.linalg.norm(direction)), 1.0, PATTERNS[pattern]
    )


def landing(position, direction, pattern="Cone", wind=0.0, span_wind=0.0):
    held = nozzle(position, direction, pattern)
    return blowing(wind, span_wind).carry(held.position, held.direction, held.pattern, 0)


def drawn_landing(source, pattern, height):
    """Where a client's drops come down to that height, by the rules of docs/scenery.md."""
    velocity = launches(np.array(source.direction), pattern, 0)
    position = np.tile(source.position, (len(velocity), 1))
    for _ in range(1000):
        flying = (position[:, 1] > height) & (
            np.linalg.norm(position - source.position, axis=1) < source.reach
        )
        velocity += 1e-3 * (source.drag * (source.wind - velocity) - (0, GRAVITY, 0))
        position += 1e-3 * velocity * flying[:, None]
    return position


def test_wind_carries_the_spray_and_a_jet_resists_it():
    def drift(pattern, **wind):
        still, blown = landing(*ABOVE_THE_WING, pattern), landing(*ABOVE_THE_WING, pattern, **wind)
        assert (blown["part"] == 0).all()
        return (position_of(blown) - position_of(still)).mean(0)

    assert drift("Cone", wind=7.0)[0] > 0.12
    assert drift("Cone", span_wind=-7.0)[2] < -0.12
    assert 0 < drift("Jet", wind=7.0)[0] < drift("Cone", wind=7.0)[0] / 4


@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("target", [(0.9, 2.6, 3.0), (2.3, 2.95, -8.0), (11.0, 3.8, 2.8)])
@pytest.mark.parametrize("winds", [(0.0, 0.0), (10.0, -6.0)])
def test_spray_is_drawn_landing_where_it_lands(pattern, target, winds):
    distance = 1.2 if pattern == "Cone" else 2.5
    held = nozzle(np.add(target, (-0.2 * distance, distance, 0.3)), (0.25, -1.0, 0.0), pattern)
    source, landings = plumes.spray(held, blowing(*winds))
    landed = landings["part"] != NONE
    assert landed.mean() > 0.5
    drawn = drawn_landing(source, held.pattern, landings["y"])
    assert np.linalg.norm((drawn - position_of(landings))[landed].mean(0)) < 0.05


def test_spray_into_the_inlet_is_drawn_as_far_as_the_fan():
    source, landings = plumes.spray(nozzle(np.add(INLET, (-1.2, 0, 0)), (1, 0, 0), "Jet"), blowing(2.0, 0.0))
    assert {NO_SPRAY[zone][0] for zone in landings["zone"]} == {"engine inlet"}
    assert 1.6 < source.reach < 1.9


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize(
    ("position", "direction", "zone"),
    [
        (np.add(INLET, (-2, 0, 0)), (1, 0, 0), "engine inlet"),
        ((0, 3.45, 3), (0, 0, -1), "cabin windows"),
        ((WINDOWS_X[-1] + 0.6, 3.45, 3), (0, 0, -1), None),
        ((-9.1, 4.5, 0.5), (0, -1, 0), "flight deck windows"),
        ((-8.2, 2.4, 3), (0, 0, -1), "probes"),
        ((-2.6, 2.4, 3), (0, 0, -1), "static ports"),
        ((8.85, 3.9, 2.2), (0, 0, -1), "APU inlet"),
        ((2.3, 0.6, 4), (0, 0, -1), "wheels and brakes"),
    ],
)
def test_a_jet_counts_against_the_zone_that_it_strikes(position, direction, zone, side):
    landings = landing(np.multiply(position, (1, 1, side)), np.multiply(direction, (1, 1, side)), "Jet")
    assert landings["distance"].max() < 2.6
    assert {None if index == NONE else NO_SPRAY[index][0] for index in landings["zone"]} == {zone}


@pytest.mark.parametrize(
    ("position", "direction", "part"),
    [
        ((2.2, 1.2, 6), (0, 1, 0), NONE),  # the underside
        ((3.55, 3.5, 6), (0, -1, 0), 0),  # the thin trailing edge
        ((0.4, 2.65, 6), (1, 0, 0), 0),  # the nose
        ((2.2, 4, -6), (0, -1, 0), 1),
        ((11, 5, 3), (0, -1, 0), 2),
        ((11, 5, -3), (0, -1, 0), 3),
        ((-900, 900, 900), (0, 1, 0), NONE),
    ],
)
def test_a_jet_lands_on_what_it_points_at(position, direction, part):
    assert np.median(landing(position, direction, "Jet")["part"]) == part
