"""One earthquake from several agencies, and replayed files."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from telluria.ingest.catalogs.files import read_catalogs
from telluria.ingest.files.options import DEFAULT
from telluria.ingest.live.updates import CatalogSource, CatalogUpdate
from telluria.ingest.notes import collected_notes
from telluria.models.errors import InputError
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, SECOND_US, parse_time
from telluria.monitor.config.file import parse_config
from telluria.monitor.hub.hub import Hub
from telluria.monitor.library.replaying import load_sources, replayed_sources
from telluria.monitor.store.database import Store
from telluria.monitor.store.events import (
    apply_update,
    complete_span,
    earthquakes,
    known_events,
    sources,
)  # fmt: skip

T = parse_time("2024-04-03")
LOCAL, GLOBAL = CatalogSource("cwa", "ML", 3.0), CatalogSource("usgs", "Mw", 4.5, 0.34)


def reports(*rows):
    """From (id, seconds after T, latitude, magnitude)."""
    ids, seconds, latitudes, magnitudes = zip(*rows, strict=True)
    return Catalog.of([T + s * SECOND_US for s in seconds], latitudes, 121.5, np.nan, magnitudes, "M", ids)


def load_replayed(hub, events, name):
    load_sources(hub, replayed_sources(hub.config, events, DEFAULT, name))


def view(store, at_us):
    found = earthquakes(store, at_us)
    return dict(zip(found.id, found.magnitude.tolist(), strict=True))


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path) as opened:
        opened.put("publishing", True)
        yield opened


@pytest.fixture(scope="module")
def taiwan(shared):
    names = ("GDMScatalog_2000-2025_ML3.csv.gz", "comcat_taiwan_1961-2025.csv.gz")
    period = parse_time("2012"), parse_time("2019")
    return [read_catalogs([shared / "catalogs/taiwan" / name]).catalog.between(*period) for name in names]


def test_the_more_complete_agency_takes_over_and_the_earthquake_keeps_its_name(store):
    apply_update(store, CatalogUpdate(GLOBAL, reports(("us1", 0, 23.8, 6.0))), T + DAY_US)
    store.run("DELETE FROM outbox")
    local = reports(("tw1", 3, 23.9, 6.4), ("tw2", 12, 23.9, 5.6), ("far", 1, 21.0, 6.3))
    apply_update(store, CatalogUpdate(LOCAL, local), T + 2 * DAY_US)
    assert store.value("SELECT start_us FROM outbox") == T
    apply_update(store, CatalogUpdate(LOCAL, local[:0], withdrawn=("tw1",)), T + 3 * DAY_US)
    assert view(store, T + DAY_US - 1) == {}
    assert view(store, T + DAY_US) == {"us1": 6.34}
    assert view(store, T + 2 * DAY_US) == {"us1": 6.4, "tw2": 5.6, "far": 6.3}
    assert view(store, T + 3 * DAY_US) == {"us1": 6.34, "tw2": 5.6, "far": 6.3}
    assert earthquakes(store, T + 2 * DAY_US, least_magnitude=6.4).id.tolist() == ["us1"]


def test_a_revision_that_brings_two_reports_together_makes_them_one(store):
    apply_update(store, CatalogUpdate(LOCAL, reports(("tw1", 0, 23.9, 5.0))), T + DAY_US)
    apply_update(store, CatalogUpdate(GLOBAL, reports(("us1", 40, 23.9, 4.8))), T + DAY_US)
    apply_update(store, CatalogUpdate(GLOBAL, reports(("us1", 2, 23.9, 4.8))), T + 2 * DAY_US)
    assert (len(view(store, T + DAY_US)), view(store, T + 2 * DAY_US)) == (2, {"tw1": 5.0})


def test_equal_ids_of_two_agencies_are_not_one_earthquake(store):
    apply_update(store, CatalogUpdate(LOCAL, reports(("7", 0, 23.9, 5.0))), T + DAY_US)
    apply_update(store, CatalogUpdate(GLOBAL, reports(("7", 900, 23.9, 5.0))), T + DAY_US)
    assert view(store, T + DAY_US) == {"7": 5.0, "usgs:7": 5.34}


_row = st.tuples(
    st.sampled_from("abcd"), st.sampled_from([0, 5, 500]), st.just(23), st.sampled_from([5, 5.5])
)
_rows = st.lists(_row, min_size=1, max_size=4, unique_by=lambda row: row[0])


@given(st.lists(st.tuples(st.sampled_from([LOCAL, GLOBAL]), _rows, st.booleans()), max_size=6))
def test_a_repeat_changes_nothing_and_no_report_is_lost_or_doubled(tmp_path_factory, steps):
    with Store(tmp_path_factory.mktemp("store")) as store, store.transaction():
        seen = {}
        for day, (source, rows, listed) in enumerate(steps, 1):
            now_us = T + day * DAY_US
            update = CatalogUpdate(source, reports(*rows), listed_us=(T, T + DAY_US) if listed else None)
            apply_update(store, update, now_us)
            table = [tuple(row) for row in store.rows("SELECT * FROM events")]
            apply_update(store, update, now_us)
            assert [tuple(row) for row in store.rows("SELECT * FROM events")] == table
            assert {row[0] for row in rows} <= {*known_events(store, now_us, source.name).id}
            merged = earthquakes(store, now_us)
            each = [len(known_events(store, now_us, s.name)) for s in (LOCAL, GLOBAL)]
            assert max(each) <= len(merged) == len({*merged.id}) <= sum(each)
            seen[now_us] = view(store, now_us)
        assert {at_us: view(store, at_us) for at_us in seen} == seen


def test_real_usgs_reports_of_shallow_shocks_find_their_cwa_twins(store, taiwan):
    gdms, usgs = taiwan
    shallow = usgs[usgs.depth_km < 35]  # the CWA file stops at 50 km
    with store.transaction():
        for source, events in ((GLOBAL, shallow), (LOCAL, gdms)):
            apply_update(store, CatalogUpdate(source, events), T)
    unmatched = len(earthquakes(store, T)) - len(gdms)
    print(f"{unmatched} of {len(shallow)} unmatched")
    assert 0 <= unmatched < 0.1 * len(shallow)

    late = replace(shallow, time_us=shallow.time_us + DAY_US)
    with store.transaction():
        apply_update(store, CatalogUpdate(CatalogSource("shifted", "Mw", 4.5, 0.34), late), T)
    by_chance = len(gdms) + unmatched + len(late) - len(earthquakes(store, T))
    print(f"{by_chance} by chance")
    assert by_chance < 0.01 * len(late)


def test_a_replayed_file_gets_its_own_completeness_and_a_second_load_changes_nothing(tmp_path, taiwan):
    text = 'region.preset = "taiwan"\ncatalogs = [{name = "own", kind = "folder", path = "x", mc = 3.5}]'
    gdms, usgs = taiwan
    with Hub(parse_config(text, tmp_path)) as hub, collected_notes() as notes:
        load_replayed(hub, gdms, None)
        assert sources(hub.store) == [CatalogSource("files", "ML", 3.0, 0.0, True)] and not notes
        for _ in range(2):
            load_replayed(hub, usgs, None)
            assert hub.store.value("SELECT count(*) FROM events") == len(gdms) + len(usgs.at_least(3.9))
        estimated = sources(hub.store)[1]
        assert 4.3 <= estimated.mc <= 5.1 and estimated.offset == 0.34 and "complete from mb" in notes[-1]
        assert complete_span(hub.store, "files", T) == (gdms.time_us[0], gdms.time_us[-1] + 1)
        assert len(known_events(hub.store, parse_time("2013"), "files")) == len(
            gdms.between(None, parse_time("2013"))
        )

        load_replayed(hub, gdms[:10], "own")
        assert sources(hub.store)[2].mc == 3.5
        with pytest.raises(InputError, match="no catalogue called 'nope'; it has own"):
            load_replayed(hub, gdms, "nope")


def test_a_replayed_list_of_felt_events_is_not_taken_as_complete(shared, tmp_path):
    felt = read_catalogs([shared / "catalogs/taiwan/scweb_felt_1995-2025_localtime.csv.gz"]).catalog
    with Hub(parse_config('region.preset = "taiwan"', tmp_path)) as hub:
        load_replayed(hub, felt.between(parse_time("2019"), None), None)
        assert sources(hub.store)[0].mc >= 4


def test_a_replay_keeps_what_a_live_source_would(tmp_path, taiwan):
    gdms = taiwan[0]
    with Hub(parse_config("region = {box = [23, 24, 121, 122], mc = 5}", tmp_path)) as hub:
        load_replayed(hub, gdms, None)
        near = (abs(gdms.latitude - 23.5) <= 1) & (abs(gdms.longitude - 121.5) <= 1) & (gdms.magnitude >= 4)
        assert hub.store.value("SELECT count(*) FROM events") == pytest.approx(near.sum(), abs=3)
        with pytest.raises(InputError, match="no earthquake in the region"):
            load_replayed(hub, gdms[gdms.latitude < 22], None)
