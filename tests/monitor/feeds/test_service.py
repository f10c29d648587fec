"""The sources as a service of the hub."""

import threading

import pytest

from telluria.monitor.feeds.service import run_sources
from telluria.monitor.hub.hub import Hub
from telluria.monitor.jobs.service import Live
from telluria.monitor.simulation.serving.fdsn import FdsnServer
from telluria.monitor.simulation.serving.holdings import Holdings
from tests.ingest.live.rig import START, Recorder, config_of, eventually, running


def test_a_failure_of_the_store_stops_the_monitor_as_a_failure(tmp_path, monkeypatch):
    class Full(Recorder):
        def catalog(self, update):
            raise OSError("the disk is full")

    monkeypatch.setattr("signal.signal", lambda *_: None)
    stop = threading.Event()
    with FdsnServer(Holdings()) as server:
        config = config_of("catalogs", tmp_path, kind="fdsn", url=server.url)
        with Hub(config, lambda: START) as hub, pytest.raises(OSError, match="full"):
            run_sources(Live(config, hub, stop, Full()))
    assert not stop.is_set()  # the hub would take that for a clean stop
    stop.set()


def test_a_source_that_has_left_the_config_is_forgotten(tmp_path):
    config = config_of("catalogs", tmp_path, kind="folder", path="exports")
    with Hub(config, lambda: START) as hub:
        for name in ("Catalogue a", "Catalogue old", "Source old", "InfluxDB"):
            hub.link(name, "down")
        run_sources(Live(config, hub, threading.Event(), None))
        assert {name for (name,) in hub.store.rows("SELECT name FROM links")} == {"Catalogue a", "InfluxDB"}


def test_simulated_events_are_refused_by_a_real_monitor():
    intake = Recorder()
    with FdsnServer(Holdings(simulated=True)) as server:
        config = config_of("catalogs", kind="fdsn", url=server.url)
        with running(config, intake):
            eventually(lambda: intake.errors)
    assert "simulated = true" in intake.errors[0] and not intake.updates
