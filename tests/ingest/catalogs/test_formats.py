"""Agencies' own files, bulletins through ObsPy, workbooks, and the limits that bound a reader's memory."""

# ruff: noqa: DTZ001, F811
import gzip
import json
import tracemalloc
from datetime import date, datetime, time
from pathlib import Path

import numpy as np
import obspy
import openpyxl
import pytest

from telluria.ingest.catalogs.columns import is_earthquake
from telluria.ingest.catalogs.files import parse_catalog, read_catalogs
from telluria.ingest.catalogs.same_event import is_revision
from telluria.ingest.files.options import ReadOptions
from telluria.models.errors import InputError
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import SECOND_US, parse_time
from tests.ingest.catalogs.test_kinds import EVENT, PLAIN, ROW, WHEN, feature, read, rows  # noqa: F401


@pytest.mark.parametrize(
    ("name", "options", "first", "magnitudes"),
    [
        ("koeri_rounded_ids.csv", {}, "1964-10-06T14:27", [4, 5.3, 7]),
        ("koeri_list.txt", {"time_zone": "Europe/Istanbul"}, "2025-09-15T10:19:01", [3.2, 1.5]),
        ("ncs_india.csv", {"time_zone": "Asia/Kolkata"}, "2021-04-28T02:21:25", [6.4, 4.7]),
        ("noa.txt", {}, "2021-03-03T10:16:08.3", [6, 5.2, 3.9]),
        ("noa_kaggle.csv", {"columns": {"latitude": "6"}}, "1999-09-07T11:56", [5.4, 4.2, 3.1]),
        ("geonet_mlv.csv", {}, "2026-01-01T01:03:40.4", [2.1, 3.4]),
        ("seiscomp.xml", {}, "2020-01-01", [3.1]),
        ("gcmt.ndk", {}, "2013-03-01T03:29:46.8", [5.47]),
        ("jma_hypo.txt", {}, "2016-04-14T12:26:34.43", [6.5, 7.3]),
    ],
)
def test_files_of_more_agencies(shared, name, options, first, magnitudes):
    events = read_catalogs([shared.parent / "cases" / name], ReadOptions(**options)).catalog
    assert (events.time_us[0], events.magnitude.tolist()) == (parse_time(first), magnitudes)
    assert len(set(events.id)) == len(events)


def test_times_without_a_zone_are_noted_and_an_unclear_zone_is_asked_for(read):
    assert "name no zone, and are taken as UTC" in read(PLAIN + ROW).notes[0]
    assert (
        not read(PLAIN + ROW, time_zone="UTC").notes and not read(PLAIN + ROW.replace(".5,", ".5Z,", 1)).notes
    )
    pacific = PLAIN + "2021-01-14 12:00 PST,1,2,3,4\n"
    with pytest.raises(InputError, match=r"PST .* --time-zone"):
        read(pacific)
    assert read(pacific, time_zone="America/Los_Angeles").catalog.time_us[0] == parse_time("2021-01-14T20:00")


def test_what_is_no_earthquake():
    others = ["other event", "volcanic tremor", "lahar", "outside of network interest", "not an earthquake"]
    assert not any(map(is_earthquake, others))
    assert all(
        map(is_earthquake, ["not reported", "volcano-tectonic", "fluid injection", "other earthquake"])
    )


def test_reports_are_never_merged_on_an_id_alone(read):
    def file(*reports):
        return (
            "id,"
            + PLAIN
            + "".join(f"{name},2021-03-14T05:{at},{lat},2,3,{m}\n" for name, at, lat, m in reports)
        )

    one_file = read(file(("20210314", "00:00", 1, 5.3), ("20210314", "01:25", 1, 7)))
    assert len(set(one_file.catalog.id)) == 2 and "id of another event" in one_file.notes[0]
    assert len(read(file(("us1", "00:00", 1, 4)), file(("us1", "00:01", 12, 4))).catalog) == 2
    shifted = file((1, "00:00", 1, 3), (2, "00:30", 1, 6)), file((1, "00:30", 1, 6), (2, "00:50", 1, 3.1))
    events = read(*shifted).catalog
    assert events.magnitude.tolist() == [3, 6, 3.1] and len(set(events.id)) == 3
    old = Catalog.of([0, 0], 1, 2, 3, 4, id=["us7000abcd", "17"])
    new = Catalog.of([20 * SECOND_US] * 2, 2, 2, 3, 6, id=old.id)
    assert is_revision(old, new).tolist() == [True, False]


