from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from telluria.ingest.catalogs.files import read_catalogs
from telluria.ingest.catalogs.merging import merge
from telluria.ingest.catalogs.reading import Reading
from telluria.models.errors import InputError
from telluria.models.times import HOUR_US, parse_time

# The number of earthquakes and the time of the last.
FILES = {
    "etas_published/iran.csv": (5970, "2015-12-24T22:39:20.17"),
    "etas_published/italy.csv": (2158, "2013-11-01T04:44:33"),
    "formats/all_day_2014.geojson": (145, "2014-04-14T11:29:11.1"),
    "formats/all_week_2022.geojson.gz": (1973, "2022-04-04T04:24:05.006"),
    "formats/comcat_global_2022-2024_BOM.csv.gz": (4117, "2024-05-16T06:31:36.891"),
    "formats/csep_ridgecrest.csv": (829, "2019-07-13T02:47:44.27"),
    "formats/emsc_websocket.json": (1, "2025-03-05T09:45:07"),
    "formats/fdsn_text_gfz.txt": (3, "2026-10-06T16:53:11.97"),
    "formats/fdsn_text_ingv.txt": (3, "2023-05-14T08:11:58.582"),
    "formats/fdsn_text_iris.txt": (4, "2011-01-08T00:04:29"),
    "formats/obspy_zmap_events.txt": (2, "2012-04-04T14:21:42"),
    "global/neic_significant_1965-2016_M5.5.csv.gz": (23_412 - 180, "2016-12-30T20:08:28"),
    "iberia/eshm20_europe_catalog.csv.gz": (29_115, "2014-12-31T18:10:30"),
    "italy/amatrice_serafini_M3.0.csv": (974, "2017-08-15T19:25:33"),
    "italy/horus.csv.gz": (415_078, "2019-12-31T23:37:37.85"),
    "san_jacinto/SanJac_catalog.csv.gz": (21_291, "2017-12-31T16:35:59.302"),
    "sumatra": (53_794, "2022-12-31T19:55:16.113"),
    "taiwan/E-A0015-001.json.gz": (16, "2025-11-13T09:22:39+08:00"),
    "taiwan/E-A0016-001.json": (16, "2025-06-05T03:06:42+08:00"),
    "taiwan/GDMScatalog20220322-0325.txt": (81, "2022-03-25T01:08:27.93"),
    "taiwan/GDMScatalog_2000-2025_ML3.csv.gz": (39_040, "2025-04-29T18:19:03.96"),
    "taiwan/comcat_taiwan_1961-2025.csv.gz": (4091, "2025-04-29T18:19:00.805"),
    "taiwan/scweb_felt_1995-2025_localtime.csv.gz": (16_171, "2025-05-01T22:51:16+08:00"),
}


@pytest.fixture
def read(shared):
    return lambda *names: read_catalogs([shared / "catalogs" / name for name in names])


@pytest.mark.parametrize("name", FILES)
def test_every_real_catalogue(read, name):
    events = read(name).catalog
    count, last = FILES[name]
    assert (len(events), len(set(events.id)), events.time_us[-1]) == (count, count, parse_time(last))
    assert (np.diff(events.time_us) >= 0).all()


def test_gdms_agrees_with_pandas(read, shared):
    name = "taiwan/GDMScatalog_2000-2025_ML3.csv.gz"
    frame = pd.read_csv(shared / "catalogs" / name)
    clock = pd.to_timedelta(frame["time"])
    frame["us"] = (pd.to_datetime(frame["date"]) + clock).dt.as_unit("us").astype("int64")
    expected = frame.sort_values("us", kind="stable")[["us", "lat", "lon", "depth", "ML"]].to_numpy().T
    events = read(name).catalog
    found = [events.time_us, events.latitude, events.longitude, events.depth_km, events.magnitude]
    np.testing.assert_array_equal(found, expected)
    assert len(events.between(parse_time("2012"), parse_time("2019"))) == 7794


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["ingv_query.xml", "obspy_neries_events.xml", "sed_query_first.xml"])
def test_quakeml_agrees_with_obspy(read, shared, name):
    import obspy

    expected = sorted(
        (
            origin.time.ns // 1000,
            origin.latitude,
            origin.longitude,
            origin.depth / 1000,
            event.preferred_magnitude().mag,
        )
        for event in obspy.read_events(shared / "catalogs/formats" / name)
        if event.event_type != "quarry blast" and (origin := event.preferred_origin())
    )
    events = read(f"formats/{name}").catalog
    assert events.time_us.tolist() == [row[0] for row in expected]
    found = np.column_stack([events.latitude, events.longitude, events.depth_km, events.magnitude])
    np.testing.assert_allclose(found, [row[1:] for row in expected], atol=1e-9)


def test_blasts_are_counted_and_named_by_their_own_ids(read):
    reading = read("formats/obspy_usgs_event.xml")
    assert len(reading.catalog) == 0 and reading.withdrawn[0] == "ci37285320"
    assert "175 nuclear explosion" in read("global").notes[0]


def test_times_that_a_spreadsheet_cut_are_refused(read):
    with pytest.raises(InputError, match=r"line 2: .*49:16.2.* has no hour"):
        read("taiwan/GDMScatalog_1973-2024_ML5_excel_damaged.csv")


def test_overlapping_files(read):
    gdms, small = "taiwan/GDMScatalog_2000-2025_ML3.csv.gz", "taiwan/GDMScatalog20220322-0325.txt"
    assert len(read(gdms, gdms).catalog) == 39_040
    deep = int((read(small).catalog.depth_km > 50).sum())
    assert len(read(gdms, small).catalog) == 39_040 + deep

    local, both = read("sumatra").catalog, read("sumatra", "global").catalog
    assert set(local.id) <= set(both.id)
    large = both.at_least(8.4).between(parse_time("2004"), parse_time("2008"))
    assert large.magnitude.tolist() == [9.1, 8.6, 8.4]


@pytest.mark.parametrize(
    ("name", "smallest", "counts"),
    [
        ("scweb_felt_1995-2025_localtime.csv.gz", 3.3, [9311, 9307, 103]),
        ("comcat_taiwan_1961-2025.csv.gz", 4, [1611, 1577, 23]),
    ],
)
def test_another_list_matches_gdms_and_seldom_by_chance(read, name, smallest, counts):
    gdms = read("taiwan/GDMScatalog_2000-2025_ML3.csv.gz")
    other = read(f"taiwan/{name}").catalog.between(parse_time("2000"), gdms.catalog.time_us[-1] + 1)
    other = other[(other.depth_km <= 30) & (other.magnitude >= smallest)]

    def matched(shift_us):
        moved = Reading(replace(other, time_us=other.time_us + shift_us), np.zeros(len(other), np.int64))
        return len(gdms.catalog) + len(other) - len(merge([gdms, moved]).catalog)

    assert [len(other), matched(0), matched(HOUR_US)] == counts
