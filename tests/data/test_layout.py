import numpy as np
import pytest

from vrflow.data.layout import check_layout, read_layout, write_layout
from vrflow.data.units import conversion
from vrflow.errors import InputError
from vrflow.fields import Channel, Grid, Sampler

HEADER = "name,x,y,quantity"
PAIR = (Channel("a", 0.125, -0.5, "u"), Channel("b", 0.25, 0.5, "speed"))


def read(folder, text):
    (folder / "layout.csv").write_text(text, encoding="utf-8")
    return read_layout(folder / "layout.csv")


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\na,0.125,-0.5,u\nb,0.25,0.5,speed\n",
        "\ufeffRig 2\n\nQuantity;X;Y;Name;Notes\nU;0,125;-0,5;a;left\n;;;;\nSpeed;0,25;0,5; b ;\n",
        "name,x [mm],y_cm,quantity,unit\na,125,-50,u,m/s\nb,250,50,speed,\n",
        "Sensor\tx\ty\tField\n\tMM\tmm\t\na\t125\t-500\tu\nb\t250\t500\tspeed",
    ],
)
def test_a_layout_reads_the_same_however_it_was_saved(tmp_path, text):
    assert read(tmp_path, text) == PAIR


def test_gain_and_offset_give_the_unit_and_the_unit_gives_si(tmp_path):
    rows = "a,0,0,u,km/h,2,1\nb,0,0,T,°C,10,5\nc,0,0,p,kPa,,\nd,0,0,T,F,,"
    si = [c.gain * 3 + c.offset for c in read(tmp_path, f"{HEADER},unit,gain,offset\n{rows}")]
    assert si == pytest.approx([7 / 3.6, 308.15, 3000, (3 - 32) / 1.8 + 273.15])


@pytest.mark.parametrize(("title", "cell"), [("delay", "0.0025"), ("Delay [ms]", "2.5"), ("delay_ms", "2.5")])
def test_a_delay_is_read_in_seconds_and_may_be_left_empty(tmp_path, title, cell):
    layout = read(tmp_path, f"{HEADER},{title}\na,0,0,u,{cell}\nb,0,0,v,")
    assert [channel.delay for channel in layout] == pytest.approx([0.0025, 0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (HEADER, "no sensors"),
        ("t,a\n0,1", "not a sensor layout"),
        ("name,x,y\na,0,0", "line 1: no column quantity"),
        (f"{HEADER}\na,,,u\nb,1,1,u", "line 2: the x is missing"),
        (f"{HEADER}\na,0,0,u\na,1,1,v", "line 3: the name a is used twice"),
        (f"{HEADER}\na,0,1,0,2,u", "line 2: 6 cells"),
        (f"{HEADER},unit\na,0,0,u,Pa", "line 2: 'Pa' is not a unit of velocity"),
        (f"{HEADER},unit\na,0,0,p,9**9**9", "line 2: .* is not a unit of pressure"),
        (f"{HEADER},unit,gain\na,0,0,p,kPa,1e308", "line 2: the gain is past the limit"),
        (f"{HEADER},unit\na,0,0,p,{'Pa ' * 99}", "line 2: '.{60}' is not a unit"),
        (f"{HEADER},gain\na,0,0,u,0", "line 2: a gain of 0"),
        (f"{HEADER},gain\na,0,0,u,#REF!", "line 2: the gain '#REF!'"),
        (f"{HEADER},delay\na,0,0,u,#REF!", "line 2: the delay '#REF!'"),
        (f"{HEADER},delay [mm]\na,0,0,u,1", "'mm' is not a unit of time"),
        ("name,x [px],y [px],quantity\na,0,0,u", "'px' is not a unit of length"),
    ],
)
def test_a_bad_layout_names_its_file_and_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"layout\.csv.*{message}"):
        read(tmp_path, text)


def test_a_sensor_that_is_commented_out_is_reported(tmp_path, caplog):
    assert len(read(tmp_path, f"{HEADER}\n#1,0,0,u\nb,0,0,u")) == 1
    assert "line 2 is a comment" in caplog.text


