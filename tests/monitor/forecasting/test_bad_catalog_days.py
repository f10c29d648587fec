"""What the monitor knows, and forecasts, when a catalogue misbehaves or the config changes."""

import threading
from dataclasses import replace

import numpy as np
import pytest

from telluria.ingest.files.options import DEFAULT
from telluria.ingest.live.feed import Watch
from telluria.ingest.live.updates import CatalogSource, CatalogUpdate
from telluria.ingest.packets import Packet
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, HOUR_US, MINUTE_US, SECOND_US, format_time, parse_time
from telluria.monitor.config.file import parse_config
from telluria.monitor.feeds.running import catalog_feed
from telluria.monitor.hub.hub import Hub
from telluria.monitor.hub.workers import EmbeddedIntake
from telluria.monitor.jobs.forecasts.schedule import JOBS, problems
from telluria.monitor.jobs.replay import replay_packets
from telluria.monitor.jobs.runner import ProcessPool, outcomes, record
from telluria.monitor.library.earthquakes import Earthquakes
from telluria.monitor.library.replaying import load_sources, replayed_sources
from telluria.monitor.simulation.serving.fdsn import Reply
from telluria.monitor.simulation.serving.holdings import Holdings
from telluria.monitor.store.database import Store
from telluria.monitor.store.events import apply_update, complete_spans, earthquakes
from telluria.monitor.store.forecast_readers import archive, latest
from telluria.monitor.store.forecasts import verify
from telluria.monitor.store.rewinding import rewind
from telluria.monitor.store.scores import skill
from tests.ingest.live.rig import ScriptedServer
from tests.models.forecast import worlds

FIRST_US = parse_time("2020")
NOW_US = FIRST_US + 200 * DAY_US + 9 * HOUR_US
REGION = '[region]\nbox = [22, 24, 120, {east}]\nmc = 3\nscale = "ML"\n'


