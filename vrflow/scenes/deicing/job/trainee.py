"""Someone who is connected and may hold a tool: their settings, and their poses as the steps reach them."""

import math
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from vrflow.fields import Floats
from vrflow.scenes.deicing.job.boom import Boom
from vrflow.scenes.deicing.physics.fluids import FLUIDS, TYPE_I
from vrflow.scenes.deicing.physics.spray import PATTERNS, Pattern
from vrflow.scenes.logic import Hand

NOZZLE, WAND = "nozzle", "wand"
TOOL_REACH = {NOZZLE: 1.8, WAND: 3.0}  # m from a rider's chest
_FINISH_GRACE = 0.5  # s after Finish in which spray does not withdraw it: a trigger takes time to let go


class Nozzle(NamedTuple):
    position: Floats
    direction: Floats  # of unit length
    trigger: float
    pattern: Pattern


@dataclass
class Choices:
    """Each is the value of the control of that name."""

    pattern: str = "Cone"
    fluid: str = FLUIDS[TYPE_I]
    mix: float = 0.0  # per cent of glycol in Type I
    report_fluid: str = FLUIDS[TYPE_I]
    report_concentration: float = 0.0
    report_hour: float = 0.0
    report_minute: float = 0.0


@dataclass
class Trainee:
    name: str
    instructs: bool
    choices: Choices
    must_ride: bool = False  # their tools work only from a basket
    boom: Boom | None = None
    hand: Hand | None = None  # the newest that the steps have reached, unless it was put down
    feel: str = ""  # what is under their wand
    finished_at: float | None = None  # when they pressed Finish, on the clock of `Moment.t`
    posed_at: float = -math.inf  # of their newest pose with a tool in hand
    left_at: float = 0.0
    pulling: bool = False  # the trigger, in their newest pose
    held_over: bool = False  # that pull began before this attempt, so it does not start it
    hands: deque[Hand] = field(default_factory=deque)  # poses that the steps have not reached yet

    @property
    def finished(self) -> bool:
        return self.finished_at is not None

    @property
    def drive(self) -> Floats:
        return np.array(self.hand.drive if self.hand else (0.0, 0.0, 0.0), float)

    @property
    def nozzle(self) -> Nozzle | None:
        if not self.hand or (tip := self.tip(NOZZLE)) is None:
            return None
        direction = np.array(self.hand.direction, float)
        return Nozzle(tip, direction, self.hand.trigger, PATTERNS[self.choices.pattern])

    def tip(self, tool: str) -> Floats | None:
        """Of that tool, if they hold it and can use it."""
        if not self.hand or self.hand.tool != tool or (self.must_ride and not self.boom):
            return None
        position = np.array(self.hand.position, float)
        return self.boom.hold(position, TOOL_REACH[tool]) if self.boom else position

    def take(self, hand: Hand) -> None:
        self.hands.append(hand)
        self.pulling = hand.trigger > 0.5
        self.held_over &= self.pulling
        if hand.held:
            self.posed_at = hand.t
        if hand.trigger > 0:
            self.work_on(hand.t)

    def work_on(self, t: float) -> None:
        if self.finished_at is not None and t > self.finished_at + _FINISH_GRACE:
            self.finished_at = None

    def catch_up(self, t: float) -> None:
        while self.hands and self.hands[0].t <= t:
            hand = self.hands.popleft()
            if hand.held:
                self.hand = hand
            elif self.hand and self.hand.tool == hand.tool:
                self.hand = None
