"""Recording a live server. Coding and writing are done on a thread, off the tick."""

import logging
import os
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path

from vrflow.errors import InputError
from vrflow.recording.entries import Entry, Readings
from vrflow.recording.writer import RecordingWriter
from vrflow.server.timeline.capture import Capture, Sight

log = logging.getLogger(__name__)

MAX_WAITING_BYTES = 64 << 20
_SIGHT_BYTES, _ENTRY_BYTES = 16 << 10, 256  # about what each keeps in memory
# All in wall seconds.
_CODE_EVERY = 0.03  # in small portions, so that no tick waits long for the interpreter
_FLUSH_EVERY = 0.3
_SYNC_EVERY = 1.0
_CLOSE_SECONDS = 3.0


def _size(what: Entry | Sight) -> int:
    if isinstance(what, Readings):
        return len(what.t) + len(what.values)
    return _SIGHT_BYTES if isinstance(what, Sight) else _ENTRY_BYTES


class Recorder:
    """`failure` says why recording stopped, if it has."""

    def __init__(self, path: Path, capture: Capture) -> None:
        try:
            path.touch(0o600, exist_ok=False)  # it holds names and debriefs
            self._stream = path.open("wb")
        except OSError as error:
            raise InputError(f"cannot record to {path}: {error.strerror}") from None
        self.failure: str | None = None
        self._path, self._capture = path, capture
        self._waiting: deque[Entry | Sight] = deque()
        self._bytes_added = self._bytes_written = 0
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._work, name="vrflow recorder", daemon=True)
        self._thread.start()

    def add(self, what: Entry | Sight) -> None:
        if self.failure is None:
            self._waiting.append(what)
            self._bytes_added += _size(what)
            if self._bytes_added - self._bytes_written > MAX_WAITING_BYTES:
                self._fail(f"the disk is over {MAX_WAITING_BYTES >> 20} MiB behind")

    def close(self) -> None:
        self._closing.set()
        self._thread.join(_CLOSE_SECONDS)

    def _fail(self, cause: str) -> None:
        self.failure = f"recording to {self._path} has stopped: {cause}"
        log.error("RECORDING STOPPED: cannot write %s: %s. The stream goes on.", self._path, cause)

    def _work(self) -> None:
        try:
            self._write_until_closed()
        except Exception as error:
            self._fail(getattr(error, "strerror", None) or repr(error))
        self._waiting.clear()
        with suppress(OSError):
            self._stream.close()

    def _write_until_closed(self) -> None:
        writer, closing = RecordingWriter(self._stream), False
        flushed = synced = time.perf_counter()
        while not closing and self.failure is None:
            closing = self._closing.wait(_CODE_EVERY)
            for _ in range(len(self._waiting)):
                for entry in self._capture.entries(what := self._waiting.popleft()):
                    writer.add(entry)
                self._bytes_written += _size(what)
            if (now := time.perf_counter()) - flushed > _FLUSH_EVERY:
                writer.flush()
                flushed = now
                if now - synced > _SYNC_EVERY and not closing:
                    os.fsync(self._stream.fileno())  # against a power cut
                    synced = now
        writer.finish()
        self._stream.flush()
