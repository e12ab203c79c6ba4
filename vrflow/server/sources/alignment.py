"""Whether senders share a clock, how long the picture waits for the slowest, and what is unsure in that."""

import logging
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

from vrflow.data.scene_file import Timing
from vrflow.protocol.updates import Condition
from vrflow.server.sources.sender_time import SLOWEST_LINK, Sender

log = logging.getLogger(__name__)

WAITING = Condition("Slow sender", "info", "The picture waits for a sender whose readings come late.")
TOO_LATE = Condition("Sender too late", "warning", "The picture does without a sender that is far behind.")
ASSUMED = Condition(
    "Timing assumed", "info", "The senders' clocks are aligned by their links and by the flow."
)
UNSURE = Condition(
    "Timing unsure", "warning", "The senders' readings may be out of step. The server's log says why."
)

# All in wall seconds.
_SAME_CLOCK = 0.005  # a smaller difference may be the senders' own delay in sending
_LONGEST_WAIT = 1.5  # clients play at most 2 s behind
_MOST_JITTER = 0.05  # more is a stall, which must not delay the picture afterwards
_REVIEW_EVERY = 0.5
# All in frame spacings.
HARMLESS_SHIFT, _HARMLESS_WAIT = 0.1, 0.5
_HALF_A_PERIOD = 2.0

_NAME_THE_CLOCKS = "give senders the same `clock` name if they share a clock, and different names if not"
_MISNAMED = "it names another sender's clock but is {} from it, so its times are shifted"
_ASTRAY = "its readings and the others' do not fit one flow, and may be {} or more out of step"


def share_a_clock(one: Sender[Any], other: Sender[Any], rate: float, in_step: bool = False) -> bool:
    """As their names for it say, or else if their links can explain how far apart their timestamps arrive."""
    slack = _SAME_CLOCK
    if one.dispatch.clock and other.dispatch.clock:
        if one.dispatch.clock != other.dispatch.clock:
            return False
        slack = _LONGEST_WAIT  # not without limit: they do not hear of the clock's restart at the same time
    later = one.arrival_lag - other.arrival_lag
    return in_step or -other.link - slack * rate <= later <= one.link + slack * rate


def _lateness(sender: Sender[Any]) -> float:
    """Its least lag on scene time."""
    return sender.arrival_lag - sender.offset


def _awaited(sender: Sender[Any], lead: Sender[Any], rate: float) -> bool:
    return _lateness(sender) - _lateness(lead) <= _LONGEST_WAIT * rate


class Wait(NamedTuple):
    """Both are scene times."""

    complete: float  # every sender has got this far
    due: float  # every sender should have


def wait_for(senders: Iterable[Sender[Any]], lead: Sender[Any], wall: float, rate: float) -> Wait:
    awaited = [each for each in senders if _awaited(each, lead, rate)]
    lags = (min(each.greatest_lag, each.arrival_lag + _MOST_JITTER * rate) - each.offset for each in awaited)
    return Wait(min(each.newest + each.offset for each in awaited), rate * wall - max(lags))


class _Finding(NamedTuple):
    sender: Hashable
    note: Condition  # for clients
    text: str  # with a place for `seconds`


class Review:
    """Says what it finds twice running: in `notes` while it lasts, and once to the log or the sender."""

    def __init__(self, timing: Timing) -> None:
        self.notes: tuple[Condition, ...] = ()
        self._spacing, self._next = timing.frame_spacing, 0.0
        self._found: dict[_Finding, float] = {}
        self._said: set[_Finding] = set()

    def forget(self, key: Hashable) -> None:
        self._said = {finding for finding in self._said if finding.sender != key}

    def update(
        self, senders: Mapping[Hashable, Sender[Any]], lead: Sender[Any] | None, wall: float, rate: float
    ) -> None:
        if wall < self._next:
            return
        before, self._next = self._found, wall + _REVIEW_EVERY
        self._found = dict(self._findings(senders, lead, rate)) if lead and senders else {}
        earlier = {(each.sender, each.note) for each in before}  # the reason for a note may change
        shown = {each.note for each in self._found if (each.sender, each.note) in earlier}
        self.notes = tuple(note for note in (UNSURE, TOO_LATE, ASSUMED, WAITING) if note in shown)
        for finding in [each for each in self._found if each in before and each not in self._said]:
            self._said.add(finding)
            text = finding.text.format(f"{1000 * self._found[finding] / rate:.3g} ms")
            if finding.note.level == "warning":
                senders[finding.sender].advice = text
            else:
                log.info("%s: %s", finding.sender, text)

    def _findings(
        self, senders: Mapping[Hashable, Sender[Any]], lead: Sender[Any], rate: float
    ) -> Iterable[tuple[_Finding, float]]:
        """Each with its size in scene seconds."""
        quickest = min(map(_lateness, senders.values()))
        for key, sender in senders.items():
            late = _lateness(sender) - quickest
            if not _awaited(sender, lead, rate):
                yield (
                    _Finding(key, TOO_LATE, "its readings come {} after the others', too late to be used"),
                    late,
                )
            elif late > _HARMLESS_WAIT * self._spacing:
                yield (
                    _Finding(key, WAITING, "its readings come {} after another's, so the picture waits"),
                    late,
                )
            if sender is not lead:
                note, text, doubt = _doubt(sender, sender.twin or lead, rate)
                if sender.trim.doubt < HARMLESS_SHIFT * self._spacing and text is not _MISNAMED:
                    note, text, doubt = _doubt_after_trim(sender, doubt, self._spacing)
                if sender.trim.astray:
                    note, text, doubt = UNSURE, _ASTRAY, _HALF_A_PERIOD * self._spacing
                if doubt > HARMLESS_SHIFT * self._spacing:
                    yield _Finding(key, note, text), doubt


def _doubt(sender: Sender[Any], other: Sender[Any], rate: float) -> tuple[Condition, str, float]:
    """What was assumed in putting it on the other's time, and by how many scene seconds that may be off."""
    names, apart = (sender.dispatch.clock, other.dispatch.clock), abs(sender.lag - other.lag)
    if sender.twin:
        text = "it is taken to share another sender's clock, though they may be {} apart; " + _NAME_THE_CLOCKS
        return UNSURE, text, 0.0 if sender.namesake else apart
    if all(names) and names[0] == names[1]:
        return UNSURE, _MISNAMED, apart
    if not all(names) and apart < SLOWEST_LINK * rate:
        text = "its times are shifted by {}, which is wrong if it only sends late; " + _NAME_THE_CLOCKS
        return UNSURE, text, apart
    if unmeasured := [each.link for each in (sender, other) if not each.measured]:
        text = (
            "it has a clock of its own, and a link of unknown delay may put it {} out of step; "
            "use this release's SensorSender for every sender, or give `wall` with each reading"
        )
        return UNSURE, text, max(unmeasured)
    text = "round trips align its clock only to within {}, and the flow does not yet show any better"
    return UNSURE, text, (sender.link + other.link) / 2


def _doubt_after_trim(sender: Sender[Any], doubt: float, spacing: float) -> tuple[Condition, str, float]:
    """For a sender whose readings fit the flow. In a flow that repeats, they do so a period later too."""
    trim, out = abs(sender.trim.size), sender.trim.periods_out
    if out or (out is None and trim > HARMLESS_SHIFT * spacing and doubt > _HALF_A_PERIOD * spacing):
        text = "its readings now fit the flow, but may be whole periods out, by some {}; " + _NAME_THE_CLOCKS
        return UNSURE, text, max(doubt, trim)
    return ASSUMED, "the flow has put its readings in step, where {} were in doubt", max(doubt, trim)
