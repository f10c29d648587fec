"""Slow and one-channel stations, covariates, and each station's condition, in a hub."""

import numpy as np
import pandas as pd
import pytest

from telluria.models.geoelectric.sampling import BLOCK_US
from telluria.models.times import DAY_US, HOUR_US, MINUTE_US, YEAR_US, format_time
from telluria.monitor.hub import reprocessing
from telluria.monitor.hub.workers import EmbeddedIntake
from telluria.monitor.library.waveforms import indexes
from telluria.monitor.store.archive import load_means
from telluria.monitor.store.blocks import load_windows
from telluria.monitor.store.posteriors import load_posteriors
from telluria.monitor.store.station_days import recent_record
from telluria.monitor.store.station_rewinding import rewind_stations
from tests.monitor.hub.monitors import FIRST, adopt_first_model, hub_in
from tests.monitor.worker.streams import START_US, noise, packets_of

WELL = '[stations.A]\nkind = "water level"\nchannels = ["level"]\ncovariates = ["rain"]\n'
HOURLY = noise(120 * 24)


def send(hub, packets, after_each=lambda: None):
    intake = EmbeddedIntake(hub)
    for packet in packets:
        hub.move_clock(packet.end_us)
        intake.packets([packet])
        intake.report()
        after_each()
    intake.save()


def condition(hub):
    return hub.station("A").condition(hub.now_us, HOUR_US)


def well_packets():
    return packets_of(HOURLY, 1 / 3600, 12, names=("level", "rain"))


def assert_as_in_the_library(hub):
    frame = pd.DataFrame(HOURLY.T, pd.date_range("2019-04-14", periods=120 * 24, freq="h"), ["level", "rain"])
    expected = indexes(frame, covariates="rain")
    found = load_windows(hub.store, "A", 2 * DAY_US, *hub.station("A").history_us)
    assert found.valid.sum() == 57
    np.testing.assert_allclose(found.indexes, expected.loc[:, "c1":"k2"], rtol=1e-7, atol=1e-9)
    np.testing.assert_array_equal(found.covariates["rain"], expected[["rain_mean", "rain_variance"]])


def test_an_hourly_well_has_the_librarys_windows_and_its_own_patience(tmp_path):
    with hub_in(tmp_path, WELL) as hub:
        send(hub, well_packets())
        assert_as_in_the_library(hub)
        station = hub.station("A")
        assert (station.kind, station.channel_names) == ("water level", ["level"])
        assert [station.condition(hub.now_us + h * HOUR_US, HOUR_US) for h in (26, 28)] == ["ok", "silent"]


def test_late_days_of_a_slow_station_end_as_if_on_time(tmp_path):
    packets = well_packets()
    with hub_in(tmp_path, WELL) as hub:
        send(hub, packets[:200] + packets[240:300] + packets[200:240] + packets[300:])
        reprocessing.catch_up(hub)
        assert_as_in_the_library(hub)


@pytest.mark.parametrize(("rate_hz", "count"), [(1.0, 9000), (1 / 3600, 100), (1 / 86_400, 5)])
def test_a_complete_new_feed_has_no_gap(tmp_path, rate_hz, count):
    with hub_in(tmp_path, WELL) as hub:
        send(hub, packets_of(noise(count)[:1], rate_hz, None, START_US + 130 * MINUTE_US, names=["level"]))
        record = recent_record(hub.store, hub.station("A"), hub.now_us, silent=False)
        assert (record.availability, record.gaps) == (1, 0)


