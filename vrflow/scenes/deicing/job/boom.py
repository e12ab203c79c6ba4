"""A trainee's truck. Its driver takes it from station to station, and the trainee drives the basket."""

import math
from collections import deque
from typing import Literal

import numpy as np

from vrflow.fields import Floats
from vrflow.scenes.deicing.aircraft.clearance import gap
from vrflow.scenes.deicing.aircraft.shape import LEFT_WING, PARTS
from vrflow.scenes.deicing.look import BASKET_RADIUS, PIVOT_HEIGHT

REACH = 10.0  # m from the boom's foot
BASKET_SPEED, TRUCK_SPEED = 1.2, 4.0  # m/s
CHEST = 1.25  # m above the basket's floor
BERTHS = 2  # at a station

_CREEP = 0.25  # of the basket's speed, while it closes in from within the clearance
_LOWEST = 2.9  # m, which keeps it above its own lorry
_FLOOR, _RAIL = 0.2, 1.0  # m below and above the basket's floor
_BOOM_RADIUS, _BOOM_CLEARANCE = 0.12, 0.15
_ALONG_THE_BOOM = np.linspace(0.4, 0.9, 6)
# Shares of the clearance: what counts as a touch, and the backing away that ends a mishap.
_TOUCHING, _CLEAR_AGAIN = 0.04, 0.3
_UP = np.array([0.0, 1.0, 0.0])
_STOWED = np.array([2.5, 4.6, 0.0])  # from the ground under the boom's foot
# The lanes round the aircraft, and each berth's x ahead of a wing and ahead of the tailplane.
_NOSE_LANE, _TAIL_LANE, _SIDE_LANE, _BERTH_Z = -15.0, 15.0, 13.5, 8.0
_WING_BERTHS, _TAIL_BERTHS = (-4.2, -7.0), (7.0, 9.8)

Mishap = Literal["near miss", "collision"]


class Boom:
    """`base` is on the ground under the boom's foot, and `basket` is the middle of the basket's floor."""

    def __init__(self, station: int, berth: int, clearance: float) -> None:
        self.station, self.berth = station, berth  # a station is an index in PARTS
        self._clearance = clearance
        self.base = self._berth_position()
        self.basket, self.heading = self.base + _STOWED, self._parked_heading()
        self._room, self.moving = self._room_at(self.basket), False
        self._route: deque[Floats] = deque()
        self._near = self._touching = False

    @property
    def gap(self) -> float:
        """The metres between the basket and the aircraft."""
        return _gap_of(self.basket)

    @property
    def travelling(self) -> bool:
        return bool(self._route)

    def send(self, station: int, berth: int) -> None:
        """By the lanes, and round whichever end is nearer."""
        self.station, self.berth = station, berth
        (x, _, z), (to_x, _, to_z) = self.base, self._berth_position()
        side, to_side = math.copysign(_SIDE_LANE, z), math.copysign(_SIDE_LANE, to_z)
        end = min((_NOSE_LANE, _TAIL_LANE), key=lambda lane: abs(lane - x) + abs(lane - to_x))
        corners = [
            (x, side),
            *[(end, side), (end, to_side)] * (side != to_side),
            (to_x, to_side),
            (to_x, to_z),
        ]
        self._route = deque(np.array([x, 0.0, z]) for x, z in corners)

    def step(self, drive: Floats, dt: float) -> Mishap | None:
        """`drive` is the wished velocity, in shares of the full speed. Returns a mishap as it begins."""
        self.moving = self.travelling or bool(drive.any())
        if self.travelling:
            self._travel(dt)
        elif self.moving:
            return self._drive(drive * (BASKET_SPEED * dt / max(math.hypot(*drive), 1.0)))
        return None

    def forget_mishaps(self) -> None:
        """One that is going on then counts as new."""
        self._near = self._touching = False

    def hold(self, position: Floats, reach: float) -> Floats:
        """The nearest to `position` that its rider can get a tool."""
        return _towards(self.basket + CHEST * _UP, position, reach)

    def _drive(self, move: Floats) -> Mishap | None:
        wished = self._within_reach(self.basket + move)
        room = self._room_at(wished)
        if room < self._room < 1:
            wished = self._within_reach(self.basket + _CREEP * move)
            room = self._room_at(wished)
        if not (blocked := room < _TOUCHING):
            self.basket, self._room = wished, room
        was_near, was_touching = self._near, self._touching
        self._near = self._room < 1 + _CLEAR_AGAIN * was_near
        self._touching = blocked or (was_touching and self._room < _CLEAR_AGAIN)
        if self._touching and not was_touching:
            return "collision"
        return "near miss" if self._near and not was_near else None

    def _within_reach(self, basket: Floats) -> Floats:
        basket[1] = max(basket[1], _LOWEST)
        return _towards(self.base + PIVOT_HEIGHT * _UP, basket, REACH)

    def _room_at(self, basket: Floats) -> float:
        """The basket's gap or the boom's, whichever is less, as a share of the clearance that it needs."""
        pivot = self.base + PIVOT_HEIGHT * _UP
        points = pivot + np.outer(_ALONG_THE_BOOM, basket - _FLOOR * _UP - pivot)
        boom = min(gap(x, z, y - _BOOM_RADIUS, y + _BOOM_RADIUS, _BOOM_RADIUS) for x, y, z in points.tolist())
        return min(_gap_of(basket) / self._clearance, boom / _BOOM_CLEARANCE)

    def _travel(self, dt: float) -> None:
        """The basket is stowed first."""
        stowed = self.base + _STOWED
        if math.dist(self.basket, stowed) > 1e-6:
            self.basket = _towards(self.basket, stowed, 2 * BASKET_SPEED * dt)
            return
        x, _, z = self._route[0] - self.base
        # It backs out of a berth.
        in_lane = abs(self.base[2]) > _SIDE_LANE - 1e-6 or self.base[0] in (_NOSE_LANE, _TAIL_LANE)
        if in_lane and (x or z):
            self.heading = math.atan2(-z, x)
        self.base = _towards(self.base, self._route[0], TRUCK_SPEED * dt)
        self.basket = self.base + _STOWED
        if self.base is self._route[0]:
            self._route.popleft()
            self._room = self._room_at(self.basket)
            self.forget_mishaps()

    def _berth_position(self) -> Floats:
        part = PARTS[self.station]
        berths = _WING_BERTHS if part.span == LEFT_WING.span else _TAIL_BERTHS
        return np.array([berths[self.berth % BERTHS], 0.0, part.side * _BERTH_Z])

    def _parked_heading(self) -> float:
        return PARTS[self.station].side * math.pi / 2


def _gap_of(basket: Floats) -> float:
    x, y, z = basket.tolist()
    return gap(x, z, y - _FLOOR, y + _RAIL, BASKET_RADIUS)


def _towards(start: Floats, end: Floats, most: float) -> Floats:
    """`end` itself if it is within `most` metres."""
    distance = math.dist(start, end)
    return end if distance <= most else start + (end - start) * (most / distance)
