"""Opening and closing the store, so that a fault at either end loses nothing."""

import logging
import sqlite3
import tempfile
from pathlib import Path

import msgspec

from vrflow.assets import user_folder
from vrflow.files import replacing
from vrflow.gradebook.database import Damaged, Database
from vrflow.gradebook.results import Attempt, Results
from vrflow.gradebook.roster import Roster

log = logging.getLogger(__name__)


class Gradebook:
    """With no `path` it is in memory. `fault` says why it is, if it should not have been."""

    def __init__(self, path: Path | None = None, fault: str = "") -> None:
        self.database, self.fault = Database(path), fault
        self.roster = Roster(self.database)
        self.results = Results(self.database, self.roster)
        for file in path.parent.glob("unsaved-*.json") if path else ():
            self._take_back(file)
        self.results.interrupt_orphans()

    def poll(self) -> None:
        """Call it about once a second."""
        self.database.poll()
        self.results.interrupt_orphans()

    def close(self) -> None:
        self.results.interrupt_orphans(own_too=True)
        self.database.close()
        for attempt in self.results.unsaved():
            self._set_aside(attempt)

    def _set_aside(self, attempt: Attempt) -> None:
        assert self.database.path is not None
        if attempt.state != "ended":
            attempt = msgspec.structs.replace(attempt, state="interrupted")
        home, name = self.database.path.parent, f"unsaved-{attempt.id}.json"
        for folder in (home, Path(tempfile.gettempdir())):
            try:
                with replacing(folder / name) as partial:
                    partial.touch(mode=0o600)
                    partial.write_bytes(msgspec.json.encode(attempt))
            except OSError as error:
                log.error("An attempt could not be saved in %s: %s", folder, error)
            else:
                log.error(
                    "An attempt is set aside as %s. The next start takes it from %s", folder / name, home
                )
                return

    def _take_back(self, file: Path) -> None:
        try:
            self.results.take_in({file.name: msgspec.json.decode(file.read_bytes(), type=Attempt)})
            file.unlink()
        except (msgspec.DecodeError, OSError) as error:
            log.warning("%s is left where it is: %s", file, error)


def open_gradebook() -> Gradebook:
    """The user's own. If that cannot be written, one in memory with a `fault`."""
    path = user_folder("data") / "gradebook.sqlite"
    try:
        return Gradebook(path)
    except Damaged as error:
        return Gradebook(fault=str(error))
    except (OSError, sqlite3.DatabaseError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        return Gradebook(
            fault=f"{path} cannot be written ({cause}); mend that, or set VRFLOW_HOME to another folder"
        )
