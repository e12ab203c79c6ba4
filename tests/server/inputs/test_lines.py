"""From what a port receives to what the intake is given."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vrflow.data.scene_file import Timing
from vrflow.fields import Channel
from vrflow.server.inputs.feed import MAX_DEVICES, Feed
from vrflow.server.inputs.port import MAX_WAITING_BYTES, Port

LAYOUT = tuple(Channel(name, 0, 0, name[-1]) for name in ("a_u", "a_v", "b_u"))
NAN = np.nan


class Bench(Port):
    """Both the port and the intake of a feed."""

    kind = "Test"
    timing = Timing(frames=5, frame_spacing=0.1, reading_interval=0.1, knot_spacing=0.1, horizon=0.4)

    def __init__(self, titles=()):
        super().__init__("the bench")
        self.wall, self.rows, self.senders = 10.0, [], set()
        self._stopped.set()
        self.start([], lambda: self.wall)
        self.feed = Feed(self, Intake(self), LAYOUT, list(titles), 1.0)

    def _read(self):
        pass

    def send(self, data, origin="", stale=False, after=0.0):
        self.wall += after
        self._put(origin, data, stale)
        self.feed.deliver(self.wall)
        return self


class Intake:
    def __init__(self, bench):
        self.bench, self.timing = bench, bench.timing

    def take(self, sender, t, values, wall, dispatch):
        self.bench.rows += np.c_[t, values].tolist()
        self.bench.senders.add(sender)

    def forget(self, sender):
        self.bench.senders.discard(sender)


@pytest.mark.parametrize(
    ("data", "row"),
    [
        (b"1,2,3", [10, 1, 2, 3]),
        (b"1, 2, 3, \r\n", [10, 1, 2, 3]),
        (b" 1  2 nan\0", [10, 1, 2, NAN]),
        (b"1,5;;-3,25", [10, 1.5, NAN, -3.25]),
        (b"0.5\t1\t2\t3", [0.5, 1, 2, 3]),
        (b"12:00:01.5,1,2,3", [0, 1, 2, 3]),
        (b"\xef\xbb\xbfb_u,a_u\n3,1", [10, 1, NAN, 3]),
        (b"Booting a_u\n# millis,B_U [mm/s]\n500,3000", [0.5, NAN, NAN, 3]),
        (b"a_u,a_v\nmm/s,cm/s\n1000,200", [10, 1, 2, NAN]),
        (b"id,t,a_v\nrig,4,2", [4, NAN, 2, NAN]),
        (b"a_u:1,b_u:3", [10, 1, NAN, 3]),
        (b"t=2 a_v=2e0 battery=3.3", [2, NAN, 2, NAN]),
        (b'{"time": 7, "a": {"u": 1, "v": null}, "b_u": "3", "id": "x"}', [7, 1, NAN, 3]),
    ],
)
def test_lines_as_devices_write_them(data, row):
    np.testing.assert_allclose(Bench().send(data).rows, [row], rtol=1e-6)


def test_given_columns_hold_until_the_device_sends_a_header():
    bench = Bench(["t [ms]", "b_u"]).send(b"250 3").send(b"500 4\na_u,a_v\n1,2\na_u,a_v\n5,6")
    np.testing.assert_allclose(
        np.array(bench.rows)[:, 1:], [[NAN, NAN, 3], [NAN, NAN, 4], [1, 2, NAN], [5, 6, NAN]]
    )
    assert [row[0] for row in bench.rows[:2]] == [0.25, 0.5] and not bench.feed.skipped


def test_lines_that_come_at_once_are_spread_over_the_time_since_the_last():
    bench = Bench().send(b"0,0,0").send(b"1,1,1\n2,2,2\n3,3,3\n4,4,4", after=0.02)
    assert [row[0] for row in bench.rows] == pytest.approx(10 + 0.005 * np.arange(5))


def test_a_stale_message_gives_its_header_and_no_reading():
    bench = Bench().send(b"b_u,a_u\n9,9\na_u:9", stale=True).send(b"3,1")
    np.testing.assert_equal(bench.rows, [[10, 1, NAN, 3]])


def test_a_line_that_lost_a_value_is_skipped_and_never_read_as_one_with_no_time(caplog):
    bench = Bench().send(b"0.1,1,2,3").send(b"0.2,12,3").send(b"0.3,1,x,3").send(b"0.4,1,2,3")
    assert [row[0] for row in bench.rows] == [0.1, 0.4] and bench.feed.skipped == 2
    assert "'0.2,12,3' has 3 values, where 4 are expected" in caplog.text
    assert "column a_v: 'x' is not a number" in caplog.text


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"1,2", "--columns"),
        (b"\xfe\x1b[2J", r"'\ufffd\x1b[2J' is not text"),
        (b"a_u [kg],a_v\n1,2", "kg"),
        (b"1" * (MAX_WAITING_BYTES + 1), "limit"),
    ],
    ids=["few", "noise", "unit", "flood"],
)
def test_a_port_that_gives_nothing_readable_says_why_until_it_does(caplog, data, words):
    bench = Bench().send(b"a_u:0").send(data)
    assert words in caplog.text and not bench.feed.note()
    assert bench.send(data, after=2).feed.note().word == "Test input unreadable"
    assert not bench.send(b"a_u,a_v\n1,2").feed.note() and len(bench.rows) == 2


def test_each_origin_has_its_own_header_and_their_number_is_bounded():
    bench = (
        Bench().send(b"a_u,a_v", "left").send(b"b_u,a_u", "right").send(b"1,2", "left").send(b"3,4", "right")
    )
    np.testing.assert_equal(bench.rows, [[10, 1, 2, NAN], [10, 4, NAN, 3]])
    for origin in range(MAX_DEVICES + 5):
        bench.send(b"1,2,3", str(origin))
    assert len(bench.senders) == MAX_DEVICES


NOISE = st.one_of(st.binary(max_size=60), st.text('019.,;:\t -e"{}=n\n', max_size=30).map(str.encode))


@given(st.lists(NOISE, max_size=8))
def test_sound_lines_are_read_again_after_any_noise(noise):
    bench = Bench()
    for data in noise:
        bench.send(data)
    for row in range(8):
        bench.send(f"{row}.5,1.5,2.5,3.5".encode())
    assert bench.rows[-1] == [7.5, 1.5, 2.5, 3.5]


def stamps_for(taken, arrivals, line=lambda row: b"1,2,3"):
    """Less the times at which the lines were taken."""
    bench = Bench()
    for arrival in np.unique(arrivals):
        lines = map(line, np.flatnonzero(arrivals == arrival))
        bench.send(b"\n".join(lines), after=10 + arrival - bench.wall)
    return np.array(bench.rows)[:, 0] - 10 - taken


@pytest.mark.parametrize("period", [0.00097, 0.0049, 0.0203])
def test_a_steady_device_gets_its_rhythm_back_from_an_adapter_that_holds_lines(period):
    taken = np.arange(0, 6, period)
    errors = stamps_for(taken, 0.016 * np.ceil(taken / 0.016))[taken > 2]
    assert np.abs(errors).max() < 0.001 and np.diff(errors).std() < 5e-5


def test_a_sample_that_is_spread_over_several_lines_has_one_time():
    taken = np.arange(0, 4, 0.0049).repeat(3)
    lines = b"a_u:1", b"a_v:2", b"b_u:3"
    errors = stamps_for(taken, 0.016 * np.ceil(taken / 0.016), lambda row: lines[row % 3])[taken > 2]
    assert np.abs(errors).max() < 0.001


def test_a_device_with_no_rhythm_or_with_gaps_keeps_the_times_of_its_arrivals():
    irregular = np.random.default_rng(0).exponential(0.03, 300).cumsum()
    gappy = np.delete(0.01 * np.arange(400), [100, 101, 250])
    for taken in (irregular, gappy):
        np.testing.assert_allclose(stamps_for(taken, taken), 0, atol=1e-6)


def test_devices_that_name_their_values_keep_their_own_phases():
    bench, taken = Bench(), np.cumsum(np.tile([0.012, 0.008], 50))
    for row, t in enumerate(taken):
        line, host = [(b"a_u:1", "10.0.0.1"), (b"b_u:3", "10.0.0.2")][row % 2]
        bench.send(line, host, after=10 + t - bench.wall)
    np.testing.assert_allclose(np.array(bench.rows)[:, 0] - 10, taken, atol=1e-6)