@pytest.mark.parametrize(("value", "fault"), [(7.0, "LQ2 is flat"), (np.nan, "LQ2 has no samples")])
def test_a_station_without_usable_data_is_not_assessed_within_about_an_hour(tmp_path, value, fault):
    samples, seen = noise(20 * 3600), {}
    samples[1, 6 * 3600 : 10 * 3600] = samples[1, 6 * 3600] if value == 7 else value
    with hub_in(tmp_path) as hub:
        send(
            hub,
            packets_of(samples, size=300),
            lambda: seen.update({hub.now_us: (condition(hub), hub.station("A"))}),
        )
    conditions = pd.Series({(time_us - START_US) / HOUR_US: found for time_us, (found, _) in seen.items()})
    changes = conditions[conditions != conditions.shift()]
    assert changes.tolist() == ["ok", "warming up", "ok", "unusable", "warming up", "ok"]
    assert 6.5 < changes.index[3] <= 7.1
    station = seen[START_US + 8 * HOUR_US][1]
    station.assessed, station.flag = True, 1
    assert station.fault == fault
    assert station.persistent_state(START_US + 8 * HOUR_US, HOUR_US) is None


def test_maintenance_and_retirement_are_no_fault(tmp_path):
    start, end, retired = (format_time(START_US + hours * HOUR_US) for hours in (6, 9, 12))
    packets = packets_of(noise(14 * 3600), size=3600)
    with hub_in(tmp_path, f"[stations.A]\nmaintenance = [[{start}, {end}]]\nretired = {retired}") as hub:
        found = []
        for hours in (8, 11, 14):
            send(hub, packets[: 2 * hours])
            found.append(condition(hub))
        assert found == ["in maintenance", "ok", "retired"]
        assert hub.station("A").newest_us == START_US + 12 * HOUR_US


def test_a_station_that_loses_a_channel_for_good_learns_again(tmp_path):
    samples = noise(3 * 86_400)
    with hub_in(tmp_path) as hub:
        send(hub, packets_of(samples[:, :150_000], size=10_000))
        adopt_first_model(hub, "A")
    with hub_in(tmp_path, '[stations.A]\nchannels = ["LQ2"]') as hub:
        send(hub, packets_of(samples[1:], size=10_000, names=["LQ2"])[15:])
        station = hub.station("A")
        assert (station.model, station.channels, condition(hub)) == (None, 1, "ok")
        assert load_windows(hub.store, "A", 2 * BLOCK_US, *station.history_us).valid.sum() > 50


def test_a_station_that_ran_a_year_ahead_goes_on_after_a_rewind(tmp_path):
    packets = packets_of(noise(4 * 86_400), size=7200)
    with hub_in(tmp_path) as hub:
        send(hub, packets[:40])
        adopt_first_model(hub, "A")
        send(hub, packets_of(noise(20_000), size=1000, start_us=START_US + YEAR_US))
        now_us = packets[40].start_us
        with hub.store.transaction():
            rewind_stations(hub.store, now_us)
            hub.store.put("clock_us", now_us)
    with hub_in(tmp_path) as hub:
        send(hub, packets[40:70])
        adopt_first_model(hub, "A")
        send(hub, packets[70:])
        issued = load_posteriors(hub.store, "A")
        assert condition(hub) == "ok"
        assert (np.diff(issued["start_us"]) > 0).all()
        assert issued["valid"][-40:].all()
        assert issued["end_us"][-1] > hub.now_us - HOUR_US


@pytest.mark.parametrize("scale", [1, 2**20, 0.001])
def test_the_archive_gives_back_every_bit_and_packs_counts(tmp_path, scale):
    samples = np.rint(100 * noise(15 * 9000)) * scale
    samples[0, 20_000:21_000] = np.nan
    packets = packets_of(samples, 15.0)
    with hub_in(tmp_path) as hub:
        send(hub, packets)
        found = np.hstack([means.values for means in load_means(hub.store, "A", FIRST, FIRST + 10)])
        size = hub.store.value("SELECT avg(length(means)) FROM means")
    bins = samples[:, : 30 * found.shape[1]].reshape(2, -1, 30)
    with np.errstate(invalid="ignore"):
        expected = np.nancumsum(bins, axis=2)[:, :, -1] / np.isfinite(bins).sum(axis=2)
    np.testing.assert_array_equal(found, expected)
    assert size < 2000 if scale == 1 else size <= 6912
