from pathlib import Path
from typing import get_args

import msgpack
import numpy as np
import pytest

from tests.golden import malformed_cases, reference
from tests.golden.session_cases import everything, volume
from vrflow.client.frame import Frame
from vrflow.codec.basis import decode_basis
from vrflow.codec.texture import decode_textures
from vrflow.errors import ProtocolError
from vrflow.protocol.layers import Control, Layer
from vrflow.protocol.messages import Hello
from vrflow.protocol.receiving.receiver import Receiver
from vrflow.protocol.updates import Update


def cases(folder):
    paths = sorted((Path(__file__).parent / folder).glob("*.bin"))
    assert paths
    return pytest.mark.parametrize(
        "case", [pytest.param(msgpack.unpackb(p.read_bytes()), id=p.stem) for p in paths]
    )


def singles(data):
    return np.frombuffer(data, "<f4")


@cases("textures")
def test_a_texture_decodes_to_the_same_bits_as_the_specification_gives(case):
    values, mask = decode_textures(case["blob"])
    assert list(values.shape) == case["shape"]
    assert mask.tobytes() == case["mask"]
    np.testing.assert_array_equal(values.ravel(), singles(case["values"]))
    np.testing.assert_array_equal(reference.textures(case["blob"]), singles(case["values"]))


@cases("sessions")
def test_a_session_shows_the_flow_that_the_server_was_given(case):
    receiver, basis = Receiver(Hello(protocol=2)), None
    for step in case["steps"]:
        match step["do"]:
            case "receive":
                replies = map(msgpack.unpackb, receiver.receive(step["message"], 0.0))
                assert next((reply[0] for reply in replies if isinstance(reply, list)), None) == step["ack"]
            case "basis":
                basis = decode_basis(step["blob"])
            case "columns":
                held = receiver.state.layers[step["layer"]].values
                assert held.keys() == step["columns"].keys()
                for name, values in step["columns"].items():
                    np.testing.assert_allclose(held[name], singles(values), rtol=1e-6)
            case "conditions":
                said = receiver.state.conditions(receiver.state.streams["flow"].timeline.behind)
                assert [condition.word for condition in said] == step["words"]
            case "show":
                check_picture(receiver.state, basis, step)


def check_picture(held, basis, step):
    state, coefficients = held.streams[step["stream"]], None
    if state.stream.basis:
        t, coefficients, *_ = state.timeline.play(held.clock, step["wall"], state.status.stale)
        np.testing.assert_allclose(coefficients, singles(step["coefficients"]), atol=1e-5)
    else:
        t, basis = state.texture.t, None
    assert (t, state.timeline.behind) == pytest.approx((step["t"], step["behind"]), abs=1e-8, rel=0)
    if step["fields"] is not None:
        frame = Frame(
            t, False, 0.0, None, False, 0, 0.0, state.stream, basis, coefficients, state.texture, b""
        )
        error = np.stack(list(frame.fields.values())) - singles(step["fields"]).reshape(step["shape"])
        assert (np.abs(error).reshape(len(error), -1).max(1) <= step["tolerance"]).all()


@cases("sessions")
def test_knots_decode_as_the_specification_says(case):
    receiver, held = Receiver(Hello(protocol=2)), {}
    for step in case["steps"]:
        if step["do"] == "receive":
            receiver.receive(step["message"], 0.0)
            message = msgpack.unpackb(step["message"])
            for update in message[3] if isinstance(message, list) else ():
                if update["type"] == "knots":
                    name = update["stream"]
                    held[name] = reference.knots(
                        update, receiver.state.streams[name].stream.modes, held.get(name)
                    )
                    assert receiver.state.streams[name].integers.tolist() == held[name]


@cases("bases")
def test_a_basis_decodes_to_the_modes_that_the_specification_gives(case):
    basis = decode_basis(case["blob"])
    assert basis.mask.tobytes() == case["mask"]
    np.testing.assert_allclose(basis.modes.ravel(), singles(case["values"]), atol=1e-5)
    np.testing.assert_allclose(reference.basis(case["blob"]), singles(case["values"]), atol=1e-5)


def test_two_sessions_have_every_kind_of_layer_control_and_update():
    messages = [
        msgpack.unpackb(s["message"]) for r in (everything, volume) for s in r().steps if "message" in s
    ]
    found = {each["type"] for frame in messages if isinstance(frame, list) for each in frame[3]}
    scenes = [each for each in messages if isinstance(each, dict) and each["type"] == "scene"]
    found |= {each["kind"] for scene in scenes for each in scene["layers"] + scene["controls"]}
    assert found == {member.__struct_config__.tag for member in get_args(Layer | Control | Update)}


def test_the_basis_that_the_malformed_ones_differ_from_is_good():
    assert decode_basis(malformed_cases.basis()).modes.ravel().tolist() == [1 / 64] * 8 + [1 / 32] * 8


@cases("malformed")
def test_a_malformed_file_is_refused_in_one_line(case):
    receiver = Receiver(Hello(protocol=2))
    for message in case.get("messages", [])[:-1]:
        receiver.receive(message, 0.0)
    with pytest.raises(ProtocolError, match=r"\A[^\n]+\Z"):
        if "messages" in case:
            receiver.receive(case["messages"][-1], 0.0)
        else:
            decode_textures(case["blob"]) if "blob" in case else decode_basis(case["basis"])
