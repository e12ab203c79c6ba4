from datetime import datetime

import pytest

from vrflow.data.logs import read_whole_log


@pytest.mark.parametrize(
    ("stamps", "origin"),
    [
        (["2024-03-01 10:15:00.25", "2024-03-01 10:15:01"], datetime(2024, 3, 1, 10, 15, 0, 250_000)),
        (["1993-02-27", "1993-02-28"], datetime(1993, 2, 27)),
        (["3/1/24 10:15:00", "3/1/24 10:15:01"], None),
        (["3/1/24 23:59:59", "3/2/24 00:00:01"], datetime(2024, 3, 1, 23, 59, 59)),
        (["3/1/24 23:59:59", "4/1/24 00:00:01"], datetime(2024, 1, 3, 23, 59, 59)),
        (["10:15:00", "10:15:01"], None),
        (["0 days 10:15:00", "0 days 10:15:01"], None),
        (["9999-12-31 23:59:60", "9999-12-31 23:59:61"], None),
        (["0.0", "1.0"], None),
    ],
)
def test_a_log_has_a_date_at_time_zero_only_if_its_stamps_leave_no_doubt(tmp_path, stamps, origin):
    (path := tmp_path / "log.csv").write_text("time,a\n" + "".join(f"{stamp},1\n" for stamp in stamps))
    assert read_whole_log(path, ["a"]).origin == origin
