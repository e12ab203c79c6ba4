"""The plain scene on a volume, and on a plane with three components."""

import numpy as np
import pytest

from tests.scenes.test_flow import layer
from tests.solvers.flows import IN_A_VOLUME, cube_obj, write_config
from vrflow.building import build
from vrflow.codec.basis import Basis, decode_basis
from vrflow.data.scene_file import SceneFile
from vrflow.fields import Field, Grid, channel_at
from vrflow.scenes.catalogue import read_settings
from vrflow.scenes.flow import FlowScene
from vrflow.scenes.geometry import solid_skin, to_grid
from vrflow.scenes.logic import Moment, Setup
from vrflow.scenes.sampling import FlowSpace


def plain_scene(mask, names="uvw", speed=1.0, steps=(0.1, 0.1, 0.1), **options):
    grid = Grid.of(
        [step * np.arange(count) for step, count in zip(steps, mask.shape[::-1], strict=False)], mask
    )
    basis = Basis.whole(speed * np.ones((1, len(names), *mask.shape)), mask, b"")
    layout = (channel_at("a", (0.1, 0.2, 0.3)[: mask.ndim], names[0]),)
    model = FlowSpace(grid, [Field(name) for name in names], layout, basis)
    return FlowScene(Setup(SceneFile("plain", {}, {}), model, options))


def with_a_block():
    mask = np.ones((8, 10, 12), bool)
    mask[2:5, 3:7, 4:9] = False
    return mask


@pytest.mark.parametrize(("tilt", "up"), [(None, 1), (0, 2)])
def test_a_volume_stands_right_handed_with_its_body_and_sensors_in_place(tilt, up):
    logic = plain_scene(with_a_block(), tilt_degrees=tilt)
    axes = np.array([logic.plane.x, logic.plane.y, logic.plane.z])
    assert np.linalg.det(axes) == pytest.approx(1)
    assert axes[up] == pytest.approx([0, 1, 0])
    assert [each.id for each in logic.layers] == ["field", "tracers", "vortices", "smoke", "body", "sensors"]
    body = to_grid(logic.plane, layer(logic, "body").points, 3)
    assert [*body.min(0), *body.max(0)] == pytest.approx([0.35, 0.25, 0.15, 0.85, 0.65, 0.45], abs=0.031)
    logic.tick(Moment(0.0, 0.0, None, True, 0.0))
    assert to_grid(logic.plane, logic.outbox[-1][0].marks[0].position, 3) == pytest.approx([0.1, 0.2, 0.3])


OPEN, ACROSS = np.ones((8, 10, 12), bool), np.tanh(np.arange(0.5, 10))


@pytest.mark.parametrize(
    ("scene", "up"),
    [
        ({"speed": ACROSS[:8, None, None]}, 2),
        ({"speed": ACROSS[:, None]}, 1),
        ({"speed": (ACROSS[:8] * ACROSS[7::-1])[:, None, None]}, 1),
        ({"speed": np.array([1e-3, 1, 1, 1, 1, 1, 1, 4e-3])[:, None, None]}, 1),
        ({"mask": np.roll(with_a_block(), -2, 0)}, 2),
        ({"mask": np.roll(with_a_block(), -2, 0), "speed": ACROSS[:, None]}, 1),
        ({"mask": np.roll(with_a_block(), -2, 0), "names": "T"}, 2),
        ({"mask": with_a_block()[2:5]}, 1),
        ({"steps": (1e5, 1e5, 100.0)}, 2),
        ({"speed": ACROSS[:8, None, None], "tilt_degrees": 90}, 1),
    ],
    ids=[
        "z floor",
        "y floor",
        "two walls",
        "two still walls",
        "post",
        "post on a wall",
        "scalars",
        "span",
        "ocean",
        "told",
    ],
)
def test_a_volume_is_stood_on_its_floor(scene, up):
    plane = plain_scene(**{"mask": OPEN} | scene).plane
    assert np.argmax([plane.x[1], plane.y[1], plane.z[1]]) == up


def test_a_masks_skin_is_closed_and_faces_out():
    mask = np.pad(np.random.default_rng(0).random((4, 5, 6)) < 0.3, 1, constant_values=True)
    skin = solid_skin(Grid.of([np.arange(count) for count in mask.shape[::-1]], mask))
    assert not len(skin.open_edges())
    assert skin.volume() == pytest.approx((~mask).sum(), rel=0.3)


def test_a_duct_is_not_drawn_and_a_volume_of_scalars_can_still_be_cut():
    logic = plain_scene(~with_a_block(), "T")
    assert [each.id for each in logic.layers] == ["field", "sensors"]
    assert [control.id for control in logic.controls] == [layer(logic, "field").tool]


def test_a_stereo_plane_has_a_speed_and_tracers():
    logic = plain_scene(np.ones((10, 12), bool))
    assert [view.quantity for view in layer(logic, "field").views] == ["speed", "vorticity", "u", "v", "w"]
    assert [each.id for each in logic.layers] == ["field", "tracers", "sensors"]


def test_a_volume_is_built_from_a_config_and_shows_the_users_own_file(tmp_path):
    (tmp_path / "shell.obj").write_text(cube_obj().rpartition("f ")[0])  # it need not be closed
    tables = (
        'body = { file = "shell.obj", position = [1, 1, 0.5] }\n[train]\nsensors = 3\nrank = 5\nsteps = 5'
    )
    changes = ('anything = "goes"', tables), ("snapshots = 20", "snapshots = 30")
    scene = build(write_config(tmp_path, *IN_A_VOLUME, *changes), tmp_path / "ball.vrscene")
    (tmp_path / "shell.obj").unlink()
    model = FlowSpace.of(scene.model(), decode_basis(scene.parts["basis"]))
    logic = FlowScene(Setup(scene, model, read_settings(scene)[1]))
    body = to_grid(logic.plane, layer(logic, "body").points, 3)
    assert [*body.min(0), *body.max(0)] == pytest.approx([1, 1, 0.5, 2, 2, 1.5], abs=1e-5)
    assert (model.velocity, model.grid.shape) == (["u", "v", "w"], (20, 18, 30))
