from datetime import datetime

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from telluria.ingest.files.dates import parse_clock
from telluria.ingest.files.tables import read_table
from telluria.models.errors import InputError
from telluria.models.times import from_datetime, parse_time
from telluria.monitor.reports.output import iso_times, write_csv

FORMS = [
    "%Y-%m-%dT%H:%M:%S.%f",
    "%Y/%m/%d %H:%M:%S.%f UTC",
    "%d.%m.%Y %H:%M:%S,%f",
    "%d %b %Y %I:%M:%S.%f %p",
]
FORMS += ["%A, %B %d, %Y %H:%M:%S.%f", "%Y%m%d%H%M%S.%f", "%Y-%jT%H:%M:%S.%f", "%Y年%m月%d日 %H:%M:%S.%f"]


@given(st.lists(st.tuples(st.datetimes(datetime(1000, 1, 1), datetime(9000, 1, 1)), st.sampled_from(FORMS))))  # noqa: DTZ001
def test_times_in_mixed_forms_agree_with_datetime(cells):
    written = pa.array([moment.strftime(form) for moment, form in cells], pa.string())
    assert parse_clock(written, "dmy").time_us.tolist() == [from_datetime(moment) for moment, _ in cells]


@pytest.mark.parametrize(
    ("cell", "time"),
    [
        ("2024040307", "2024-04-03T07:00"),
        ("2024040324", "2024-04-04"),
        ("2024-04-03 07", "2024-04-03T07:00"),
        ("13/04/2007", "2007-04-13"),
        ("1583020800", "2020-03-01"),
        ("2006.7411", "2006-09-28T12:00"),
    ],
)
def test_times_that_are_digits_alone_or_stop_at_the_hour(tmp_path, cell, time):
    (tmp_path / "a.csv").write_text(f"time,value\n{cell},1\n")
    assert read_table(tmp_path / "a.csv", expected=["time"]).times("time").tolist() == [parse_time(time)]


def test_our_own_tables_read_back_the_same(tmp_path):
    names = np.array(["=1+1", "-A", 'a "b", c', "玉里", "'q", "#1", "Total"], dtype=object)
    values = np.array([1e-300, -1 / 3, np.nan, 1e22, 0, 5, 6])
    times = np.arange(7) * 1_500_001 - 10**16
    with (tmp_path / "a.csv").open("wb") as out:
        write_csv(
            ["station", "start", "v1"], [{"station": names, "start": iso_times(times), "v1": values}], out
        )
    table = read_table(tmp_path / "a.csv", expected=["station", "start"])
    assert table.text("station").tolist() == names.tolist()
    assert table.times("START").tolist() == times.tolist()
    np.testing.assert_array_equal(table.numbers("v1"), values)
    with pytest.raises(InputError, match="no column 'c1'; its columns are station, start, v1"):
        table.numbers("c1")


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,208.5", "1,208", "3.5"], [1208.5, 1208, 3.5]),
        (["1.208,5", "1,208", "3,5"], [1208.5, 1.208, 3.5]),
        (["1.208,5", "1.208", "3,5"], [1208.5, 1208, 3.5]),
        (["1\xa0208,5", "-1,5E-3", "n/a"], [1208.5, -0.0015, np.nan]),
        (["1,208", "2,500", "3"], None),
    ],
)
def test_a_comma_is_settled_by_the_whole_table(tmp_path, cells, values):
    (tmp_path / "a.csv").write_text("a,b\n" + "".join(f'x,"{cell}"\n' for cell in cells))
    table = read_table(tmp_path / "a.csv", expected="ab")
    if values:
        np.testing.assert_array_equal(table.numbers("b"), values)
    else:
        with pytest.raises(InputError, match=r"line 2: the comma .* decimals or thousands"):
            table.numbers("b")


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(257 << 20)
    with pytest.raises(InputError, match="limit of 256 MB"):
        read_table(tmp_path / "a.csv")
