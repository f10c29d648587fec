"""A replay of waveforms, and then a live source, with no edit between."""

import threading

import numpy as np

from telluria.ingest.miniseed import encode
from telluria.models.geoelectric.sampling import BLOCK_US
from telluria.models.times import DAY_US
from telluria.monitor.config.file import load_config
from telluria.monitor.feeds.service import run_sources
from telluria.monitor.hub.hub import Hub
from telluria.monitor.hub.workers import EmbeddedIntake
from telluria.monitor.jobs.service import Live
from telluria.monitor.simulation.serving.holdings import Holdings
from telluria.monitor.simulation.serving.seedlink import SeedLinkServer
from telluria.monitor.store.blocks import load_windows
from telluria.monitor.store.stations import find_station
from tests.ingest.live.rig import START, eventually
from tests.monitor.cluster.test_outages import noise_blocks, source_table
from tests.monitor.feeds.test_commands import configure
from tests.monitor.worker.streams import blocks_of


def test_a_source_starts_where_the_replay_ended(telluria, tmp_path):
    held, stop = Holdings(), threading.Event()
    held.add_packets(noise_blocks(0, 27))
    (tmp_path / "a.mseed").write_bytes(b"".join(r for packet in noise_blocks(0, 20) for r in encode(packet)))
    with SeedLinkServer(held) as server:
        configure(tmp_path, source_table(server))
        telluria("replay", tmp_path, "--waveforms", tmp_path / "a.mseed")
        with Hub(load_config(tmp_path), lambda: START + DAY_US) as hub:
            live = Live(hub.config, hub, stop, EmbeddedIntake(hub))
            sources = threading.Thread(target=run_sources, args=(live,))
            sources.start()
            try:
                eventually(lambda: find_station(hub.store, "AAA").next_block >= START // BLOCK_US + 26)
            finally:
                stop.set()
                sources.join()
            windows = load_windows(hub.store, "AAA", BLOCK_US, START, START + 26 * BLOCK_US)
    expected = blocks_of(noise_blocks(0, 27)).windows(BLOCK_US).indexes[:26]
    assert np.isfinite(expected[17:]).all() and np.allclose(windows.indexes, expected, equal_nan=True)
