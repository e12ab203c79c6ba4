import errno
import io
import json
import stat
import sys
from pathlib import Path

import pytest

import vrflow
from tests.server.rig import first, get, serving, tiny_scene, wait_for
from tests.server.simulated import recorded_game
from vrflow.errors import InputError
from vrflow.recording.reader import Recording


def test_a_recording_is_never_overwritten():
    before = (path := recorded_game()[0]).read_bytes()
    with pytest.raises(InputError, match="never overwritten"), serving(record=path):
        pass
    assert path.read_bytes() == before


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
def test_only_its_owner_can_read_a_recording(tmp_path):
    with serving(record=tmp_path / "class.mcap"):
        assert stat.S_IMODE((tmp_path / "class.mcap").stat().st_mode) == 0o600


def test_a_full_disk_stops_the_recording_loudly_and_not_the_stream(tmp_path, monkeypatch, caplog):
    class SmallDisk(io.FileIO):
        def write(self, data):
            if full:
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(data)

    path, real_open, full = tmp_path / "full.mcap", Path.open, False
    tiny_scene()
    monkeypatch.setattr(
        Path,
        "open",
        lambda p, *a, **k: (
            io.BufferedWriter(SmallDisk(p, "w")) if (p, a) == (path, ("wb",)) else real_open(p, *a, **k)
        ),
    )
    with serving(record=path) as running, vrflow.connect(running.url) as stream:
        wait_for(lambda: path.stat().st_size > 5000 and Recording(path).seconds > 0.1)
        full = True
        event = wait_for(stream.events)[0]
        assert (event.level, "No space left" in event.text) == ("error", True)
        assert json.loads(get(running.at.page, "/healthz").body)["status"] == "degraded"
        now = running.server.service.world.t
        first(stream, lambda frame: not frame.stale and frame.t > now + 0.005)
    assert "RECORDING STOPPED" in caplog.text
    assert Recording(path).seconds > 0.1
