"""A viewer's instruments in a volume that stands askew in the world."""

from contextlib import closing

import numpy as np
import pytest

from tests.instruments import helix
from tests.protocol.lopsided import PLANE
from tests.server.instruments.test_bench import NOW, Rig, figures
from vrflow.fields import velocity_of
from vrflow.instruments import names
from vrflow.protocol import layers
from vrflow.scenes.geometry import to_grid
from vrflow.scenes.logic import FLOW, Instruments, Logic
from vrflow.server.instruments import maps

HELIX = helix.helix(np.s_[:4, 7:10, 20:30])


class Askew(Logic):
    def __init__(self, setup):
        super().__init__(setup)
        scale, cut = layers.Scale("viridis", 0.0, 5.0), layers.Cut((0.1, 0.1, 0.6))
        views = [layers.View(label=q, stream=FLOW, quantity=q, scale=scale) for q in ("speed", "vorticity")]
        self.plane, self.instruments = PLANE, Instruments("cut", 0.0)
        self.layers = [layers.Slice(id="cut", views=views, plane=PLANE, cut=cut)]


@pytest.fixture
def rig(monkeypatch):
    monkeypatch.setitem(maps.MOST_CELLS, 3, 2000)
    with closing(Rig(HELIX, Askew)) as made:
        yield made


def test_a_probe_is_where_the_hand_or_the_entries_put_it(rig):
    rig.set(names.PROBE_Z, 650.0)
    rig.readout("P1 at 100, 100, 650 mm")
    rig.drag(names.PROBE, (0.3, 0.05, 0.55))
    text = rig.readout("P2 at 300, 50, 550 mm, peak at 37.3 Hz").partition("P2")[2]
    assert figures(text, "w")[0] == pytest.approx(helix.exact(0.3, 0.05, 0.55, NOW)["w"], abs=0.02)
    assert rig.shown["ana", names.PROBE_Z].value == 550
    mark = rig.shown["ana", names.MARKS].marks[1]
    assert to_grid(PLANE, mark.position, 3) == pytest.approx([0.3, 0.05, 0.55])
    rig.set(names.VIEW, "vorticity")
    assert figures(rig.readout("vorticity_x"), "vorticity_x")[0] == pytest.approx(3, abs=0.1)


def test_a_profile_runs_along_any_line_and_a_press_finds_the_sensor_at_its_height(rig):
    rig.drag(names.LINE, start := (0.05, 0.03, 0.52), end := (0.35, 0.1, 0.69))
    rig.until(names.PROFILE, lambda plot: plot.curves)
    along, (speed, *_) = rig.curves(names.PROFILE)
    assert along[-1] == pytest.approx(1000 * np.linalg.norm(np.subtract(end, start)))
    exact = helix.exact(*np.linspace(start, end, len(speed)).T, NOW)
    np.testing.assert_allclose(speed, exact["speed"], atol=0.005)
    rig.drag(names.SENSOR, (0.2, 0.1, 0.64))
    rig.until(names.MARKS, lambda shown: shown.marks[-1].label == "at 0.65")


def test_maps_come_on_a_coarser_grid_and_leave_the_mean_vorticity_to_the_client(rig):
    rig.set(names.SHOW, "Mean")
    values, stream = rig.until(names.PREFIX + "mean", len), rig.logic.streams[names.PREFIX + "mean"]
    assert stream.grid.mask.size <= 2000 and stream.grid.extent == pytest.approx(helix.EXTENT)
    assert [field.name for field in stream.fields] == ["u", "v", "w", "p", "speed"]
    assert velocity_of(stream.fields) == ["u", "v", "w"]
    assert (np.isnan(values[0]) == ~stream.grid.mask).all() and not stream.grid.mask.all()
    exact = helix.exact(*stream.grid.centres(np.arange(values[0].size)).T, 0)["u"].reshape(values[0].shape)
    np.testing.assert_allclose(values[0][stream.grid.mask], exact[stream.grid.mask], atol=0.05)
    rig.set(names.SHOW, "RMS")
    rms = rig.until(names.PREFIX + "rms", len)
    assert [field.name for field in rig.logic.streams[names.PREFIX + "rms"].fields][4:] == [
        "vorticity",
        "speed",
    ]
    assert np.nanmedian(rms[4]) == pytest.approx(helix.WAVENUMBER / np.sqrt(2), rel=0.02)


def test_fitted_colours_of_the_vorticity_take_in_both_signs(rig):
    rig.set(names.VIEW, "vorticity")
    rig.set(names.FIT)
    assert rig.until(names.LOW, lambda low: low.value < -10).value == -rig.shown["ana", names.HIGH].value


def test_the_force_on_a_post_has_no_part_towards_its_floor(rig):
    rig.set(names.PANEL, "Force")
    assert [line[:2] for line in rig.readout("Fx").split("\n")[1:-1]] == ["Fx", "Fy"]


@pytest.mark.parametrize("button", [names.PROBES, names.PICTURE])
def test_files_are_written_of_a_volume(rig, button):
    rig.drag(names.PROBE, (0.3, 0.05, 0.55))
    rig.set(button)
    rig.until(names.FILES, lambda _: rig.told)
    assert rig.told[-1].endswith("ready in the table Kept.")
