"""The server's words for the state of the picture, which every client shows as they are."""

import math
from dataclasses import dataclass

from msgspec.structs import replace

from vrflow.fields import HARDLY_EXPLAINED, VELOCITY, WELL_EXPLAINED
from vrflow.protocol.layers import Stream
from vrflow.protocol.sending.time_words import duration_words, two_digits
from vrflow.protocol.updates import HEALTH, Clock, Condition, Status

LIVE = Condition("Live", "good")
PAUSED = Condition("Paused", "info")
STALE = Condition("Stale", "warning", "The server is getting no readings. The flow is not live.")
NO_READINGS_YET = Condition("Waiting for data", "warning", "The server has had no readings yet.")
OUTSIDE = Condition("Outside range", "warning", "The readings lie outside what this scene was trained on.")
BEYOND_VALIDATION = Condition(
    "Error beyond validation",
    "error",
    "The error bound is larger than any that this scene was validated with. Do not rely on this picture.",
)

# For a source's own state.
REPLAY = Condition("Replay", "good")
SEEKING = Condition("Seeking", "info")
END_OF_RECORDING = Condition("End of recording", "info")
END_OF_LOG = Condition("End of log", "info")
RECOMPUTED = Condition("Recomputed", "info")

# For a viewer who has left the present.
LOOKING_BACK = Condition("Looking back", "info")
OWN_REPLAY = Condition("Own replay", "info")
FROZEN = Condition("Frozen", "info")

_ERROR_INTERVAL = 1.0  # wall seconds
_RATE_TOLERANCE = 0.05
_FAST = 120.0  # from here on, a time scale is easier to read as a duration


@dataclass(frozen=True)
class SourceState:
    """What a source says of itself, such as `SourceState(REPLAY, halted=SEEKING, notes=(RECOMPUTED,))`."""

    running: Condition = LIVE  # said while all is well
    halted: Condition | None = None  # why nothing new comes; the sensors are then not blamed
    notes: tuple[Condition, ...] = ()  # always said, after the rest
    paused: Condition = PAUSED  # said while the clock stands
    when: str = ""  # the time that is shown


class Wording:
    """Holds its two figures steady, so that they can be read and the status is seldom sent."""

    def __init__(self) -> None:
        self.source = SourceState()
        self._error, self._error_at, self._rate = math.nan, -math.inf, 1.0

    def error_due(self, now: float) -> bool:
        return now - self._error_at >= _ERROR_INTERVAL

    def set_error(self, error: float, now: float) -> None:
        """In the stream's units, or NaN. While there is none, the next is due at once."""
        self._error, self._error_at = error, now if math.isfinite(error) else -math.inf

    def conditions(self, stream: Stream, status: Status, clock: Clock, has_data: bool) -> list[Condition]:
        source = self.source
        when = [Condition(source.when)] if source.when else []
        if source.halted:
            return [source.halted, *when, *source.notes]
        said = [source.paused] if clock.paused else []
        if status.stale:
            said += [STALE if has_data else NO_READINGS_YET, *when]
        else:
            said = [*(said or [source.running]), *when, *self._about_estimate(stream, status)]
            doubted = any(note.level in ("warning", "error") for note in source.notes)
            if doubted or BEYOND_VALIDATION in said or (stream.unexplained or 0.0) > HARDLY_EXPLAINED:
                said[0] = replace(said[0], level="warning")  # green would vouch for the picture
        if not math.isclose(clock.rate, self._rate, rel_tol=_RATE_TOLERANCE):
            self._rate = clock.rate
        if self._rate >= _FAST:
            said.append(Condition(f"{duration_words(self._rate)} a second", "info"))
        elif not math.isclose(self._rate, 1, rel_tol=_RATE_TOLERANCE):
            said.append(Condition(f"Time scale {two_digits(self._rate)}", "info"))
        return [*said, *source.notes]

    def _about_estimate(self, stream: Stream, status: Status) -> list[Condition]:
        said = [BEYOND_VALIDATION] if self._error > (stream.validated_error or math.inf) else []
        said += [OUTSIDE] if status.outside else []
        counts = [(status.health.count(code), name) for code, name in enumerate(HEALTH) if code]
        if faults := ", ".join(f"{count} {name}" for count, name in counts if count):
            said.append(Condition(f"Channels left out: {faults}", "warning"))
        if math.isfinite(self._error):
            # The estimate is of the velocity or, with none, of the first field.
            units = next((each for each in stream.fields if each.name in VELOCITY), stream.fields[0]).units
            amount = f"{two_digits(self._error)} {units}".strip()
            said.append(Condition(f"Error < {amount} (90%)", "info"))
        if (share := stream.unexplained or 0.0) > WELL_EXPLAINED:
            said.append(
                Condition(f"{share:.0%} unexplained", "warning" if share > HARDLY_EXPLAINED else "info")
            )
        return said
