import json
from base64 import b64encode
from itertools import pairwise
from pathlib import Path

import msgpack
import numpy as np
import pytest
from scipy.interpolate import barycentric_interpolate

from tests.golden.variants import check_verdicts, variants
from tests.server.rig import serving
from tests.web.browser import Tab, as_fields, script
from vrflow.codec.bricks.tiling import Tiling

GOLDEN = Path(__file__).parents[1] / "golden"


@pytest.fixture(scope="module")
def tab(browser):
    with serving(scene="cylinder", source="live") as running, browser.new_context() as context:
        tab = Tab(context, then=script("fields.js") + script("golden.js"))
        tab.page.goto(f"{running.at.page}healthz")  # any page of the server's can import the modules
        tab.run("async () => { globalThis.golden = await goldenRunner() }")
        yield tab


def cases(tab, folder):
    """Each file's name, its content, and what the browser made of it."""
    paths = sorted((GOLDEN / folder).glob("*.bin"))
    assert paths
    for path in paths:
        arguments = [folder, b64encode(path.read_bytes()).decode()]
        result = tab.run("async given => JSON.stringify(await golden(...given))", arguments)
        yield path.stem, msgpack.unpackb(path.read_bytes()), json.loads(result)


def singles(data):
    return np.frombuffer(data, "<f4")


def test_textures_decode_to_exactly_the_expected_values(tab):
    for name, case, result in cases(tab, "textures"):
        assert result["shape"] == case["shape"], name
        assert bytes(cell // 255 for cell in result["mask"]) == case["mask"], name
        values = np.array(result["halves"], np.uint16).view(np.float16)
        np.testing.assert_array_equal(values, singles(case["values"]), name)


def test_bases_decode_to_the_expected_modes(tab):
    for name, case, result in cases(tab, "bases"):
        shape = case["shape"][2:]
        assert [result["modes"], result["fields"], *result["cells"][::-1]] == case["shape"], name
        assert bytes(cell // 255 for cell in result["mask"]) == case["mask"], name
        first = result["firstGroups"]
        local, mix = (np.array(result[part], "u2").view("f2").astype(float) for part in ("local", "mix"))
        local, mix = local.reshape(first[-1], -1, 4), mix.reshape(-1, first[-1], 4)
        bricks = np.array([np.einsum("mgr,gvr->mv", mix[:, a:b], local[a:b]) for a, b in pairwise(first)])
        found = Tiling(tuple(shape), tuple(result["sides"][::-1])).join(bricks)
        np.testing.assert_allclose(found.ravel(), singles(case["values"]), atol=1e-5, err_msg=name)


def test_sessions_show_on_the_gpu_the_flow_that_the_server_was_given(tab):
    for name, case, results in cases(tab, "sessions"):
        for step, result in zip(case["steps"], results, strict=True):
            assert (result["refusal"], result["ack"]) == (None, step.get("ack")), name
            if step["do"] == "columns":
                assert result["columns"] == list(step["columns"])
                expected = [singles(values) for values in step["columns"].values()]
                integers = np.reshape(result["integers"], np.shape(expected))
                np.testing.assert_allclose(integers * np.c_[result["steps"]], expected, rtol=1e-6)
            elif step["do"] == "conditions":
                assert result["words"] == step["words"], name
            elif step["do"] == "show":
                check_picture(step, result, name)


def check_picture(step, result, name):
    assert (result["t"], result["behind"]) == pytest.approx((step["t"], step["behind"]), abs=1e-8, rel=0), (
        name
    )
    if knots := result["knots"]:
        found = barycentric_interpolate(result["times"], knots, result["t"]) if knots[1:] else knots[0]
        np.testing.assert_allclose(found, singles(step["coefficients"]), atol=1e-5, err_msg=name)
    if step["fields"] is not None:
        fields = as_fields(result["fields"])
        error = np.abs(fields - singles(step["fields"]).reshape(fields.shape))
        assert np.isfinite(fields).mean() > 0.8, name
        assert (np.nanmax(error, axis=1) <= step["tolerance"]).all(), name


def test_malformed_files_are_refused_with_the_cause(tab):
    for name, _, (*before, last) in cases(tab, "malformed"):
        assert last and not any(before), name
        assert "TypeError" not in last and "RangeError" not in last, f"{name} got past the checks: {last}"


def test_a_missing_or_doubtful_key_is_taken_or_refused_as_python_does(tab):
    (_, scene), found = variants()
    packed = msgpack.packb({"scene": scene, "messages": [message for _, _, message, _ in found]})
    check_verdicts(tab.run("given => golden('variants', given)", b64encode(packed).decode()))


def test_knots_stay_right_long_after_the_timeline_has_filled(tab):
    """No golden session is that long. Each knot here holds its own time."""
    script = """async () => {
        const timeline = new (await import("/protocol/timeline.js")).Timeline(2);
        for (let start = 0; start < 6000; start += 7) {
            const integers = Int32Array.from({length: 40}, (_, i) => (start + (i >> 1)) * (i & 1 ? -1 : 1));
            timeline.add({start, spacing: 1, step: 1}, integers, []);
        }
        const near = (t) => timeline.at(t).knots.map((knot) => [knot.t, ...knot.coefficients]);
        return [0, 4095.5, 6000.5].map(near);
    }"""
    oldest = 5999 + 20 - 2048
    assert tab.run(script) == [
        [[t, t, -t] for t in range(first, first + 4)] for first in (oldest, 4094, 5999)
    ]
