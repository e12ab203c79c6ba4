"""Both formats: whole, cut off and damaged."""

import random
from collections import Counter

import h5py
import msgspec
import numpy as np
import pytest
from mcap.reader import make_reader
from mcap.writer import Writer

import vrflow
from tests.recording.samples import FORMAT_1, stored
from tests.server.rig import tiny_readings, tiny_scene
from tests.server.simulated import GAME_SECONDS, recorded_game
from tests.server.sources.test_live import log_text
from vrflow.errors import InputError
from vrflow.recording.entries import Event, Input, Joined, Readings, Restart, Tick
from vrflow.recording.reader import Recording
from vrflow.recording.spans import decode_entry
from vrflow.recording.writer import RecordingWriter

SECTOR = 512


@pytest.fixture(params=[*FORMAT_1, "format 2"])
def path(request, tmp_path):
    return recorded_game()[0] if request.param == "format 2" else stored(request.param, tmp_path)


def packed(entries):
    return [msgspec.msgpack.encode(entry) for entry in entries]


def walls(recording):
    return [entry.wall for entry in recording.inputs() if isinstance(entry, Tick)]


def test_it_opens_whole_as_the_mcap_library_reads_it(path, caplog):
    with path.open("rb") as stream:
        messages = make_reader(stream, validate_crcs=True).iter_messages(log_time_order=False)
        entries = [(channel.topic, decode_entry(message.data)) for _, channel, message in messages]
    assert all(topic == f"/{type(entry).__name__.lower()}" for topic, entry in entries)
    assert {topic for topic, _ in entries} >= {"/readings", "/control", "/pose", "/event", "/left", "/tick"}
    recording = Recording(path)
    assert packed(recording.inputs()) == packed(e for _, e in entries if isinstance(e, Input | Event))
    assert recording.seconds == walls(recording)[-1]
    assert recording.people()[0].name in ("Ada", "Ana")
    assert not recording.damage and not caplog.records


def test_one_that_is_cut_off_keeps_all_before_the_cut_and_says_so(path, tmp_path, caplog):
    whole, entries, cut = path.read_bytes(), packed(Recording(path).inputs()), tmp_path / "cut.mcap"
    lengths = []
    for size in sorted([0, 5, 40, 200, *random.Random(0).sample(range(len(whole) - 2000), 12)]):
        cut.write_bytes(whole[:size])
        caplog.clear()
        try:
            recording = Recording(cut)
        except InputError:
            assert size < 5000
            continue
        kept = packed(recording.inputs())
        assert kept == entries[: len(kept)]
        assert (
            not recording.damage and f"cut off, or is damaged, after {recording.seconds:.2f} s" in caplog.text
        )
        lengths.append(len(kept))
    assert lengths == sorted(lengths) and lengths[-1] > len(entries) / 2


def test_a_zeroed_sector_is_reported_with_its_time_and_costs_nothing_else(path, tmp_path, caplog):
    whole, original, damaged = path.read_bytes(), Recording(path), tmp_path / "damaged.mcap"
    entries, times = Counter(packed(original.inputs())), walls(original)
    # Format 1 has only one opening, in its first sectors.
    first = 10 if original.opening.format == 1 else 0
    last = len(whole) // SECTOR - 1
    for sector in [first, last, *random.Random(1).sample(range(first, last), 38)]:
        damaged.write_bytes(whole[: sector * SECTOR] + bytes(SECTOR) + whole[(sector + 1) * SECTOR :])
        caplog.clear()
        recording = Recording(damaged)
        assert "damaged" in caplog.text, sector
        kept = [entry for entry in recording.inputs() if not isinstance(entry, Joined | Restart)]
        assert not Counter(packed(kept)) - entries, f"sector {sector} changed an entry"
        for lost in set(times) - set(walls(recording)):
            assert lost > recording.seconds or any(d.start < lost <= d.end for d in recording.damage)
        assert all(d.end - d.start < 4.2 and str(d) in caplog.text for d in recording.damage)
        assert all(recording.blob(scene) for scene in recording.scenes)


def test_format_1_tells_a_wiped_sector_within_readings_from_still_air(tmp_path):
    def written(values):
        with (path := tmp_path / "long.mcap").open("wb") as stream:
            (writer := Writer(stream, use_chunking=False)).start("vrflow")
            channel = writer.register_channel("/all", "msgpack", 0)
            rows = Readings.of(np.arange(len(values)), values)
            for entry in (opening, Tick(1, 0, 0, 1, 0), rows, Tick(2, 0, 0, 1, 0)):
                writer.add_message(channel, 0, msgspec.msgpack.encode(entry), 0)
            writer.finish()
        return path

    opening, values = Recording(stored("cylinder-0.2.0", tmp_path)).opening, np.full((100, 64), 1.1)
    values[10:40] = 0
    path = written(values)
    assert not Recording(path).damage
    whole = path.read_bytes()
    path.write_bytes(whole[: 48 * SECTOR] + bytes(SECTOR) + whole[49 * SECTOR :])
    assert Recording(path).damage == [(1, 2)]


def test_a_flipped_bit_in_format_2_changes_no_entry(tmp_path):
    whole, rng = recorded_game()[0].read_bytes(), random.Random(2)
    entries = Counter(packed(Recording(recorded_game()[0]).inputs()))
    for _ in range(40):
        damaged = bytearray(whole)
        damaged[rng.randrange(len(whole))] ^= 1 << rng.randrange(8)
        (path := tmp_path / "flipped.mcap").write_bytes(damaged)
        recording = Recording(path)
        kept = Counter(packed(e for e in recording.inputs() if not isinstance(e, Joined | Restart)))
        assert not kept - entries
        assert recording.damage or recording.seconds < GAME_SECONDS or kept.total() >= entries.total() - 3


def test_a_later_format_and_a_foreign_file_are_refused(tmp_path):
    with (path := tmp_path / "later.mcap").open("wb") as stream:
        (writer := RecordingWriter(stream)).add(
            msgspec.structs.replace(Recording(recorded_game()[0]).opening, format=4)
        )
        writer.finish()
    with pytest.raises(InputError, match="recording format 4, but this vrflow reads up to 3"):
        Recording(path)
    path.write_bytes(random.Random(0).randbytes(5000))
    with pytest.raises(InputError, match="not a recording"):
        Recording(path)


def test_reconstruct_takes_a_recording_as_it_takes_the_same_log(tmp_path):
    recording, rows = recorded_game()[0], recorded_game()[1].readings
    (log := tmp_path / "log.csv").write_text(log_text(range(rows)))
    fields = []
    for source in (recording, log):
        assert vrflow.reconstruct(source, tiny_scene(), tmp_path / "out.h5", overwrite=True).snapshots == rows
        with h5py.File(tmp_path / "out.h5") as file:
            (run,) = file["runs"].values()
            assert np.array_equal(run["t"], tiny_readings()[1][:rows])
            fields.append(run["u"][:])
    assert np.array_equal(*fields)
    with pytest.raises(InputError, match="other sensors than this model reads; give its scene, cylinder"):
        vrflow.reconstruct(stored("cylinder-0.2.0", tmp_path), tiny_scene(), tmp_path / "other.h5")
