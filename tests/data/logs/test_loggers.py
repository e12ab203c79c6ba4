"""Logs as data loggers, spreadsheets and LabVIEW keep them."""

import re
import shlex
from datetime import datetime, timedelta

import numpy as np
import pytest
from nptdms import ChannelObject, TdmsWriter
from openpyxl import Workbook

from tests.data.logs.test_logs import assert_readings
from tests.support import assert_clear_failure, run_vrflow
from vrflow.data.layout import read_layout
from vrflow.data.logs import LogFollower, log_options, read_log
from vrflow.errors import InputError
from vrflow.fields import Channel

A = [Channel("a", 0, 0, "u")]
WEATHER = [Channel("wind", 0, 0, "u"), Channel("tap", 0, 0, "p"), Channel("air", 0, 0, "T")]
TOA5 = '"TOA5","rig"\n"TIMESTAMP","RECORD","wind","tap","air"\n"TS","RN","cm/s","kPa","C"\n'


@pytest.fixture
def read(tmp_path):
    def written_and_read(text, layout=A):
        (tmp_path / "log.dat").write_text(text, encoding="utf-8")
        return read_log(tmp_path / "log.dat", layout)

    return written_and_read


@pytest.mark.parametrize(
    "header",
    [
        TOA5,
        TOA5 + '"","","Smp","Avg","Min"\n',
        "time,n,wind (CM/S),tap_kpa,air / °C\n",
        "time,n,wind [cm/s],tap [kPa],air [C]\nclock,count,sonic,barometer,shaded\n",
        "time,n,wind,tap,air\nclock,count,sonic,barometer,shaded\n,,cm s-1,KPA,deg C\n",
    ],
)
def test_units_count_wherever_a_header_has_them(read, header):
    found = read(header + '"2024-05-01 09:00:00",0,250,100.2,20\n', WEATHER)
    assert_readings(found, [0], [[2.5, 100200, 293.15]])


@pytest.mark.parametrize(
    ("channel", "unit", "expected"),
    [
        (Channel("tap", 0, 0, "p", gain=1000), "kPa", 1000 * 2),
        (Channel("tap", 0, 0, "p", gain=1020), "kPa", 1020 * 2),
        (Channel("tap", 0, 0, "p", gain=1.02), "kPa", 1.02 * 2000),
        (Channel("tap", 0, 0, "p", gain=250), "V", 250 * 2),
        (Channel("tap (kPa)", 0, 0, "p"), "kPa", 2000),
        (Channel("tap (left)", 0, 0, "p"), "left", 2),
        (Channel("tap", 0, 0, "T", offset=0.5), "C", 275.65),
        (Channel("tap", 0, 0, "T", offset=273.15), "C", 275.15),
    ],
)
def test_a_unit_is_applied_once_between_the_log_and_the_layout(read, channel, unit, expected):
    _, values = read(f"t,tap ({unit})\n0,2\n", [channel])
    assert channel.gain * values[0, 0] + channel.offset == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "channel", "message"),
    [
        ("t,a (Pa)\n0,1\n", A[0], r"column a \(Pa\): 'Pa' is not a unit of velocity"),
        ("t,a (U0)\n0,1\n", A[0], "'U0' is not a unit of velocity"),
        ("t,a [cm/s]\ns,mm/s\n0,1\n", A[0], "line 2.*both as 'cm/s' and as 'mm/s'"),
        ("t,a [hPa]\n0,1\n", Channel("a", 0, 0, "p", gain=1000), "it is in hPa, but the layout"),
        ("t,a [cm/s]\n0,1\nt,a [m/s]\n1,1\n", A[0], "line 3: a new header changes the columns"),
    ],
)
def test_a_unit_that_does_not_fit_is_refused(read, text, channel, message):
    with pytest.raises(InputError, match=message):
        read(text, [channel])


