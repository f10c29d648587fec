import csv
import io

import numpy as np
import pytest

from telluria.monitor.reports.output import iso_times, write_csv


@pytest.mark.parametrize("kind", [object, str])
def test_text_stays_text_and_numbers_round_trip(kind):
    out = io.BytesIO()
    names = np.array(['a,"b"\nc', "=SUM(A1)", "花蓮"], dtype=kind)
    write_csv(
        "nxt",
        [{"n": names, "x": np.array([-0.1, np.nan, 1 / 3]), "t": iso_times(np.arange(3) * 500_000)}],
        out,
    )
    assert list(csv.reader(io.StringIO(out.getvalue().decode()))) == [
        ["n", "x", "t"],
        ['a,"b"\nc', "-0.1", "1970-01-01T00:00:00.000Z"],
        ["'=SUM(A1)", "", "1970-01-01T00:00:00.500Z"],
        ["花蓮", repr(1 / 3), "1970-01-01T00:00:01.000Z"],
    ]
