"""The shipped wing and its lesson, against the solver's own flow at an unseen wind."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.ndimage import map_coordinates

import vrflow
from tests.scenes.test_wake_lesson import ADA, TEACHER, Classroom
from tests.server.rig import first, serving, wait_for
from vrflow.config import find_config, validate
from vrflow.data.scene_file import find_scene, load_scene
from vrflow.errors import InputError, SceneError
from vrflow.fields import Sampler
from vrflow.pipeline.pipeline import Pipeline
from vrflow.scenes.catalogue import builtin_logic, read_settings
from vrflow.scenes.geometry import to_world, vector
from vrflow.scenes.logic import Hand, Moment, Setup
from vrflow.scenes.sampling import Flow, FlowSpace
from vrflow.solvers.plan import load_simulation
from vrflow.solvers.settings import FlowSettings
from vrflow.solvers.tunnel import Tunnel

SECTION = 64  # the column of cells 1.5 chords behind the wing


@pytest.fixture(scope="module")
def run():
    """Estimates once the start-up has left, and the solver's mean flow over the last three periods."""
    scene = load_scene("wing")
    pipeline, tunnel = Pipeline(scene, device="cpu"), Tunnel(scene.settings["tunnel"], threads=1)
    sample, estimates, errors = Sampler(tunnel.grid, ["u", "v", "w"], pipeline.spec.layout), [], []
    mean = np.zeros((3, *tunnel.grid.shape), np.float32)
    for row, t in enumerate(0.002 * np.arange(60, 135)):
        tunnel.advance(t)
        snapshot = tunnel.snapshot()
        pipeline.ingest_many(np.array([t]), sample(snapshot)[None])
        if row >= 15:
            estimates.append(pipeline.estimate())
        if row >= 29:
            mean += snapshot / 46
            errors.append(np.abs(pipeline.fields_at(t) - snapshot).mean())
    setup = Setup(scene, FlowSpace.of(pipeline.spec, pipeline.basis), read_settings(scene)[1], steerable=True)
    return SimpleNamespace(setup=setup, estimates=estimates, errors=errors, mean=mean, grid=tunnel.grid)


@pytest.fixture(scope="module")
def right(run):
    """As a trainee would find them, each by another rule than the lesson's."""
    (u, v, w), (x, y, z) = run.mean, run.grid.axes
    spin = (np.gradient(w, y, axis=1) - np.gradient(v, z, axis=0))[:14, :, SECTION]
    depth, height = np.unravel_index(spin.argmax(), spin.shape)
    skin = validate(run.setup.scene.settings["tunnel"], FlowSettings, "").body.surface().vertices
    skin = skin[np.isclose(skin[:, 2], run.grid.middle[2])]
    skin = np.array([max(skin[np.abs(skin[:, 0] - at) < 2e-4], key=lambda p: p[1]) for at in x[21:35]])
    above = map_coordinates(u, (np.add(skin, [0, 5e-4, 0]) / run.grid.spacing - 0.5).T[::-1], order=1)
    return SimpleNamespace(
        core=np.array([x[SECTION], y[height], z[depth]]),
        downwash=float(-v[..., SECTION].min()),
        separation=skin[np.argmax(above < 0)],
    )


class WingRoom(Classroom):
    def __init__(self, run, *people, estimates=slice(None)):
        self.logic, self.t = builtin_logic("wing")(run.setup), 0.0
        for person in people:
            self.logic.join(person)
        for each in run.estimates[estimates]:
            self.logic.tick(Moment(each.t, 0.002, Flow(run.setup.model, each, each.t), False, 80 * each.t))

    def click(self, person, tool, place):
        self.logic.pose(
            person, Hand(tool, self.t, vector(to_world(self.logic.plane, place)), (0, 0, -1), 1.0)
        )


def test_the_scene_is_small_and_follows_its_tunnel(run):
    assert find_scene("wing").stat().st_size <= 10e6
    assert run.setup.model.basis.bytes_read <= 24e6
    stored = validate(run.setup.scene.settings["tunnel"], FlowSettings, "")
    assert stored == load_simulation(find_config("wing")).flow
    assert np.mean(run.errors) < 0.005 * 0.8


@pytest.mark.parametrize("mirrored", [False, True])
def test_the_solvers_own_answers_get_full_marks(run, right, mirrored):
    room = WingRoom(run, ADA, TEACHER)
    room.press(ADA, "start")
    room.mark(ADA, np.abs(right.core - [0, 0, 0.044 * mirrored]))
    assert "on your right" in room.seen(ADA, "guide").text
    room.press(ADA, "anticlockwise")
    room.press(ADA, "downwash", -right.downwash if mirrored else right.downwash)
    room.mark(ADA, right.separation)
    assert room.logic.scores == {ADA.id: "100/100"}, room.seen(ADA, "guide").text
    assert len(room.seen(ADA, "answers").marks) == 3
    assert room.seen(TEACHER, "results").rows[-1].cells[1:] == ["A", "4 of 4", "100/100"]


def test_wrong_answers_lose_their_marks_and_the_next_attempt_asks_of_the_other_tip(run, right):
    room = WingRoom(run, ADA)
    room.press(ADA, "start")
    room.press(ADA, "start")
    with pytest.raises(InputError, match="further behind the wing"):
        room.mark(ADA, (0.02, *right.core[1:]))
    with pytest.raises(InputError, match="No task asks for a sense"):
        room.press(ADA, "clockwise")
    room.mark(ADA, (*right.core[:2], 0.022))
    room.press(ADA, "anticlockwise")
    room.press(ADA, "downwash", 2 * right.downwash)
    room.mark(ADA, (0.02, 0.0115, 0.022))
    assert room.logic.scores == {ADA.id: "0/100 (attempt 2)"}
    assert "the left one turns clockwise" in room.seen(ADA, "guide").text


def test_nothing_is_marked_before_the_wake_has_been_watched(run, right):
    room = WingRoom(run, ADA, estimates=slice(20))
    room.press(ADA, "start")
    with pytest.raises(InputError, match="not settled"):
        room.mark(ADA, right.core)


def test_the_lesson_needs_a_wing(run):
    with pytest.raises(SceneError, match="round a wing"):
        builtin_logic("wing")(replace(run.setup, scene=replace(run.setup.scene, settings={})))


def test_the_served_wing_follows_its_angle_and_gives_its_truth():
    with (
        serving(scene="wing", time_scale=0.03) as running,
        vrflow.connect(running.url, role="trainee") as client,
    ):
        first(client, lambda frame: not frame.stale)
        client.subscribe("truth")
        client.set("angle", 20.0)
        truth = wait_for(
            lambda: (f := client.sample("truth")) and f.fields["v"][..., 0].mean() > 0.024 and f, 0.1
        )
        assert truth.fields["w"].shape == (56, 44, 112)
        assert np.abs(client.sample(t=truth.t).fields["u"] - truth.fields["u"]).mean() < 0.02
