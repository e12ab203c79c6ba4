import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vrflow.data.logs import LogFollower, read_log
from vrflow.data.tables import SEPARATORS, TableParser
from vrflow.data.tables.lines import text_of
from vrflow.errors import InputError
from vrflow.fields import Channel

NAMES = ["p01_u", "p01_v"]
CLEAN = "t,p01_u,p01_v\n0,3.25,-0.5\n0.5,1234.5,\n1.25,2,0.125\n"
TIMES, VALUES = [0, 0.5, 1.25], [[3.25, -0.5], [1234.5, np.nan], [2, 0.125]]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def log(tmp_path):
    def write(text, name="log.csv", encoding="utf-8"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


def assert_readings(found, t=TIMES, values=VALUES):
    assert (found[0].dtype, found[1].dtype) == (np.float64, np.float32)
    np.testing.assert_allclose(found[0], t, atol=1e-9)
    np.testing.assert_allclose(found[1], values, rtol=1e-6)


def stamped(*stamps, header="Time"):
    rows = ("3.25,-0.5", "1234.5,", "2,0.125")
    return f"{header},p01_u,p01_v\n" + "".join(f"{s},{row}\n" for s, row in zip(stamps, rows, strict=True))


SAME = {
    "clean": CLEAN,
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1234,5", "1.234,5"),
    "thousands spaces": GERMAN.replace("1234,5", "1\xa0234,5"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "title": "sep=,\nRun 7, t in s\n,,\n" + CLEAN,
    "blank rows": CLEAN.replace("\n0.5", "\n\n,,\n  \n0.5") + ",,\n",
    "case and spaces": CLEAN.replace("t,p01_u,p01_v", "T, P01 U ,P01-V"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": CLEAN.replace("\n", ",\n").replace("v,", "v"),
    "spreadsheet error": CLEAN.replace("1234.5,", "1234.5,#DIV/0!"),
    "overload": CLEAN.replace("1234.5,", "1234.5,9.9E+37"),
    "minus sign": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "header again": CLEAN.replace("\n0.5", "\nt,p01_u,p01_v\n0.5"),
    "savetxt": "# t p01_u p01_v\n0 3.25 -0.5\n0.5   1234.5 nan\n1.25 2 0.125\n",
    "other columns": 'p01_v,note,t,p01_u\n-0.5,"a,\nb",0,3.25\n,,0.5,1234.5\n0.125,ok,1.25,2\n',
    "temperature beside time": "T,time,p01_u,p01_v\n20,0,3.25,-0.5\n21,0.5,1234.5,\n22,1.25,2,0.125\n",
    "milliseconds": stamped(0, 500, 1250, header="Time (ms)"),
    "milliseconds as a suffix": stamped(0, 500, 1250, header="t_ms"),
    "row of units": stamped(0, 500, 1250).replace("v\n", "v\n[ms],m/s,m/s\n"),
    "ISO stamps over a change of zone": stamped(
        "2024-03-31T01:59:59.5+01:00", "2024-03-31T03:00:00+02:00", "2024-03-31T01:00:00.75Z"
    ),
    "day first": stamped("01/02/2024 23:59:59.5", "02/02/2024 00:00:00", "02/02/2024 00:00:00.75"),
    "month first": stamped("1/2/24 11:59:59.5 PM", "1/3/24 12:00:00 AM", "1/3/24 12:00:00.75 AM"),
    "date apart": stamped(
        "31.12.2024,23:59:59.5", "01.01.2025,00:00:00", "01.01.2025,00:00:00.75", header="Date,Time"
    ),
    "time of day": stamped("23:59:59.5", "00:00:00", "00:00:00.75"),
    "minutes": stamped("59:59.5", "00:00.0", "00:00.75"),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_a_log_reads_the_same_however_it_was_saved(log, text):
    assert_readings(read_log(log(text), NAMES))


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_following_a_log_byte_by_byte_gives_what_reading_it_gives(log, text):
    text = text.replace("a,\nb", "a,b")  # a live row ends at its line end, quoted or not
    path = log("")
    follower, parts = LogFollower(path, NAMES), []
    with path.open("ab", buffering=0) as file:
        for byte in f"{text}\n".encode():
            file.write(bytes([byte]))
            parts.append(follower.poll())
    assert_readings([np.concatenate(column) for column in zip(*parts, strict=True)])


REFUSED = {
    "": "is empty",
    "t,p01_u\n": "no readings",
    "t,a,b\n0,1,2\n": "none of the channels p01_u, p01_v; its columns are t, a, b",
    "p01_u,p01_v\n1,2\n": "no column t",
    "t,p01_u,p01_v\n0,1,2\n1,3": "line 3: 2 cells .* cut short",
    "t,p01_u,p01_v\n0,1,2\n1,3,5,2\n": "line 3: 4 cells",
    "t,p01_u\n0,1\n1,high\n": "line 3, column p01_u: 'high' is not a number",
    "t,p01_u\n0,1\n,2\n": "line 3, column t: the time is missing",
    "t,p01_u\n0,1\n#N/A,2\n": "line 3, column t: the time is missing",
    "t,p01_u,P01 U ,p01_u\n0,1,2,3\n": "columns 2 and 4 are both p01_u",
    "t\tp01_u\n0.5\t1,234\n": "line 2, column p01_u: '1,234' may mean 1.234 or 1234",
    "t;p01_u\n0,5;1.234\n": "'1.234' may mean 1.234 or 1234",
    "t [kg],p01_u\n0,1\n": "'kg' is not a unit of time",
    "time,p01_u\n45352.99997,1\n": r"'time \[day\]'",
    "timestamp,p01_u\n1709337598000,1\n": r"'timestamp \[ms\]'",
    "time,p01_u\n01/02/2024 10:00,1\n": "line 2.*has no seconds",
    "time,p01_u\n01/02/2024 10:00:00,1\n05/02/2024 10:00:00,1\n": "line 3.*2024-02-05 or 2024-05-02",
    '"r"\n("Time Step" "p01_u")\n1 2\n': "no flow-time column",
}


@pytest.mark.parametrize(("text", "message"), REFUSED.items())
def test_a_bad_or_ambiguous_log_names_its_file_and_the_cause(log, text, message):
    with pytest.raises(InputError, match=rf"log\.csv.*{message}"):
        read_log(log(text), NAMES)


def test_a_log_in_utf16_is_refused_with_the_remedy(log):
    with pytest.raises(InputError, match="CSV UTF-8"):
        read_log(log(CLEAN, encoding="utf-16"), NAMES)


def test_rows_keep_their_order_and_a_lacking_channel_is_reported(log, caplog):
    found = read_log(log("t,p01_v\n2,1\n1,2\n1,3\n"), NAMES)
    assert_readings(found, [2, 1, 1], [[np.nan, 1], [np.nan, 2], [np.nan, 3]])
    assert "no column for p01_u" in caplog.text


def test_epoch_times_keep_their_microseconds(log):
    t, _ = read_log(log("t,p01_u\n1709337598.000001,1\n1709337598.000002,1\n"), NAMES)
    assert t.tolist() == [1709337598.000001, 1709337598.000002]


def test_a_unit_in_the_header_is_converted_unless_the_layout_converts(log):
    layout = [Channel("a", 0, 0, "u"), Channel("b", 0, 0, "u", gain=0.001), Channel("t", 0, 0, "T")]
    found = read_log(log("time,a [mm/s],b [mm/s],t (°C)\n0,1500,1500,20\n"), layout)
    assert_readings(found, [0], [[1.5, 1500, 293.15]])


CELLS = {
    "1.5": 1.5,
    "-2": -2,
    "+.5": 0.5,
    "1e3": 1e3,
    "1.5D-1": 0.15,
    "1.0-101": 0,
    " 7 ": 7,
    '"4"': 4,
    "\N{MINUS SIGN}3": -3,
}
CELLS |= dict.fromkeys(["NA", "inf", "-", "#N/A"], np.nan)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(*[st.sampled_from(list(CELLS))] * 2, st.sampled_from(["a", '"b, c"', '5"']))),
    st.sampled_from(SEPARATORS),
    st.sampled_from(["", "# paused", "t a b note"]),
)
def test_a_cell_reads_the_same_whatever_stands_around_it(rows, separator, between):
    lines = [line for row in rows for line in (separator.join(["0", *row]), between.replace(" ", separator))]
    found = TableParser("log", separator, ["t", "a", "b", "note"]).read(text_of(lines), 1, [1, 2], [3])
    assert list(found.lines) == list(range(1, 2 * len(rows), 2))
    assert found.texts == [[note.removeprefix('"b, c"') or "b, c" for *_, note in rows]]
    wanted = np.array([[CELLS[a], CELLS[b]] for a, b, _ in rows]).reshape(-1, 2)
    np.testing.assert_allclose(found.numbers, wanted, atol=1e-30)


@pytest.mark.parametrize("start", ["#", "%", "//"])
def test_a_row_that_is_commented_out_is_skipped_though_its_numbers_stand(log, start):
    found = read_log(log(f"note,t,p01_u\na,0,1\n{start} b,1,2\nc,2,3\n"), NAMES[:1])
    assert_readings(found, [0, 2], [[1], [3]])


@pytest.mark.parametrize("quote", ["", '"'])
def test_a_comma_in_a_note_does_not_make_thousands_a_fraction(log, quote):
    rows = [["t", "p01_u", "note"], ["0", "1,234", "valves 1,2"], ["1", "2,345", "shut"]]
    text = text_of("\t".join(f"{quote}{cell}{quote}" for cell in row) for row in rows)
    with pytest.raises(InputError, match=r"may mean 1\.234 or 1234"):
        read_log(log(text), NAMES[:1])


@pytest.mark.parametrize("odd_line", ["", "# paused\n"])
def test_the_nan_that_c_prints_on_windows_is_missing_whatever_its_neighbours(log, odd_line):
    found = read_log(log(f"t,p01_u\n0,1\n{odd_line}1,-nan(ind)\n2,3\n"), NAMES[:1])
    assert_readings(found, [0, 1, 2], [[1], [np.nan], [3]])


def test_a_fault_deep_in_a_long_log_has_its_line_number(log):
    rows = [f"{row},1.5,2.5" for row in range(90_000)]
    rows[10], rows[80_000] = "", "80000,oops,1"
    with pytest.raises(InputError, match="line 80002, column p01_u"):
        read_log(log("t,p01_u,p01_v\n" + "\n".join(rows)), NAMES)


@given(
    st.lists(st.lists(st.none() | st.floats(-998, 1e6, width=32), min_size=2, max_size=2), min_size=1),
    st.sampled_from([(",", "."), (";", ","), ("\t", ","), ("\t", "."), ("|", ".")]),
    st.booleans(),
)
def test_any_readings_survive_any_separator(tmp_path_factory, rows, marks, quoted):
    separator, decimal = marks
    cells = [["t", *NAMES]] + [
        [f"{i}.5", *("" if v is None else repr(v) for v in r)] for i, r in enumerate(rows)
    ]
    lines = (separator.join(f'"{cell}"' if quoted else cell for cell in row) for row in cells)
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text("\n".join(lines).replace(".", decimal))
    assert_readings(read_log(path, NAMES), np.arange(len(rows)) + 0.5, np.array(rows, float))


def probes(*rows):
    head = "# Probe 0 (0.05 0.05 0)\n# Probe 1 (0.2 -1e-05 0)\n#   Probe  0  1\n#   Time\n"
    return head + "".join(f"   {row}\n" for row in rows)


PROBED = [
    Channel("front", 0.05, 0.05, "v"),
    Channel("hot wire", 0.2, -1e-5, "speed"),
    Channel("probe1_p", 9, 9, "pressure"),
]


def test_openfoam_probes_are_found_by_position_and_a_restart_replaces_what_it_computed_again(log, tmp_path):
    folder = "postProcessing/probes"
    log(probes("1 (1 2 0) (3 4 12)", "9 (1 2 0) (3 4 0)", "11 (0 0 0) (0 0 0)"), f"{folder}/2/U")
    log(probes("11 (1 7 0) (6 8 0)", "12 (1 8 0) (-1e+300 -1e+300 -1e+300)"), f"{folder}/10/U")
    log(probes(), f"{folder}/5/U")
    log(probes("1 0.5 0.25", "12 0.5 0.75"), f"{folder}/2/p")
    expected = [1, 9, 11, 12], [[2, 13, 0.25], [2, 5, np.nan], [7, 10, np.nan], [8, np.nan, 0.75]]
    assert_readings(read_log(tmp_path, PROBED), *expected)
    assert_readings(LogFollower(tmp_path, PROBED).poll(), *expected)


def test_probes_above_each_other_are_told_apart_by_z(log):
    path = log("# Probe 0 (1 2 0.5)\n# Probe 1 (1 2 0.75)\n# Time\n3 (1 2 4) (5 6 7)\n", "U")
    assert read_log(path, [Channel("a", 1, 2, "w", z=z) for z in (0.75, 0.5)])[1].tolist() == [[7, 4]]
    with pytest.raises(InputError, match=r"several z where a is.*probe0_w"):
        read_log(path, [Channel("a", 1, 2, "w")])


def test_a_fluent_report_of_the_z_velocity_is_w(log):
    path = log('("Time Step" "z-velocity(p1)" "flow-time")\n1 0.25 0.5\n', "a.out")
    assert read_log(path, ["p1_w"])[1].tolist() == [[0.25]]


def test_a_follower_picks_up_an_openfoam_restart(log, tmp_path):
    log(probes("1 (1 2 0) (3 4 0)"), "0/U")
    follower = LogFollower(tmp_path, PROBED)
    assert follower.poll()[0].tolist() == [1]
    log(probes("2 (1 5 0) (6 8 0)"), "1/U")
    assert_readings(follower.poll(), [2], [[5, 10, np.nan]])


def test_a_cut_openfoam_file_and_one_with_other_probes_are_refused(log):
    with pytest.raises(InputError, match=r"line 6.*cut short"):
        read_log(log(probes("1 (1 2 0) (3 4 0)", "2 (1 2 0) (3"), "U"), PROBED)
    with pytest.raises(InputError, match="none of the channels p01_u"):
        read_log(log(probes("1 (1 2 0) (3 4 0)"), "U"), NAMES)


def fluent(report, *rows):
    head = f'"{report}"\n"Time Step" "{report} etc.."\n("Time Step" "{report}(p01)" "flow-time")\n'
    return head + "".join(f"{row}\n" for row in rows)


def test_fluent_reports_join_by_time_across_restarts(log, tmp_path):
    log(fluent("velx", "1 3.25 0", "2 99 0.5") + fluent("velx", "2 1234.5 0.5", "3 2 1.25"), "u.out")
    log(fluent("y-velocity", "1 -0.5 0", "3 0.125 1.25"), "v.out")
    assert_readings(read_log(tmp_path, NAMES))
    assert read_log(tmp_path / "v.out", ["p01"])[1].tolist() == [[-0.5], [0.125]]
    with pytest.raises(InputError, match="both have a column for p01"):
        read_log(tmp_path, ["p01"])


def labview(x_columns, *segments):
    text = f"LabVIEW Measurement\t\nDecimal_Separator\t,\nX_Columns\t{x_columns}\n***End_of_Header***\t\n"
    for time, x0, rows in segments:
        text += f"\t\nChannels\t2\t\t\nDate\t2024/02/19\t2024/02/19\t\nTime\t{time}\t{time}\t\n"
        text += f"Y_Unit_Label\t°C\tVolts\t\nX0\t{x0}\t{x0}\t\nDelta_X\t5,0E-1\t5,0E-1\t\n"
        text += "***End_of_Header***\t\t\t\n"
        text += "X_Value\tÁgua\tp01_v\tComment\n" + "".join(f"{row}\n" for row in rows)
    return text


@pytest.mark.parametrize(
    "text",
    [
        labview("No", ("09:51:40,75", "0", ["\t1,5\t2", "\t2,5\t3"]), ("09:51:42", "0", ["\t3,5\t4\tend"])),
        labview("No", ("09:51:40", "0", ["\t1,5\t2", "\t2,5\t3"]), ("09:51:41", "1,25", ["\t3,5\t4"])),
        labview("One", ("09:51:40", "0", ["0,0\t1,5\t2\tOK", "0,5\t2,5\t3", "1,25\t3,5\t4"])),
    ],
)
def test_labview_segments_in_a_windows_code_page(log, text):
    layout = [Channel("Água", 0, 0, "T"), Channel("p01_v", 0, 0, "volts")]
    found = read_log(log(text, "a.lvm", "cp1252"), layout)
    assert_readings(found, TIMES, [[274.65, 2], [275.65, 3], [276.65, 4]])


def test_a_follower_waits_for_the_line_end_and_outlives_a_bad_row(log, caplog):
    path = log("t,p01_u,p01_v\n0,1,2\n1,3,4")
    follower = LogFollower(path, NAMES)
    assert_readings(follower.poll(), [0], [[1, 2]])
    with path.open("a") as file:
        file.write("5\n2,oops,1\n,1,1\n3,6,7\n")
    assert_readings(follower.poll(), [1, 3], [[3, 45], [6, 7]])
    assert "line 4, column p01_u" in caplog.text
    assert follower.caught_up
    assert not follower.finished


def test_a_follower_stops_rather_than_mix_up_columns_that_change(log):
    with pytest.raises(InputError, match="line 5: a new header changes the columns"):
        LogFollower(log(CLEAN + "t,p01_v,p01_u\n2,1,3\n"), NAMES).poll()


def test_a_follower_starts_again_when_the_file_is_replaced(log):
    follower = LogFollower(log(CLEAN), NAMES)
    follower.poll()
    log("t;p01_v\n" + "".join(f"{t};1\n" for t in range(30)))
    assert follower.poll()[0].tolist() == list(range(30))


def test_a_follower_refuses_a_log_with_none_of_the_channels_without_waiting_for_more(log):
    with pytest.raises(InputError, match="none of the channels"):
        LogFollower(log("t,a,b\n0,1,2\n1,1,2\n2,1,2\n"), NAMES).poll()


def test_lines_on_standard_input_are_read_with_no_heavy_import():
    script = """
import sys, time
from vrflow.data.logs import LogFollower
follower, times = LogFollower("-", ["p01_u"]), []
while not follower.finished:
    times += follower.poll()[0].tolist()
    time.sleep(0.005)
print(times, {"pandas", "pint"} & set(sys.modules))
"""
    done = subprocess.run(
        [sys.executable, "-c", script], input=GERMAN.rstrip(), capture_output=True, text=True
    )
    assert done.stdout == f"{[0.0, 0.5, 1.25]} set()\n", done.stderr


def test_a_column_with_no_reading_is_reported(tmp_path, caplog):
    (tmp_path / "log.csv").write_text("t,a,b\n0,1,\n1,2,\n")
    read_log(tmp_path / "log.csv", ["a", "b"])
    assert "holds no reading of b," in caplog.text
