import csv
import io
import json
import sqlite3

import numpy as np
import pytest

from telluria.ingest.live.updates import CatalogSource, CatalogUpdate
from telluria.models.errors import InputError
from telluria.models.forecast.training import train
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, HOUR_US, MINUTE_US, SECOND_US, parse_time
from telluria.monitor.config.file import load_config
from telluria.monitor.hub.hub import Hub
from telluria.monitor.jobs.replay import replay_blocks
from telluria.monitor.jobs.runner import ProcessPool, outcomes, record
from telluria.monitor.jobs.sequences.issuing import recompute
from telluria.monitor.jobs.sequences.schedule import JOBS, problems
from telluria.monitor.store import forecasts
from telluria.monitor.store import sequences as stored
from telluria.monitor.store.database import Store
from telluria.monitor.store.events import apply_update
from telluria.monitor.store.forecasts import save_model
from telluria.monitor.store.rewinding import rewind
from telluria.monitor.store.sequence_scores import scoreboard, scores_of

SHOCK_US = parse_time("2020-06-01T07:00")
FILE, LIVE = CatalogSource("file", "Mw", 3.0, final=True), CatalogSource("live", "Mw", 3.0)


def hub_in(folder):
    folder.mkdir(exist_ok=True)
    (folder / "telluria.toml").write_text(
        "[region]\nbox = [41, 44, 11.5, 15]\nmc = 3\n[web]\nenabled = false\n"
    )
    return Hub(load_config(folder))


def shock(id, magnitude, after_us=0, latitude=42.7, longitude=13.2):
    return Catalog.of([SHOCK_US + after_us], latitude, longitude, 8.0, magnitude, "Mw", id)


def tell(hub, after_us, *events, withdrawn=(), jobs=JOBS):
    """The agency reports, and the jobs run. Returns each open sequence's newest entry in the archive."""
    hub.move_clock(SHOCK_US + after_us - SECOND_US)
    with hub.store.transaction():
        apply_update(hub.store, CatalogUpdate(LIVE, Catalog.joined(events), withdrawn), hub.now_us)
    hub.move_clock(SHOCK_US + after_us)
    for job in jobs:
        results = list(outcomes(job, hub.store, hub.config, hub.now_us, ProcessPool(), alone_inline=True))
        assert not [result for _, result in results if isinstance(result, Exception)]
        record(hub, job, results)
    return [stored.latest_archived(hub.store, one.id) for one in stored.sequences_at(hub.store)]


def test_a_monitor_whose_only_event_is_the_shock_forecasts_at_once(tmp_path):
    with hub_in(tmp_path) as hub:
        (entry,) = tell(hub, MINUTE_US, shock("a", 6.2))
        week = entry.forecast.window("week")
        assert (entry.reason, entry.fit) == ("earthquake", None)
        assert 0.2 < week.count(5.0).probability < 0.9 and 0.01 < week.larger.probability < 0.15
        assert entry.forecast.towns[0].distance_km < 15 and entry.forecast.towns[0].main_mmi > 6.5
        recompute(hub.store, entry)


def test_the_regions_first_fit_replaces_the_generic_forecast(tmp_path):
    with hub_in(tmp_path) as hub:
        tell(hub, MINUTE_US, shock("a", 5.2))
        fit = train(Catalog.joined([]), hub.config.region.forecast_grid, 3.0, SHOCK_US)
        save_model(hub.store, fit, SHOCK_US, {})
        (entry,) = tell(hub, 2 * MINUTE_US)
        assert (entry.reason, entry.fit, tell(hub, 3 * MINUTE_US)) == ("new model", 1, [entry])


def test_after_a_rewind_the_chain_holds_and_the_sequence_goes_on(tmp_path):
    with hub_in(tmp_path) as hub:
        (first,) = tell(hub, MINUTE_US, shock("a", 5.2))
        tell(hub, HOUR_US)
        assert tell(hub, 400 * DAY_US) == []
        rewind(hub.store, SHOCK_US + 2 * MINUTE_US)
    with hub_in(tmp_path) as hub:
        assert tell(hub, 3 * MINUTE_US) == [first]
        assert tell(hub, 30 * MINUTE_US)[0].number == 3 and stored.verify(hub.store)[0] == 4


def test_a_revision_brings_a_forecast_and_a_withdrawal_ends_the_sequence(tmp_path):
    with hub_in(tmp_path) as hub:
        (first,) = tell(hub, MINUTE_US, shock("a", 5.2))
        assert tell(hub, 2 * MINUTE_US) == [first]
    with hub_in(tmp_path) as hub:
        (revised,) = tell(hub, 3 * MINUTE_US, shock("a", 5.9, 4 * SECOND_US))
        assert (revised.reason, revised.forecast.sequence.id) == ("revision", first.forecast.sequence.id)
        assert tell(hub, 4 * MINUTE_US, withdrawn=("a",)) == []
        assert tell(hub, HOUR_US) == [] and stored.verify(hub.store)[0] == 4
        id = first.forecast.sequence.id
        assert stored.sequence_at(hub.store, id).status == "withdrawn"
        assert stored.sequence_at(hub.store, id, SHOCK_US + 2 * MINUTE_US).main.magnitude == 5.2
        assert stored.latest_forecast(hub.store, id, SHOCK_US + 2 * MINUTE_US) == first.forecast
        recompute(hub.store, first)


