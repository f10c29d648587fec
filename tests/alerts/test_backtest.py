import pytest

from telluria.alerts.backtest import describe_report, score_alerts
from telluria.alerts.messages import Message
from telluria.alerts.scoring import Spell, exposure, track_record
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, YEAR_US
from tests.alerts.cases import GRID, NOW, block, finding


def test_overlapping_spells_count_once():
    west, wide = block(23, 24, 120, 121), block(23, 24, 120, 122)
    anywhere_us, area_time = exposure([Spell("a", 0, 10, west), Spell("b", 5, 30, wide)], GRID, 20)
    assert anywhere_us == 20 and area_time == pytest.approx(5 * west.km2 + 15 * wide.km2)


def test_a_history_scored_by_hand():
    """An alert from day 10 to day 14. The shock that causes it is no hit; nor is one elsewhere, or after."""
    days, latitudes = [9.5, 9.8, 11.5, 12.5, 15.5], [24, 24, 24, 22, 24]
    catalog = Catalog.of([NOW + int(day * DAY_US) for day in days], latitudes, 121.6, 10, 6.2)
    found = finding(until_us=NOW + 17 * DAY_US)
    messages = [
        Message("a.1", "a", NOW + 10 * DAY_US, "raised", found),
        Message("a.2", "a", NOW + 14 * DAY_US, "ended", found),
    ]
    report = score_alerts(messages, catalog, GRID, NOW, NOW + 100 * DAY_US)
    ours = report["policy"]
    assert (ours["alerts"], ours["hits"], ours["misses"], ours["time_under_alert"]) == (1, 1, 4, 0.04)
    assert ours["messages_per_year"] == pytest.approx(2 * YEAR_US / DAY_US / 100)
    assert ours["area_time_under_alert"] == pytest.approx(0.04 * found.area.km2 / GRID.areas_km2().sum())
    assert report["trivial_rule"]["hits"] == 3
    assert describe_report(report)[1].split()[-2:] == ["1", "4"]

    running = track_record(messages[:1], catalog, 6, NOW, NOW + 12 * DAY_US)
    assert (running.alerts, running.running, running.alerts_with_earthquake, running.hits) == (1, 1, 1, 1)
    finished = track_record(messages, catalog, 6, NOW, NOW + 20 * DAY_US)
    assert (finished.alerts, finished.running, finished.alerts_with_earthquake) == (1, 0, 1)