TIMES = {
    "No.,Date&Time,ms": "1,2024/05/01 09:00:59,900|2,2024/05/01 09:01:00,0|3,2024/05/01 09:01:00,100",
    "Seconds,Nanoseconds": "9,900000000|10,0|10,100000000",
    "Time": "09:00:59:900|09:01:00:000|09:01:00:100",
    "TMSTAMP": '"2024-05-01 09:00:59.9"|"2024-05-01 09:01:00"|"2024-05-01 09:01:00.1"',
    '"Physical Time (s)"': "0|0.1|0.2",
    "": "2024-05-01 23:59:59.900|2024-05-02|2024-05-02 00:00:00.100",
    "elapsed": "0 days 23:59:59.900000|1 days 00:00:00|1 days 00:00:00.100000",
    "timestamp": "20240501090059.9|20240501090100.0|20240501090100.1",
    "datetime": "Wed May  1 23:59:59.9 2024|Thu May  2 00:00:00.0 2024|Thu May  2 00:00:00.1 2024",
    "Year,Month,Day,Hour,Minute,Second": "2024,5,1,9,0,59.9|2024,5,1,9,1,0|2024,5,1,9,1,0.1",
    "Hour,Minute,Seconds,Milliseconds": "9,0,59,900|9,1,0,0|9,1,0,100",
    "millis": "900|1000|1100",
}


@pytest.mark.parametrize(("titles", "rows"), TIMES.items())
def test_loggers_ways_of_writing_the_time(read, titles, rows):
    t, values = read(f"{titles},a\n" + "".join(f"{row},{n}\n" for n, row in enumerate(rows.split("|"))))
    assert_readings((t - t[0], values), [0, 0.1, 0.2], [[0], [1], [2]])


@pytest.mark.parametrize(
    "text", ["n,Run clock (ms),a\n1,0,5\n2,100,6\n", "Time,ms,a\n9:00:00,0,5\n9:00:01,1100,6\n"]
)
def test_the_advice_names_a_time_column_that_works(read, tmp_path, text):
    with pytest.raises(InputError, match="--time-column") as refusal:
        read(text)
    with log_options(time_column=shlex.split(str(refusal.value).partition("--time-column")[2])[0]):
        follower = LogFollower(tmp_path / "log.dat", A)
        assert read(text)[0][1] % 1 == pytest.approx(0.1)
    assert follower.poll()[0][1] % 1 == pytest.approx(0.1)


def test_an_index_that_counts_rows_is_no_time(read):
    with pytest.raises(InputError, match="no column t"):
        read(",a\n0,5\n1,6\n")


def test_an_option_for_logs_is_refused_with_no_log():
    assert_clear_failure(run_vrflow("serve", "--time-column", "clock"), "--time-column has no effect")


def test_markers_of_missing_readings(read, caplog):
    text = "t,wind [cm/s],tap [hPa],air\n0,-9999,999.9,-999.9\n1,9999,-7999,-1\n"
    assert_readings(read(text, WEATHER), [0, 1], [[np.nan, 99990, np.nan], [np.nan, np.nan, -1]])
    assert "-9999 counts as missing" in caplog.text
    with log_options(missing=[-1]):
        assert_readings(read(text, WEATHER), [0, 1], [[-99.99, 99990, -999.9], [99.99, -799900, np.nan]])


@pytest.mark.parametrize(
    ("x_columns", "steps", "titles", "rows"),
    [
        ("One", "0.5\t1", "a\tspare", "0\t5\t\n0.5\t6\t"),
        ("One", "0.1\t0.5", "spare\ta", "0\t1\t5\n0.1\t1\t6\n0.2\t1\t"),
        ("No", "0.1\t0.5", "spare\ta", "\t1\t5\n\t1\t6\n\t1\t"),
        ("Multi", "0.1\t\t0.5", "spare\tX_Value\ta", "0\t1\t0\t5\n0.1\t1\t0.5\t6\n0.2\t1\t\t"),
    ],
)
def test_an_unused_labview_channel_may_have_another_rate(read, x_columns, steps, titles, rows):
    text = f"LabVIEW Measurement\t\nX_Columns\t{x_columns}\nDate\t2024/05/01\nTime\t09:00:00.5\nX0\t0\n"
    text += f"Delta_X\t{steps}\nX_Value\t{titles}\tComment\n{rows}\n"
    assert_readings(read(text), [0, 0.5], [[5], [6]])
    with pytest.raises(InputError, match="differ in Delta_X"):
        read(text, ["a", "spare"])