def test_a_major_aftershock_brings_a_forecast_at_once_and_a_minor_one_within_ten_minutes(tmp_path):
    with hub_in(tmp_path) as hub:
        start_us = 3 * DAY_US
        (first,) = tell(hub, start_us, shock("a", 6.8))
        assert tell(hub, start_us + MINUTE_US, shock("minor", 5.0, start_us)) == [first]
        (second,) = tell(hub, start_us + 10 * MINUTE_US)
        (third,) = tell(hub, start_us + 11 * MINUTE_US, shock("major", 6.0, start_us + 10 * MINUTE_US))
        assert [len(entry.forecast.sequence.shocks) for entry in (second, third)] == [2, 3]


def test_health_tells_of_a_forecast_that_does_not_come(tmp_path):
    with hub_in(tmp_path) as hub:
        tell(hub, HOUR_US, shock("a", 6.2), jobs=JOBS[:1])
        assert not list(problems(hub.store, hub.config, hub.now_us + MINUTE_US))
        (problem,) = problems(hub.store, hub.config, hub.now_us + 6 * MINUTE_US)
        assert "Mw 6.2" in problem.text
        tell(hub, HOUR_US + 7 * MINUTE_US)
        assert not list(problems(hub.store, hub.config, hub.now_us))


@pytest.fixture(scope="module")
def replayed(tmp_path_factory):
    """An M5 with six aftershocks, among three small events a day elsewhere."""
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("replayed")
    days = np.append(rng.uniform(-60, 14, 222), [0, 0.01, 0.1, 0.3, 0.6, 2.2, 5])
    latitude = np.append(rng.uniform(41, 42, 222), np.full(7, 42.7))
    magnitude = np.append(rng.uniform(3, 3.6, 222), [5.0, 3.1, 4.2, 3.0, 3.5, 3.2, 3.3]).round(1)
    ids = [f"e{k}" for k in range(len(days))]
    events = Catalog.of(SHOCK_US + np.rint(days * DAY_US), latitude, 13.2, 8.0, magnitude, "Mw", ids)
    with hub_in(folder) as hub:
        with hub.store.transaction():
            apply_update(hub.store, CatalogUpdate(FILE, events, (), int(events.time_us[-1])), hub.now_us)
        replay_blocks(hub, "test", SHOCK_US - DAY_US, SHOCK_US + 13 * DAY_US, lambda first, end: ())
    return folder


def test_a_replay_issues_within_a_minute_and_then_at_growing_lags(replayed):
    with Store(replayed) as store:
        (sequence,) = stored.sequences_at(store, ended=True)
        ours, theirs = (
            stored.forecasts_of(store, sequence.id, model=m) for m in ("etas", "reasenberg-jones")
        )
    first, *minutes = ((forecast.time_us - SHOCK_US) / MINUTE_US for forecast in ours)
    assert sequence.status == "over" and 0 < first <= 1
    assert minutes == [30, 120, 360, 1440, 2 * 1440, 4 * 1440, 7 * 1440]
    assert [forecast.next_us for forecast in ours] == [*(forecast.time_us for forecast in ours[1:]), None]
    assert [forecast.time_us for forecast in theirs] == [forecast.time_us for forecast in ours]


def test_both_models_are_scored_on_the_windows_that_are_complete(replayed):
    with Store(replayed) as store:
        scores, board = scores_of(store, 1), scoreboard(store)
    assert {window for window, _ in scores} == {"day", "week"}
    assert [scores[key][0] for key in (("day", 3), ("day", 4), ("week", 3), ("week", 5))] == [4, 1, 6, 0]
    ours, theirs = (row for row in board if (row.window, row.magnitude) == ("day", 3))
    assert (ours.model, theirs.model, ours.forecasts, ours.came) == (
        "etas",
        "reasenberg-jones",
        8,
        theirs.came,
    )


def test_every_forecast_can_be_made_again_and_a_change_to_one_is_found(replayed, tmp_path):
    with Store(replayed) as store, Store(tmp_path) as copy:
        for number in (1, 2, 15):
            recompute(store, stored.load_archived(store, number))
        assert stored.verify(store)[0] == 16 and forecasts.has_hash(
            store, stored.load_archived(store, 7).hash
        )
        store.db.backup(copy.db)
        with pytest.raises(sqlite3.IntegrityError, match="never changed"):
            copy.run("UPDATE sequence_forecasts SET reason = 'x'")
        copy.run("DROP TRIGGER sequence_forecasts_not_changed")
        copy.run(
            "UPDATE sequence_forecasts SET body = (SELECT body FROM sequence_forecasts) WHERE number = 5"
        )
        with pytest.raises(InputError, match="sequence forecast 5, or its model, is not as it was issued"):
            stored.verify(copy)
        copy.run("UPDATE events SET magnitude = 4.9 WHERE magnitude = 4.2")
        with pytest.raises(InputError, match="the stored events"):
            recompute(copy, stored.load_archived(copy, 15))


def test_exports(replayed, telluria):
    rows = list(csv.DictReader(io.StringIO(telluria("export", replayed, "aftershocks").stdout)))
    assert len(rows) == 16 * 24
    assert [rows[0][name] for name in ("window", "magnitude", "came")] == ["day", "3", "4"]
    at = ("--at", "2020-06-01T08:00", "--format", "json")
    (document,) = json.loads(telluria("export", replayed, "aftershocks", *at).stdout)
    assert document["creationTime"] == (SHOCK_US + 30 * MINUTE_US) // 1000
    assert "reasenberg-jones,week,3," in telluria("export", replayed, "aftershock-scores").stdout