@pytest.mark.parametrize(
    ("titles", "warning"),
    [
        ("gian,lag", "ignoring gian, lag; a layout's columns are name, x, y, quantity, z, unit, gain"),
        ("gain [kPa/V],offset", "ignoring the unit 'kPa/V' that heads the column gain"),
        ("gain,offset [kPa]", "ignoring the unit 'kPa' that heads the column offset"),
    ],
)
def test_a_calibration_that_is_not_applied_is_reported(tmp_path, caplog, titles, warning):
    read(tmp_path, f"{HEADER},Gain [-],delay [ms],\na,0,0,p,2,3,")
    assert not caplog.text
    read(tmp_path, f"{HEADER},{titles}\na,0,0,p,2,3")
    assert warning in caplog.text


def test_a_written_layout_reads_back_exactly_and_holds_no_formula(tmp_path):
    layout = (*PAIR, Channel("=1+1", 1 / 3, 1e-7, "T", 0.1, 273.15, 3e-3), Channel('#a, "b"', 0, 1.234, "p"))
    write_layout(layout, path := tmp_path / "layout.csv")
    assert read_layout(path) == layout
    assert "\n=" not in path.read_text()
    with pytest.raises(InputError, match="already exists"):
        write_layout(PAIR, path)


@pytest.mark.parametrize(
    ("unit", "expected"),
    [("m s-1", (1, 0, "m/s")), ("ms", (1e-3, 0, "s")), ("hPa", (100, 0, "Pa")), ("s^-1", (1, 0, "1/s"))],
)
def test_units_as_files_spell_them(unit, expected):
    assert conversion(unit) == expected


GRID = Grid(np.array([0.0, 0.1, 0.2]), np.array([0.0, 0.1]), np.array([[1, 0, 1], [1, 1, 1]], bool))


def test_a_sensor_may_lie_on_the_edge_of_the_grid_or_beside_a_body_but_no_further():
    check_layout((Channel("edge", 0.25, -0.05, "u"), Channel("beside", 0.04, 0, "u")), GRID, "a.csv")
    with pytest.raises(InputError, match=r"a\.csv: the sensor far at \(100, 50\) m is outside.*\[mm\]"):
        check_layout((Channel("far", 100, 50, "u"),), GRID, "a.csv")
    with pytest.raises(InputError, match=r"the sensor in .* is inside a body"):
        check_layout((Channel("in", 0.06, 0, "u"),), GRID, "a.csv")


def test_a_virtual_sensor_beside_a_missing_value_reads_its_valid_neighbours():
    snapshot = np.array([[[2, np.nan, 7], [4, 6, 7]]])
    layout = (Channel("a", 0.05, 0.05, "u"), Channel("b", 0, 0, "u"), Channel("c", 0.1, 0, "u"))
    np.testing.assert_allclose(Sampler(GRID, ["u"], layout)(snapshot), [4, 2, np.nan])


def test_a_logged_probe_may_sit_in_a_wall_but_no_deeper():
    x = np.arange(6.0)
    grid = Grid(x, np.arange(2.0), np.array([x < 3] * 2))
    tap, buried = (Channel("tap", 3, 0, "p"),), (Channel("tap", 4, 0, "p"),)
    check_layout(tap, grid, "a.csv", logged=True)
    for layout, logged in ((tap, False), (buried, True)):
        with pytest.raises(InputError, match="inside a body"):
            check_layout(layout, grid, "a.csv", logged)


def test_a_volumes_layout_has_a_z_with_its_own_unit_and_a_sensor_needs_one(tmp_path):
    (path := tmp_path / "a.csv").write_text("name,x,y,Z [mm],quantity\na,0.5,0.5,250,W\nb,0.5,0.5,,u\n")
    placed, flat = read_layout(path)
    assert (placed.position, placed.quantity, flat.z) == ((0.5, 0.5, 0.25), "w", None)
    write_layout((placed, flat), tmp_path / "b.csv")
    assert read_layout(tmp_path / "b.csv") == (placed, flat)
    grid = Grid.spanning((0, 1, 0, 1, 0.3, 1), np.ones((2, 2, 2), bool))
    for channel, words in ((placed, r"\(0.5, 0.5, 0.25\) m is outside"), (flat, "b has no z")):
        with pytest.raises(InputError, match=words):
            check_layout((channel,), grid, path)