@pytest.fixture(scope="module")
def history():
    events = worlds.earthquakes(200)
    ids = np.array([f"event{k}" for k in range(len(events))], dtype=object)
    columns = (
        events.latitude.round(3),
        events.longitude.round(3),
        10,
        np.minimum(events.magnitude, 4.9).round(1),
    )
    return Catalog.of(events.time_us // SECOND_US * SECOND_US + FIRST_US, *columns, "ML", ids)


def shock(magnitude, time_us=NOW_US - MINUTE_US, id="shock"):
    return Catalog.of([time_us], 23.0, 121.0, 10, magnitude, "ML", id)


class Monitor:
    """A hub with one catalogue, whose source and forecast jobs are stepped by hand."""

    def __init__(self, folder, catalog, name="agency", east=122, now_us=NOW_US):
        text = f'{REGION.format(east=east)}[[catalogs]]\nname = "{name}"\n{catalog}'
        self.hub = Hub(parse_config(text, folder))
        self.hub.move_clock(now_us)
        self.store, self.intake = self.hub.store, EmbeddedIntake(self.hub)
        self.feed = catalog_feed(self.hub.config, self.hub.config.catalogs[0])
        self.watch = Watch(name, self.intake, threading.Event())

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.intake.save()
        self.hub.__exit__(*error)

    def step(self, later_us=MINUTE_US, pages=500):
        """Read the source, run the jobs a second later, and return the forecast then in force."""
        hub = self.hub
        hub.move_clock(hub.now_us + later_us)
        for _ in range(2 if hub.config.catalogs[0].kind == "folder" else 1):  # a file must first settle
            any(self.feed.step(self.watch) for _ in range(pages))
        hub.move_clock(hub.now_us + SECOND_US)
        for job in JOBS:
            results = list(outcomes(job, self.store, hub.config, hub.now_us, ProcessPool(), True))
            assert not [result for _, result in results if isinstance(result, Exception)]
            record(hub, job, results)
        return latest(self.store)

    def large(self):
        return earthquakes(self.store, self.hub.now_us, least_magnitude=5).magnitude.tolist()

    def warnings(self):
        return " ".join(problem.text for problem in problems(self.store, self.hub.config, self.hub.now_us))


@pytest.fixture
def agency(history):
    held = Holdings()
    held.add_events(history)
    with ScriptedServer(held) as server:
        server.held = held
        server.config = f'kind = "fdsn"\nurl = "{server.url}"\nformat = "text"\nstart = "2020-01-01"\n'
        yield server


FOLDER = 'kind = "folder"\npath = "exports"\n'


def export(folder, events, name="export.csv"):
    (folder / "exports").mkdir(exist_ok=True)
    Earthquakes(events).to_frame().to_csv(folder / "exports" / name, index=False)


def total(issued):
    return issued.forecast.rate(7.0, 4.0).sum()


def test_a_magnitude_revised_to_72_keeps_its_last_sound_version_with_a_warning(agency, tmp_path):
    agency.held.add_events(shock(7.2))
    with Monitor(tmp_path, agency.config) as monitor:
        before = monitor.step()
        agency.held.add_events(shock(72))
        assert monitor.step().number == monitor.step(2 * HOUR_US).number == before.number
        assert monitor.large() == [7.2] and "72" in monitor.warnings() and "last sound" in monitor.warnings()
        agency.held.add_events(shock(7.1))
        assert monitor.step().reason == "earthquake" and monitor.large() == [7.1] and not monitor.warnings()


def test_a_time_that_is_corrected_by_hours_in_an_export_leaves_one_shock(history, tmp_path):
    with Monitor(tmp_path, FOLDER) as monitor:
        for hours in (1, 9):
            export(tmp_path, Catalog.joined([history, shock(7.2, NOW_US - hours * HOUR_US)]))
            monitor.step()
            assert monitor.large() == [7.2]


def test_a_mistyped_row_in_an_export_holds_back_nothing_else(history, tmp_path):
    export(tmp_path, Catalog.joined([history, shock(7.2)]))
    with Monitor(tmp_path, FOLDER) as monitor:
        monitor.step()
        export(tmp_path, Catalog.joined([history, shock(72), shock(6.0, NOW_US, "second")]))
        monitor.step()
        assert monitor.large() == [7.2, 6.0] and "last sound version" in monitor.warnings()


def test_a_false_shock_that_leaves_the_list_goes_at_once_but_one_bad_reply_deletes_nothing(agency, tmp_path):
    with Monitor(tmp_path, agency.config) as monitor:
        usual = total(monitor.step())
        agency.held.add_events(shock(8.0))
        assert total(monitor.step()) > 10 * usual
        replies = iter([Reply(204)])
        agency.script = lambda path, query: next(replies, None)
        monitor.step()
        assert monitor.large() == [8.0]
        agency.held.delete_event("shock")
        assert total(monitor.step(10 * MINUTE_US)) == pytest.approx(usual, rel=0.05) and not monitor.large()


@pytest.mark.parametrize("ids", ["own", "row numbers"])
def test_a_false_shock_that_leaves_an_export_goes_at_once(history, tmp_path, ids):
    def numbered(events):
        return (
            events if ids == "own" else replace(events, id=np.arange(len(events)).astype(str).astype(object))
        )

    export(tmp_path, numbered(Catalog.joined([history, shock(8.0)])))
    with Monitor(tmp_path, FOLDER) as monitor:
        monitor.step()
        assert monitor.large() == [8.0]
    export(tmp_path, numbered(history[50:]))
    with Monitor(tmp_path, FOLDER, now_us=NOW_US + HOUR_US) as monitor:
        monitor.step()
        kept = history.within(monitor.feed._reader._interest.box)
        assert not monitor.large() and len(earthquakes(monitor.store, monitor.hub.now_us)) == len(kept)


@pytest.mark.parametrize("deleted", ["before the restart", "after it"])
def test_a_renamed_catalogue_leaves_no_copy_that_drives_the_forecast(agency, tmp_path, deleted):
    agency.held.add_events(shock(7.0))
    with Monitor(tmp_path, agency.config, "a old name") as monitor:
        raised, known = monitor.step(), earthquakes(monitor.store, monitor.hub.now_us)
    if deleted == "before the restart":
        agency.held.delete_event("shock")
    with Monitor(tmp_path, agency.config, "new name", now_us=NOW_US + HOUR_US) as monitor:
        if deleted == "after it":
            monitor.step(pages=1)
            assert earthquakes(monitor.store, monitor.hub.now_us).id.tolist() == known.id.tolist()
            agency.held.delete_event("shock")
        monitor.step()
        assert total(monitor.step(2 * SECOND_US, pages=0)) < total(raised) / 5
        assert earthquakes(monitor.store, monitor.hub.now_us).id.tolist() == known.id[:-1].tolist()
        assert earthquakes(monitor.store, raised.time_us).id.tolist() == known.id.tolist()


@pytest.mark.parametrize("magnitude", [None, 6.0])
def test_what_changed_while_a_catalogue_was_renamed_counts_at_once(agency, tmp_path, magnitude):
    agency.held.add_events(shock(8.0))
    with Monitor(tmp_path, agency.config, "first") as monitor:
        monitor.step()
    agency.held.add_events(shock(magnitude)) if magnitude else agency.held.delete_event("shock")
    with Monitor(tmp_path, agency.config + "mc = 3.5", "second", now_us=NOW_US + 2 * MINUTE_US) as monitor:
        monitor.step()
        large = earthquakes(monitor.store, monitor.hub.now_us, least_magnitude=5)
    assert dict(zip(large.id, large.magnitude, strict=True)) == ({"shock": magnitude} if magnitude else {})


def test_what_changed_during_an_outage_counts_as_soon_as_it_ends(agency, tmp_path):
    agency.held.add_events(shock(8.0))
    with Monitor(tmp_path, agency.config) as monitor:
        monitor.step()
        agency.held.delete_event("shock")
        monitor.step(3 * DAY_US)
        assert not monitor.large()


@pytest.mark.parametrize("change", [{"magnitude": np.array([1.2])}, {"latitude": np.array([27.0])}])
def test_an_older_shock_that_is_revised_out_of_the_query_goes_at_once(agency, tmp_path, change):
    old = shock(5.4, NOW_US - 4 * DAY_US)
    agency.held.add_events(old)
    with Monitor(tmp_path, agency.config) as monitor:
        monitor.step()
        agency.held.add_events(replace(old, **change))
        monitor.step()
        assert not monitor.large()


def test_a_mistyped_shock_outlasts_a_rename_and_can_still_be_deleted(history, tmp_path):
    earlier = NOW_US - 3 * DAY_US
    for hours, (name, rows, large) in enumerate(
        [
            ("a", [shock(7.9, earlier)], [7.9]),
            ("a", [shock(79, earlier)], [7.9]),
            ("b", None, [7.9]),
            ("b", [], []),
        ]
    ):
        if rows is not None:
            export(tmp_path, Catalog.joined([history, *rows]))
        with Monitor(tmp_path, FOLDER, name, now_us=NOW_US + hours * HOUR_US) as monitor:
            monitor.step()
            assert monitor.large() == large


def test_a_catalogue_that_gets_its_old_name_back_loses_nothing(agency, tmp_path):
    counts = []
    for hours, name in enumerate(["first", "second", "first"]):
        with Monitor(tmp_path, agency.config, name, now_us=NOW_US + hours * HOUR_US) as monitor:
            monitor.step()
            counts.append(len(earthquakes(monitor.store, monitor.hub.now_us)))
    assert len(set(counts)) == 1


def test_forecasts_resume_after_the_clock_was_a_year_ahead(agency, tmp_path):
    with Monitor(tmp_path, agency.config) as monitor:
        first = monitor.step()
        agency.held.add_events(shock(6.0))
        for later_us in (365 * DAY_US, 8 * DAY_US):
            assert monitor.step(later_us).time_us > NOW_US + 365 * DAY_US
    with Store(tmp_path) as store:
        rewind(store, NOW_US + HOUR_US)
    with Monitor(tmp_path, agency.config, now_us=NOW_US + HOUR_US) as monitor:
        again = monitor.step()
        assert again.number == verify(monitor.store)[0] == 2 and total(again) > 1.2 * total(first)
        assert not again.stale and not monitor.warnings() and skill(monitor.store) is None


def test_a_replay_stops_for_a_shock_while_every_station_is_silent(history, tmp_path):
    shock_us, config = FIRST_US + 190 * DAY_US + HOUR_US, parse_config(REGION.format(east=122), tmp_path)
    packets = [
        Packet("A", c, t, 1.0, np.ones(60)) for t in (shock_us - 35 * DAY_US, shock_us + DAY_US) for c in "NE"
    ]
    with Hub(config) as hub:
        load_sources(hub, replayed_sources(config, Catalog.joined([history, shock(5.0, shock_us)]), DEFAULT))
        replay_packets(hub, "test", lambda _: iter(packets))
        assert latest(hub.store, shock_us + MINUTE_US).time_us > shock_us


def test_a_removed_catalogue_that_was_fuller_keeps_its_history(agency, history, tmp_path):
    export(tmp_path, replace(history, id=history.id + "x"))
    with Monitor(tmp_path, FOLDER, "national") as monitor:
        monitor.step()
        known = len(earthquakes(monitor.store, monitor.hub.now_us))
    with Monitor(tmp_path, agency.config + "mc = 4.5", now_us=NOW_US + HOUR_US) as monitor:
        assert monitor.step().forecast.model.magnitudes.mc == 3
        assert len(earthquakes(monitor.store, monitor.hub.now_us)) == known


@pytest.mark.parametrize("alone", [False, True])
def test_a_stale_catalogue_never_holds_back_a_shock_that_is_known(history, tmp_path, alone):
    old = history.between(None, NOW_US - 43 * HOUR_US)
    export(tmp_path, old)
    with Monitor(tmp_path, FOLDER, now_us=NOW_US - 2 * MINUTE_US) as monitor:
        before = monitor.step(0)
        export(tmp_path, shock(6.2) if alone else Catalog.joined([old, shock(6.2)]), "new.csv")
        after = monitor.step()
    cell = int(worlds.GRID.cell_of(23.0, 121.0))
    assert before.stale and after.reason == "earthquake" and after.forecast.gain(1.0)[cell] > 100


def test_a_feed_that_vouches_for_no_period_still_brings_a_forecast(tmp_path):
    (tmp_path / "exports").mkdir()
    with Monitor(tmp_path, FOLDER) as monitor:
        with monitor.store.transaction():
            apply_update(monitor.store, CatalogUpdate(CatalogSource("agency", "ML", 3), shock(6.5)), NOW_US)
        assert total(monitor.step()) > 3


def test_a_widened_box_is_fitted_only_when_its_history_is_in(agency, tmp_path):
    with Monitor(tmp_path, agency.config, east=120.8) as monitor:
        narrow = monitor.step()
    with Monitor(tmp_path, agency.config, now_us=NOW_US + HOUR_US) as monitor:
        for _ in range(2):
            assert monitor.step(pages=1).model_number == narrow.model_number
            assert "still covers the old region" in monitor.warnings()
        wide = monitor.step()
        assert wide.forecast.grid == worlds.GRID and not monitor.warnings()
        assert wide.forecast.model.usual.sum() > 2 * narrow.forecast.model.usual.sum()


def test_a_widened_box_reads_a_folder_again(history, tmp_path):
    export(tmp_path, history)
    with Monitor(tmp_path, FOLDER, east=120.8) as monitor:
        monitor.step()
    with Monitor(tmp_path, FOLDER, now_us=NOW_US + HOUR_US) as monitor:
        assert monitor.step().forecast.grid == worlds.GRID


@pytest.mark.parametrize("year", ["1970", "2042"])
def test_a_row_with_an_impossible_date_is_set_aside_with_a_warning(history, tmp_path, year):
    found = []
    for name, events in (
        ("clean", history),
        ("stray", Catalog.joined([history, shock(3.5, parse_time(year))])),
    ):
        (folder := tmp_path / name).mkdir()
        export(folder, events)
        with Monitor(folder, FOLDER) as monitor:
            found.append((monitor.step().hash, complete_spans(monitor.store, "agency")))
            assert (f"dated {year}-01-01 is set aside" in monitor.warnings()) == (name == "stray")
    assert found[0] == found[1]


def test_a_replay_stops_at_the_files_last_sound_row_and_never_in_the_future(telluria, history, tmp_path):
    (tmp_path / "telluria.toml").write_text(REGION.format(east=122))
    export(tmp_path, Catalog.joined([history, shock(3.5, parse_time("2142"))]))
    replay = ("replay", tmp_path, "--catalog", tmp_path / "exports")
    assert "cannot go into the future" in telluria(*replay, "--end", "2141", ok=False).stderr
    said = telluria(*replay).stderr
    assert "2142-01-01 is set aside" in said and f"up to {format_time(int(history.time_us[-1]))}" in said


def test_after_a_replay_an_event_service_first_reads_on_from_its_end(telluria, agency, history, tmp_path):
    end_us = NOW_US - 20 * DAY_US
    (tmp_path / "telluria.toml").write_text(
        f'{REGION.format(east=122)}[[catalogs]]\nname = "agency"\n{agency.config}'
    )
    export(tmp_path, history.between(None, end_us))
    telluria("replay", tmp_path, "--catalog", tmp_path / "exports")
    with Monitor(tmp_path, agency.config) as monitor:
        issued = monitor.step(pages=2)
        pages = [parse_time(query["starttime"]) for query in agency.queries if "updatedafter" not in query]
        assert end_us - 35 * DAY_US < min(pages) <= end_us
        assert issued.basis.endswith("complete from ML 3.")
        monitor.step()
        assert len(complete_spans(monitor.store, "agency")) == 1


def test_a_monitor_from_init_answers_norcia_within_a_minute(telluria, shared, tmp_path):
    telluria("init", tmp_path, "--box=41,44,11.5,15")
    period = ("--start", "2016-10-30", "--end", "2016-10-30T07:00")
    telluria("replay", tmp_path, "--catalog", shared / "catalogs/italy/horus.csv.gz", *period)
    with Store(tmp_path) as store:
        (norcia_us,) = earthquakes(store, parse_time("2017"), least_magnitude=6.5).time_us[-1:].tolist()
        before, after = latest(store, norcia_us), latest(store, norcia_us + MINUTE_US)
        assert after.reason == "earthquake" and len(archive(store)) < 10
    cell = int(after.forecast.grid.cell_of(42.83, 13.11))
    assert after.forecast.rate(1.0, 4.5).sum() > max(3 * before.forecast.rate(1.0, 4.5).sum(), 1)
    assert after.forecast.gain(1.0)[cell] > 100
