"""examples/pier from its config to a picture, and the mistakes that its author might make."""

import shutil

import numpy as np
import pytest
from PIL import Image

import vrflow
from tests.server.rig import serving, wait_for
from tests.support import run_vrflow
from tests.viewer.conftest import canvas  # noqa: F401
from vrflow.assets import CONFIGS
from vrflow.data.describe import describe
from vrflow.data.scene_file import load_scene
from vrflow.errors import VrflowError
from vrflow.scenes.geometry import to_world
from vrflow.server.assembly import replay_to_end

EXAMPLE = CONFIGS.parent / "examples" / "pier"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("built") / "pier")
    result = run_vrflow("build", "pier.toml", "-o", "pier.vrscene", cwd=folder)
    assert result.returncode == 0, result.stderr
    assert "a good scene" in result.stdout
    assert result.stdout.endswith("vrflow preview --scene pier.vrscene --logic pier.py\n")
    assert "Runs     7" in run_vrflow("info", folder / "pier.h5").stdout
    return folder


@pytest.fixture
def folder(built, tmp_path):
    return shutil.copytree(built, tmp_path / "copy")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_the_preview_draws_it_and_passes_on_what_its_author_needs(canvas, folder):  # noqa: F811
    edit(
        folder / "pier.py",
        "self.boats, ",
        'print("Hello"); self.show(Words(layer="moor", text="")); self.boats, ',
    )
    options = "--scene", "pier.vrscene", "--logic", "pier.py", "--screenshot", "pier.png", "--size", "720x405"
    result = run_vrflow("preview", "--port", 0, *options, cwd=folder)
    assert result.returncode == 0, result.stderr
    assert "Hello" in result.stderr and "INFO" not in result.stderr
    assert "Words was shown for 'moor', but the layers that take it are: mooring" in result.stderr
    red, green, _ = np.asarray(Image.open(folder / "pier.png"), int)[130:260, 180:520].T
    assert (green - red > 60).mean() > 0.4


def test_a_trainee_scores_in_slack_water_only_and_a_replay_agrees(folder):
    scene, logic, recording = folder / "pier.vrscene", str(folder / "pier.py"), folder / "run.mcap"
    with (
        serving(scene=scene, logic=logic, record=recording) as running,
        vrflow.connect(running.url, role="trainee") as trainee,
    ):
        pier = running.server.service.world.logic

        def says(place, words):
            trainee.pose("boat", to_world(pier.plane, place), (0, -1, 0), 1)
            return (panel := trainee.layer("mooring")) and words in panel.text and panel.text

        assert wait_for(lambda: trainee.setting("safe").value) == 0.4
        assert wait_for(lambda: says((1.0, 1.0), "Current")).endswith("for 0.0 s")
        trainee.set("safe", 0.7)
        wait_for(lambda: trainee.setting("safe").value == 0.7)
        wait_for(lambda: says((4.0, 3.0), "Current") and sum(pier.seconds.values()) > 0.2)
        with vrflow.connect(running.url, role="instructor") as instructor:
            pier.scores[instructor.welcome.client] = np.int64(3)  # a score need not be text
            wait_for(
                lambda: (
                    (people := instructor.layer("server.people"))
                    and "3" in [row.cells[2] for row in people.rows]
                )
            )
    assert replay_to_end(recording, scene, logic).logic.seconds == pier.seconds


def test_its_module_runs_only_when_it_is_given(built):
    assert "'pier.py', to be given with --logic" in describe(built / "pier.vrscene")[1]
    with pytest.raises(VrflowError, match=r"'pier\.py'.*--logic"), serving(scene=built / "pier.vrscene"):
        pass


def test_new_settings_need_no_training(folder):
    config, output = folder / "pier.toml", folder / "pier.vrscene"
    before = load_scene(output)
    edit(config, "safe_speed = 0.4", "size = 2")
    vrflow.build(config, output, keep_models=True)
    after = load_scene(output)
    assert (after.models, after.parts) == (before.models, before.parts)
    assert after.settings | {"safe_speed": 0.4} == before.settings | {"size": 2}
    assert "safe_speed" not in after.settings


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [("pier.toml", "0.01", "0.02"), ("pier.toml", "= 120", "= 121"), ("outline.csv", "-0.7", "-0.9")],
)
def test_a_changed_flow_is_never_taken_for_the_old_one(folder, file, old, new):
    edit(folder / file, old, new)
    with pytest.raises(VrflowError, match="as it is now"):
        vrflow.build(folder / "pier.toml", folder / "pier.vrscene", overwrite=True)
    if old != "= 120":
        with pytest.raises(VrflowError, match=r"another \[flow\]"):
            vrflow.build(folder / "pier.toml", folder / "pier.vrscene", keep_models=True)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"pier.py"', '"peir.py"', r"peir\.py does not exist"),
        ('"pier.py"', '"pier"', r"no scene logic 'pier'.*\.py"),
        ('logic = "pier.py"\n', "", "unknown field `safe_speed`"),
        ('logic = "pier.py"\ntime_scale', "timescale", "did you mean `time_scale`"),
        ("time_scale = 2.0", "time_scale = 0", "time_scale"),
        ("[scene]", "[scenes]", "did you mean `scene`"),
        ("sensors = 8", 'sensors = "probes.csv"', r"probes\.csv"),
    ],
)
def test_a_mistake_in_the_config_is_named_before_any_simulation(tmp_path, old, new, words):
    folder = shutil.copytree(EXAMPLE, tmp_path / "pier")
    edit(folder / "pier.toml", old, new)
    with pytest.raises((VrflowError, FileNotFoundError), match=words):
        vrflow.build(folder / "pier.toml", folder / "pier.vrscene")
    assert not (folder / "pier.h5").exists()
