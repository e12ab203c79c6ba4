"""The golden files, through the C# core on both runtimes."""

import random
from pathlib import Path

import msgpack
import numpy as np
import pytest

from tests.golden.variants import check_verdicts, variants
from tests.unity.driver import Thrown, floats

GOLDEN = Path(__file__).parent.parent / "golden"


def cases(folder):
    found = {path.stem: msgpack.unpackb(path.read_bytes()) for path in sorted(GOLDEN.glob(f"{folder}/*.bin"))}
    assert found
    return found


@pytest.mark.parametrize("name", cases("textures"))
def test_a_texture_decodes_exactly(core, name):
    case = cases("textures")[name]
    found = core("Offline.Texture", blob=case["blob"])
    assert found["shape"] == case["shape"]
    assert found["mask"] == case["mask"].replace(b"\x01", b"\xff")
    np.testing.assert_array_equal(floats(found["values"]), floats(case["values"]))


@pytest.mark.parametrize("name", cases("bases"))
def test_a_basis_decodes_to_its_modes(core, name):
    case = cases("bases")[name]
    found = core("Offline.Modes", blob=case["blob"])
    assert found["shape"] == case["shape"]
    assert found["mask"] == case["mask"].replace(b"\x01", b"\xff")
    np.testing.assert_allclose(floats(found["values"]), floats(case["values"]), rtol=0, atol=1e-5)


def test_a_damaged_basis_is_taken_or_refused_and_nothing_else_is_thrown(core):
    chance, ends = random.Random(7), set()
    for case in cases("bases").values():
        for _ in range(60):
            damaged = bytearray(case["blob"])
            damaged[chance.randrange(chance.choice([60, len(damaged)]))] ^= 1 << chance.randrange(8)
            try:
                core("Offline.Modes", blob=bytes(damaged))
            except Thrown as error:
                ends.add(error.args[0])
    assert ends == {"ProtocolException"}


@pytest.mark.parametrize("name", cases("sessions"))
def test_a_session_plays(core, name):
    core("Offline.Open")
    for step in cases("sessions")[name]["steps"]:
        found = core(f"Offline.{step['do'].capitalize()}", **step)
        if step["do"] == "receive":
            assert [msgpack.unpackb(answer) for answer in found] == [[step["ack"]]] * (
                step["ack"] is not None
            )
        elif step["do"] == "columns":
            assert list(found) == list(step["columns"])
            for column, values in step["columns"].items():
                np.testing.assert_allclose(floats(found[column]), floats(values), rtol=1e-6)
        elif step["do"] == "conditions":
            assert found == step["words"]
        elif step["do"] == "show":
            check_picture(found, step)


def check_picture(found, step):
    np.testing.assert_allclose([found["t"], found["behind"]], [step["t"], step["behind"]], rtol=0, atol=1e-8)
    np.testing.assert_allclose(floats(found["coefficients"]), floats(step["coefficients"]), atol=1e-5)
    if step["fields"] is not None:
        assert found["shape"] == step["shape"]
        errors = np.abs(floats(found["fields"]) - floats(step["fields"])).reshape(step["shape"][0], -1)
        assert np.isfinite(errors).mean() > 0.8
        assert (np.nanmax(errors, 1) <= step["tolerance"]).all()


def test_everything_malformed_is_refused(core):
    for name, case in cases("malformed").items():
        if "blob" in case:
            with pytest.raises(Thrown, match="ProtocolException"):
                core("Offline.Texture", blob=case["blob"])
        elif "basis" in case:
            with pytest.raises(Thrown, match="ProtocolException"):
                core("Offline.Modes", blob=case["basis"])
        else:
            before, last = core("Offline.Survive", sessions=[case["messages"][:-1], case["messages"]])
            assert (bool(before), bool(last)) == (False, True), name


def test_a_missing_or_doubtful_key_is_taken_or_refused_as_python_does(dotnet):
    opening, found = variants()
    sessions = [[*opening[:before], message] for _, before, message, _ in found]
    check_verdicts([end == "" for end in dotnet("Offline.Survive", sessions=sessions)])


def test_damaged_messages_are_taken_or_refused_and_nothing_else_is_thrown(core):
    chance, sessions = random.Random(6), []
    for case in cases("sessions").values():
        messages = [step["message"] for step in case["steps"] if step["do"] == "receive"][:4]
        for _ in range(150):
            *before, last = messages[: chance.randint(1, len(messages))]
            damaged = bytearray(last)
            for _ in range(chance.randint(1, 3)):
                damaged[chance.randrange(len(damaged))] = chance.randrange(256)
            sessions.append([*before, bytes(damaged)])
    assert {"", "ProtocolException"} <= set(core("Offline.Survive", sessions=sessions))


def test_half_floats_round_as_numpy_does(core):
    every = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype("f4")
    ties = (every[1:] + every[:-1]) / 2
    values = np.concatenate([every, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf), [1e-30, 7e4]])
    values = np.concatenate([values, -values]).astype("f4")
    expected = np.clip(values, -65504, 65504).astype(np.float16)
    np.testing.assert_array_equal(floats(core("Offline.Round", values=values.tobytes())), expected)