def tdms(path, *channels):
    with TdmsWriter(path) as writer:
        writer.write_segment([ChannelObject("rig", name, np.array(v), given) for name, v, given in channels])
    return path


def test_tdms_channels_keep_their_own_rates_starts_and_units(tmp_path):
    start = np.datetime64("2024-05-01T09:00:00", "us")
    later = start + np.timedelta64(500, "ms")
    path = tdms(
        tmp_path / "log.tdms",
        ("wind", [1.0, 2, 3], {"wf_increment": 0.5, "wf_start_time": start, "unit_string": "cm/s"}),
        ("tap", [7, 8], {"wf_increment": 1.0, "wf_start_time": later, "unit_string": "kPa"}),
        ("notes", ["start"], {}),
    )
    expected = [[0.01, np.nan], [0.02, 7000], [0.03, np.nan], [np.nan, 8000]]
    assert_readings(read_log(path, WEATHER[:2]), [0, 0.5, 1, 1.5], expected)
    with pytest.raises(InputError, match="none of the channels a; its columns are wind, tap, notes"):
        read_log(path, A)
    path.write_bytes(path.read_bytes()[:60])
    with pytest.raises(InputError, match=r"log\.tdms"):
        read_log(path, WEATHER)


def test_a_tdms_file_may_have_a_channel_of_times(tmp_path):
    path = tdms(tmp_path / "log.tdms", ("Time (ms)", [0, 100], {}), ("a", [5.0, 6], {}))
    assert_readings(read_log(path, A), [0, 0.1], [[5], [6]])


def test_a_tdms_file_whose_times_are_no_numbers_is_refused(tmp_path):
    path = tdms(tmp_path / "log.tdms", ("a", [5.0, 6], {"wf_increment": np.nan}))
    with pytest.raises(InputError, match="channel a: a reading has a time that is not a finite number"):
        read_log(path, A)


def workbook(path, *rows):
    book = Workbook()
    sheet = book.create_sheet("data")
    for row in rows:
        sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_serves_as_a_layout_and_as_a_log(tmp_path):
    layout = workbook(tmp_path / "a.xlsx", ["name", "x [mm]", "y [mm]", "quantity"], [7, 1.234, 0, "u"])
    assert read_layout(layout) == (Channel("7", 0.001234, 0, "u"),)
    start = datetime(2024, 5, 1, 9)
    rows = [[start + timedelta(seconds=n / 4), value] for n, value in enumerate([1.234, None, 2])]
    log = workbook(tmp_path / "b.xlsx", ["Run 7"], [], ["Time", "a\n(cm/s)"], *rows)
    assert_readings(read_log(log, A), [0, 0.25, 0.5], [[0.01234], [np.nan], [0.02]])
    log.write_bytes(log.read_bytes()[:900])
    with pytest.raises(InputError, match=r"b\.xlsx is damaged"):
        read_log(log, A)


def test_a_binary_log_is_named_with_the_export_to_use(read):
    with pytest.raises(InputError, match=re.escape("Campbell Scientific binary log") + ".*TOA5"):
        read('"TOB1","rig"\n\0\0\1')


def test_a_live_log_goes_on_past_a_torn_row_and_the_whole_header_again(tmp_path):
    header, row = TOA5 + '"","","Smp","Smp","Smp"\n', '"2024-05-01 09:00:0{}",0,250,100.2,20\n'
    for cut in range(1, len(row) - 4):
        (path := tmp_path / "log.dat").write_text(header + row.format(0) + row[:cut] + header + row.format(2))
        assert_readings(LogFollower(path, WEATHER).poll(), [0, 2], [[2.5, 100200, 293.15]] * 2)