@pytest.mark.parametrize("others", [[], [feature("b")]])
@pytest.mark.parametrize(
    ("magnitude", "cause"), [(72, "mag '72' is not a magnitude"), (None, "it has no magnitude")]
)
def test_an_unsound_row_is_not_a_deleted_one(others, magnitude, cause):
    reading = parse_catalog(json.dumps({"features": [feature("a", mag=magnitude), *others]}).encode())
    assert (reading.unsound, reading.unsound_us, reading.withdrawn) == ({"a": cause}, (WHEN,), ())
    assert len(reading.catalog) == len(others)


def test_an_unsound_row_without_an_id_is_known_by_its_time(read):
    reading = read(PLAIN + ROW.replace("4.5", "45") + "2021-03-15,1,2,3,4\n", skip_damaged=True)
    assert (reading.unsound, reading.unsound_us) == ({}, (WHEN,))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "name",
    [
        "nordic/tests/data/select.out",
        "iaspei/tests/data/19670130012028.isf",
        "ndk/tests/data/multiple_events.ndk",
        "seiscomp/tests/data/qml-example-1.2-RC3.sc3ml",
        "cmtsolution/tests/data/CMTSOLUTION",
        "hypodd/tests/data/example.pha",
    ],
)
def test_obspys_own_samples_agree_with_obspy(tmp_path, name):
    if not (path := Path(obspy.__file__).parent / "io" / name).exists():
        pytest.skip("this ObsPy comes without its samples")
    events = obspy.read_events(str(path))
    (tmp_path / "a.gz").write_bytes(gzip.compress(path.read_bytes()))
    ours, packed = (read_catalogs([item]).catalog for item in (path, tmp_path))
    assert sorted(ours.magnitude) == sorted((e.preferred_magnitude() or e.magnitudes[0]).mag for e in events)
    origins = {(o.time.ns // 1000, o.latitude, round(o.depth or 0)) for e in events for o in e.origins}
    assert origins >= set(
        zip(ours.time_us, ours.latitude, np.rint(np.nan_to_num(ours.depth_km) * 1000), strict=True)
    )
    assert ours.id.tolist() == packed.id.tolist() and len(set(ours.id)) == len(ours)


@pytest.mark.parametrize(
    "when",
    [[datetime(2021, 3, 14, 5, 6, 7, 500_000), None], [date(2021, 3, 14), time(5, 6, 7, 500_000)]],
)
def test_a_workbook_with_a_title_and_another_sheet(tmp_path, when):
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet("Events")
    for row in (
        ["Quakes"],
        [],
        ["date", "time", "lat", "lon", "深度", "mag", "note"],
        [*when, -23.5, 121.25, 10, 4.5],
    ):
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert rows(read_catalogs([tmp_path / "a.xlsx"], ReadOptions(encoding="big5"))) == EVENT
    sheet.append([*when, 99.5, 1, 1, 1])
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match=r"a.xlsx/Events, line 5: lat '99.5'"):
        read_catalogs([tmp_path])


@pytest.mark.parametrize(
    ("start", "filler", "cause"),
    [
        (b'{"features":[', b'{"type":"Feature"},', "limit of 2,000,000 JSON objects"),
        (b'{"features":[', b"1,", "15,000,000 values"),
        (PLAIN.encode(), b"1\n", "limit of 5,000,000 rows"),
    ],
)
def test_a_small_file_that_unpacks_to_millions_of_items_is_refused_early(tmp_path, start, filler, cause):
    block = gzip.compress(filler * ((1 << 22) // len(filler)))
    (tmp_path / "a.gz").write_bytes(gzip.compress(start) + block * 12)
    tracemalloc.start()
    with pytest.raises(InputError, match=cause):
        read_catalogs([tmp_path / "a.gz"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200 << 20


@pytest.mark.parametrize("filler", ["<a/>", "<a b='' c='' d=''/>", "<a>" + "x" * 100 + "</a>"])
def test_xml_without_events_is_not_held_in_memory(tmp_path, monkeypatch, filler):
    monkeypatch.setattr("telluria.ingest.catalogs.xml_events.MAX_HELD_BYTES", 1 << 20)
    monkeypatch.setattr("telluria.ingest.catalogs.xml_events.MAX_HELD_NODES", 100_000)
    size = 2 << 20 if "x" in filler else 1 << 20  # small elements are refused by their number
    (tmp_path / "a.xml").write_text("<quakeml>" + filler * (size // len(filler) - 9))
    with pytest.raises(InputError, match="1 MB of XML, or over 100,000 elements"):
        read_catalogs([tmp_path / "a.xml"])
