import numpy as np
import pytest

from telluria.models.errors import InputError
from telluria.models.geoelectric.sampling import BLOCK_US
from telluria.models.times import DAY_US, HOUR_US, MINUTE_US
from telluria.monitor.config.source_names import source_link
from telluria.monitor.hub.hub import Hub
from telluria.monitor.jobs.health import stations as health
from telluria.monitor.store.blocks import load_windows
from telluria.monitor.store.posteriors import load_models, load_posteriors
from telluria.monitor.store.stations import stays
from telluria.monitor.worker.output import Output
from tests.monitor.hub.monitors import FIRST, adopt_first_model, blocks_with, feed, hub_in, regimes
from tests.monitor.worker.streams import START_US, WINDOW_US

HISTORY = regimes(160)


def trained(hub):
    feed(hub, "A", HISTORY, 0, 8000)
    return adopt_first_model(hub, "A")


def test_posteriors_are_the_forward_filter_however_the_blocks_come(tmp_path):
    with hub_in(tmp_path / "whole") as hub:
        model = trained(hub)
        feed(hub, "A", HISTORY)
        whole = load_posteriors(hub.store, "A")
    np.testing.assert_allclose(
        whole["probability"], model.filter(HISTORY.windows(WINDOW_US))[4000:], atol=1e-12
    )

    with hub_in(tmp_path / "parts") as hub:
        trained(hub)
    for at in range(8000, 16_000, 777):
        with hub_in(tmp_path / "parts") as hub:
            feed(hub, "A", HISTORY, at - 50, at + 1)
            feed(hub, "A", HISTORY, at, at + 777)
            feed(hub, "A", regimes(160, seed=9), at, at + 100)  # a stale worker's repeat
            parts = load_posteriors(hub.store, "A")
    assert parts.tolist() == whole.tolist()


def test_flags_follow_the_regimes_and_a_silent_station_is_not_assessed(tmp_path):
    with hub_in(tmp_path) as hub:
        trained(hub)
        feed(hub, "A", HISTORY)
        found = [(stay.state, round((stay.start_us - START_US) / DAY_US)) for stay in stays(hub.store, "A")]
        assert found == [(0, 94), (1, 113), (0, 133), (1, 153)]
        station = hub.station("A")
        assert station.persistent_state(hub.now_us, HOUR_US) == 1
        later_us = hub.now_us + 2 * HOUR_US
        assert station.persistent_state(later_us, HOUR_US) is None
        assert [p.key for p in health.station_problems(hub.store, hub.config, later_us)] == ["station:A"]


def test_the_stations_of_a_stopped_source_say_so_within_minutes(tmp_path):
    text = '[stations.A]\n[[sources]]\nname = "network"\nkind = "folder"\npath = "incoming"\n'
    with hub_in(tmp_path, text) as hub:

        def report(minutes):
            now_us = hub.now_us + minutes * MINUTE_US
            sources = health.failing_sources(hub.store, hub.config, now_us)
            return health.station_health(hub.store, hub.config, hub.station("A"), now_us, sources)

        feed(hub, "A", HISTORY, 0, 100)
        hub.link(source_link("network"), "the folder is gone")
        assert (report(1)["data"], report(3)["data"]) == ("ok", "source down")
        assert "Source network is failing. Run `telluria check`." in report(3)["advice"]
        hub.link(source_link("network"), None)
        assert report(3)["data"] == "ok"


@pytest.mark.parametrize(
    ("outcome", "flag", "model"), [("continues", 1, 2), ("restarts", -1, 2), ("rejected", 1, 1)]
)
def test_a_new_model_rewrites_nothing(tmp_path, outcome, flag, model):
    with hub_in(tmp_path) as hub:
        first = trained(hub)
        feed(hub, "A", HISTORY, 0, 11_600)
        issued = load_posteriors(hub.store, "A").tolist()
        with hub.store.transaction():
            hub.adopt("A", first, *hub.station("A").history_us, outcome)
        feed(hub, "A", HISTORY, 0, 11_700)
        records = load_posteriors(hub.store, "A")
        assert records[: len(issued)].tolist() == issued
        assert (records["start_us"][1:] == records["end_us"][:-1]).all()
        assert (records["flag"][-1], records["model"][-1]) == (flag, model)
        assert len(load_models(hub.store, "A")) == 2
        assert bool(hub.store.rows("SELECT * FROM notices")) == (outcome == "restarts")


def test_a_new_epoch_sends_the_station_back_to_learning(tmp_path):
    with hub_in(tmp_path, '[[stations.A.epochs]]\nstart = "2019-08-10"\ngains = [2, 2]') as hub:  # day 118
        model = trained(hub)
        feed(hub, "A", HISTORY)
        station = hub.station("A")
        assert load_posteriors(hub.store, "A")["end_us"][-1] == START_US + 118 * DAY_US
        assert stays(hub.store, "A")[-1].end_us == START_US + 118 * DAY_US
        report = health.station_health(hub.store, hub.config, station, hub.now_us)
        assert (report["state"], report["needs_days"]) == ("learning", 365.25 - 42)
        assert hub.adopt("A", model, START_US, hub.now_us, "first") is None


def test_maintenance_counts_as_missing(tmp_path):
    with hub_in(tmp_path, '[stations.A]\nmaintenance = [["2019-04-15T00:00", "2019-04-15T01:00"]]') as hub:
        feed(hub, "A", HISTORY, 0, 300)
        windows = load_windows(hub.store, "A", WINDOW_US, *hub.station("A").history_us)
    assert np.flatnonzero(~windows.valid).tolist() == [50, 51, 52]


@pytest.mark.parametrize("order", ["ABCDE", "EDCBA"])
def test_a_storm_is_missing_but_one_stations_disturbance_is_not(tmp_path, order):
    network = {}
    for seed, code in enumerate("ABCDE"):
        variance = np.ones(400)
        variance[310:314] = 100 if code in "ABC" else 1
        variance[350:354] = 100 if code in "AB" else 1
        network[code] = blocks_with(variance, seed)
    with hub_in(tmp_path) as hub:
        for first, end in [(0, 300), *((at, at + 2) for at in range(300, 400, 2))]:
            for code in order:
                feed(hub, code, network[code], first, end)
        for code in order:
            windows = load_windows(hub.store, code, WINDOW_US, *hub.station(code).history_us)
            assert len(windows) == 200
            assert np.flatnonzero(~windows.valid).tolist() == ([155, 156] if code in "ABC" else [])


def test_a_disturbed_station_waits_half_an_hour_at_most(tmp_path):
    with hub_in(tmp_path) as hub:
        for code in "ABC":
            feed(hub, code, blocks_with(np.ones(300)))
        feed(hub, "A", blocks_with(np.r_[np.ones(300), 100]))
        assert hub.station("A").screened_block == FIRST + 300
        hub.move_clock(hub.now_us + HOUR_US // 2)
        hub.accept()
        assert hub.station("A").screened_block == FIRST + 301


def test_a_failed_transaction_leaves_nothing(tmp_path):
    def outputs():
        yield Output("A", (FIRST + 9000) * BLOCK_US, blocks=[HISTORY.between(FIRST, FIRST + 9000)])
        raise OSError

    with hub_in(tmp_path) as hub:
        trained(hub)
        before = hub.station("A")
        with pytest.raises(OSError):
            hub.accept(outputs())
        assert hub.station("A") == before


def test_a_second_hub_is_refused(tmp_path):
    with hub_in(tmp_path) as hub, pytest.raises(InputError, match="another hub"):
        Hub(hub.config)
