"""The SQLite file. A write that fails waits its turn, and is tried again."""

import logging
import secrets
import sqlite3
import time
import weakref
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from vrflow.errors import InputError

log = logging.getLogger(__name__)

FORMAT = 1
_SCHEMA = """
CREATE TABLE secrets (key BLOB NOT NULL);
CREATE TABLE people (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, pin TEXT NOT NULL, seat INTEGER NOT NULL, kept INTEGER NOT NULL,
    folded TEXT UNIQUE, merged_into TEXT
);
CREATE INDEX merged_people ON people (merged_into);
CREATE TABLE attempts (
    id TEXT PRIMARY KEY, scene TEXT NOT NULL, name TEXT NOT NULL, ended REAL NOT NULL, state TEXT NOT NULL,
    owner TEXT, struck INTEGER NOT NULL DEFAULT 0, version INTEGER NOT NULL DEFAULT 0, csv BLOB,
    UNIQUE (scene, name)
);
CREATE INDEX attempts_in_order ON attempts (scene, ended);
CREATE INDEX owned_attempts ON attempts (owner) WHERE owner IS NOT NULL;
CREATE TABLE contents (attempt TEXT PRIMARY KEY, record BLOB NOT NULL, page BLOB);
CREATE TABLE standings (
    attempt TEXT NOT NULL, place INTEGER NOT NULL, person TEXT NOT NULL, ended REAL NOT NULL,
    name TEXT NOT NULL, exercise TEXT NOT NULL, score REAL NOT NULL, outcome TEXT NOT NULL,
    complete INTEGER NOT NULL, debrief TEXT NOT NULL,
    PRIMARY KEY (attempt, place)
);
CREATE INDEX standings_in_order ON standings (person, ended);
CREATE TABLE files_taken (scene TEXT NOT NULL, name TEXT NOT NULL, PRIMARY KEY (scene, name)) WITHOUT ROWID
"""
_WAIT_MS, _TICK_WAIT_MS = 5000, 10  # for another writer: at the start and the end, and in between
_QUIET_FAILURES = 3


class Damaged(InputError, sqlite3.DatabaseError):
    """SQLite finds damage only when it comes to that part of the file, so any statement may raise this."""


class Database:
    """With no `path` it is in memory. One thread at a time may use it."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        self.revision = 0  # rises whenever what is listed may have changed
        self.failure: str | None = None
        self.waiting: dict[Hashable, Callable[[], object]] = {}
        self._failures = 0
        self._syncer = ThreadPoolExecutor(1, "vrflow gradebook")
        self._unsynced = False
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                path.touch(mode=0o600, exist_ok=False)
        self._link = sqlite3.connect(
            path or ":memory:", timeout=_WAIT_MS / 1000, isolation_level=None, check_same_thread=False
        )
        weakref.finalize(self, self._link.close).atexit = False  # one in memory is never closed by hand
        try:
            self._prepare()
        except BaseException:
            self._link.close()
            raise
        self.key: bytes = self.run("SELECT key FROM secrets")[0][0]
        self._seen = self.run("PRAGMA data_version")

    def run(self, sql: str, *values: object) -> list[Any]:
        """Reading never waits. What writes belongs in a `write` or a `transaction`."""
        try:
            return self._link.execute(sql, values).fetchall()
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorname", "").startswith("SQLITE_CORRUPT"):
                raise Damaged(f"{self.path} is damaged; put back a copy of it, or move it away") from None
            raise

    def write(self, key: Hashable, change: Callable[[], object]) -> None:
        """Now if it can be, and otherwise later. It replaces a waiting change with the same `key`."""
        self.waiting[key] = change
        if not self._failures:
            self._flush(_TICK_WAIT_MS)

    @contextmanager
    def transaction(self, patient: bool = False) -> Iterator[None]:
        """For a change whose maker waits to hear if it failed."""
        try:
            with self._transaction(_WAIT_MS if patient else 20 * _TICK_WAIT_MS):
                yield
        except sqlite3.DatabaseError as error:
            raise InputError(f"{self.path} could not be changed: {error}") from None
        self.revision += 1

    def poll(self) -> None:
        """Call it about once a second: it tries failed writes again, and notices those of other servers."""
        self._flush(_TICK_WAIT_MS)
        if (seen := self.run("PRAGMA data_version")) != self._seen:
            self._seen, self.revision = seen, self.revision + 1
        if self._unsynced and self.path:
            self._unsynced = False
            self._syncer.submit(_sync, self.path)

    def close(self) -> None:
        """What is `waiting` afterwards could not be written."""
        self._syncer.shutdown()
        self._flush(_WAIT_MS)
        self._link.close()

    def _prepare(self) -> None:
        # SQLite does not wait for another server that is changing the mode of a new file.
        for pause in (0.05, 0.5):
            with suppress(sqlite3.OperationalError):
                self.run("PRAGMA journal_mode = WAL")
                break
            time.sleep(pause)
        # A commit then survives a killed process without waiting for the disk, which `_sync` does instead.
        for setting in ("journal_mode = WAL", "synchronous = NORMAL"):
            self.run(f"PRAGMA {setting}")
        with self._transaction(_WAIT_MS):
            if (found := self.run("PRAGMA user_version")[0][0]) > FORMAT:
                raise sqlite3.DatabaseError(f"it is of format {found}, and this vrflow reads up to {FORMAT}")
            if not found:
                for statement in _SCHEMA.split(";"):
                    self.run(statement)
                self.run("INSERT INTO secrets VALUES (?)", secrets.token_bytes(32))
            self.run(f"PRAGMA user_version = {FORMAT}")  # which also proves that it can be written

    @contextmanager
    def _transaction(self, wait_ms: int) -> Iterator[None]:
        self.run(f"PRAGMA busy_timeout = {wait_ms}")
        self.run("BEGIN IMMEDIATE")
        with self._link:
            yield
        self._unsynced = True

    def _flush(self, wait_ms: int) -> None:
        for key, change in list(self.waiting.items()):
            try:
                with self._transaction(wait_ms):
                    change()
            except sqlite3.DatabaseError as error:
                self._failures += 1
                if self._failures == _QUIET_FAILURES:
                    self.failure = f"Results cannot be saved just now ({error}). The server keeps trying."
                    log.error("%s: %s", self.path, self.failure)
                return
            del self.waiting[key]
        if self.failure:
            log.info("Everything is saved in %s again", self.path)
        self._failures, self.failure = 0, None


def _sync(path: Path) -> None:
    with closing(sqlite3.connect(path)) as link:
        link.execute("PRAGMA wal_checkpoint(PASSIVE)")
