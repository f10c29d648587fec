import numpy as np
import pytest

from telluria.models.times import DAY_US
from telluria.monitor.hub import reprocessing
from telluria.monitor.hub.workers import EmbeddedIntake
from telluria.monitor.jobs import upkeep
from telluria.monitor.jobs.runner import ProcessPool, outcomes, record
from telluria.monitor.jobs.stations.history import past_windows
from telluria.monitor.store.archive import stale_stations
from telluria.monitor.store.blocks import load_windows
from telluria.monitor.store.posteriors import load_posteriors
from tests.monitor.hub.monitors import FIRST, adopt_first_model, hub_in
from tests.monitor.worker.streams import START_US, WINDOW_US, noise, packets_of

PACKETS = packets_of(noise(5 * 86_400), size=1000)
TURNED = "[stations.A]\ngains = [2, 3]\nazimuths = [20, 100]"


def send(hub, packets):
    hub.move_clock(START_US + 5 * DAY_US)
    intake = EmbeddedIntake(hub)
    for packet in packets:
        intake.packets([packet])
    intake.save()


def indexes(hub):
    return load_windows(hub.store, "A", WINDOW_US, START_US, START_US + 5 * DAY_US).indexes


def clean_run(folder, text=""):
    with hub_in(folder, text) as hub:
        send(hub, PACKETS)
        return indexes(hub)


def test_late_data_ends_as_if_it_had_been_on_time_and_what_was_issued_stays(tmp_path):
    expected = clean_run(tmp_path / "clean")
    with hub_in(tmp_path / "late") as hub:
        send(hub, PACKETS[20:200])
        adopt_first_model(hub, "A")
        send(hub, PACKETS[200:300] + PACKETS[330:400])
        issued = load_posteriors(hub.store, "A")
        assert not issued["valid"].all()
        send(hub, PACKETS[300:330] + PACKETS[:20])
        reprocessing.catch_up(hub)
        send(hub, PACKETS[400:])
        reprocessing.catch_up(hub)
        np.testing.assert_allclose(indexes(hub), expected, rtol=1e-7, atol=1e-9)
        assert load_posteriors(hub.store, "A")[: len(issued)].tolist() == issued.tolist()
        assert hub.station("A").history_us[0] == START_US
        assert not hub.store.rows("SELECT * FROM stale_spans")


def test_the_history_that_jobs_keep_follows_new_and_late_data(tmp_path):
    with hub_in(tmp_path) as hub:
        for packets in (PACKETS[:100], PACKETS[130:200], PACKETS[100:130], PACKETS[200:260]):
            send(hub, packets)
            reprocessing.catch_up(hub)
            station = hub.station("A")
            stored = load_windows(hub.store, "A", WINDOW_US, *station.history_us)
            np.testing.assert_array_equal(past_windows(hub.store, station, WINDOW_US).indexes, stored.indexes)


def test_repeats_of_old_packets_make_nothing_stale(tmp_path):
    with hub_in(tmp_path) as hub:
        send(hub, PACKETS[:100] + packets_of(noise(5 * 86_400)[:, :20_000], size=333))
        assert not hub.store.rows("SELECT * FROM stale_spans")


@pytest.mark.parametrize("truly_late", [False, True])
def test_a_restart_while_a_gap_holds_a_block_open_reprocesses_only_for_new_samples(tmp_path, truly_late):
    samples = noise(9000)
    whole = packets_of(samples.copy(), size=100)
    samples[:, 4200:4600] = np.nan  # across the end of the fifth block
    packets = packets_of(samples, size=100)
    with hub_in(tmp_path) as hub:
        send(hub, packets[:90])
        assert hub.station("A").next_block == FIRST + 4
        send(hub, (whole if truly_late else packets)[:90])
        send(hub, packets[90:])
        assert stale_stations(hub.store) == ({"A"} if truly_late else set())


def test_a_corrected_azimuth_is_reprocessed_and_voids_the_model(tmp_path):
    expected = clean_run(tmp_path / "right", TURNED)
    with hub_in(tmp_path / "wrong") as hub:
        send(hub, PACKETS)
        adopt_first_model(hub, "A")
    with hub_in(tmp_path / "wrong") as hub:
        assert hub.station("A").model == 1
    with hub_in(tmp_path / "wrong", TURNED) as hub:
        np.testing.assert_array_equal(indexes(hub), expected)
        assert hub.station("A").model is None


def test_blocks_older_than_the_archive_are_never_overwritten(tmp_path):
    keep = '[monitor]\nkeep_means = "3d"\n'
    expected = clean_run(tmp_path, keep)
    with hub_in(tmp_path, keep) as hub:
        prune = upkeep.PRUNE
        record(hub, prune, list(outcomes(prune, hub.store, hub.config, hub.now_us, ProcessPool(), True)))
        assert hub.store.value("SELECT count(*) FROM means") == 299
    with hub_in(tmp_path, keep + TURNED) as hub:
        np.testing.assert_array_equal(indexes(hub)[:150], expected[:150])
        assert (indexes(hub)[150:-1, 1] != expected[150:-1, 1]).all()
        assert hub.station("A").history_us[0] == START_US + 3 * DAY_US  # so no model mixes the two gains


def test_a_stray_packet_dated_long_ago_does_not_lengthen_the_history(tmp_path):
    with hub_in(tmp_path) as hub:
        send(hub, [*PACKETS[:100], *packets_of(noise(1000), start_us=START_US - 7168 * DAY_US)])
        reprocessing.catch_up(hub)
        assert hub.station("A").history_us[0] == START_US
