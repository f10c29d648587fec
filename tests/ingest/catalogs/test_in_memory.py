"""Catalogues as DataFrames and as ObsPy's objects."""

import io

import obspy
import pandas as pd
import pytest

from telluria.ingest.catalogs.files import read_catalogs
from telluria.models.errors import InputError
from tests.ingest.catalogs.test_kinds import EVENT, KINDS, PLAIN, ROW, rows


def plain(**options):
    return pd.read_csv(io.StringIO(PLAIN + ROW), **options)


@pytest.mark.parametrize(
    "frame",
    [
        plain(),
        plain(parse_dates=["time"]),
        plain(parse_dates=["time"], index_col="time")
        .rename_axis(None)
        .tz_localize("UTC")
        .tz_convert("Japan"),
        plain(dtype={"mag": "float32", "depth": "Int64"}),
        plain(dtype_backend="pyarrow"),
        pd.read_csv(io.StringIO(KINDS["cpti"]), sep=";"),
        pd.read_csv(io.StringIO(KINDS["koeri"]), sep="\t"),
        pd.read_csv(io.StringIO(KINDS["scales"])),
    ],
)
def test_a_dataframe_reads_as_its_file_does(frame):
    assert rows(read_catalogs([frame])) == EVENT


def test_a_bad_cell_of_a_dataframe_is_named():
    frame = pd.concat([plain(), plain().assign(lat=123.0)])
    with pytest.raises(InputError, match=r"the DataFrame, row 1 .*lat '123' is not a latitude"):
        read_catalogs([frame])
    with pytest.raises(InputError, match="not dict"):
        read_catalogs([{}])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["ingv_query.xml", "obspy_neries_events.xml", "obspy_usgs_event.xml"])
def test_an_obspy_catalog_reads_as_its_file_does(shared, name):
    path = shared / "catalogs/formats" / name
    ours, theirs = read_catalogs([path]), read_catalogs([obspy.read_events(path)])
    assert (rows(ours), list(ours.catalog.id)) == (rows(theirs), list(theirs.catalog.id))
    assert ours.withdrawn[:1] == theirs.withdrawn[:1]
