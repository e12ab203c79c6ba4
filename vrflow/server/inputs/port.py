"""What every kind of port does: wait for lines on a thread, and try again for as long as it is down."""

import logging
import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from vrflow.data.tables import key
from vrflow.protocol.messages import READINGS_A_SECOND
from vrflow.server.throttle import Allowance

log = logging.getLogger(__name__)

# Both in wall seconds.
POLL = 0.1  # the longest that a port waits before it looks whether to stop
RETRY = 0.5
MAX_WAITING_BYTES = 1 << 20  # for the next tick


class Message(NamedTuple):
    origin: str  # the address or the topic, where a port has several
    lines: list[bytes]
    wall: float
    stale: bool  # it may be old or cut short, so only a header in it counts


class Port(ABC):
    """`name` is for the server's log. Clients are told only of its `kind`."""

    kind: str
    advice = ""  # for when none of its lines can be read

    def __init__(self, name: str) -> None:
        self.name = name
        self.up, self.fault = False, ""
        self.refused, self.refusal = 0, ""  # how many lines were not let in, and why the last was not
        self._stopped, self._messages = threading.Event(), deque[tuple[Message, int]]()
        self._queued = self._taken = 0  # bytes; each is changed by one thread alone
        self._thread = threading.Thread(target=self._work, name=f"vrflow {self.kind}", daemon=True)

    @property
    def description(self) -> str:
        """For the banner. It may hold a code, so it is never logged."""
        return self.name

    def start(self, channels: Sequence[str], now: Callable[[], float]) -> None:
        self._channels = {key(name): name for name in channels}
        self._now, self._allowance = now, Allowance(READINGS_A_SECOND, READINGS_A_SECOND / 10, now())
        self._warnings = Allowance(0.1, 6, now())
        self._thread.start()

    def close(self) -> None:
        self._stopped.set()
        if self._thread.is_alive():
            self._thread.join(5 * POLL)  # one that is dialling is left to end by itself

    def take(self) -> list[Message]:
        taken = [self._messages.popleft() for _ in range(len(self._messages))]
        self._taken += sum(size for _, size in taken)
        return [message for message, _ in taken]

    @abstractmethod
    def _read(self) -> None:
        """Open it, call `_opened`, and `_put` what comes until `_stopped` is set."""

    def _explain(self, error: Exception) -> str:
        return getattr(error, "strerror", None) or str(error)

    def _opened(self) -> None:
        if self.fault and self._warnings.take(self._now()):
            log.info("Reading %s, which is back", self.name)
        self.up, self.fault = True, ""

    def _put(self, origin: str, data: bytes, stale: bool = False) -> None:
        if self._queued - self._taken + len(data) > MAX_WAITING_BYTES:
            self._refuse(data, f"it is past the limit of {MAX_WAITING_BYTES} bytes for one tick")
        elif not self._allowance.take(wall := self._now(), len(lines := data.splitlines())):
            self._refuse(data, f"it is past the limit of {READINGS_A_SECOND} readings a second")
        elif lines:
            self._queued += len(data)
            self._messages.append((Message(origin, lines, wall, stale), len(data)))

    def _refuse(self, data: bytes, cause: str) -> None:
        self.refusal = cause
        self.refused += data.strip().count(b"\n") + 1

    def _work(self) -> None:
        while not self._stopped.is_set():
            try:
                self._read()
            except Exception as error:  # drivers raise errors of every kind as a device goes
                fault = self._explain(error)
                if fault != self.fault and self._warnings.take(self._now()):
                    log.warning("Cannot read %s: %s. Trying again until it works.", self.name, fault)
                self.up, self.fault = False, fault
                self._stopped.wait(RETRY)
